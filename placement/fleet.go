package placement

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unique"

	"github.com/tagplane/tagplane/inventory"
)

// wordSize is the number of slots in one word of a bitset, and in one block.
const wordSize = 64

// unlimited stands for a capacity that is not enforced. It leaves room to add to.
const unlimited = math.MaxInt64 / 2

// The dimensions of a size.
const (
	cpu = iota
	memory
	gpu
	dimensions
)

// size is an inventory.Size that can be looped over.
type size [dimensions]int64

func sizeOf(s inventory.Size) size { return size{s.CPU, s.MemoryMB, s.GPU} }

func (s size) public() inventory.Size {
	return inventory.Size{CPU: s[cpu], MemoryMB: s[memory], GPU: s[gpu]}
}

// fleet lays the computes out for searching. Each zone's available computes
// take consecutive slots, in order of name, starting on a word: so a zone is a
// slice of any bitset, and the lowest bit is the first name.
type fleet struct {
	slots    []slot
	occupied []uint64 // the slots that are not padding
	pools    []*pool
	poolAt   []*pool // by word
	// home is one slot of each of the inventory's computes, and byName lists
	// those computes by region and name.
	home, byName []int32
	// largest is the greatest enforced limit of any slot.
	largest size

	shared map[string]*pool // while building
}

// slot is one compute in one pool.
type slot struct {
	limit       size  // capacity times the zone's overcommit
	memoryMB    int64 // capacity alone, for the policies
	maxMachines int64
	compute     int32
	next        int32 // the compute's next slot, in a ring
}

// pool is a run of slots. Zones with the same computes, policy and overcommit
// share one.
type pool struct {
	id              int
	from, to        int // in words
	computes        int
	policy          inventory.Policy
	hosts, memoryMB int64
	// mounts are those of its computes, each once. peers lists its slots by the
	// storage and the networks that they reach.
	mounts []*mounts
	peers  [][]int32
	// names stands for its computes' names, and is the same in any index.
	names func() unique.Handle[string]
}

func (f *fleet) poolFor(computes []inventory.Compute, z *inventory.Zone, members []int) *pool {
	slices.SortFunc(members, func(i, j int) int { return cmp.Compare(computes[i].Name, computes[j].Name) })
	cpuFactor := newFactor(z.Overcommit.CPU)
	memoryFactor := newFactor(z.Overcommit.MemoryMB)

	key := fmt.Appendln(nil, z.Policy, cpuFactor.ratio, memoryFactor.ratio)
	for _, i := range members {
		key = binary.AppendUvarint(key, uint64(i))
	}
	if f.shared == nil {
		f.shared = map[string]*pool{}
	}
	if f.shared[string(key)] == nil {
		f.shared[string(key)] = f.addPool(computes, members, z.Policy, cpuFactor, memoryFactor)
	}
	return f.shared[string(key)]
}

func (f *fleet) addPool(computes []inventory.Compute, members []int, policy inventory.Policy, cpuFactor, memoryFactor factor) *pool {
	p := &pool{id: len(f.pools), from: len(f.occupied), computes: len(members), policy: cmp.Or(policy, inventory.PolicyDefault)}
	for chunk := range slices.Chunk(members, wordSize) {
		var word [wordSize]slot
		for bit, i := range chunk {
			capacity := computes[i].Capacity
			limit := size{cpuFactor.times(capacity.CPU), memoryFactor.times(capacity.MemoryMB), capacity.GPU}
			word[bit] = slot{limit: limit, memoryMB: capacity.MemoryMB, maxMachines: cmp.Or(computes[i].MaxMachines, unlimited), compute: int32(i)}
			p.hosts += max(computes[i].Hosts, 1)
			p.memoryMB += capacity.MemoryMB
			for d, amount := range limit {
				if amount != unlimited {
					f.largest[d] = max(f.largest[d], amount)
				}
			}
		}
		f.slots = append(f.slots, word[:]...)
		f.occupied = append(f.occupied, math.MaxUint64>>(wordSize-len(chunk)))
		f.poolAt = append(f.poolAt, p)
	}
	p.to = len(f.occupied)
	p.names = sync.OnceValue(func() unique.Handle[string] {
		var names strings.Builder
		for _, i := range members {
			names.WriteString(strconv.Quote(computes[i].Name))
		}
		return unique.Make(names.String())
	})
	f.pools = append(f.pools, p)
	return p
}

// finishFleet gives the computes that no zone can use a pool of their own, so
// that their tags and use are known too, and links each compute's slots.
func (f *fleet) finishFleet(computes []inventory.Compute) {
	f.shared = nil
	placed := make([]bool, len(computes))
	for s := range setBits(f.occupied) {
		placed[f.slots[s].compute] = true
	}
	var idle []int
	for i := range computes {
		f.byName = append(f.byName, int32(i))
		if !placed[i] {
			idle = append(idle, i)
		}
	}
	f.addPool(computes, idle, inventory.PolicyDefault, newFactor(nil), newFactor(nil))
	slices.SortFunc(f.byName, func(i, j int32) int {
		return compareCompute(&computes[i], computes[j].Region, computes[j].Name)
	})

	f.home = slices.Repeat([]int32{-1}, len(computes))
	for s := range setBits(f.occupied) {
		this := &f.slots[s]
		home := &f.home[this.compute]
		if *home < 0 {
			*home = int32(s)
			this.next = int32(s)
		}
		this.next = f.slots[*home].next
		f.slots[*home].next = int32(s)
	}
}

func compareCompute(c *inventory.Compute, region inventory.Region, name string) int {
	return cmp.Or(cmp.Compare(c.Region, region), cmp.Compare(c.Name, name))
}

// slotOf returns a slot of the named compute: the one in p, if there is one.
func (ix *Index) slotOf(region inventory.Region, name string, p *pool) (s int, ok bool) {
	at, ok := slices.BinarySearchFunc(ix.byName, name, func(i int32, name string) int {
		return compareCompute(&ix.inventory.Computes[i], region, name)
	})
	if !ok {
		return 0, false
	}
	for s = range ix.slotsOf(int(ix.home[ix.byName[at]])) {
		if ix.poolAt[s/wordSize] == p {
			break
		}
	}
	return s, true
}

// slotsOf yields every slot of the compute in slot s.
func (f *fleet) slotsOf(s int) func(yield func(int) bool) {
	return func(yield func(int) bool) {
		for other := s; yield(other); {
			if other = int(f.slots[other].next); other == s {
				return
			}
		}
	}
}

func (ix *Index) computeIn(s int) *inventory.Compute {
	return &ix.inventory.Computes[ix.slots[s].compute]
}

// factor is an overcommit. It is the decimal that was typed and not the float
// nearest to it, so that 1000 × 1.1 is exactly 1100.
type factor struct {
	ratio *big.Rat
	known map[int64]int64
}

func newFactor(overcommit *float64) factor {
	f := factor{big.NewRat(1, 1), map[int64]int64{}}
	if overcommit != nil {
		f.ratio.SetString(strconv.FormatFloat(*overcommit, 'g', -1, 64))
	}
	return f
}

func (f factor) times(capacity int64) int64 {
	limit, ok := f.known[capacity]
	if !ok {
		product := new(big.Int).Mul(big.NewInt(capacity), f.ratio.Num())
		enforced := product.Sign() > 0
		if limit = unlimited; enforced && product.Quo(product, f.ratio.Denom()).IsInt64() {
			limit = min(product.Int64(), unlimited)
		}
		f.known[capacity] = limit
	}
	return limit
}
