package rename

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/check/impact"
	"github.com/tagplane/tagplane/inventory"
)

// prove compares every choice of every template before the rename and after it,
// and after each step on the way.
func (p *planner) prove(ctx context.Context) error {
	after, problems := p.editedInventory()
	problems.Add(p.lostChoices()...)
	if after == nil {
		p.Disproof = &Disproof{Changes: []impact.Change{}, NotChecked: problems}
		return nil
	}
	if err := p.findMirrored(ctx, after); err != nil {
		return err
	}
	// The end comes first: a fault there is the rename's, and not the order's.
	disproof, err := p.compare(ctx, after, done, problems)
	for i, step := range p.Steps {
		if disproof != nil || err != nil || step.stage == done {
			break
		}
		if disproof, err = p.compare(ctx, after, step.stage, nil); disproof != nil {
			disproof.Step = i + 1
		}
	}
	p.Disproof = disproof
	p.Proved = disproof == nil && err == nil
	return err
}

// editedInventory takes the imported files as edited too. It is nil if it would not load.
func (p *planner) editedInventory() (*inventory.Inventory, diag.List) {
	files := make([]inventory.File, len(p.inventory))
	for i, d := range p.inventory {
		if files[i] = (inventory.File{Name: d.Name, Data: d.edited}); d.edited == nil {
			files[i].Data = d.Data
		}
	}
	after, err := inventory.Parse(files...)
	if err != nil {
		return nil, diag.From(err)
	}
	for i := range after.Hooks {
		after.Hooks[i].Script = p.before.Hooks[i].Script // those in files are not loaded
	}
	return after, nil
}

// lostChoices finds the values that an input would refuse in their new spelling.
// Comparing would pass them over, as choices that are no longer offered.
func (p *planner) lostChoices() (problems diag.List) {
	groups := choices.SiteOf(p.before).Groups
	for _, d := range p.templates {
		if d.edited == nil {
			continue
		}
		if d.after.Template == nil {
			problems.Add(d.after.Problems...)
			continue
		}
		after := d.after.Template.Choices(groups)
		for i, choice := range d.before.Template.Choices(groups) {
			if len(after[i].Values) != len(choice.Values) {
				const reason = "the input %s would lose a choice: it refuses the new spelling, or offers that already"
				p.Manual = append(p.Manual, Manual{d.Name, choice.Input.Pos.Line, fmt.Sprintf(reason, choice.Path)})
				problems.Warningf(choice.Input.Pos, "the choice of %s that would be lost", choice.Path)
			}
		}
	}
	return problems
}

func (p *planner) findMirrored(ctx context.Context, after *inventory.Inventory) error {
	if p.mirrored = p.isOneToOne() && p.renaming.mirrorsInventory(*p.before, *after); !p.mirrored {
		return nil
	}
	drafts := map[*choices.File]*draft{}
	for _, d := range p.templates {
		if d.template != nil {
			drafts[d.before] = d
		}
	}
	earlier := choices.SiteOf(p.before, after)
	later := choices.SiteOf(after, p.before)
	counts, err := choices.Each(ctx, slices.Collect(maps.Keys(drafts)), p.options.Progress, func(ctx context.Context, f *choices.File) (n int, _ error) {
		n, drafts[f].mirrored = p.mirrorsTemplate(ctx, drafts[f], earlier, later)
		return n, ctx.Err()
	})
	for _, n := range counts {
		p.Compared += n
	}
	return err
}

// needsPlacing reports whether only placing a template's requests can tell how they fare at a stage.
func (p *planner) needsPlacing(d *draft, at stage) bool {
	if !d.mirrored || at == done {
		return !d.mirrored
	}
	// A further tag changes nothing while no one asks for it, as someone does in a
	// swap. But a project's constraint overrides a template's only in the same spelling.
	swaps := slices.ContainsFunc(p.renaming, func(pair Pair) bool { return p.renaming.Tag(pair.To) != pair.To })
	return swaps || at == inventoryAsksForNew && (d.edited != nil || d.after.Respell != nil)
}

// compare returns nil if nothing differs at a stage.
func (p *planner) compare(ctx context.Context, after *inventory.Inventory, at stage, unchecked diag.List) (*Disproof, error) {
	inv, edited := stateAt(at, p.before, after)
	base := &impact.Base{Of: map[*choices.File]*choices.File{}}
	var files []*choices.File
	for _, d := range p.templates {
		file := d.before
		if edited {
			file = d.after
		}
		switch {
		case d.template != nil && p.needsPlacing(d, at):
			files = append(files, file)
			base.Of[file] = d.before
		case d.template == nil && !d.isComplete:
			unchecked.Warningf(diag.Pos{File: d.Name}, "the template cannot be read")
		}
	}
	report, err := impact.Run(ctx, p.before, inv, files, impact.Options{Options: p.options, Base: base})
	if err != nil {
		return nil, err
	}
	if at == done {
		p.Compared += report.Summary.Placements
	}
	if report.Summary.NotChecked > 0 {
		unchecked.Add(p.unexcused(report.NotChecked)...)
	}
	for _, d := range p.templates {
		changed := slices.ContainsFunc(report.Changes, func(c impact.Change) bool { return c.Template == d.Name })
		if d.template != nil && (changed || slices.ContainsFunc(unchecked, func(gap diag.Problem) bool { return gap.File == d.Name })) {
			p.Manual = append(p.Manual, d.template.computed...)
		}
	}
	if len(report.Changes)+len(unchecked) == 0 {
		return nil, nil
	}
	return &Disproof{Changes: report.Changes, NotChecked: append(diag.List{}, unchecked...)}, nil
}

// unexcused returns the gaps of a comparison that the rename may reach.
func (p *planner) unexcused(gaps diag.List) diag.List {
	if !p.mirrored {
		return gaps
	}
	doubtful := map[string]bool{}
	for _, d := range p.templates {
		doubtful[d.Name] = d.template != nil && d.isDoubtful()
	}
	return slices.DeleteFunc(slices.Clone(gaps), func(gap diag.Problem) bool { return !doubtful[gap.File] })
}
