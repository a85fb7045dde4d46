package placement

import (
	"slices"

	"github.com/tagplane/tagplane/internal/base/packing"
	"github.com/tagplane/tagplane/inventory"
)

// The dimensions of a model's resources. Each run of four goes cpu, memory, GPUs
// or storage, machines.
const (
	onCompute      = 0
	inZoneQuota    = 4
	inProjectQuota = 8
	inAddresses    = 12
	inDatastore    = 13
	inApartRule    = 14 // and up, by rule
)

// amounts is a load or a quota that can be looped over.
type amounts [4]int64

func (l load) amounts() amounts { return amounts{l.size[cpu], l.size[memory], l.size[gpu], l.machines} }

func (s *slot) limits() amounts { return load{s.maxMachines, s.limit}.amounts() }

func amountsOf(q inventory.Quota) amounts { return amounts{q.CPU, q.MemoryMB, q.StorageGB, q.Machines} }

// resources names a model's, each as it is first needed.
type resources struct {
	known    map[resourceKey]packing.Resource
	owners   int // those that are no computes
	computes map[*pool][][]demand
	values   map[ruleInZone][][]packing.Resource
}

type resourceKey struct {
	dimension, id int
	value         string
	limit         int64
}

// demand says that one of a load's amounts is taken from a resource.
type demand struct {
	amount   int
	resource packing.Resource
}

type ruleInZone struct {
	rule *apartRule
	zone *zone
}

func newResources() resources {
	return resources{
		known: map[resourceKey]packing.Resource{}, computes: map[*pool][][]demand{},
		values: map[ruleInZone][][]packing.Resource{},
	}
}

// ownsItself is the owner of a resource that is no compute's.
const ownsItself = -1

func (m *model) resource(key resourceKey, owner int, capacity func() int64) packing.Resource {
	r, ok := m.resources.known[key]
	if !ok {
		if owner == ownsItself {
			owner = len(m.placer.index.home) + m.resources.owners
			m.resources.owners++
		}
		r = m.problem.AddResource(owner, key.dimension, capacity())
		m.resources.known[key] = r
	}
	return r
}

func (m *model) useOfStock(s *stock, amount int64) packing.Use {
	if s == nil || m.placer.draft.free(s) == unlimited {
		return packing.Use{}
	}
	key := resourceKey{dimension: inDatastore, id: s.id}
	if s.network != nil {
		key.dimension = inAddresses
	}
	return packing.Use{Resource: m.resource(key, ownsItself, func() int64 { return m.placer.draft.free(s) }), Amount: amount}
}

func (m *model) appendQuotaUses(uses []packing.Use, quota int, limits, asked inventory.Quota) []packing.Use {
	dimension := inZoneQuota
	used := amountsOf(m.placer.draft.quota(quota))
	if quota == m.placer.project.quota {
		dimension = inProjectQuota
	}
	for d, limit := range amountsOf(limits) {
		if limit > 0 {
			r := m.resource(resourceKey{dimension: dimension + d, id: quota}, ownsItself, func() int64 { return limit - used[d] })
			uses = append(uses, packing.Use{Resource: r, Amount: amountsOf(asked)[d]})
		}
	}
	return uses
}

// computesOf returns what a load takes from on each of a pool's slots, as far as that is known.
func (m *model) computesOf(in *pool) [][]demand {
	if m.resources.computes[in] == nil && !m.placer.draft.ignoresRoom {
		m.placer.budget.Spend(in.computes)
		m.resources.computes[in] = make([][]demand, in.computes)
	}
	return m.resources.computes[in]
}

func (m *model) appendComputeUses(uses []packing.Use, computes [][]demand, slot int, ask load) []packing.Use {
	if ask.machines == 0 {
		return uses
	}
	known := &computes[slot-m.placer.index.poolAt[slot/wordSize].from*wordSize]
	if *known == nil {
		*known = m.demandsOn(slot)
	}
	asked := ask.amounts()
	for _, d := range *known {
		uses = append(uses, packing.Use{Resource: d.resource, Amount: asked[d.amount]})
	}
	return uses
}

// demandsOn has a resource for each limit that a compute has in the project's
// zones. A load counts against the limit of its own slot and against all higher
// ones, which says that the loads would fit if those under lower limits went first.
func (m *model) demandsOn(slot int) []demand {
	ix := m.placer.index
	compute := int(ix.slots[slot].compute)
	own := ix.slots[slot].limits()
	used := m.placer.draft.usedIn(slot).amounts()
	demands := make([]demand, 0, len(own))
	for other := range ix.slotsOf(slot) {
		if other != slot && !m.placer.project.pools[ix.poolAt[other/wordSize]] {
			continue
		}
		for d, limit := range ix.slots[other].limits() {
			if limit < own[d] || limit == unlimited {
				continue
			}
			key := resourceKey{dimension: onCompute + d, id: compute, limit: limit}
			if next := (demand{d, m.resource(key, compute, func() int64 { return limit - used[d] })}); !slices.Contains(demands, next) {
				demands = append(demands, next)
			}
		}
	}
	return demands
}

// apartValues is what a member of a rule takes on each slot of a zone, as far as that is known.
type apartValues struct {
	member membership
	bySlot [][]packing.Resource
}

func (m *model) valuesOf(apart []membership, z *zone) (values []apartValues) {
	for _, member := range apart {
		key := ruleInZone{member.rule, z}
		if m.resources.values[key] == nil {
			m.placer.budget.Spend(8 * z.pool.computes)
			m.resources.values[key] = make([][]packing.Resource, z.pool.computes)
		}
		values = append(values, apartValues{member, m.resources.values[key]})
	}
	return values
}

// appendApartUses has one resource for each value. A member that names the rule
// takes all of it, and the others so little that they can share it.
func (m *model) appendApartUses(uses []packing.Use, values []apartValues, z *zone, slot int) []packing.Use {
	for _, v := range values {
		whole := int64(1)
		amount := int64(1)
		if v.member.rule.mixed {
			whole = MaxInstances
		}
		if v.member.names {
			amount = whole
		}
		known := &v.bySlot[slot-z.pool.from*wordSize]
		if *known == nil {
			*known = m.valuesOn(v.member.rule, z, slot, whole)
		}
		for _, r := range *known {
			uses = append(uses, packing.Use{Resource: r, Amount: amount})
		}
	}
	return uses
}

func (m *model) valuesOn(rule *apartRule, z *zone, slot int, whole int64) (taken []packing.Resource) {
	key := resourceKey{dimension: inApartRule + rule.id}
	capacity := func() int64 { return whole }
	if rule.key() == "" {
		key.id = int(m.placer.index.slots[slot].compute)
		return append(taken, m.resource(key, key.id, capacity))
	}
	for _, key.value = range m.placer.index.appendValues(nil, rule.key(), z, slot) {
		taken = append(taken, m.resource(key, ownsItself, capacity))
	}
	return taken
}
