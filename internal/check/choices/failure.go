package choices

import (
	"slices"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/internal/report"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// Failure is why one group of a case cannot be placed.
type Failure struct {
	report.Failure
	// Members are the group's resources.
	Members []string
	// Cause is the same wherever one thing is wrong, whatever the project and
	// the other inputs are. Baselines store it, so it holds codes and the user's
	// own names, and no wording.
	Cause string
	// ForRoom is set if it may have a place once room and limits are set aside.
	ForRoom bool

	blamed []blame
}

// Failures says why a case has no place in a project. That costs far more than
// deciding, so the answer is kept, and must not be changed.
func (d *Decider) Failures(c *Case, project *inventory.Project) []Failure {
	key := caseInView{c, d.Snapshot.ViewOf(project)}
	if d.failures == nil {
		d.failures = map[caseInView][]Failure{}
	}
	if d.failures[key] == nil {
		d.failures[key] = d.findFailures(c, project)
	}
	return d.failures[key]
}

func (d *Decider) findFailures(c *Case, project *inventory.Project) []Failure {
	decision, err := d.explain(c, project, engine.Options{NoRemedies: true, VerdictOnly: &d.tags})
	if err != nil {
		return nil // deciding has reported it
	}
	// Callers name the projects themselves, since one failure may stand for several.
	f := c.planner.file
	explanation := decision.Explanation
	doc := report.DecidedInAnyProject(decision)
	failures := make([]Failure, len(doc.Failures))
	for i, failure := range doc.Failures {
		failures[i].Failure = failure
		failures[i].Cause, failures[i].blamed = causeOf(explanation, failure.Group)
		failures[i].ForRoom = slices.ContainsFunc(explanation.Groups[failure.Group].Zones, func(v placement.ZoneVerdict) bool { return forRoom(&v) })
		for _, member := range explanation.Groups[failure.Group].Members {
			failures[i].Members = append(failures[i].Members, explanation.Resources[member].ID.Name)
		}
		failures[i].Members = slices.Compact(failures[i].Members)
		// A project's constraint is written elsewhere, but it is this template that fails.
		if failure.At.File != f.Name {
			failures[i].At = f.PlaceOf(failure.Resource)
		}
	}
	return failures
}

// Fixes returns the proved ways out of one of a case's failures, in words.
func (d *Decider) Fixes(c *Case, project *inventory.Project, failure Failure) []string {
	decision, err := d.Explain(c, project)
	if err != nil {
		return nil // deciding has reported it
	}
	doc := report.DecidedInAnyProject(decision)
	fixes := doc.Suggestions(failure.Group)
	for _, other := range doc.Failures {
		if other.Group == failure.Group && other.Advice != "" {
			fixes = append(fixes, other.Advice)
		}
	}
	return fixes
}

func forRoom(v *placement.ZoneVerdict) bool {
	return v.Verdict == placement.ByLimit || v.Verdict == placement.ByCapacity ||
		v.Cause == placement.NoAddresses || v.Cause == placement.NoDatastoreRoom || v.Cause == placement.NeededByOthers
}

// PlaceOf returns where a resource is written.
func (f *File) PlaceOf(resource string) diag.Pos {
	for _, declared := range f.Template.Resources() {
		if declared.Name == resource {
			return declared.Pos
		}
	}
	return diag.Pos{File: f.Name, Line: 1}
}

// FailureOf returns the failure of the group that a resource is in.
func FailureOf(failures []Failure, resource string) Failure {
	for _, failure := range failures {
		if slices.Contains(failure.Members, resource) {
			return failure
		}
	}
	return Failure{}
}

// causeOf goes by the zone that came closest, as the words of a failure do.
func causeOf(e *placement.Explanation, group int) (cause string, blamed []blame) {
	g := &e.Groups[group]
	if len(g.Zones) == 0 {
		return "no-zones", nil
	}
	closest := &g.Zones[0]
	own := blame{resource: closest.Resource.ID.Name}
	var names []string
	switch {
	case closest.Cause == placement.NoFlavor:
		own.flavor = closest.Resource.Flavor
		names = []string{closest.Resource.Flavor}
	case closest.Cause == placement.NoImage:
		own.image = closest.Resource.Image
		names = []string{closest.Resource.Image}
	case len(closest.RuledOut) > 0:
		for _, drop := range blamedConstraints(e, g, closest) {
			if names = append(names, drop.Constraint.String()); drop.Source == tag.FromTemplate {
				blamed = append(blamed, blameOn(drop.Resource, &drop.Constraint))
			}
		}
	}
	slices.Sort(names)
	return strings.Join(append([]string{string(closest.Cause)}, slices.Compact(names)...), " "), append(blamed, own)
}

// blamedConstraints prefers one that nothing meets even alone, then those in the
// fixes. Others rule something out too, but are not what is wrong.
func blamedConstraints(e *placement.Explanation, g *placement.Group, closest *placement.ZoneVerdict) (blamed []placement.Drop) {
	id := closest.Resource.ID
	for _, member := range g.Members {
		if e.Resources[member].ID != id {
			continue
		}
		for _, j := range e.Reasons[member].Constraints {
			if j.Class == closest.Class && j.Standing == placement.Unmet && !j.Constraint.Soft && j.RulesOut == j.Candidates {
				return []placement.Drop{{Resource: id.Name, Constraint: j.Constraint, Source: j.Source}}
			}
		}
	}
	for _, fix := range g.Fixes {
		blamed = append(blamed, fix.Drop...)
	}
	if len(blamed) > 0 {
		return blamed
	}
	for _, out := range closest.RuledOut {
		blamed = append(blamed, placement.Drop{Resource: id.Name, Constraint: out.Constraint, Source: out.Source})
	}
	return blamed
}
