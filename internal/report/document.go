// Package report turns placement's typed reasons into words, once, for every
// front. Its Document is what simulate prints as JSON, what the server stores
// with a deployment, and what the text and the pages are drawn from.
package report

import (
	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/internal/engine/lease"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// Document says where a template goes, and why.
type Document struct {
	Status   placement.Status `json:"status"`
	Template string           `json:"template,omitempty"`
	// Complete is false if the search ran out of steps, so that a place may exist.
	Complete bool `json:"complete"`
	// Searched is set if Moved had to leave its first choice to make room for MovedFor.
	Searched  bool       `json:"searched"`
	Moved     string     `json:"moved,omitempty"`
	MovedFor  string     `json:"movedFor,omitempty"`
	Project   string     `json:"project"`
	Resources []Resource `json:"resources"`
	// Failures has one entry for each group that could not be placed.
	Failures []Failure `json:"failures,omitempty"`
	// Refusals fail a request that has a place: an address, a hook or a set of tags.
	Refusals []engine.Refusal `json:"refusals,omitempty"`
	// NotChecked is what the status does not cover. Each is among the warnings too.
	NotChecked []engine.Unchecked `json:"notChecked,omitempty"`
	// TagErrors are the refusals of hooks and of tags.
	TagErrors diag.List `json:"tagErrors,omitempty"`
	// MisspeltNegations are also among the warnings.
	MisspeltNegations []Respelling `json:"misspeltNegations,omitempty"`
	// Remedies keep every requirement, and Fixes drop some; see Suggestions.
	Remedies []Remedy     `json:"remedies,omitempty"`
	Fixes    []Fix        `json:"fixes"`
	Lease    *lease.Lease `json:"lease,omitempty"`
	Warnings []string     `json:"warnings"`
	// WarningDetails is Warnings with their places apart. The command
	// line leaves it out of its JSON.
	WarningDetails diag.List `json:"warningDetails,omitempty"`
}

// Resource is one instance. A field that does not apply is empty.
type Resource struct {
	Name string         `json:"name"`
	Type placement.Type `json:"type"`
	Place
	// Group is the same for instances that are connected. Groups are placed in this order.
	Group int `json:"group"`
	// Links names the instances that this one is connected to.
	Links []string `json:"links,omitempty"`

	// CloudName is a machine's or a volume's name in its cloud, if that is known yet.
	CloudName string `json:"cloudName,omitempty"`
	// Addresses are a machine's static ones.
	Addresses []string `json:"addresses,omitempty"`

	Flavor       string         `json:"flavor,omitempty"`
	InstanceType string         `json:"instanceType,omitempty"`
	Size         inventory.Size `json:"size,omitzero"`
	// TiedComputes is the number of others that only their names ranked lower.
	TiedComputes int `json:"tiedComputes,omitempty"`

	// Disks are a machine's own, after its boot disk.
	Disks []Disk `json:"disks,omitempty"`
	// Dedicated are the tags that its compute is dedicated to.
	Dedicated []string `json:"dedicated,omitempty"`

	Constraints []Constraint `json:"constraints,omitempty"`
	Zones       []Zone       `json:"zones,omitempty"`
	Tags
}

// Disk is where one of a machine's disks goes.
type Disk struct {
	StorageProfile string `json:"storageProfile,omitempty"`
	Datastore      string `json:"datastore,omitempty"`
}

// Constraint is one constraint, and what came of it.
type Constraint struct {
	Tag    string             `json:"tag"`
	Hard   bool               `json:"hard"`
	Weight int                `json:"weight,omitempty"`
	Source tag.Source         `json:"source"`
	Status placement.Standing `json:"status"`
	// Class is what it is matched against: compute, network, storage,
	// securityGroup or loadBalancer.
	Class  string `json:"class"`
	Detail string `json:"detail,omitempty"`
	Hint   string `json:"hint,omitempty"`
	// Nearest is the tag that was probably meant.
	Nearest string   `json:"nearest,omitempty"`
	At      diag.Pos `json:"at,omitzero"`
}

// Zone is what became of one of the project's zones.
type Zone struct {
	Name     string            `json:"name"`
	Verdict  placement.Verdict `json:"verdict"`
	Priority int64             `json:"priority"`
	Cause    placement.Cause   `json:"cause,omitempty"`
	Detail   string            `json:"detail,omitempty"`
}

// Failure is the cause for which a group could not be placed.
type Failure struct {
	Group int `json:"group"`
	// Resource is the one most at fault.
	Resource string   `json:"resource"`
	Message  string   `json:"message"`
	At       diag.Pos `json:"at,omitzero"`
	// Excerpt is the template's line at At, where that is safe to show.
	Excerpt string `json:"excerpt,omitempty"`
	// Advice says what to do where dropping constraints would not help.
	Advice string `json:"advice,omitempty"`
	// SearchStopped is set if the search for fixes ran out of attempts.
	SearchStopped bool `json:"searchStopped,omitempty"`
}

// Fix is a proved way to get a failed group placed that weakens the request.
type Fix struct {
	// Resource has the first of the constraints to Drop; Changes has each one's.
	Resource string   `json:"resource"`
	Drop     []string `json:"drop"`
	Zone     string   `json:"zone"`
	Group    int      `json:"group"`
	Changes  []Change `json:"changes"`
	Message  string   `json:"message"`
}

// Change is one constraint that a Fix drops.
type Change struct {
	Resource string     `json:"resource"`
	Tag      string     `json:"tag"`
	Class    string     `json:"class"`
	Source   tag.Source `json:"source"`
	At       diag.Pos   `json:"at,omitzero"`
}
