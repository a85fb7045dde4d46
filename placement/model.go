package placement

import (
	"encoding/binary"
	"hash/maphash"
	"slices"

	"github.com/tagplane/tagplane/internal/base/packing"
	"github.com/tagplane/tagplane/inventory"
)

// model states the hard rules for some groups as a packing problem, after what
// the draft holds. It has a variable for each choice that can get in another's way.
// What a choice needs on its own decides which options it has, what it takes is a
// resource, and what ties it to another is a link.
type model struct {
	placer  *placer
	problem packing.Problem
	groups  []groupModel
	// options counts those of all variables.
	options int
	// links wait until the problem is to be solved. coupled is set if one of them, or
	// an apart rule, does more than keep a group in one zone.
	links   []link
	coupled bool
	// byPeers gives a unit one option for all the computes that reach the same,
	// which is enough where room is set aside.
	byPeers bool

	resources      resources
	zoneLists      map[string]*zoneList
	units          map[string]*unitDomain
	disks          map[diskKey]*diskOptions
	networks       domains[networkOption]
	profiles       domains[*profile]
	securityGroups domains[*inventory.SecurityGroup]

	*modelScratch
}

// modelScratch is memory for the group in hand, which all models of a placer share.
type modelScratch struct {
	trial   trial
	key     []byte
	open    []*projectZone
	matched []uint64
	loads   []load
	numbers map[storage]int
}

// groupModel has a group's variables. One with no domain was not needed.
type groupModel struct {
	group *group
	zones *zoneList
	// asked is what all of it takes in each zone, unless room is set aside.
	asked []inventory.Quota
	zone  variable[*projectZone]
	items []itemModel
	disks []variable[storage] // as in a trial
	// mixedStorage is set if in some zone the computes differ in the storage that they reach.
	mixedStorage bool
}

type itemModel struct {
	compute       variable[int] // a slot
	unit          *unitDomain
	profile       variable[*profile] // of the set that it leads
	network       variable[networkOption]
	securityGroup variable[*inventory.SecurityGroup]
	// followsUnit is set if a link to a unit keeps its network in the zone.
	followsUnit bool
}

// zoneList is the zones that are open to a group. Equal lists are one object.
type zoneList struct{ list []*projectZone }

// domain is a list of options, zone by zone.
type domain[T any] struct {
	layout
	values []T
	amount int64 // that each takes of its stock
}

// layout says which of a domain's options are in each of a group's zones.
type layout struct {
	id    packing.Domain
	zones *zoneList
	from  []int // by zone, and then the end
}

func (l *layout) in(zone int) (from, to int) { return l.from[zone], l.from[zone+1] }

func (l *layout) zoneOf(option int) int {
	zone, _ := slices.BinarySearch(l.from, option+1)
	return zone - 1
}

type variable[T any] struct {
	id     packing.Variable
	domain *domain[T]
}

func (v variable[T]) end() end { return end{v.id, &v.domain.layout} }

func newVariable[T any](m *model, d *domain[T]) variable[T] {
	m.options += len(d.values)
	return variable[T]{m.problem.AddVariable(d.id), d}
}

func (p *placer) newModel() *model {
	if p.scratch.numbers == nil {
		p.scratch.numbers = map[storage]int{}
	}
	return &model{
		placer: p, modelScratch: &p.scratch, resources: newResources(),
		zoneLists: map[string]*zoneList{}, units: map[string]*unitDomain{}, disks: map[diskKey]*diskOptions{},
		networks: domains[networkOption]{}, profiles: domains[*profile]{}, securityGroups: domains[*inventory.SecurityGroup]{},
	}
}

// add adds a group that may go to some zones. The outcome is passed unless each
// of them is ruled out at once, or the steps have run out.
func (m *model) add(g *group, zones func(yield func(*projectZone) bool)) outcome {
	gm := groupModel{group: g, items: make([]itemModel, len(g.items))}
	m.matched = m.matched[:0]
	m.loads = m.loads[:0]
	m.open = m.open[:0]
	for to := range zones {
		if m.admitsZone(&gm, to) {
			m.open = append(m.open, to)
		}
	}
	if len(m.open) == 0 {
		return infeasible
	}
	gm.zones = m.zoneList(m.open)
	if !m.addUnits(&gm) {
		return outOfSteps
	}
	m.addNetworks(&gm)
	m.addSecurityGroups(&gm)
	m.addDisks(&gm)
	m.groups = append(m.groups, gm)
	return passed
}

