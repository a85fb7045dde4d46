package impact

import (
	"context"
	"slices"
	"strings"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/inventory"
)

type comparison struct {
	before, after *side
	options       Options
	reaches       map[string]reach // by project
	retagging     *retagging
	// fallbacks has those of each view for each set of hard rules.
	fallbacks    *lru.Cache[fallbacksKey, *fallbacks]
	flavors      choices.LikeFlavors
	computeEdits func() *computeEdits
}

type fileResult struct {
	changes []*Change
	// notChecked is all that was left out, and reached the part that an edit may bear on.
	notChecked, reached diag.List
	placements          int
}

func (r *fileResult) leaveOut(reached bool, pos diag.Pos, format string, args ...any) {
	problem := diag.Warningf(pos, format, args...)
	if !slices.Contains(r.notChecked, problem) {
		r.notChecked.Add(problem)
	}
	if reached && !slices.Contains(r.reached, problem) {
		r.reached.Add(problem)
	}
}

// compareFile compares a template with its earlier version, which is mostly itself.
func (c *comparison) compareFile(ctx context.Context, f *choices.File) (result fileResult, err error) {
	old := c.options.earlier(f)
	if old == nil {
		return result, nil
	}
	projects, found := c.options.ProjectsOf(old, c.before.inv)
	if !found {
		return result, nil
	}
	for _, version := range []*choices.File{f, old} {
		if version.Template == nil {
			reached := old != f || slices.ContainsFunc(projects, func(p *inventory.Project) bool { return c.reaches[p.Name].isAny() })
			result.leaveOut(reached, version.Problems[0].Pos, "the template was not compared: %s", version.Problems[0].Message)
			return result, nil
		}
	}
	earlier := c.before.site.Planner(ctx, old, c.options.Options)
	later := c.after.site.Planner(ctx, f, c.options.Options)
	var pairs choices.Pairs
	onBefore := sync.OnceValue(c.before.newTemplateDeciders)
	onAfter := sync.OnceValue(c.after.newTemplateDeciders)
	for _, project := range projects {
		if err := ctx.Err(); err != nil {
			return result, err
		}
		p := &projectComparison{comparison: c, old: old, file: f, project: project.Name, plan: earlier.Plan(project), result: &result}
		if p.later = p.plan.Cases; old != f || !c.before.readsLike(c.after, project.Name) {
			p.plan, p.later = pairs.Of(later, p.plan, c.after.inv.Project(project.Name))
		}
		if p.noteGaps(); p.isReached() {
			p.onBefore = c.before.decider(project.Name, onBefore())
			p.onAfter = c.after.decider(project.Name, onAfter())
			p.run()
		}
	}
	return result, nil
}

// projectComparison is one template in one project, on both sides.
type projectComparison struct {
	*comparison
	old, file *choices.File
	project   string
	plan      *choices.Plan
	// later has the later side of each of the plan's cases.
	later  []choices.Case
	result *fileResult

	onBefore, onAfter *decider

	keys    []changeKey
	cases   map[changeKey]*choices.Set
	changes [][]*Change // by case
	judged  choices.Set
}

// changeKey is something that happens to a resource in some of the cases.
type changeKey struct {
	resource   string
	kind       Kind
	ignoreRoom bool
	// detail is a refusal, or those fields of a move that differ, so that moves
	// which are alike are one.
	detail string
}

func keyOf(change *Change) changeKey {
	key := changeKey{change.Resource, change.Kind, change.RoomAside, change.Reason}
	if key.kind == Moved {
		key.detail = change.Outcome()
	}
	return key
}

func (p *projectComparison) isReached() bool { return p.old != p.file || p.reaches[p.project].isAny() }

func (p *projectComparison) noteGaps() {
	p.result.placements += len(p.plan.Cases)
	for _, gap := range p.plan.Gaps {
		p.result.leaveOut(p.isReached(), gap.Pos, "not all was compared: %s", gap.Message)
	}
}

