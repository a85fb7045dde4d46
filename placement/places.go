package placement

import (
	"cmp"
	"iter"
	"slices"

	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// Places are the possible places of one instance. Its lists go by region and
// name, and a machine's include those of its volumes and interfaces.
type Places struct {
	ID   ID
	Type Type

	StorageProfiles []*inventory.StorageProfile
	// Unprofiled is set if a disk could get no storage profile.
	Unprofiled      bool
	Datastores      []*inventory.Datastore
	Networks        []Attachment
	KubernetesZones []*inventory.KubernetesZone // by priority, then name

	index *Index
	zones []zonePlaces // by name
}

// zonePlaces is a zone, with some of its pool's computes unless the instance takes none.
type zonePlaces struct {
	zone     *zone
	computes []uint64
}

func (z zonePlaces) compare(other zonePlaces) int { return cmp.Compare(z.zone.Name, other.zone.Name) }

// Place is a zone and a compute in it. Compute is nil for what takes none.
type Place struct {
	Zone    *inventory.Zone
	Compute *inventory.Compute
}

// Count returns the number of places that All yields.
func (p Places) Count() (count int) {
	for _, z := range p.zones {
		count += max(countBits(z.computes), 1)
	}
	return count
}

// All yields the places by the names of their zones, then of their computes.
func (p Places) All() iter.Seq[Place] {
	return p.where(func(z zonePlaces) ([]uint64, bool) { return z.computes, true })
}

// where yields, in each zone that filter keeps, the computes that it returns.
func (p Places) where(filter func(zonePlaces) (computes []uint64, keep bool)) iter.Seq[Place] {
	return func(yield func(Place) bool) {
		for _, z := range p.zones {
			computes, keep := filter(z)
			if !keep {
				continue
			}
			if z.computes == nil && !yield(Place{Zone: z.zone.Zone}) {
				return
			}
			for bit := range setBits(computes) {
				if !yield(Place{z.zone.Zone, p.index.computeIn(z.zone.pool.from*wordSize + bit)}) {
					return
				}
			}
		}
	}
}

// Violating yields the places whose tags do not meet the hard ones of some
// constraints. A compute has its zone's and its account's tags too.
func (p Places) Violating(want tag.Constraints) iter.Seq[Place] {
	combined := constraints(tag.Combine(want, nil))
	return func(yield func(Place) bool) {
		if len(p.zones) == 0 {
			return
		}
		terms := p.index.tags.appendTerms(nil, combined)
		var m matcher
		p.where(func(z zonePlaces) ([]uint64, bool) {
			if z.computes == nil {
				_, ok := combined.penalty(z.zone.tags)
				return nil, !ok
			}
			if m.start(z.zone); !m.require(terms) {
				return z.computes, true
			}
			return difference(z.computes, m.bitset(m.passing(&p.index.fleet))), true
		})(yield)
	}
}

// Without yields the places that another lacks. That may be of another index: zones
// go by their names, and computes by their regions and names.
func (p Places) Without(other Places) iter.Seq[Place] {
	return p.where(func(z zonePlaces) ([]uint64, bool) {
		at, found := slices.BinarySearchFunc(other.zones, z, zonePlaces.compare)
		if !found || other.zones[at].zone.Region != z.zone.Region {
			return z.computes, true
		}
		theirs := other.zones[at]
		if z.computes == nil || theirs.zone.pool.names() == z.zone.pool.names() {
			return difference(z.computes, theirs.computes), z.computes != nil
		}
		// Both pools are in order of name.
		left := slices.Clone(z.computes)
		pool := theirs.zone.pool
		next := 0
		for bit := range setBits(z.computes) {
			name := p.index.computeIn(z.zone.pool.from*wordSize + bit).Name
			for next < pool.computes && other.index.computeIn(pool.from*wordSize+next).Name < name {
				next++
			}
			if hasBit(theirs.computes, next) && other.index.computeIn(pool.from*wordSize+next).Name == name {
				clearBit(left, bit)
			}
		}
		return left, true
	})
}
