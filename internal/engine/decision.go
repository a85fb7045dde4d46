package engine

import (
	"net/netip"
	"reflect"
	"slices"
	"sort"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/engine/lease"
	"github.com/tagplane/tagplane/internal/engine/tagging"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
)

// Decision is a request with its answer, which may be no.
type Decision struct {
	Request *Evaluated
	// Result has each instance's place, in the order of the evaluation, and the claims to commit.
	Result *placement.Result
	// Explanation is nil unless it was asked for.
	Explanation *placement.Explanation
	// Remedies come with the explanation of a request that has no place.
	Remedies []Remedy
	// MisspeltNegations mend the remarks of the code placement.MisspeltNegation.
	MisspeltNegations []placement.Respelling
	// Resources has the rest about each instance, in the same order. It is nil if
	// any has no place, and with Options.VerdictOnly.
	Resources []Resource
	// Addresses are by machine, then interface.
	Addresses []Address
	// Lease is nil if the deployment would never expire.
	Lease *lease.Lease

	Refusals  []Refusal
	Unchecked []Unchecked
	// Remarks are the decision's warnings. They change no answer.
	Remarks []Remark
}

// Resource is what an instance gets besides its place.
type Resource struct {
	// Tags is nil for one that is not created.
	Tags *tagging.Resource
	// ID and Name are a machine's or a volume's in its cloud. Name is empty if it
	// needs what only provisioning tells.
	ID, Name string
	// Host is a machine's compute, or the one that a volume is made on.
	Host *inventory.Compute
	// Properties are a machine's custom properties as hooks left them, or nil if none ran.
	Properties map[string]string
}

// Address is a static address that an interface gets.
type Address struct {
	// Machine is an instance's index, and Interface that of one of its interfaces.
	Machine, Interface int
	Network            *inventory.Network
	Addr               netip.Addr
}

// Stage is a part of the decision.
type Stage string

// The stages, in order.
const (
	Placing    Stage = "placement"
	Addressing Stage = "addresses"
	Hooking    Stage = "hooks"
	Tagging    Stage = "tags"
)

// Remark is a problem that a stage found.
type Remark struct {
	diag.Problem
	Stage Stage `json:"stage"`
	// Resource is the template's name for it, or empty if it is about the whole request.
	Resource string `json:"resource,omitempty"`
}

// Refusal is a reason for a no. One of the stage Placing has no message: the
// explanation has its reasons.
type Refusal Remark

// Unchecked is something that could not be judged, and that a yes does not cover.
type Unchecked Remark

// The codes of the decision's own refusals, and of what it could not check.
const (
	NoPlace        diag.Code = "no-place"
	BadAddress     diag.Code = "bad-address"
	AddressTaken   diag.Code = "address-taken"
	NoIntegration  diag.Code = "no-integration"
	UnknownAddress diag.Code = "unknown-address"
	// HooksNotRun is for a decision without hook results, in a project that has hooks.
	HooksNotRun diag.Code = "hooks-not-run"
	// SkippedHook is for a hook that a simulation leaves out, or an effect of one that is not modelled.
	SkippedHook diag.Code = "skipped-hook"
	// UnknownLease is for a site whose lease policies were not imported.
	UnknownLease diag.Code = "unknown-lease"
	// NotSimulated is for one of the inventory's caveats.
	NotSimulated diag.Code = "not-simulated"
)

// Answer is yes, no or not checked.
type Answer string

// The answers.
const (
	Yes        Answer = "yes"
	No         Answer = "no"
	NotChecked Answer = "not-checked"
)

// Answer is No if anything refuses the request, and Yes only if all of it was checked.
func (d *Decision) Answer() Answer {
	switch {
	case !d.Placed():
		return No
	case len(d.Unchecked) > 0:
		return NotChecked
	}
	return Yes
}

// Placed reports whether nothing refuses the request.
func (d *Decision) Placed() bool { return len(d.Refusals) == 0 }

// SamePlaces reports whether another decision of the request has the same places and addresses.
func (d *Decision) SamePlaces(other *Decision) bool {
	return slices.Equal(d.Addresses, other.Addresses) && reflect.DeepEqual(d.Result.Resources, other.Result.Resources)
}

// AddressesOf returns the static addresses of the instance with an index.
func (d *Decision) AddressesOf(machine int) []Address {
	from := sort.Search(len(d.Addresses), func(i int) bool { return d.Addresses[i].Machine >= machine })
	to := sort.Search(len(d.Addresses), func(i int) bool { return d.Addresses[i].Machine > machine })
	return d.Addresses[from:to]
}

// Warnings returns those of the evaluation, the remarks and what was not checked.
func (d *Decision) Warnings() diag.List {
	warnings := slices.Clone(d.Request.Evaluation.Warnings)
	for _, remark := range d.Remarks {
		warnings.Add(remark.Problem)
	}
	for _, unchecked := range d.Unchecked {
		warnings.Add(unchecked.Problem)
	}
	return warnings.Sorted()
}

// note files each of a stage's problems as a refusal, as unchecked or as a remark, once.
func (d *Decision) note(stage Stage, resource string, problems ...diag.Problem) {
	for _, problem := range problems {
		switch remark := (Remark{problem, stage, resource}); {
		case problem.Severity == diag.Error:
			d.Refusals = appendNew(d.Refusals, Refusal(remark))
		case slices.Contains([]diag.Code{placement.NotChecked, HooksNotRun, SkippedHook, tagging.UnknownValue, UnknownLease, NotSimulated}, problem.Code):
			d.Unchecked = appendNew(d.Unchecked, Unchecked(remark))
		default:
			d.Remarks = appendNew(d.Remarks, remark)
		}
	}
}

// appendNew looks only at the latest few, as it is one resource's instances that repeat each other.
func appendNew[T comparable](list []T, item T) []T {
	const recent = 64
	if slices.Contains(list[max(len(list)-recent, 0):], item) {
		return list
	}
	return append(list, item)
}
