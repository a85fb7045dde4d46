package placement

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tagplane/tagplane/internal/suggest"
	"github.com/tagplane/tagplane/tag"
)

// Explain is Place with the reasons. It tries every zone and looks for fixes,
// so it costs more; the answer is the same.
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
	e.out.Result = *result
	return &e.out, nil
}

type explainer struct {
	*placer
	out      Explanation
	attempts int // left for finding fixes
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
	verdicts := make([]ZoneVerdict, 0, len(e.project.grants))
	for to := range e.project.eachGrant {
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
			v.count(it.asks[OnCompute], []tag.Set{g.tags})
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

// describe says why a trial failed.
func (e *explainer) describe(g *group, t *trial, v *ZoneVerdict) {
	z := t.grant.zone
	if t.cause == NoCommonProfile {
		e.blameNetwork(g, z, t)
	}
	it := &g.items[t.item]
	v.Verdict, v.Cause, v.Resource = t.cause.verdict(), t.cause, it.Resource
	switch t.cause {
	case NoFlavor:
		v.Nearest, _ = suggest.Nearest(it.Flavor, maps.Keys(z.region.flavors))
	case NoImage:
		v.Nearest, _ = suggest.Nearest(it.Image, maps.Keys(z.region.images))
	case NoMatchingNetwork, NoSecurityGroup, NoLoadBalancer, NoStorageProfile:
		v.Class = map[Cause]Class{
			NoMatchingNetwork: OnNetwork, NoSecurityGroup: OnSecurityGroup, NoLoadBalancer: OnLoadBalancer, NoStorageProfile: OnStorage,
		}[t.cause]
		v.count(it.asks[v.Class], it.offers(v.Class, z.region, z.pool))
	case NoAddresses:
		v.Shortages = []Shortage{{Addresses, it.addresses, e.mostAddresses(it, z)}}
	case OverLimit:
		short, _ := overLimit(t.grant.Limits, e.draft.quota(t.grant), t.asked)
		v.Shortages = []Shortage{short}
	case NoMatchingCompute:
		v.Candidates = z.pool.computes
		e.countComputes(z, it.asks[OnCompute], v)
		if mappings := it.mappings(z.region); len(mappings) == 1 || e.candidates(z, it.terms, nil, size{}) != nil {
			for _, m := range mappings {
				e.countComputes(z, m.asks, v)
			}
		}
	case NoRoom:
		earlier := t.order[:slices.Index(t.order, t.item)]
		e.hold(t, earlier, 1)
		v.Matching, v.Shortages = t.choices[t.item].matching, e.mostRoom(z, it, t.choices[t.item].load.size)
		e.hold(t, earlier, -1)
	}
}

// count notes how many of a few candidates each hard constraint rules out.
func (v *ZoneVerdict) count(want asks, candidates []tag.Set) {
	v.Candidates = len(candidates)
	for _, c := range want {
		v.addRuledOut(c, failing(&c.Constraint, candidates))
	}
}

func (e *explainer) countComputes(z *zone, want asks, v *ZoneVerdict) {
	for _, c := range want {
		if !c.Constraint.Soft {
			v.addRuledOut(c, e.failingComputes(z, &c.Constraint))
		}
	}
}

func (v *ZoneVerdict) addRuledOut(c tag.Combined, count int) {
	listed := slices.ContainsFunc(v.RuledOut, func(r RuledOut) bool { return r.Constraint.Same(c.Constraint) })
	if count > 0 && !c.Constraint.Soft && c.OverriddenBy == nil && !listed {
		v.RuledOut = append(v.RuledOut, RuledOut{c.Constraint, c.Source, count})
	}
}

func failing(c *tag.Constraint, candidates []tag.Set) (count int) {
	for _, tags := range candidates {
		if !c.Holds(tags) {
			count++
		}
	}
	return count
}

// failingComputes counts the computes of z that do not meet a hard constraint.
func (e *explainer) failingComputes(z *zone, c *tag.Constraint) int {
	var terms [1]term
	e.index.tags.compile(&terms[0], c)
	return z.pool.computes - countBits(e.candidates(z, terms[:], nil, size{}))
}

func (e *explainer) mostAddresses(it *item, z *zone) (most int64) {
	for _, from := range z.region.profiles {
		for _, o := range from.networks {
			if _, ok := e.admits(it, o, z, 0, nil); ok {
				most = max(most, e.draft.freeAddresses(o.object))
			}
		}
	}
	return most
}

// mostRoom returns the dimensions in which no matching compute has enough. If
// some compute has enough of each, but none of all, it returns all that are asked for.
func (e *explainer) mostRoom(z *zone, it *item, ask size) []Shortage {
	var most size
	for bit := range setBits(e.matching(z, it)) {
		s := z.pool.from*wordSize + bit
		for d := range most {
			most[d] = max(most[d], e.index.slots[s].limit[d]-e.draft.usedIn(s).size[d])
		}
	}
	var asked, short []Shortage
	for d, measure := range [...]Measure{cpu: CPU, memory: MemoryMB, gpu: GPU} {
		if ask[d] > 0 {
			asked = append(asked, Shortage{measure, ask[d], min(most[d], ask[d])})
		}
		if ask[d] > most[d] {
			short = append(short, Shortage{measure, ask[d], most[d]})
		}
	}
	if short == nil {
		return asked
	}
	return short
}

// countTies returns, for each item, the number of computes that were as good as
// the chosen one in all but their names.
func (e *explainer) countTies(g *group, t *trial) []int {
	ties := make([]int, len(g.items))
	if t == nil {
		return ties
	}
	z := t.grant.zone
	tied := make([]uint64, z.pool.to-z.pool.from)
	for n, i := range t.order {
		it, c := &g.items[i], &t.choices[i]
		rank := e.draft.block(c.slot / wordSize).ranks[c.slot%wordSize]
		clear(tied)
		for _, m := range it.mappings(z.region) {
			for w, word := range e.candidates(z, c.terms, m.terms, c.load.size) {
				tied[w] |= e.equals(w, word, c, rank)
			}
		}
		ties[i] = countBits(tied) - 1
		e.hold(t, t.order[n:n+1], 1)
	}
	e.hold(t, t.order, -1)
	return ties
}

// equals returns those of a word's candidates that have room, and the penalty
// and rank of the chosen compute.
func (e *explainer) equals(w int, candidates uint64, chosen *choice, rank ratio) uint64 {
	word := e.sieve.zone.pool.from + w
	b := e.draft.block(word)
	for bit := range setBits([]uint64{candidates}) {
		if b.ranks[bit].compare(rank) != 0 || !e.index.slots[word*wordSize+bit].fits(&b.used[bit], chosen.load.size) {
			candidates &^= 1 << bit
		}
	}
	if candidates == 0 || e.sieve.floor > chosen.penalty {
		return 0
	}
	set, _ := e.sieve.cheapest(w, candidates, chosen.penalty)
	return set
}
