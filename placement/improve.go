package placement

import (
	"cmp"
	"slices"

	"github.com/tagplane/tagplane/internal/base/packing"
	"github.com/tagplane/tagplane/inventory"
)

// improver makes the choices of a model in their usual order. Each takes the best
// option that still leaves the later ones a solution, so the result is the first
// assignment in the order of preference. Once its steps are spent, a choice takes
// the best that is free with nothing else moving.
type improver struct {
	placer   *placer
	solution *packing.Solution
	steps    packing.Budget
	// fixed lists the variables of the group in hand that have been chosen.
	fixed  []packing.Variable
	trials [2]trial
	only   posting
}

// improvingSteps is an improver's allowance for a model with so many options. A
// small one gets enough to prove every choice. For a larger one that would cost
// many times what finding a solution did, so it gets a few passes over its options.
func improvingSteps(options int) int64 {
	if options <= 128 {
		return 1_000_000
	}
	return 20_000 + 4*int64(options)
}

func (m *model) newImprover(solution *packing.Solution) *improver {
	budget := m.placer.budget
	steps := max(min(improvingSteps(m.options), budget.Steps/2), 0)
	budget.Steps -= steps
	return &improver{placer: m.placer, solution: solution, steps: packing.Budget{Steps: steps}}
}

// worthTrying reports whether move could give a variable an option.
func (b *improver) worthTrying(v packing.Variable, option int) bool {
	if b.steps.Steps > 0 {
		return b.steps.Spend(1) && b.solution.Open(v, option) || b.solution.Option(v) == option
	}
	b.placer.budget.Spend(1)
	return b.solution.Vacant(v, option)
}

func (b *improver) move(v packing.Variable, option int) (moved bool) {
	if b.placer.budget.Steps <= 0 {
		return b.solution.Option(v) == option
	}
	b.steps.Lend(b.steps.Steps/2, func(half *packing.Budget) { moved = b.solution.Move(v, option, half) == packing.Solved })
	if b.steps.Steps < 0 {
		b.finish()
	}
	return moved
}

// finish gives back the steps that are left, or pays for those that were overdrawn.
func (b *improver) finish() {
	b.placer.budget.Steps += b.steps.Steps
	b.steps.Steps = 0
}

func (b *improver) fix(v packing.Variable) {
	b.solution.Fix(v)
	b.fixed = append(b.fixed, v)
}

// choose fixes a variable at the best of its options in a zone that can be had.
func choose[T any](b *improver, v variable[T], zone int, compare func(a, b T) int) T {
	values := v.domain.values
	var better []int
	from, to := v.domain.in(zone)
	for option, own := from, b.solution.Option(v.id); option < to && b.placer.budget.Steps > 0; option++ {
		if b.worthTrying(v.id, option) && cmp.Or(compare(values[option], values[own]), option-own) < 0 {
			better = append(better, option)
		}
	}
	slices.SortStableFunc(better, func(i, j int) int { return compare(values[i], values[j]) })
	for _, option := range better {
		if b.move(v.id, option) {
			break
		}
	}
	b.fix(v.id)
	return values[b.solution.Option(v.id)]
}

// chooseZone returns a group's trial in the best zone that it can have.
func (b *improver) chooseZone(gm *groupModel) *trial {
	best := &b.trials[0]
	next := &b.trials[1]
	if len(gm.zones.list) == 1 {
		b.chooseIn(gm, 0, best)
		return best
	}
	var leader *zoneStanding
	var kept *packing.Solution // the leader's, while other zones are tried
	for _, s := range b.rankZones(gm) {
		if leader != nil && s.compare(*leader) >= 0 {
			break
		}
		if leader != nil && kept == nil {
			kept = b.solution.Clone()
		}
		if leader != nil {
			b.unfix()
		}
		if b.fixed = b.fixed[:0]; !b.move(gm.zone.id, s.zone) {
			continue
		}
		b.fix(gm.zone.id)
		b.chooseIn(gm, s.zone, next)
		if s.penalty = next.penalty; leader == nil || s.compare(*leader) < 0 {
			leader = &s
			kept = nil
			best, next = next, best
		}
	}
	if kept != nil {
		b.solution = kept
	}
	return best
}

func (b *improver) unfix() {
	for _, v := range b.fixed {
		b.solution.Unfix(v)
	}
}

// zoneStanding is what ranks one of a group's zones.
type zoneStanding struct {
	zone    int
	to      *projectZone
	penalty int
	rank    ratio
}

func (s zoneStanding) compare(other zoneStanding) int {
	return cmp.Or(cmp.Compare(s.to.Priority, other.to.Priority), s.penalty-other.penalty, s.rank.compare(other.rank), s.zone-other.zone)
}

