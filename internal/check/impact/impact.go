// Package impact says what a change to an inventory or to templates does: what breaks,
// moves or is fixed, and which part of the change did it. It is pure.
package impact

import (
	"context"
	"slices"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/internal/engine/lease"
	"github.com/tagplane/tagplane/internal/report"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
)

// Kind is what happens to a resource.
type Kind string

// The kinds.
const (
	Broken Kind = "broken"
	// Stranded is a running machine whose compute no longer serves it.
	Stranded Kind = "stranded"
	Moved    Kind = "moved"
	// Narrowed keeps its place and has lost a fallback; Widened can go where it could not.
	Narrowed Kind = "narrowed"
	Widened  Kind = "widened"
	Fixed    Kind = "fixed"
)

// Choices lists the kinds, worst first.
func (Kind) Choices() []Kind { return []Kind{Broken, Stranded, Moved, Narrowed, Widened, Fixed} }

// Options say what to compare besides the inventories.
type Options struct {
	choices.Options
	// Base is nil if the templates have not changed.
	Base *Base
	// Reserve, if not nil, adds a server's reservations to the use that an inventory states.
	Reserve func(*engine.Snapshot)
	// Machines run on both sides, beside those that the inventories list.
	Machines []inventory.Machine
}

// Change is one thing that happens to one resource in one project.
type Change struct {
	Template string `json:"template"`
	Line     int    `json:"line,omitempty"`
	Project  string `json:"project"`
	// Inputs reproduce the change, and When says which of them bring it about.
	Inputs   choices.Inputs    `json:"inputs"`
	When     choices.Condition `json:"when,omitempty"`
	Resource string            `json:"resource"`
	// Machine names one that is stranded.
	Machine string       `json:"machine,omitempty"`
	Kind    Kind         `json:"kind"`
	Before  report.Place `json:"before"`
	After   report.Place `json:"after"`
	// RoomAside is set for a break that shows only once room and limits are set aside.
	RoomAside bool `json:"roomAside,omitempty"`
	// Reason is why the resource fails, on the side where it does, or the places that it lost or gained.
	Reason string `json:"reason,omitempty"`
	// ConnectedTo names the resource that Reason is about, if that is another.
	ConnectedTo string `json:"connectedTo,omitempty"`
	// Causes are edits that together make the change, none of them needless.
	Causes []*Edit `json:"causes"`

	// instance is the one that Before and After are of.
	instance placement.ID
	// suspects are, if narrowed is set, the only edits of computes that can be among the causes.
	suspects []*Edit
	narrowed bool
	// recurs reports whether the change also happens with only some of the edits.
	recurs func(*side, *trier) bool
}

// LeaseChange is a project whose new deployments get other terms. A nil lease never expires.
type LeaseChange struct {
	Project string       `json:"project"`
	Before  *lease.Lease `json:"before,omitempty"`
	After   *lease.Lease `json:"after,omitempty"`
}

// Report is the result of a comparison.
type Report struct {
	// Changes are by kind, then template, project and resource.
	Changes []Change       `json:"changes"`
	Leases  []LeaseChange  `json:"leases"`
	Choices []ChoiceChange `json:"choices"`
	// Edits are all the differences between the inventories.
	Edits []*Edit `json:"edits"`
	// NotChecked says what was left out, broken templates included.
	NotChecked diag.List `json:"notChecked"`
	Summary    Summary   `json:"summary"`
}

// Summary counts what was done and found.
type Summary struct {
	Templates int `json:"templates"`
	// Placements is the number of combinations, summed over the projects.
	Placements int `json:"placements"`
	Broken     int `json:"broken"`
	Moved      int `json:"moved"`
	Fixed      int `json:"fixed"`
	Stranded   int `json:"stranded"`
	Narrowed   int `json:"narrowed"`
	Widened    int `json:"widened"`
	// NotChecked counts what was left out and may be changed by an edit.
	NotChecked int `json:"notChecked"`
}

