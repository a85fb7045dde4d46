package estate

import (
	"cmp"
	"math"

	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// Account is an account, with the load of its computes that were found.
type Account struct {
	*inventory.Account
	Load
	passedOn mask
}

// Offers returns the account's tags.
func (a Account) Offers() []Offer {
	return append(offers(a.Capabilities, ""), Offer{Tag: a.Type.Tag(), BuiltIn: true})
}

// Zone is a zone, with the load of its computes that were found.
type Zone struct {
	*inventory.Zone
	Load
	// Members counts all of its computes.
	Members int
	account *inventory.Account
}

// Offers returns the zone's tags, its own first.
func (z Zone) Offers() []Offer {
	return append(offers(z.Capabilities, ""), accountOffers(z.account)...)
}

// Compute is a compute with its load.
type Compute struct {
	*inventory.Compute
	Load
	Zones []string
	// Offers has its own tags first.
	Offers []Offer
}

// Load is the use of some computes, against their capacity times its overcommit.
type Load struct {
	Matching         int
	Machines         int64
	CPU, Memory, GPU Measure
}

// Measure is the use of one dimension.
type Measure struct {
	// Used and Capacity are of the computes that have a limit.
	Used, Capacity int64
	// Unbounded is the use of the others.
	Unbounded int64
}

func (l *Load) add(c *inventory.Compute, used inventory.Use, overcommit factors) {
	l.Matching++
	l.Machines += used.Machines
	l.CPU.add(used.CPU, c.Capacity.CPU, overcommit.cpu)
	l.Memory.add(used.MemoryMB, c.Capacity.MemoryMB, overcommit.memory)
	l.GPU.add(used.GPU, c.Capacity.GPU, 1)
}

func (m *Measure) add(used, capacity int64, factor float64) {
	// The nudge keeps 100 × 0.29 from being rounded down to 28.
	limit := float64(capacity)*cmp.Or(factor, 1) + 1e-6
	if capacity == 0 || limit > 10*inventory.MaxAmount {
		m.Unbounded += used
		return
	}
	m.Used += used
	m.Capacity += int64(limit)
}

// factors multiply capacities. Infinity lifts the limit.
type factors struct{ cpu, memory float64 }

func factorsOf(o inventory.Overcommit) factors {
	factor := func(given *float64) float64 {
		if given == nil {
			return 1
		}
		return cmp.Or(*given, math.Inf(1))
	}
	return factors{factor(o.CPU), factor(o.MemoryMB)}
}

// Offer is a tag that an object has, and how it comes to.
type Offer struct {
	tag.Tag
	// From is "zone NAME" or "account NAME" for a tag that is inherited.
	From string
	// External tags were discovered in a cloud; BuiltIn ones are tagplane's.
	External, BuiltIn bool
}

func offers(c inventory.Capabilities, from string) (all []Offer) {
	for _, t := range c.Tags {
		all = append(all, Offer{Tag: t, From: from})
	}
	for _, t := range c.ExternalTags {
		all = append(all, Offer{Tag: t, From: from, External: true})
	}
	return all
}

func accountOffers(a *inventory.Account) []Offer {
	from := "account " + a.Name
	return append(offers(a.Capabilities, from), Offer{Tag: a.Type.Tag(), From: from, BuiltIn: true})
}
