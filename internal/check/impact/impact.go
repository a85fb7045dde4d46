// Package impact says what an inventory change does to templates: what breaks,
// moves or is fixed, and which part of the change did it. It is pure.
package impact

import (
	"context"
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/engine/lease"
	"github.com/tagplane/tagplane/internal/report"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
)

// Kind is what happens to a resource.
type Kind string

// The kinds, worst first.
const (
	Broken Kind = "broken"
	Moved  Kind = "moved"
	Fixed  Kind = "fixed"
)

// Change is one thing that happens to one resource in one project.
type Change struct {
	Template string `json:"template"`
	Line     int    `json:"line,omitempty"`
	Project  string `json:"project"`
	// Inputs reproduce the change, and When says which of them bring it about.
	Inputs   choices.Inputs    `json:"inputs"`
	When     choices.Condition `json:"when,omitempty"`
	Resource string            `json:"resource"`
	Kind     Kind              `json:"kind"`
	Before   report.Place      `json:"before"`
	After    report.Place      `json:"after"`
	// Reason is why the resource cannot be placed or tagged, on the side where it cannot.
	Reason string `json:"reason,omitempty"`
	// ConnectedTo names the resource that Reason is about, if that is another.
	ConnectedTo string `json:"connectedTo,omitempty"`
	// Causes are edits that together make the change, none of them needless.
	Causes []*Edit `json:"causes"`

	file    *choices.File
	example *choices.Case
	// instance is the one that Before and After are of.
	instance placement.ID
	// heedsTags is set if tags that a cloud refuses count as a failure.
	heedsTags bool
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
	Changes []Change      `json:"changes"`
	Leases  []LeaseChange `json:"leases"`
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
}

// Run places every choice of the templates on both inventories, in each project
// of the earlier one. It fails only if ctx ends, or the options name a project
// that does not exist.
func Run(ctx context.Context, before, after *inventory.Inventory, files []*choices.File, options choices.Options) (*Report, error) {
	if err := options.CheckProjects(before, after); err != nil {
		return nil, err
	}
	c := &comparison{before: newSide(before), after: newSide(after), options: options}
	results, err := choices.Each(ctx, files, options.Progress, c.compareFile)
	if err != nil {
		return nil, err
	}
	d := diff(before, after)
	r := &Report{Changes: []Change{}, Leases: []LeaseChange{}, Edits: append([]*Edit{}, d.edits...), NotChecked: diag.List{}}
	if c.lacks(inventory.LeasePolicies) {
		r.NotChecked.Warningf(diag.Pos{}, "leases were not compared: an inventory lists %s under notImported", inventory.LeasePolicies)
	} else {
		r.Leases = leaseChanges(before, after, options.Projects)
	}
	r.Summary.Templates = len(files)
	for _, result := range results {
		r.Changes = append(r.Changes, result.changes...)
		r.NotChecked.Add(result.notChecked.Sorted()...)
		r.Summary.Placements += result.placements
	}
	order := []Kind{Broken, Moved, Fixed}
	slices.SortStableFunc(r.Changes, func(a, b Change) int { return slices.Index(order, a.Kind) - slices.Index(order, b.Kind) })
	counts := map[Kind]*int{Broken: &r.Summary.Broken, Moved: &r.Summary.Moved, Fixed: &r.Summary.Fixed}
	for _, change := range r.Changes {
		*counts[change.Kind]++
	}
	if err := c.blame(ctx, d, r.Changes); err != nil {
		return nil, err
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
