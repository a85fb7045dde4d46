package proof

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/check/expectations"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/internal/template/expr"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// fileProof is the state of checking one template.
type fileProof struct {
	run         *run
	file        *choices.File
	choices     map[string]template.Choice
	hasMachines bool
	variation
	table   *requestTable
	decider choices.Decider
}

// variation is how a template is checked again for a fix.
type variation struct {
	// amend, if not nil, edits each request before its possible places are found.
	amend func([]placement.Resource)
	// withRemedies looks for the way out of a refusal, which costs far more than finding it.
	withRemedies bool
}

// proveFile returns a tally for each expectation that can choose from a file.
func (r *run) proveFile(ctx context.Context, f *choices.File, all []*expectation, v variation) map[*expectation]*tally {
	projects, found := r.options.ProjectsOf(f, r.inv)
	if !found {
		return nil
	}
	tallies := map[*expectation]*tally{}
	// Expectations that hold the same inputs at the same values share their plans.
	groups := [][]*expectation{nil}
	for _, e := range all {
		inProject := func(p *inventory.Project) bool { return e.For.HasProject(p.Name) }
		if !e.For.HasTemplate(f.Name) || !slices.ContainsFunc(projects, inProject) {
			continue
		}
		tallies[e] = &tally{}
		if f.Template == nil {
			tallies[e].notChecked.add(unreadable(f))
			continue
		}
		if !r.mayChoose(e, f.Template) {
			continue
		}
		at := slices.IndexFunc(groups, func(group []*expectation) bool { return group != nil && sameValues(group[0].For.Inputs, e.For.Inputs) })
		if len(e.For.Inputs) == 0 {
			at = 0
		} else if at < 0 {
			at = len(groups)
			groups = append(groups, nil)
		}
		groups[at] = append(groups[at], e)
	}
	if groups[len(groups)-1] != nil {
		r.newFileProof(f, v).proveGroups(ctx, groups, projects, tallies)
	}
	return tallies
}

func (r *run) newFileProof(f *choices.File, v variation) *fileProof {
	p := &fileProof{
		run: r, file: f, variation: v, table: &requestTable{own: requestIndex{}, shared: &r.requests, room: maxShared / max(len(r.inv.Projects), 1)}, choices: map[string]template.Choice{},
		decider: choices.Decider{Snapshot: r.options.Snapshot},
	}
	p.hasMachines = slices.ContainsFunc(f.Template.Resources(), func(declared template.Declared) bool { return isMachine(declared.Type) })
	for _, choice := range f.Template.Choices(r.site.Groups) {
		p.choices[choice.Path] = choice
	}
	return p
}

// mayChoose reports whether a template has the inputs and the resources that an expectation names.
func (r *run) mayChoose(e *expectation, t *template.Template) bool {
	for path := range e.For.Inputs {
		if !t.Declares(path, r.site.Groups) {
			return false
		}
	}
	return slices.ContainsFunc(t.Resources(), func(declared template.Declared) bool { return e.For.HasResource(declared.Name) })
}

func sameValues(a, b template.Values) bool {
	return maps.EqualFunc(a, b, func(a, b expr.Value) bool { return a.Kind() == b.Kind() && a.Reveal() == b.Reveal() })
}

// planner makes the plans for expectations that hold the same inputs at the same values.
type planner struct {
	*choices.Planner
	proof *fileProof
	fixed template.Values
	// latest serves for as long as projects have the same plan.
	latest *plan
}

func (p *fileProof) newPlanner(ctx context.Context, fixed template.Values, watch *template.Watch) *planner {
	options := p.run.options.Options
	options.Watch = watch
	options.Inputs = template.Values{}
	maps.Copy(options.Inputs, p.run.options.Inputs)
	maps.Copy(options.Inputs, fixed)
	return &planner{Planner: p.run.site.Planner(ctx, p.file, options), proof: p, fixed: fixed}
}

func (p *planner) planFor(project *inventory.Project) *plan {
	if next := p.Plan(project); p.latest == nil || p.latest.Plan != next {
		p.latest = p.proof.prepare(next, p.fixed)
	}
	return p.latest
}

// proveGroups checks each group of expectations in each project. The first group fixes no input, and may be empty.
func (p *fileProof) proveGroups(ctx context.Context, groups [][]*expectation, projects []*inventory.Project, tallies map[*expectation]*tally) {
	watch := &template.Watch{}
	for _, e := range slices.Concat(groups...) {
		for _, c := range e.For.Tags {
			watch.Tags = tag.Union(watch.Tags, c.Tags())
		}
		for _, declared := range p.file.Template.Resources() {
			if e.Apart != nil && e.For.HasResource(declared.Name) {
				watch.Paired = append(watch.Paired, declared.Name)
			}
		}
	}
	planners := make([]*planner, len(groups))
	for _, project := range projects {
		var whole *scene
		for n, group := range groups {
			group = slices.DeleteFunc(slices.Clone(group), func(e *expectation) bool { return !e.For.HasProject(project.Name) })
			if len(group) == 0 || ctx.Err() != nil {
				continue
			}
			s := whole.narrowed(n, group[0].For.Inputs)
			if s == nil {
				if planners[n] == nil {
					planners[n] = p.newPlanner(ctx, group[0].For.Inputs, watch)
				}
				s = p.newScene(planners[n].planFor(project), project)
			}
			if n == 0 {
				whole = s
			}
			for _, e := range group {
				s.check(e, tallies[e])
			}
		}
	}
}

// isMachine includes the machines of clouds that placement does not know.
func isMachine(t placement.Type) bool {
	return t.Kind() == placement.Machine || t.Kind() == placement.Other && strings.HasSuffix(string(t), ".Machine")
}

// isAboutMachines reports whether a selector has a part that only a machine can meet.
func isAboutMachines(s *expectations.Selector) bool {
	return len(s.Resources)+len(s.Tags)+len(s.Asks) > 0
}
