package placement

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tagplane/tagplane/internal/base/packing"
	"github.com/tagplane/tagplane/tag"
)

// Answer is what a bounded search can say.
type Answer uint8

// The answers. Unknown means that the steps ran out.
const (
	Unknown Answer = iota
	Yes
	No
)

// Meeting is where one possible assignment has two machines.
type Meeting struct {
	A, B Place
	// Value is that of the key which both have. It is empty if they share a compute that lacks the key.
	Value string
}

// Together reports whether some possible assignment puts two machines on one
// compute, or on computes with a value of the key by in common. By may be empty.
func (out *Possible) Together(a, b ID, by string) (Meeting, Answer) {
	req := out.request
	p, groups, err := out.usage.begin(&req)
	if err != nil {
		return Meeting{}, Unknown // Possible would have failed
	}
	defer p.recycle()
	first, foundFirst := p.connector.find(a)
	second, foundSecond := p.connector.find(b)
	if !foundFirst || !foundSecond || !out.Placeable && out.Complete {
		return Meeting{}, No
	}
	one := p.connector.itemOf(first)
	other := p.connector.itemOf(second)
	if !one.takesCompute() || !other.takesCompute() {
		return Meeting{}, No
	}
	answer := No
	if !out.Complete {
		answer = Unknown
	}
	ours := out.Resources[first].meetingPoints(by)
	theirs := out.Resources[second].meetingPoints(by)
	for _, point := range slices.SortedFunc(maps.Keys(ours), meetingPoint.compare) {
		if !theirs[point] || one != other && keptApart(one, other, by, point) {
			continue
		}
		switch meeting, outcome := p.meet(groups, one, other, point, by); outcome {
		case passed:
			return meeting, Yes
		case outOfSteps:
			return Meeting{}, Unknown
		}
	}
	return Meeting{}, answer
}

// keptApart reports whether a rule of the request itself keeps two from meeting there.
func keptApart(a, b *item, by string, point meetingPoint) bool {
	if point.compute != noCompute {
		by = ""
	}
	for _, ours := range a.apart {
		for _, theirs := range b.apart {
			if ours.rule == theirs.rule && ours.rule.key() == by && (ours.names || theirs.names) {
				return true
			}
		}
	}
	return false
}

// meetingPoint is a value of a key, or else a compute that has none.
type meetingPoint struct {
	value   string
	compute int32 // noCompute for a value
}

const noCompute = -1

func (m meetingPoint) compare(other meetingPoint) int {
	return cmp.Or(cmp.Compare(m.compute, other.compute), cmp.Compare(m.value, other.value))
}

func (p Places) meetingPoints(by string) map[meetingPoint]bool {
	points := map[meetingPoint]bool{}
	var values []string
	for _, z := range p.zones {
		for bit := range setBits(z.computes) {
			s := z.zone.pool.from*wordSize + bit
			values = p.index.appendValues(values[:0], by, z.zone, s)
			// A value that only the zone gives it does not cover the compute in another zone.
			if !p.index.computeIn(s).AllTags().HasKey(by) {
				points[meetingPoint{compute: p.index.slots[s].compute}] = true
			}
			for _, value := range values {
				points[meetingPoint{value, noCompute}] = true
			}
		}
	}
	return points
}

// meet searches with two units both kept to a meeting point.
func (p *placer) meet(groups []group, a, b *item, point meetingPoint, by string) (Meeting, outcome) {
	there := p.index.tags.find(tag.Tag{Key: by, Value: point.value})
	if point.compute != noCompute {
		there = &posting{}
		for s := range p.index.slotsOf(int(p.index.home[point.compute])) {
			there.sparse = append(there.sparse, int32(s))
		}
		slices.Sort(there.sparse)
	}
	for _, it := range [...]*item{a, b} {
		terms := it.terms
		it.terms = append(slices.Clip(terms), term{postings: []*posting{there}})
		defer func() { it.terms = terms }()
	}
	m, outcome := p.modelOfPossible(groups)
	if outcome != passed {
		return Meeting{}, outcome
	}
	solution, outcome := m.solve(nil)
	if outcome != passed {
		return Meeting{}, outcome
	}
	return Meeting{m.placeOf(a, solution), m.placeOf(b, solution), point.value}, passed
}

func (m *model) placeOf(unit *item, solution *packing.Solution) Place {
	for _, gm := range m.groups {
		for _, i := range gm.group.units {
			if v := gm.items[i].compute; &gm.group.items[i] == unit {
				option := solution.Option(v.id)
				return Place{gm.zones.list[v.domain.zoneOf(option)].zone.Zone, m.placer.index.computeIn(v.domain.values[option])}
			}
		}
	}
	return Place{}
}