func (s *Summary) count(kind Kind) *int {
	return map[Kind]*int{Broken: &s.Broken, Stranded: &s.Stranded, Moved: &s.Moved, Narrowed: &s.Narrowed, Widened: &s.Widened, Fixed: &s.Fixed}[kind]
}

// Fails reports whether the change is not proved safe: something is broken,
// stranded or not checked, or is of one of the kinds given.
func (r *Report) Fails(also ...Kind) bool {
	return r.Summary.NotChecked > 0 || slices.ContainsFunc(append(also, Broken, Stranded), func(kind Kind) bool { return *r.Summary.count(kind) > 0 })
}

// Run places every choice of the templates on both inventories, in each project
// of the earlier one. It fails only if ctx ends, or the options name a project
// that does not exist.
func Run(ctx context.Context, before, after *inventory.Inventory, files []*choices.File, options Options) (*Report, error) {
	if err := options.CheckProjects(before, after); err != nil {
		return nil, err
	}
	d := diff(before, after)
	c := &comparison{options: options, reaches: map[string]reach{}, computeEdits: sync.OnceValue(func() *computeEdits { return indexComputeEdits(d) })}
	c.retagging = retaggingOf(d)
	c.flavors = choices.LikeFlavorsOf(before, after)
	c.fallbacks, _ = lru.New[fallbacksKey, *fallbacks](maxFallbacks) // it fails only for a size of 0
	c.before = c.newSide(before, after)
	if c.after = c.before; after != before {
		c.after = c.newSide(after, before)
	}
	for i := range before.Projects {
		c.reaches[before.Projects[i].Name] = d.reachOf(before.Projects[i].Name)
	}
	results, err := choices.Each(ctx, files, options.Progress, c.compareFile)
	if err != nil {
		return nil, err
	}
	changes := c.stranded()
	r := &Report{Leases: []LeaseChange{}, NotChecked: diag.List{}}
	edit, choiceChanges := c.compareVersions(files)
	if r.Choices = choiceChanges; edit != nil {
		d.edits = append(d.edits, edit)
	}
	r.Edits = append([]*Edit{}, d.edits...)
	if c.lacks(inventory.LeasePolicies) {
		r.NotChecked.Warningf(diag.Pos{}, "leases were not compared: an inventory lists %s under notImported", inventory.LeasePolicies)
	} else {
		r.Leases = leaseChanges(before, after, options.Projects)
	}
	r.Summary.Templates = len(files)
	var reached diag.List
	for _, result := range results {
		reached.Add(result.reached...)
		changes = append(changes, result.changes...)
		r.NotChecked.Add(result.notChecked...)
		r.Summary.Placements += result.placements
	}
	r.NotChecked = r.NotChecked.Sorted()
	r.Summary.NotChecked = len(reached.Sorted())
	if err := c.blame(ctx, d, changes); err != nil {
		return nil, err
	}
	r.Changes = make([]Change, 0, len(changes))
	for _, kind := range Broken.Choices() {
		first := len(r.Changes)
		for _, change := range changes {
			if change.Kind == kind {
				change.recurs = nil // it holds all of the template's cases
				r.Changes = append(r.Changes, *change)
			}
		}
		*r.Summary.count(kind) = len(r.Changes) - first
	}
	return r, nil
}

// leaseChanges looks at the projects that both sides have, or at those of them that are named.
func leaseChanges(before, after *inventory.Inventory, only []string) []LeaseChange {
	changes := []LeaseChange{}
	for _, p := range before.Projects {
		if after.Project(p.Name) == nil || len(only) > 0 && !slices.Contains(only, p.Name) {
			continue
		}
		if change := (LeaseChange{p.Name, lease.For(before, p.Name), lease.For(after, p.Name)}); change.Before.Terms() != change.After.Terms() {
			changes = append(changes, change)
		}
	}
	return changes
}
