package proof

import (
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/check/choices"
)

// Status is the answer for one expectation.
type Status string

// The statuses. Only Holds is a yes.
const (
	Holds    Status = "holds"
	Violated Status = "violated"
	// Empty chose nothing.
	Empty Status = "empty"
	// Unknown has no counterexample, and no proof either.
	Unknown Status = "unknown"
)

// Choices lists the statuses.
func (Status) Choices() []Status { return []Status{Holds, Violated, Empty, Unknown} }

// Claim is a part of an expectation.
type Claim string

// The claims. The first three are the parts of always.
const (
	OnCompute Claim = "compute"
	OnStorage Claim = "storage"
	OnNetwork Claim = "network"
	Apart     Claim = "apart"
	Placed    Claim = "placed"
)

// Choices lists the claims.
func (Claim) Choices() []Claim { return []Claim{OnCompute, OnStorage, OnNetwork, Apart, Placed} }

// Report is the result of a run.
type Report struct {
	// Results are in the order of the expectations.
	Results []Result `json:"results"`
	Summary Summary  `json:"summary"`
}

// Summary counts what was looked at, and the results by status.
type Summary struct {
	Templates int `json:"templates"`
	Projects  int `json:"projects"`
	Machines  int `json:"machines"`
	// FixedInputs were held at one value, so the results say nothing of their others.
	FixedInputs []string `json:"fixedInputs,omitempty"`

	Holds    int `json:"holds"`
	Violated int `json:"violated"`
	Empty    int `json:"empty"`
	Unknown  int `json:"unknown"`
}

// AllHold reports whether every expectation was proved.
func (r *Report) AllHold() bool { return len(r.Results) > 0 && r.Summary.Holds == len(r.Results) }

// HasNotes reports whether any result has notes.
func (r *Report) HasNotes() bool {
	return slices.ContainsFunc(r.Results, func(result Result) bool { return len(result.Notes) > 0 })
}

// Result is the answer for one expectation.
type Result struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	diag.Pos
	// Statement says what is claimed, in words.
	Statement string `json:"statement"`
	Status    Status `json:"status"`
	// Checked counts the requests and the running machines that it chose. Machines are the latter.
	Checked  int `json:"checked"`
	Machines int `json:"machines"`
	// Counterexamples start with the shortest request, and end with the running machines.
	// There is one for each template, project, resource and claim.
	Counterexamples []Counterexample `json:"counterexamples"`
	// NotChecked is what stands between the rest and a proof.
	NotChecked diag.List `json:"notChecked"`
	// Notes say what a proof leans on, and why it may mean less than it seems to.
	Notes diag.List `json:"notes"`
}

// Counterexample is a request, or a running machine, that breaks a claim.
type Counterexample struct {
	Claim Claim `json:"claim"`
	// Machine is set for one that runs.
	Machine    string `json:"machine,omitempty"`
	Deployment string `json:"deployment,omitempty"`

	Template string `json:"template,omitempty"`
	Line     int    `json:"line,omitempty"`
	Project  string `json:"project,omitempty"`
	// Inputs reproduce a request, and When says which inputs break the claim.
	Inputs   choices.Inputs    `json:"inputs,omitzero"`
	When     choices.Condition `json:"when,omitempty"`
	Resource string            `json:"resource,omitempty"`

	Zone           string `json:"zone,omitempty"`
	Compute        string `json:"compute,omitempty"`
	StorageProfile string `json:"storageProfile,omitempty"`
	Datastore      string `json:"datastore,omitempty"`
	Network        string `json:"network,omitempty"`
	NetworkProfile string `json:"networkProfile,omitempty"`
	// Unmet are the claim's constraints that the place does not meet.
	Unmet []string `json:"unmet,omitempty"`
	// With is the resource, or the running machine, that it is not apart from.
	With string `json:"with,omitempty"`

	// Today is set if this is the present answer, and not only a possible one.
	Today   bool   `json:"today"`
	Message string `json:"message"`
	// Fix is worked out for the first few resources of a result.
	Fix *Fix `json:"fix,omitempty"`

	// length counts the inputs that are not at their defaults.
	length int
}

// Fix says what would close the gap, or why no constraint does.
type Fix struct {
	// Constraints, added to Resources, leave no such counterexample in any project.
	Constraints []string `json:"constraints,omitempty"`
	Resources   []string `json:"resources,omitempty"`
	// Unplaceable counts the requests that have a possible place only without them.
	Unplaceable int    `json:"unplaceable,omitempty"`
	Message     string `json:"message"`
}

// The codes of NotChecked and Notes, besides those of a template's problems and gaps.
const (
	codeNotImported diag.Code = "not-imported"
	codeSearchBound diag.Code = "search-bound"
	codeNotKnown    diag.Code = "not-known"
	codeNoMatch     diag.Code = "no-match"
	codeAddedTag    diag.Code = "added-tag"
	codeVacuous     diag.Code = "vacuous"
	codeHook        diag.Code = "hook"
)
