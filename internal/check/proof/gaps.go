package proof

import (
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
)

func unreadable(f *choices.File) diag.Problem {
	problem := f.Problems[0]
	problem.Message = "the template cannot be read: " + problem.Message
	return problem
}

func notImported(kind inventory.Kind) diag.Problem {
	return diag.Warningf(diag.Pos{}, "the inventory lists %s under notImported", kind).WithCode(codeNotImported)
}

// addGaps records all that was not tried, or is not known, and could bear on the expectation.
func (c *claimCheck) addGaps() {
	if len(c.offered) == 0 && len(c.fixed) > 0 {
		return // the template refuses the values that the expectation names
	}
	c.tally.notChecked.add(c.problems...)
	for _, gap := range c.Gaps {
		if c.bearsOn(gap) {
			c.tally.notChecked.addf(gap.Code, gap.Pos, "%s", gap.Message)
		}
	}
	for _, hook := range c.hooks {
		if len(c.e.For.Tags) > 0 && !hook.NonBlocking && len(c.subjects) > 0 {
			const format = "requests are chosen by the tags of their templates and projects; the hook %s was not run"
			c.tally.notes.addf(codeHook, hook.Pos, format, hook.Name)
		}
	}
	if len(c.chosenCases) == 0 {
		return
	}
	for _, caveat := range c.run.options.Snapshot.Inventory.CaveatsOf(c.project) {
		if caveat.Effect == inventory.EffectMoves || caveat.Effect == inventory.EffectRefuses && c.wantsPlaced() {
			c.tally.notChecked.addf(engine.NotSimulated, diag.Pos{}, "%s", caveat.Reason)
		}
	}
	for _, need := range needs {
		if c.lacks(need.kind) && need.isNeededBy(c) {
			c.tally.notChecked.add(notImported(need.kind))
		}
	}
}

func (c *claimCheck) wantsPlaced() bool { return c.e.Placed != nil && *c.e.Placed }

func (c *claimCheck) bearsOn(gap choices.Gap) bool {
	onlyToday := gap.Code == choices.NotInAria || gap.Code == choices.OpenInput && !c.shaping[gap.Input] && !c.watched[gap.Input]
	switch {
	case onlyToday:
		// The possible places are found without such a constraint, and for any size and count.
		return c.wantsPlaced() && len(c.chosenCases) > 0
	case len(c.chosenCases) > 0, len(c.e.For.Asks) > 0, c.hasUnseenMachine():
		return true
	case gap.Code == choices.OpenInput:
		return c.watched[gap.Input]
	}
	return gap.Code == choices.TooManyCombinations && len(c.watched) > 0
}

// hasUnseenMachine reports whether the expectation could choose a machine that no case has.
func (c *claimCheck) hasUnseenMachine() bool {
	for _, declared := range c.file.Template.Resources() {
		seen := func(s *subject) bool { return s.ID.Name == declared.Name }
		if isMachine(declared.Type) && c.e.For.HasResource(declared.Name) && !slices.ContainsFunc(c.subjects, seen) {
			return true
		}
	}
	return false
}

// lacks reports whether an import could not read a kind where the project has a zone.
func (s *scene) lacks(kind inventory.Kind) bool {
	inv := s.run.inv
	return inv.LacksAny(kind) && (inv.Lacks("", kind) || slices.ContainsFunc(s.project.Zones, func(z inventory.ProjectZone) bool {
		return inv.Lacks(inv.Zone(z.Name).Region.Account(), kind)
	}))
}

// need is a kind of object without which some requests' places would be missed.
type need struct {
	kind inventory.Kind
	// class is set if claims, and a project's constraints, of that class need it too.
	class placement.Class
	// by is nil if every request needs it.
	by func(*placement.Resource) bool
}

var needs = []need{
	{kind: inventory.Zones},
	{kind: inventory.Computes},
	{kind: inventory.Flavors, by: func(r *placement.Resource) bool { return r.Flavor != "" }},
	{kind: inventory.Images, by: func(r *placement.Resource) bool { return r.Image != "" }},
	{kind: inventory.Networks, class: placement.OnNetwork, by: takes(inventory.Networks)},
	{kind: inventory.NetworkProfiles, class: placement.OnNetwork, by: takes(inventory.Networks)},
	{kind: inventory.StorageProfiles, class: placement.OnStorage, by: func(r *placement.Resource) bool {
		constrained := func(disk placement.Disk) bool { return len(disk.Constraints) > 0 }
		return takes(inventory.StorageProfiles)(r) && len(r.Constraints) > 0 || len(r.BootDisk) > 0 || slices.ContainsFunc(r.DataDisks, constrained)
	}},
}

func takes(kind inventory.Kind) func(*placement.Resource) bool {
	return func(r *placement.Resource) bool { return r.Type.Kind().List() == kind }
}

func (n need) isNeededBy(c *claimCheck) bool {
	if n.by == nil {
		return true
	}
	if n.class == placement.OnNetwork && len(c.e.Always.Network)+len(c.project.Constraints.Network) > 0 ||
		n.class == placement.OnStorage && len(c.e.Always.Storage)+len(c.project.Constraints.Storage) > 0 {
		return true
	}
	return slices.ContainsFunc(c.chosenCases, func(i int) bool {
		return slices.ContainsFunc(c.Cases[i].Resources, func(r placement.Resource) bool { return n.by(&r) })
	})
}
