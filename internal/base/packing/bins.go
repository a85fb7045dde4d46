package packing

import (
	"encoding/binary"
	"slices"
)

// bin is the options that chiefly fill one owner.
type bin struct {
	options []int // by class
	// own are the resources that no other bin's options take, in order of first use.
	own []Resource
	// Bins of one make have the same options in the same order, each on its own
	// resources, whose capacities may differ. next links them in a ring.
	make, next int
}

// shared stands for the bin of a resource that several bins' options take.
const shared = -2

// layOutBins also changes c.bin to say which bin has each resource to itself.
func (c *core) layOutBins() {
	c.budget.Spend(setupSteps + 6*len(c.options))
	c.layout = make([]bin, c.bins)
	c.bin = nones(len(c.capacity))
	sizes := make([]int, c.bins)
	for _, o := range c.options {
		sizes[o.bin]++
		for _, use := range o.uses {
			if b := &c.bin[use.Resource]; *b == None {
				*b = int(o.bin)
			} else if *b != int(o.bin) {
				*b = shared
			}
		}
	}
	lists := slab[int]{unused: make([]int, len(c.options))}
	for i := range c.layout {
		c.layout[i].options = lists.take(sizes[i])[:0]
	}
	c.position = make([]int, len(c.options))
	for _, k := range c.classes {
		for i := k.from; i < k.to; i++ {
			b := &c.layout[c.options[i].bin]
			c.position[i] = len(b.options)
			b.options = append(b.options, i)
		}
	}
	firstOfMake := map[string]int{}
	var key []byte
	for i := range c.layout {
		key = c.appendMake(key[:0], &c.layout[i])
		if first, ok := firstOfMake[string(key)]; ok {
			c.layout[i].next = c.layout[first].next
			c.layout[first].next = i
			c.layout[i].make = first
		} else {
			c.layout[i].next = i
			c.layout[i].make = i
			firstOfMake[string(key)] = i
		}
	}
}

// appendMake describes a bin's options without naming its own resources, which it lists.
func (c *core) appendMake(key []byte, b *bin) []byte {
	for _, i := range b.options {
		o := &c.options[i]
		key = binary.AppendUvarint(key, uint64(o.class))
		key = binary.AppendUvarint(key, uint64(len(o.uses)))
		for _, use := range o.uses {
			name := -1 - int(use.Resource)
			if c.bin[use.Resource] != shared {
				if name = slices.Index(b.own, use.Resource); name < 0 {
					name = len(b.own)
					b.own = append(b.own, use.Resource)
				}
			}
			key = binary.AppendVarint(key, int64(name))
			key = binary.AppendVarint(key, use.Amount)
		}
	}
	return key
}

// alike reports whether two bins of one make have the same room.
func (b *bin) alike(other *bin, free room) bool {
	for i, r := range b.own {
		if free[r] != free[other.own[i]] {
			return false
		}
	}
	return true
}