// rankZones orders a group's zones by the least penalty that each could have.
func (b *improver) rankZones(gm *groupModel) []zoneStanding {
	p := b.placer
	g := gm.group
	t := &b.trials[0]
	standings := make([]zoneStanding, len(gm.zones.list))
	for zone, to := range gm.zones.list {
		t.reset(g, to)
		t.checkMappings(g)
		standings[zone] = zoneStanding{zone, to, p.leastPenalty(g, to.zone, t, noCeiling), p.rankOf(to.zone)}
	}
	slices.SortFunc(standings, zoneStanding.compare)
	return standings
}

// chooseIn makes all of a group's choices in the zone that the solution has it
// in. It takes nothing.
func (b *improver) chooseIn(gm *groupModel, zone int, t *trial) {
	p := b.placer
	g := gm.group
	defer p.draft.undo(p.draft.mark())
	t.reset(g, gm.zones.list[zone])
	t.searched = true
	// The filters pass, as the model has the zone. They make the choices that it leaves out.
	t.checkMappings(g)
	b.chooseProfiles(gm, zone, t)
	p.checkRest(g, t, false)
	p.orderUnits(g, t)
	for i := range gm.items {
		if v, want := gm.items[i].securityGroup, g.items[i].constraints[OnSecurityGroup]; v.domain != nil {
			t.choices[i].securityGroup = choose(b, v, zone, func(x, y *inventory.SecurityGroup) int { return penaltyOf(x, want) - penaltyOf(y, want) })
		}
	}
	stored := make([]bool, g.disks)
	for n, unit := range t.order {
		b.chooseCompute(gm, zone, unit, t)
		for at, d := range g.disksOn(unit) {
			if !stored[at] {
				stored[at] = true
				b.chooseStorage(gm, zone, at, d, t)
			}
		}
		if n+1 < len(t.order) {
			p.holdUnit(g, unit, t)
		}
	}
	for i := range g.items {
		if it := &g.items[i]; it.isLoose() {
			b.chooseStorage(gm, zone, it.firstDisk, &it.disks[0], t)
		}
		if v := gm.items[i].network; v.domain != nil {
			p.takeNetwork(&g.items[i], &t.choices[i], choose(b, v, zone, p.compareNetworks))
		}
	}
}

func penaltyOf(s *inventory.SecurityGroup, want constraints) (penalty int) {
	if s != nil {
		penalty, _ = want.penalty(s.AllTags())
	}
	return penalty
}

func (b *improver) chooseProfiles(gm *groupModel, zone int, t *trial) {
	p := b.placer
	g := gm.group
	for i := range gm.items {
		v := gm.items[i].profile
		set := g.items[i].profileSet
		if v.domain == nil {
			continue
		}
		unsecured := p.unsecured(g, set, t)
		penalties := map[*profile]int{}
		for _, from := range t.projectZone.zone.region.profiles {
			start := p.draft.mark()
			penalty, ok := p.serveSecured(g, set, unsecured, from, t)
			p.draft.undo(start)
			t.unsecure(g, unsecured)
			// Where its first choices are in each other's way, each counts on its own.
			for n := 0; n < len(set) && !ok; n++ {
				alone, _ := p.chooseNetwork(&g.items[set[n]], from, t.projectZone.zone, 0, joined{})
				penalty += alone.penalty
			}
			penalties[from] = penalty
		}
		choose(b, v, zone, func(x, y *profile) int { return penalties[x] - penalties[y] })
	}
}

// chooseCompute goes through a unit's computes in the order of preference.
func (b *improver) chooseCompute(gm *groupModel, zone, unit int, t *trial) {
	p := b.placer
	it := &gm.group.items[unit]
	c := &t.choices[unit]
	v := gm.items[unit].compute.id
	options := gm.items[unit].unit
	var refused []int
	admits := func(slot int) bool {
		option, ok := options.find(zone, slot)
		return ok && !slices.Contains(refused, slot) && b.worthTrying(v, option)
	}
	// The solution knows of room, and better than the draft: see demandsOn.
	c.terms = it.terms
	for {
		q := p.newQuery(t.projectZone.zone, it, it.terms, load{})
		if q.admits = admits; p.budget.Steps <= 0 {
			b.only.sparse = append(b.only.sparse[:0], int32(options.slots.values[b.solution.Option(v)]))
			q.terms = append(slices.Clip(it.terms), term{postings: []*posting{&b.only}})
		}
		p.chooseCompute(q, c, noCeiling)
		if option, _ := options.find(zone, c.slot); b.move(v, option) {
			break
		}
		refused = append(refused, c.slot)
	}
	b.fix(v)
	t.penalty += c.penalty
}

func (b *improver) chooseStorage(gm *groupModel, zone, at int, d *disk, t *trial) {
	p := b.placer
	if gm.disks == nil {
		t.disks[at], _ = p.chooseStorage(d, t.projectZone.zone.pool.mounts...)
		return
	}
	t.disks[at] = choose(b, gm.disks[at], zone, func(x, y storage) int { return p.compareStorage(d, x, y) })
	p.drawDisk(d, t.disks[at])
}
