package placement

import (
	"cmp"
	"math"
	"slices"

	"github.com/tagplane/tagplane/inventory"
)

// Shortfall is an amount that an object lacks: a compute, a datastore or a
// network, or for a limit, a zone or the project.
type Shortfall struct {
	Object  inventory.Ref
	Measure Measure
	Amount  int64
}

// freeRoom adds to a remedy the least room that it needs. Each kind of room in
// turn is cut down, while those after it are plentiful. So a limit is raised only
// where freeing a compute would not do.
func (s *remedySearch) freeRoom(remedy Remedy) (Remedy, *Result) {
	r := roomSearch{remedySearch: s}
	if r.base, r.req = s.apply(remedy); r.base == nil {
		return remedy, nil
	}
	loose := r.req
	loose.IgnoreRoom = true
	if !keep(&r.result, s.place(r.base, loose)) {
		return remedy, nil
	}
	kinds := []inventory.Kind{inventory.Zones, inventory.Networks, inventory.Datastores, inventory.Computes}
	var plenty [][]Shortfall
	for _, kind := range kinds {
		plenty = append(plenty, r.spare(kind))
	}
	if !r.try(slices.Concat(plenty...)) {
		return remedy, nil
	}
	var settled []Shortfall
	for i, kind := range kinds {
		r.reduce(kind, plenty[i], slices.Concat(settled, slices.Concat(plenty[i+1:]...)))
		settled = append(settled, r.lacking(kind)...)
	}
	if remedy.Room = r.shortfalls; len(remedy.Room) == 0 {
		return remedy, nil // the search had only run out of steps
	}
	return remedy, r.result
}

// roomSearch places a request with room given back, and notes what that
// placement lacks in truth. So whatever it tries, shortfalls is enough.
type roomSearch struct {
	*remedySearch
	base       *Usage
	req        Request
	result     *Result
	shortfalls []Shortfall
}

func (r *roomSearch) try(freed []Shortfall) bool {
	if r.left.trials <= 0 {
		return false
	}
	usage := r.base.Clone()
	usage.Release(r.claimsOf(freed))
	if !keep(&r.result, r.place(usage, r.req)) {
		return false
	}
	r.shortfalls = r.base.shortfalls(r.result.Claims)
	return true
}

// lacking returns the shortfalls of a kind. Zones stands for all limits.
func (r *roomSearch) lacking(kind inventory.Kind) []Shortfall {
	return slices.DeleteFunc(slices.Clone(r.shortfalls), func(s Shortfall) bool {
		return s.Object.Kind != kind && (kind != inventory.Zones || s.Object.Kind != inventory.Projects)
	})
}

// reduce first lowers the most that any one object of a kind must free, as a
// share of what the request takes, and then the number of those objects.
func (r *roomSearch) reduce(kind inventory.Kind, plenty, others []Shortfall) {
	if len(r.lacking(kind)) == 0 || r.try(others) {
		return
	}
	taken := totals(r.result.Claims)
	peak := func() (share float64) {
		for _, s := range r.lacking(kind) {
			share = max(share, float64(s.Amount)/float64(max(taken[s.Measure], 1)))
		}
		return share
	}
	// below offers each object just less than a share.
	below := func(share float64) bool {
		freed := slices.Clone(others)
		for _, s := range plenty {
			const rounding = 1e-6
			s.Amount = min(s.Amount, int64(math.Ceil(share*float64(max(taken[s.Measure], 1))-rounding))-1)
			freed = append(freed, s)
		}
		return r.try(freed) && peak() < share
	}
	// Halving alone would never know that it is done, and stepping alone could be slow.
	for low := 0.0; below(peak()); {
		if middle := (low + peak()) / 2; !below(middle) {
			low = middle
		}
	}
	shrink(r.lacking(kind), func(fewer []Shortfall) bool { return r.try(slices.Concat(others, fewer)) })
}

func totals(claims Claims) map[Measure]int64 {
	taken := map[Measure]int64{}
	for _, c := range claims.Zones {
		for measure, amount := range quotaMeasures(&c.Quota) {
			taken[measure] += *amount
		}
	}
	for _, c := range claims.Computes {
		taken[GPU] += c.GPU
	}
	for _, c := range claims.Addresses {
		taken[Addresses] += c.Count
	}
	return taken
}