// admitsZone reports whether each of a group's items could go to a zone on its
// own. If so, it notes each unit's load and computes there.
func (m *model) admitsZone(gm *groupModel, to *projectZone) bool {
	p := m.placer
	g := gm.group
	t := &m.trial
	z := to.zone
	t.reset(g, to)
	p.budget.Spend(8 * len(g.items))
	if !t.checkMappings(g) || !p.eachServable(g, z) || !p.checkRest(g, t, true) {
		return false
	}
	matched := len(m.matched)
	loads := len(m.loads)
	for _, i := range g.units {
		ask := p.needed(t.choices[i].load)
		words := p.matchingWithRoom(z, &g.items[i], g.items[i].terms, ask.size)
		if p.budget.Spend(len(words)); countBits(words) == 0 {
			m.matched = m.matched[:matched]
			m.loads = m.loads[:loads]
			return false
		}
		// Where the steps have run out, all that matters is whether a zone is left.
		if p.budget.Steps > 0 {
			m.matched = append(m.matched, words...)
		}
		m.loads = append(m.loads, ask)
	}
	if !p.draft.ignoresRoom {
		gm.asked = append(gm.asked, t.asked(g))
	}
	return true
}

func (m *model) zoneList(zones []*projectZone) *zoneList {
	m.key = m.key[:0]
	for _, to := range zones {
		m.key = binary.AppendUvarint(m.key, uint64(to.quota))
	}
	list := m.zoneLists[string(m.key)]
	if list == nil {
		list = &zoneList{slices.Clone(zones)}
		m.zoneLists[string(m.key)] = list
	}
	return list
}

// domains holds those that a model has of one type, by their hashes.
type domains[T comparable] map[uint64][]*domain[T]

// seed decides only where a domain is kept.
var seed = maphash.MakeSeed()

// of returns the domain of the values that list appends for each zone. Like
// variables get the same one. A value takes an amount of its stock, which may be nil.
func (known domains[T]) of(m *model, zones *zoneList, amount int64, list func([]T, *zone) []T, stockOf func(T) *stock) *domain[T] {
	d := &domain[T]{layout: layout{zones: zones, from: make([]int, 1, len(zones.list)+1)}, values: make([]T, 0, len(zones.list)), amount: amount}
	hash := uint64(amount)
	for _, to := range zones.list {
		d.values = list(d.values, to.zone)
		d.from = append(d.from, len(d.values))
	}
	for _, value := range d.values {
		hash = 31*hash + maphash.Comparable(seed, value)
	}
	m.placer.budget.Spend(32 + 4*len(d.values))
	for _, k := range known[hash] {
		if k.zones == zones && k.amount == amount && slices.Equal(k.from, d.from) && slices.Equal(k.values, d.values) {
			return k
		}
	}
	known[hash] = append(known[hash], d)
	addOptions(m, d, stockOf)
	return d
}

func addOptions[T any](m *model, d *domain[T], stockOf func(T) *stock) {
	d.id = m.problem.AddDomain()
	m.problem.Grow(d.id, len(d.values))
	for _, value := range d.values {
		m.problem.AddOption(d.id, m.useOfStock(stockOf(value), d.amount))
	}
}

// end is one of the variables of a link.
type end struct {
	id     packing.Variable
	layout *layout
}

// link keeps two variables in one zone. If partners is not nil, it also says which
// of the follower's options go with one of the leader's there.
type link struct {
	leader, follower end
	partners         func(zone, leader int, allow func(follower int))
}

// tie links two variables by a rule on their values. The rule must be the same
// for any two variables with these domains.
func tie[A, B any](m *model, leader variable[A], follower variable[B], allows func(A, B) bool) {
	m.links = append(m.links, link{leader.end(), follower.end(), func(zone, option int, allow func(int)) {
		from, to := follower.domain.in(zone)
		m.placer.budget.Spend(to - from)
		for i := from; i < to; i++ {
			if allows(leader.domain.values[option], follower.domain.values[i]) {
				allow(i)
			}
		}
	}})
}

// finish adds each group's choice of zone, and the links. It reports false if the
// steps run out.
func (m *model) finish() bool {
	m.addZones()
	relations := map[[2]*layout]*packing.Relation{}
	for _, l := range m.links {
		leader := l.leader.layout
		follower := l.follower.layout
		relation := relations[[2]*layout{leader, follower}]
		if relation == nil {
			zones := len(leader.zones.list)
			if !m.placer.budget.Spend(32 + leader.from[zones]*(1+follower.from[zones]/16)) {
				return false
			}
			relation = m.relate(l)
			relations[[2]*layout{leader, follower}] = relation
		}
		m.problem.Link(l.leader.id, l.follower.id, relation)
	}
	return true
}

func (m *model) relate(l link) *packing.Relation {
	relation := m.problem.NewRelation(l.leader.layout.id, l.follower.layout.id)
	option := 0
	allow := func(follower int) { relation.Allow(option, follower) }
	for zone := range l.leader.layout.zones.list {
		from, to := l.follower.layout.in(zone)
		for ; option < l.leader.layout.from[zone+1]; option++ {
			if l.partners != nil {
				l.partners(zone, option, allow)
				continue
			}
			for follower := from; follower < to; follower++ {
				allow(follower)
			}
		}
	}
	return relation
}
