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
	e := &explainer{attempts: maxAttempts, missing: map[missingKey]*MissingTag{}, visible: req.Visible}
	if e.visible == nil {
		e.visible = func(tag.Tag) bool { return true }
	}
	e.out.Reasons = make([]Reasons, len(req.Resources))
	result, err := u.place(req, e.observe)
	if err != nil {
		return nil, err
	}
	if e.out.Result = *result; e.abridged {
		e.out.Warnings.Warningf(diag.Pos{}, "the request has over 250,000 verdicts, so its later groups list only their %d best zones", keptVerdicts)
	}
	return &e.out, nil
}

// Thousands of groups in hundreds of zones would take gigabytes to explain in full.
const (
	maxVerdicts  = 250_000
	keptVerdicts = 3
)

type explainer struct {
	*placer
	out      Explanation
	attempts int // left for finding fixes
	verdicts int // given so far
	abridged bool
	missing  map[missingKey]*MissingTag
	visible  func(tag.Tag) bool
	scratch  trial
}

func (e *explainer) observe(p *placer, g *group, d decision) {
	e.placer = p
	out := Group{Status: d.status, Kubernetes: g.items[0].kind == Kubernetes}
	switch {
	case d.status == Skipped:
	case out.Kubernetes:
		out.Zones = e.kubernetesVerdicts(&g.items[0])
	default:
		out.Zones = e.zoneVerdicts(g)
	}
	if e.verdicts >= maxVerdicts && len(out.Zones) > keptVerdicts {
		out.Zones, e.abridged = slices.Clone(out.Zones[:keptVerdicts]), true
	}
	e.verdicts += len(out.Zones)
	ties := e.countTies(g, d.trial)
	for i := range g.items {
		it := &g.items[i]
		reasons := Reasons{Group: len(e.out.Groups), Constraints: e.judge(it, d, i), TiedComputes: ties[i]}
		for at := it.first; at < it.first+it.count; at++ {
			out.Members, e.out.Reasons[at] = append(out.Members, at), reasons
		}
	}
	if d.status == Failed {
		out.Fixes, out.SearchStopped = e.findFixes(g)
	}
	e.out.Groups = append(e.out.Groups, out)
}

func (e *explainer) zoneVerdicts(g *group) []ZoneVerdict {
	e.explaining = true
	defer func() { e.explaining = false }()
	verdicts := make([]ZoneVerdict, 0, len(e.project.zones))
	for to := range e.project.eachZone {
		z, t := to.zone, &e.scratch
		v := ZoneVerdict{Name: z.Name, Region: z.Region, Account: z.region.account, Priority: to.Priority}
		if e.try(g, to, t, noCeiling) {
			rank := e.rankOf(z)
			v.Penalty, v.Used, v.Total = t.penalty, int64(rank.above), int64(rank.below)
		} else {
			e.describe(g, t, &v)
		}
		verdicts = append(verdicts, v)
	}
	return rankVerdicts(verdicts)
}

func (e *explainer) kubernetesVerdicts(it *item) []ZoneVerdict {
	var verdicts []ZoneVerdict
	for i := range e.project.kubernetes {
		g := &e.project.kubernetes[i]
		v := ZoneVerdict{Name: g.zone.Name, Account: g.account, Priority: g.priority}
		if v.Penalty, v.Cause = g.judge(it); v.Cause != "" {
			v.Verdict, v.Resource = v.Cause.verdict(), it.Resource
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
