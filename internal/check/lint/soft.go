package lint

import (
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// softConstraints follows each of a template's soft constraints until it is seen to be possible.
type softConstraints struct {
	list  []*soft
	byKey map[softKey]*soft
}

type softKey struct {
	resource, constraint string
	pos                  diag.Pos
}

type soft struct {
	softKey
	possible bool
	first    *occurrence // nil until it has been tried
}

// try places a request again with each soft constraint in turn made hard. One
// that merely loses to a zone's priority is still possible.
func (w *softConstraints) try(usage *placement.Usage, one *choices.Case, project *inventory.Project) {
	w.test(one, project, func(resources []placement.Resource, _ tag.Constraints) bool {
		result, err := usage.Place(placement.Request{Project: project.Name, Resources: resources})
		return err != nil || result.Placed
	})
}

// tryOnPaper is for where nothing is placed: it finds only the soft constraints
// that the hard ones beside them rule out.
func (w *softConstraints) tryOnPaper(plan *choices.Plan) {
	for i := range plan.Cases {
		w.test(&plan.Cases[i], nil, func(_ []placement.Resource, list tag.Constraints) bool { return conflict(list) == nil })
	}
}

// test calls possible with a copy of the resources in which one soft constraint
// is hard, and with the list that it is in.
func (w *softConstraints) test(one *choices.Case, project *inventory.Project, possible func([]placement.Resource, tag.Constraints) bool) {
	for i := range one.Resources {
		r := &one.Resources[i]
		if r.ID.Index > 0 && (!r.PerInstance || sameRequest(r, &one.Resources[i-1])) {
			continue // an earlier instance speaks for it, and each try places the whole request
		}
		for class, d := range demands(r, project) {
			for n, constraint := range *d.written {
				if !constraint.Soft {
					continue
				}
				known := w.find(softKey{r.ID.Name, constraint.String(), constraint.Pos})
				if known.possible || isOverridden(constraint, d.imposed) || conflict(*d.written) != nil {
					continue
				}
				if known.first == nil {
					known.first = &occurrence{project: nameOf(project), inputs: one.Inputs}
				}
				known.possible = possible(hardened(one.Resources, i, class, n))
			}
		}
	}
}

func sameRequest(a, b *placement.Resource) bool {
	same := func(c, d tag.Constraint) bool { return c.Same(d) && c.Soft == d.Soft }
	return a.Flavor == b.Flavor && a.Image == b.Image && slices.EqualFunc(a.Constraints, b.Constraints, same) && slices.EqualFunc(a.BootDisk, b.BootDisk, same)
}

func (w *softConstraints) find(key softKey) *soft {
	if w.byKey == nil {
		w.byKey = map[softKey]*soft{}
	}
	if w.byKey[key] == nil {
		w.byKey[key] = &soft{softKey: key}
		w.list = append(w.list, w.byKey[key])
	}
	return w.byKey[key]
}

func isOverridden(c tag.Constraint, imposed tag.Constraints) bool {
	return tag.Combine(tag.Constraints{c}, imposed)[0].OverriddenBy != nil
}

func hardened(resources []placement.Resource, resource, demand, constraint int) ([]placement.Resource, tag.Constraints) {
	resources = slices.Clone(resources)
	list := demands(&resources[resource], nil)[demand].written
	*list = slices.Clone(*list)
	(*list)[constraint].Soft = false
	(*list)[constraint].Weight = 0
	return resources, *list
}

func (c *fileCheck) neverMet() (findings []Finding) {
	for _, s := range c.softs.list {
		if s.possible || s.first == nil {
			continue
		}
		const format = "the soft constraint %q of %s is never met: nothing that it could go to meets it as well as its hard ones"
		f := newFinding(SoftNeverMet, c.inFile(s.pos, s.resource), format, s.constraint, s.resource).ofResource(s.resource, s.constraint)
		f.Project = s.first.project
		f.Inputs = s.first.inputs
		findings = append(findings, f)
	}
	return findings
}
