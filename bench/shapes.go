package main

import (
	"math/rand/v2"
	"slices"

	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// request is one line of a replay.
type request struct {
	ID          string          `json:"id"`
	Project     string          `json:"project"`
	CPU         int64           `json:"cpu"`
	MemoryMB    int64           `json:"memoryMB"`
	Constraints tag.Constraints `json:"constraints,omitempty"`
}

// shape is a fleet with a kind of request.
type shape struct {
	name  string
	fleet fleet
	// ask gets a compute that exists, so that the request can be one that it meets.
	ask func(*rand.Rand, *inventory.Compute) tag.Constraints
	// releasing gives back each request's room a hundred requests later.
	releasing bool
}

func shapes() (all []shape) {
	for _, computes := range []int{1_000, 10_000, 100_000} {
		for _, policy := range []inventory.Policy{inventory.PolicySpread, inventory.PolicyBinpack, inventory.PolicySpreadMemory} {
			all = append(all, shape{name: "usual, " + string(policy), fleet: fleet{computes: computes, policy: policy}, ask: usual})
		}
	}
	large := fleet{computes: 100_000}
	return append(all,
		shape{name: "no constraints, spread", fleet: fleet{computes: 100_000, policy: inventory.PolicySpread}, ask: nothing},
		shape{name: "no constraints, binpack", fleet: fleet{computes: 100_000, policy: inventory.PolicyBinpack}, ask: nothing},
		shape{name: "only soft", fleet: large, ask: onlySoft},
		shape{name: "one rare tag", fleet: large, ask: rare},
		shape{name: "1,000 zones", fleet: fleet{computes: 100_000, zones: 1_000}, ask: usual},
		shape{name: "nearly full", fleet: fleet{computes: 100_000, nearlyFull: true}, ask: usual},
		shape{name: "with releases", fleet: large, ask: usual, releasing: true},
		shape{name: "failing", fleet: large, ask: impossible},
	)
}

// usual has three positive hard constraints, a negated one and two soft ones, on six keys.
func usual(random *rand.Rand, c *inventory.Compute) tag.Constraints {
	keys := random.Perm(len(valuesPerKey))
	absent := c.Tags[keys[3]]
	for absent == c.Tags[keys[3]] {
		absent = anyValue(random, keys[3])
	}
	return tag.Constraints{
		{Tag: c.Tags[keys[0]]}, {Tag: c.Tags[keys[1]]}, {Tag: c.Tags[keys[2]]}, {Tag: absent, Not: true},
		{Tag: anyValue(random, keys[4]), Soft: true}, {Tag: anyValue(random, keys[5]), Soft: true},
	}
}

func anyValue(random *rand.Rand, key int) tag.Tag { return tagOf(key, random.IntN(valuesPerKey[key])) }

func nothing(*rand.Rand, *inventory.Compute) tag.Constraints { return nil }

func onlySoft(random *rand.Rand, c *inventory.Compute) tag.Constraints { return usual(random, c)[4:] }

func rare(_ *rand.Rand, c *inventory.Compute) tag.Constraints {
	return tag.Constraints{{Tag: c.Tags[len(valuesPerKey)]}}
}

// impossible negates a tag that it also asks for, which only looking can show.
func impossible(random *rand.Rand, c *inventory.Compute) tag.Constraints {
	constraints := slices.Clone(usual(random, c))
	constraints[3].Tag = constraints[2].Tag
	return constraints
}