// spare returns all that could be freed on the project's objects of a kind. A
// compute can give only what is in use. The others can be made larger.
func (r *roomSearch) spare(kind inventory.Kind) (all []Shortfall) {
	const ample = inventory.MaxAmount
	ix := r.base.index
	regions := map[inventory.Region]bool{}
	for _, listed := range r.project.Zones {
		if z := ix.zones[listed.Name]; z != nil {
			regions[z.Region] = true
		}
		for measure := range quotaMeasures(&listed.Limits) {
			if kind == inventory.Zones {
				all = append(all, Shortfall{inventory.Ref{Kind: kind, Name: listed.Name}, measure, ample})
			}
		}
	}
	add := func(region inventory.Region, name string, measure Measure, amount int64) {
		if regions[region] && amount > 0 {
			all = append(all, Shortfall{inventory.Ref{Kind: kind, Region: region, Name: name}, measure, amount})
		}
	}
	switch kind {
	case inventory.Networks:
		for i := range ix.inventory.Networks {
			add(ix.inventory.Networks[i].Region, ix.inventory.Networks[i].Name, Addresses, ample)
		}
	case inventory.Datastores:
		for _, d := range ix.inventory.Datastores {
			add(d.Region, d.Name, StorageGB, ample)
		}
	case inventory.Computes:
		for _, i := range r.nearestComputes() {
			compute := &ix.inventory.Computes[i]
			used := r.base.usedIn(int(ix.home[i])).public()
			for measure, amount := range useMeasures(&used) {
				add(compute.Region, compute.Name, measure, *amount)
			}
		}
	}
	return all
}

// nearestComputes returns, for each resource, the matching computes that lack the
// least for it. Freeing room only on those keeps a trial quick in a large fleet.
func (r *roomSearch) nearestComputes() (computes []int32) {
	p, groups, err := r.base.begin(&r.req)
	if err != nil {
		return nil
	}
	defer p.recycle()
	type candidate struct {
		compute int32
		lacks   float64 // as a share of what is asked
	}
	enough := 64 + 4*len(r.req.Resources)
	seen := map[string]bool{}
	for n := range groups {
		for _, unit := range groups[n].units {
			it := &groups[n].items[unit]
			if seen[it.ID.Name] || len(seen) >= maxTroubles && !r.failed[it.ID] {
				continue
			}
			seen[it.ID.Name] = true
			ask := load{1, sizeOf(r.result.Resources[it.first].Size)}.times(int64(it.count)).size
			var candidates []candidate
			for to := range p.project.eachZone {
				if to.zone.closed != "" {
					continue
				}
				for bit := range setBits(p.matching(to.zone, it, it.terms[:it.eligible])) {
					s := to.zone.pool.from*wordSize + bit
					candidates = append(candidates, candidate{p.index.slots[s].compute, r.base.shareLacking(s, ask)})
				}
			}
			slices.SortFunc(candidates, func(a, b candidate) int {
				return cmp.Or(cmp.Compare(a.lacks, b.lacks), cmp.Compare(a.compute, b.compute))
			})
			for _, c := range candidates[:min(len(candidates), enough)] {
				computes = append(computes, c.compute)
			}
		}
	}
	slices.Sort(computes)
	return slices.Compact(computes)
}

// shareLacking is infinite if freeing everything in a slot would not be enough.
func (u *Usage) shareLacking(s int, ask size) (share float64) {
	for d, limit := range u.index.slots[s].limit {
		if ask[d] > limit {
			return math.Inf(1)
		} else if ask[d] > 0 {
			share = max(share, float64(u.usedIn(s).size[d]+ask[d]-limit)/float64(ask[d]))
		}
	}
	return share
}

// claimsOf returns the claims whose release frees some room.
func (r *roomSearch) claimsOf(freed []Shortfall) Claims {
	claims := Claims{Project: r.project.Name}
	for i, s := range freed {
		switch object := s.Object; object.Kind {
		case inventory.Computes:
			if i == 0 || freed[i-1].Object != object {
				claims.Computes = append(claims.Computes, ComputeClaim{Region: object.Region, Compute: object.Name})
			}
			setMeasure(useMeasures(&claims.Computes[len(claims.Computes)-1].Use), s)
		case inventory.Datastores:
			claims.Datastores = append(claims.Datastores, DatastoreClaim{object.Region, object.Name, s.Amount})
		case inventory.Networks:
			claims.Addresses = append(claims.Addresses, AddressClaim{object.Region, object.Name, s.Amount})
		default:
			// What is freed in any zone counts towards the limit over all of them.
			claim := ZoneClaim{Zone: object.Name}
			if object.Kind == inventory.Projects {
				claim.Zone = r.result.Claims.Zones[0].Zone
			}
			setMeasure(quotaMeasures(&claim.Quota), s)
			claims.Zones = append(claims.Zones, claim)
		}
	}
	return claims
}

func setMeasure(of measures, s Shortfall) {
	for measure, amount := range of {
		if measure == s.Measure {
			*amount = max(s.Amount, 0)
		}
	}
}

// shortfalls returns by how much claims overdraw u, by object and measure.
func (u *Usage) shortfalls(claims Claims) (all []Shortfall) {
	for of, d := range u.balances(claims) {
		if of.Amount = d.asked - d.left; of.Amount > 0 {
			all = append(all, of)
		}
	}
	slices.SortFunc(all, func(a, b Shortfall) int { return cmp.Or(a.Object.Compare(b.Object), cmp.Compare(a.Measure, b.Measure)) })
	return all
}
