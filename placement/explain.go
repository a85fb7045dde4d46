package placement

import (
	"cmp"
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/tag"
)

// Explain is Place with the reasons. It tries every zone and looks for fixes,
// so it costs more; the answer is the same. Once a request has 250,000 verdicts,
// each further group keeps only its first three, and a warning says so.
func (u *Usage) Explain(req Request) (*Explanation, error) {
	p, groups, err := u.begin(&req)
	if err != nil {
		return nil, err
	}
	defer p.recycle()
	e := &explainer{placer: p, request: &req, attempts: maxAttempts, missing: map[missingKey]*MissingTag{}, visible: req.Visible}
	if e.visible == nil {
		e.visible = func(tag.Tag) bool { return true }
	}
	e.out.Result = *p.place(groups)
	e.out.Reasons = make([]Reasons, len(req.Resources))
	e.out.Groups = make([]Group, 0, len(groups))
	for g := range p.replay(groups) {
		e.explain(g)
	}
	if e.abridged {
		e.out.Warnings.Warningf(diag.Pos{}, "the request has over 250,000 verdicts, so its later groups list only their %d best zones", keptVerdicts)
	}
	return &e.out, nil
}

// replay yields each group that has been decided, with the draft as it was before it.
func (p *placer) replay(groups []group) func(yield func(*group) bool) {
	return func(yield func(*group) bool) {
		p.draft.undo(mark{})
		for n := range groups {
			g := &groups[n]
			if !yield(g) {
				return
			}
			if g.decision.trial != nil && n+1 < len(groups) {
				p.take(g, g.decision.trial)
			}
		}
	}
}

// Thousands of groups in hundreds of zones would take gigabytes to explain in full.
const (
	maxVerdicts  = 250_000
	keptVerdicts = 3
)

type explainer struct {
	placer   *placer
	request  *Request
	out      Explanation
	attempts int // left for finding fixes
	verdicts int // given so far
	abridged bool
	missing  map[missingKey]*MissingTag
	visible  func(tag.Tag) bool
	scratch  trial
}

func (e *explainer) explain(g *group) {
	d := g.decision
	out := Group{Status: d.status, Kubernetes: g.items[0].kind == Kubernetes}
	switch {
	case d.status == Skipped:
	case out.Kubernetes:
		out.Zones = e.kubernetesVerdicts(&g.items[0])
	default:
		out.Zones = e.zoneVerdicts(g)
	}
	if e.verdicts >= maxVerdicts && len(out.Zones) > keptVerdicts {
		out.Zones = slices.Clone(out.Zones[:keptVerdicts])
		e.abridged = true
	}
	e.verdicts += len(out.Zones)
	ties := e.countTies(g, d.trial)
	for i := range g.items {
		it := &g.items[i]
		reasons := Reasons{Group: len(e.out.Groups), Constraints: e.judge(it, d, i), TiedComputes: ties[i]}
		for at := it.first; at < it.first+it.count; at++ {
			out.Members = append(out.Members, at)
			e.out.Reasons[at] = reasons
		}
	}
	if d.status == Failed && e.out.Complete && !d.unproved {
		out.Fixes, out.SearchStopped = e.findFixes(g)
	}
	e.out.Groups = append(e.out.Groups, out)
}

func (e *explainer) zoneVerdicts(g *group) []ZoneVerdict {
	e.placer.explaining = true
	defer func() { e.placer.explaining = false }()
	verdicts := make([]ZoneVerdict, 0, len(e.placer.project.zones))
	var winner ZoneVerdict
	if t := g.decision.trial; t != nil {
		winner = e.standing(t)
	}
	for to := range e.placer.project.eachZone {
		t := &e.scratch
		switch {
		case g.decision.trial != nil && g.decision.trial.projectZone == to:
			verdicts = append(verdicts, winner)
			continue
		case slices.Contains(g.searchedIn, to):
			e.placer.try(g, to, t, noCeiling)
		default:
			e.placer.settle(g, to, t, noCeiling)
		}
		v := e.standing(t)
		if order, _ := compareZones(&v, &winner); t.outcome == passed && (g.decision.trial == nil || order < 0) {
			t.fail(NeededByOthers, 0)
		}
		if t.outcome != passed {
			v = ZoneVerdict{Name: v.Name, Region: v.Region, Account: v.Account, Priority: v.Priority}
			e.describe(g, t, &v)
		}
		verdicts = append(verdicts, v)
	}
	return rankVerdicts(verdicts)
}

// standing has what ranks the zone of a trial that has passed.
func (e *explainer) standing(t *trial) ZoneVerdict {
	z := t.projectZone.zone
	rank := e.placer.rankOf(z)
	return ZoneVerdict{
		Name: z.Name, Region: z.Region, Account: z.region.account, Priority: t.projectZone.Priority,
		Penalty: t.penalty, Used: int64(rank.above), Total: int64(rank.below),
	}
}

func (e *explainer) kubernetesVerdicts(it *item) []ZoneVerdict {
	var verdicts []ZoneVerdict
	for i := range e.placer.project.kubernetes {
		g := &e.placer.project.kubernetes[i]
		v := ZoneVerdict{Name: g.zone.Name, Account: g.account, Priority: g.priority}
		if v.Penalty, v.Cause = g.judge(it); v.Cause != "" {
			v.Verdict = v.Cause.verdict()
			v.Resource = it.Resource
			v.count(it.constraints[OnCompute], []tag.Set{g.tags})
		}
		verdicts = append(verdicts, v)
	}
	return rankVerdicts(verdicts)
}

// rankVerdicts sorts the zones, and tells each that passed the filters where it lost.
func rankVerdicts(verdicts []ZoneVerdict) []ZoneVerdict {
	steps := Verdicts()
	slices.SortFunc(verdicts, func(a, b ZoneVerdict) int {
		if a.Cause == "" && b.Cause == "" {
			order, _ := compareZones(&a, &b)
			return order
		}
		return cmp.Or(trueFirst(a.Cause == "", b.Cause == ""), slices.Index(steps, b.Verdict)-slices.Index(steps, a.Verdict),
			cmp.Compare(a.Priority, b.Priority), cmp.Compare(a.Name, b.Name))
	})
	for i := range verdicts {
		if verdicts[i].Cause == "" {
			_, verdicts[i].Verdict = compareZones(&verdicts[i], &verdicts[0])
		}
	}
	return verdicts
}

// compareZones also returns the step that decided.
func compareZones(a, b *ZoneVerdict) (int, Verdict) {
	if order := cmp.Compare(a.Priority, b.Priority); order != 0 {
		return order, ByPriority
	}
	if order := a.Penalty - b.Penalty; order != 0 {
		return order, BySoft
	}
	if order := newRatio(a.Used, a.Total).compare(newRatio(b.Used, b.Total)); order != 0 {
		return order, ByPolicy
	}
	if order := cmp.Compare(a.Name, b.Name); order != 0 {
		return order, ByName
	}
	return 0, Chosen
}
