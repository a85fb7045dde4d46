package lint

import (
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/sweep"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// softWishes follows each of a template's soft constraints until it is seen to be possible.
type softWishes struct {
	list  []*wish
	byKey map[wishKey]*wish
}

type wishKey struct {
	resource, constraint string
	pos                  diag.Pos
}

type wish struct {
	wishKey
	possible bool
	first    sighting
}

// try places a request again with each soft constraint in turn made hard. One
// that merely loses to a zone's priority is still possible.
func (w *softWishes) try(usage *placement.Usage, request placement.Request, one *sweep.Case, project *inventory.Project) {
	for i := range request.Resources {
		if i > 0 && request.Resources[i-1].ID.Name == request.Resources[i].ID.Name && !request.Resources[i].PerInstance {
			continue // the first instance speaks for the unit
		}
		for class, d := range demands(&request.Resources[i], project) {
			for n, constraint := range *d.written {
				if !constraint.Soft {
					continue
				}
				known := w.find(wishKey{request.Resources[i].ID.Name, constraint.String(), constraint.Pos})
				if known.possible || isOverridden(constraint, d.imposed) {
					continue
				}
				if known.first.project == "" {
					known.first = sighting{project: project.Name, inputs: one.Inputs}
				}
				result, err := usage.Place(hardened(request, i, class, n))
				known.possible = err != nil || result.Placed
			}
		}
	}
}

func (w *softWishes) find(key wishKey) *wish {
	if w.byKey == nil {
		w.byKey = map[wishKey]*wish{}
	}
	if w.byKey[key] == nil {
		w.byKey[key] = &wish{wishKey: key}
		w.list = append(w.list, w.byKey[key])
	}
	return w.byKey[key]
}

func isOverridden(c tag.Constraint, imposed tag.Constraints) bool {
	return tag.Combine(tag.Constraints{c}, imposed)[0].OverriddenBy != nil
}

// hardened returns a copy of a request in which one constraint is hard.
func hardened(request placement.Request, resource, demand, constraint int) placement.Request {
	request.Resources = slices.Clone(request.Resources)
	list := demands(&request.Resources[resource], nil)[demand].written
	*list = slices.Clone(*list)
	(*list)[constraint].Soft, (*list)[constraint].Weight = false, 0
	return request
}

func (w *softWishes) findings() (findings []Finding) {
	for _, wish := range w.list {
		if wish.possible || wish.first.project == "" {
			continue
		}
		const format = "the soft constraint %q of %s is never met: nothing that it could be placed on meets it, in any project"
		f := newFinding(SoftNeverMet, wish.pos, format, wish.constraint, wish.resource)
		f.Resource, f.Project, f.Inputs = wish.resource, wish.first.project, wish.first.inputs
		findings = append(findings, f)
	}
	return findings
}
