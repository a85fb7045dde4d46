package scaffold

import (
	"fmt"
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
)

// prove writes the inventory, reads it back and places every request on it.
//
// Soft constraints on networks and storage do not rank zones, so a group may land
// in another cloud than was planned for it. That cloud is then made to serve it too.
func (p *plan) prove(groups []inventory.PropertyGroup, result *Result) ([]byte, error) {
	for round := 0; ; round++ {
		text, err := p.inventory(groups).YAML()
		if err != nil {
			return nil, err
		}
		inv, err := inventory.Parse(inventory.File{Name: "the starter inventory", Data: text})
		if err != nil {
			return nil, err
		}
		proof := proof{plan: p, usage: placement.NewIndex(inv).NewUsage(), works: map[*template.Template]bool{}, warned: map[diag.Pos]bool{}}
		for _, r := range p.requests {
			if err := proof.place(r); err != nil {
				return nil, err
			}
		}
		if !proof.mended || round == len(clouds) {
			proof.report(result)
			return text, nil
		}
	}
}

type proof struct {
	*plan
	usage    *placement.Usage
	placed   int
	works    map[*template.Template]bool
	mended   bool
	warnings diag.List
	warned   map[diag.Pos]bool
}

func (p *proof) place(r ask) error {
	explanation, err := p.usage.Explain(placement.Request{Project: projectName, Resources: r.resources})
	if err != nil {
		return err
	}
	if explanation.Placed {
		p.placed++
		p.works[r.template] = true
	}
	for _, group := range explanation.Groups {
		if group.Status == placement.Failed {
			p.warn(r, whyNot(r, group))
			continue
		}
		unmet := false
		for _, member := range group.Members {
			for _, judged := range explanation.Reasons[member].Constraints {
				if c := judged.Constraint; judged.Standing == placement.Unmet && group.Status == placement.Placed {
					unmet = true
					p.warn(r, diag.Warningf(c.Pos, "the soft constraint %s cannot be met together with the rest of the template", c))
				}
			}
		}
		if account := explanation.Resources[group.Members[0]].Account; unmet && account != nil {
			p.serve(account.Type, r.members(group), r)
			p.mended = true
		}
	}
	return nil
}

func (p *proof) warn(r ask, problem diag.Problem) {
	if !p.warned[problem.Pos] {
		p.warned[problem.Pos] = true
		problem.Message += with(r.chosen)
		p.warnings.Add(problem)
	}
}

func (p *proof) report(result *Result) {
	result.Placed = p.placed
	result.Warnings.Add(p.warnings...)
	for _, r := range p.requests {
		if !p.works[r.template] && !slices.Contains(result.Unplaced, r.template.File) {
			result.Unplaced = append(result.Unplaced, r.template.File)
		}
	}
}

// whyNot says why a group fails on an inventory that was made for it.
func whyNot(r ask, group placement.Group) diag.Problem {
	members := r.members(group)
	if len(group.Fixes) > 0 {
		drop := group.Fixes[0].Drop[0]
		return diag.Warningf(drop.Constraint.Pos, "%s does not place: %s contradicts its type, or another hard constraint", drop.Resource, drop.Constraint)
	}
	pos := diag.Pos{File: r.template.File}
	var tied []string
	for _, declared := range r.template.Resources() {
		if !slices.ContainsFunc(members, func(m *placement.Resource) bool { return m.ID.Name == declared.Name }) {
			continue
		}
		if pos.Line == 0 {
			pos = declared.Pos
		}
		if declared.Type.Clouds() != nil {
			tied = append(tied, fmt.Sprintf("%s (%s)", declared.Name, declared.Type))
		}
	}
	if len(group.Zones) > 0 && group.Zones[0].Cause == placement.WrongCloud {
		return diag.Warningf(pos, "%s are connected, so they need one zone, but are of different clouds", words.Some(tied, 6))
	}
	return diag.Warningf(pos, "%s does not place; simulate says why", members[0].ID.Name)
}