func (p *projectComparison) run() {
	p.cases = map[changeKey]*choices.Set{}
	p.changes = make([][]*Change, len(p.plan.Cases))
	for i := range p.plan.Cases {
		p.judged.Add(i)
		// The first is always decided, for what a decision cannot check.
		if c := &p.plan.Cases[i]; i > 0 && c == &p.later[i] && len(c.Errors) == 0 && p.retagging.spares(c, p.onBefore.project) {
			continue
		}
		p.changes[i] = p.changesIn(i)
		for _, change := range p.changes[i] {
			key := keyOf(change)
			if p.cases[key] == nil {
				p.keys = append(p.keys, key)
			}
			choices.Mark(p.cases, key, i)
		}
	}
	slices.SortStableFunc(p.keys, func(a, b changeKey) int { return strings.Compare(a.resource, b.resource) })
	for _, key := range p.keys {
		p.report(key)
	}
	// The changes that were reported keep p until they have their causes.
	p.keys = nil
	p.cases = nil
	p.changes = nil
	p.onBefore.templateDeciders = nil
	p.onAfter.templateDeciders = nil
}

// noteUnchecked passes on what the later decision could not check, where the change may bear on it.
func (p *projectComparison) noteUnchecked(before, after outcome, moved bool) {
	if after.Decision == nil {
		return
	}
	reach := p.reaches[p.project]
	for _, unchecked := range after.Unchecked {
		same := func(u engine.Unchecked) bool { return u.Code == unchecked.Code && u.Message == unchecked.Message }
		reached := before.Decision != nil && before.Result.Placed && !slices.ContainsFunc(before.Unchecked, same)
		switch unchecked.Code {
		case engine.UnknownLease:
			continue
		case engine.NotSimulated:
			p.result.leaveOut(false, unchecked.Pos, "%s", unchecked.Message)
			continue
		case engine.HooksNotRun:
			reached = reached || reach.has(inventory.Hooks, inventory.Integrations)
		case engine.UnknownAddress:
			reached = reached || moved || reach.has(inventory.Networks, inventory.NetworkProfiles)
		}
		if reached {
			p.result.leaveOut(true, unchecked.Pos, "not all was compared: %s", unchecked.Message)
		}
	}
}

// report adds a change for each cause that a key has.
func (p *projectComparison) report(key changeKey) {
	var changes []*Change
	byCause := map[string]int{}
	for _, d := range p.plan.Diagnose(p.cases[key], &p.judged, func(i int) choices.Failure { return p.explain(key, i) }) {
		at, known := byCause[d.Cause]
		if !known {
			change := p.changeOf(key, d.Case)
			if change.Reason = d.Message; d.Resource != key.resource {
				change.ConnectedTo = d.Resource
			}
			at = len(changes)
			byCause[d.Cause] = at
			changes = append(changes, change)
		}
		changes[at].When = changes[at].When.With(d.When)
	}
	for _, change := range changes {
		if change.When.Always() {
			change.When = nil
		}
		p.result.changes = append(p.result.changes, change)
	}
}

func (p *projectComparison) changeOf(key changeKey, i int) *Change {
	change := *p.changes[i][slices.IndexFunc(p.changes[i], func(c *Change) bool { return c.Kind == key.kind && c.Resource == key.resource })]
	p.narrowSuspects(&change, i)
	return &change
}

// explain says why a case fails, on the side where it does. A move has no reason.
func (p *projectComparison) explain(key changeKey, i int) (failure choices.Failure) {
	if key.kind == Moved {
		return failure
	}
	if key.detail != "" {
		failure.Message = key.detail
		failure.Cause = key.detail
		return failure
	}
	failing := p.onBefore
	c := &p.plan.Cases[i]
	if key.kind == Broken {
		failing = p.onAfter
		c = &p.later[i]
	}
	failure = choices.FailureOf(failing.heeding(key.ignoreRoom).Failures(c, failing.project), key.resource)
	if p.old != p.file {
		failure.ForgetBlame() // it is of one version's constraints
	}
	return failure
}
