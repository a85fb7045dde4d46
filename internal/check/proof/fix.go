package proof

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// maxFixes is how many resources of one result get a fix. Each costs a further check of its template.
const maxFixes = 5

// sameGap reports whether two counterexamples differ only in their projects.
func sameGap(a, b *Counterexample) bool {
	return a.Machine == b.Machine && a.Template == b.Template && a.Resource == b.Resource && a.With == b.With && a.Claim == b.Claim
}

// gap is the counterexamples of one resource and claim, one for each project.
type gap struct {
	e        *expectation
	examples []*Counterexample
}

// firstGaps returns the first few gaps that a fix might close.
func firstGaps(e *expectation, examples []Counterexample) (gaps []gap) {
	for i := range examples {
		x := &examples[i]
		switch at := slices.IndexFunc(gaps, func(g gap) bool { return sameGap(g.examples[0], x) }); {
		case at >= 0:
			gaps[at].examples = append(gaps[at].examples, x)
		case len(gaps) < maxFixes && x.Machine == "" && (x.Claim != Placed || *e.Placed):
			gaps = append(gaps, gap{e, []*Counterexample{x}})
		}
	}
	return gaps
}

// addFixes gives each gap the constraints that close it.
func (r *run) addFixes(ctx context.Context, gaps []gap) error {
	files := make([]*choices.File, len(gaps))
	gapOf := map[*choices.File]gap{}
	for i, g := range gaps {
		at := slices.IndexFunc(r.files, func(f *choices.File) bool { return f.Name == g.examples[0].Template })
		files[i] = new(*r.files[at]) // one template can have several gaps
		gapOf[files[i]] = g
	}
	fixes, err := choices.Each(ctx, files, nil, func(ctx context.Context, f *choices.File) (*Fix, error) {
		if first := gapOf[f].examples[0]; first.Claim == Placed {
			return r.remedy(ctx, f, gapOf[f].e, first), nil
		}
		return r.fix(ctx, f, gapOf[f].e, gapOf[f].examples), nil
	})
	for i, g := range gaps {
		for _, example := range g.examples {
			// A remedy is proved for one project only.
			if example.Claim != Placed || example == g.examples[0] {
				example.Fix = fixes[i]
			}
		}
	}
	return err
}

// remedy returns the first way out of a refusal, or nil.
func (r *run) remedy(ctx context.Context, f *choices.File, e *expectation, refused *Counterexample) *Fix {
	part := &expectation{For: e.For, Placed: e.Placed}
	part.For.Projects = literal(refused.Project)
	for _, again := range r.proveFile(ctx, f, []*expectation{part}, variation{withRemedies: true})[part].counterexamples {
		return again.Fix
	}
	return nil
}

// fix tries the claim's own constraints: those that the examples break, and then all of them.
func (r *run) fix(ctx context.Context, f *choices.File, e *expectation, examples []*Counterexample) *Fix {
	first := examples[0]
	part := &expectation{For: e.For}
	part.For.Resources = literal(first.Resource)
	var claimed tag.Constraints
	switch first.Claim {
	case OnCompute:
		part.Always.Compute = e.Always.Compute
	case OnStorage:
		part.Always.Storage = e.Always.Storage
	case OnNetwork:
		part.Always.Network = e.Always.Network
	default:
		part.Apart = e.Apart
		part.For.Resources = append(part.For.Resources, literal(first.With)...)
		claimed = tag.Constraints{e.Apart.Constraint("")}
		if first.With != first.Resource {
			claimed[0].Group = first.Resource + "-" + first.With
		}
	}
	claimed = slices.Concat(claimed, part.Always.Compute, part.Always.Storage, part.Always.Network)
	broken := slices.DeleteFunc(slices.Clone(claimed), func(c tag.Constraint) bool {
		return c.Form != tag.Apart && !slices.ContainsFunc(examples, func(x *Counterexample) bool { return slices.Contains(x.Unmet, c.String()) })
	})
	if r.aria && slices.ContainsFunc(broken, isOurs) {
		return &Fix{Message: "Aria has no constraint for this, so it takes tags that leave each machine only the places that it may have"}
	}
	check := func(e *expectation, amend func([]placement.Resource)) *tally {
		return r.proveFile(ctx, f, []*expectation{e}, variation{amend: amend})[e]
	}
	before := check(&expectation{For: part.For}, nil)
	var left *Counterexample
	for _, added := range [...]tag.Constraints{broken, claimed} {
		if r.aria {
			added = enforcedByAria(added)
		}
		amended := map[string]bool{}
		after := check(part, func(resources []placement.Resource) { amend(resources, first, added, amended) })
		at := slices.IndexFunc(after.counterexamples, func(x Counterexample) bool { return sameGap(first, &x) })
		if at >= 0 {
			left = &after.counterexamples[at]
			continue
		}
		if after.notChecked.has(codeSearchBound) {
			return &Fix{Message: "no fix was proved: the search ran out of steps"}
		}
		fix := &Fix{Constraints: texts(added), Resources: slices.Sorted(maps.Keys(amended)), Unplaceable: max(before.placeable-after.placeable, 0)}
		fix.Message = fix.word(first.Claim, added, before)
		return fix
	}
	const format = "adding %s to the template is not enough: the constraints of the project %s decide this"
	return &Fix{Message: fmt.Sprintf(format, words.All(quoted(broken)), left.Project)}
}

// amend adds constraints to whatever chooses the place that a counterexample is about, and notes the names of those.
func amend(resources []placement.Resource, x *Counterexample, added tag.Constraints, amended map[string]bool) {
	add := func(list tag.Constraints) tag.Constraints { return slices.Concat(list, added) }
	targets := map[placement.ID]bool{}
	for i := range resources {
		machine := &resources[i]
		if machine.ID.Name != x.Resource && machine.ID.Name != x.With {
			continue
		}
		switch x.Claim {
		case OnStorage:
			editDisks(machine, add)
			amended[machine.ID.Name] = true
			for _, id := range machine.Links {
				targets[id] = true
			}
		case OnNetwork:
			for _, id := range machine.Networks {
				targets[id] = true
			}
		default:
			targets[machine.ID] = true
		}
	}
	for i := range resources {
		if r := &resources[i]; targets[r.ID] && (x.Claim != OnStorage || r.Type.Kind() == placement.Volume) {
			r.Constraints = add(r.Constraints)
			amended[r.ID.Name] = true
		}
	}
}

func (f *Fix) word(claim Claim, added tag.Constraints, before *tally) string {
	noun := "the hard constraint"
	if len(added) > 1 {
		noun += "s"
	}
	target := words.All(f.Resources)
	if claim == OnStorage {
		target = "the storage of " + target
	}
	if before.passedOver > 0 {
		target += ", for the inputs that this expectation chooses"
	}
	text := fmt.Sprintf("add %s %s to %s; checked again, that closes the gap in every project", noun, words.All(quoted(added)), target)
	switch f.Unplaceable {
	case 0:
		return text
	case before.placeable:
		return text + ", but only by leaving no request a place"
	}
	return fmt.Sprintf("%s, and leaves %s of %s with no place", text, words.Number(f.Unplaceable), words.Count(before.placeable, "request"))
}
