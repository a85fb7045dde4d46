package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
)

// puzzle is a request whose first choices are in each other's way, as both
// tagplane and the peer are given it. Lists name computes by their indexes.
type puzzle struct {
	Computes   []puzzleCompute   `json:"computes"`
	Datastores []puzzleDatastore `json:"datastores"`
	Machines   []puzzleMachine   `json:"machines"`
}

type puzzleCompute struct {
	CPU      int64 `json:"cpu"`
	MemoryGB int64 `json:"memory"`
	Rack     int   `json:"rack"`
	Colour   int   `json:"colour"`
	Zone     int   `json:"zone"`
}

type puzzleDatastore struct {
	FreeGB   int64 `json:"free"`
	Computes []int `json:"computes"`
}

// puzzleMachine has 0 for what it does not ask for.
type puzzleMachine struct {
	CPU      int64 `json:"cpu"`
	MemoryGB int64 `json:"memory"`
	DiskGB   int64 `json:"disk"`
	// Not is a colour of compute that it cannot have.
	Not int `json:"not"`
	// Machines with one Apart share no rack, and those with one Group share a zone.
	Apart int `json:"apart"`
	Group int `json:"group"`
}

type puzzleShape struct {
	name string
	make func(dice) *puzzle
}

type dice struct{ *rand.Rand }

func (d dice) of(values ...int64) int64 { return values[d.IntN(len(values))] }

func (d dice) between(low, high int) int { return low + d.IntN(high-low+1) }

func puzzleShapes() (all []puzzleShape) {
	shapes := []puzzleShape{
		{"a tenth spare", func(d dice) *puzzle { return d.packing(90) }},
		{"a tenth spare, apart", func(d dice) *puzzle { return d.separate(d.packing(90)) }},
		{"one machine too many", dice.oneTooMany},
		{"too few racks", dice.tooFewRacks},
		{"crowding on 300 computes", dice.crowding},
	}
	for _, s := range shapes {
		all = append(all, s, puzzleShape{s.name + ", datastores", func(d dice) *puzzle { return d.store(s.make(d)) }})
	}
	return append(all,
		puzzleShape{"a fiftieth spare", func(d dice) *puzzle { return d.packing(98) }},
		puzzleShape{"one to three on a compute", dice.bulky},
		puzzleShape{"groups in five zones", dice.zoned},
	)
}

// fill adds machines until they take a percentage of the CPUs or of the memory.
func (p *puzzle) fill(percent int64, next func() puzzleMachine) *puzzle {
	var cpu, memory int64
	for _, c := range p.Computes {
		cpu += c.CPU * percent
		memory += c.MemoryGB * percent
	}
	for range 1000 {
		if m := next(); m.CPU*100 <= cpu && m.MemoryGB*100 <= memory {
			cpu -= m.CPU * 100
			memory -= m.MemoryGB * 100
			p.Machines = append(p.Machines, m)
		}
	}
	return p
}

func (d dice) computes(count int, cpus ...int64) *puzzle {
	p := &puzzle{}
	for i := range count {
		cpu := d.of(cpus...)
		p.Computes = append(p.Computes, puzzleCompute{CPU: cpu, MemoryGB: cpu * d.of(3, 4, 4, 5), Rack: i / 2, Colour: d.between(1, 3)})
	}
	return p
}

func (d dice) packing(percent int64) *puzzle {
	return d.computes(d.between(10, 16), 16, 24, 32).fill(percent, func() puzzleMachine {
		cpu := d.of(2, 4, 4, 6, 8, 8, 12, 16)
		return puzzleMachine{CPU: cpu, MemoryGB: cpu * d.of(2, 3, 4, 4, 5, 6), Not: max(d.between(-4, 3), 0)}
	})
}

// bulky often has no solution, for no reason that is easy to see.
func (d dice) bulky() *puzzle {
	return d.computes(d.between(12, 20), 32).fill(90, func() puzzleMachine {
		return puzzleMachine{CPU: int64(d.between(6, 26)), MemoryGB: int64(d.between(24, 96))}
	})
}

// separate puts about half of the machines in apart groups of four.
func (d dice) separate(p *puzzle) *puzzle {
	for n, i := range d.Perm(len(p.Machines))[:len(p.Machines)/2] {
		p.Machines[i].Apart = 1 + n/4
	}
	return p
}

// oneTooMany has machines of which each compute holds two, with room left over.
func (d dice) oneTooMany() *puzzle {
	p := d.computes(d.between(10, 20), 30, 31, 32)
	for range 2*len(p.Computes) + 1 {
		p.Machines = append(p.Machines, puzzleMachine{CPU: d.of(11, 12, 13), MemoryGB: d.of(16, 24, 32)})
	}
	return p
}

func (d dice) tooFewRacks() *puzzle {
	racks := d.between(10, 16)
	p := d.computes(2*racks, 16, 24, 32)
	for range racks + 1 {
		p.Machines = append(p.Machines, puzzleMachine{CPU: d.of(2, 4, 8), MemoryGB: d.of(8, 16), Apart: 1})
	}
	return p
}

// crowding has small machines that come first, and fill the few computes that could hold a large one.
func (d dice) crowding() *puzzle {
	p := d.computes(300, 8, 12, 16)
	large := d.between(3, 8)
	for i := range large {
		p.Computes[i].CPU = 64
		p.Computes[i].MemoryGB = 256
	}
	for range d.between(150, 250) {
		p.Machines = append(p.Machines, puzzleMachine{CPU: d.of(2, 4), MemoryGB: d.of(4, 8)})
	}
	p.Machines = append(p.Machines, slices.Repeat([]puzzleMachine{{CPU: 64, MemoryGB: 192}}, large)...)
	return p
}

// zoned has groups of three, each of which must find room in one zone.
func (d dice) zoned() *puzzle {
	p := d.packing(88)
	for i := range p.Computes {
		p.Computes[i].Zone = i % 5
	}
	for i := range p.Machines {
		p.Machines[i].Group = 1 + i/3
	}
	return p
}

// store gives every machine a disk, and every four computes two datastores, one
// of which the next four mount too. A fifth of their room is spare.
func (d dice) store(p *puzzle) *puzzle {
	var total int64
	for i := range p.Machines {
		p.Machines[i].DiskGB = d.of(40, 80, 120, 200)
		total += p.Machines[i].DiskGB
	}
	pods := (len(p.Computes) + 3) / 4
	free := max(total*5/4/int64(2*pods), 400)
	for pod := range pods {
		for _, reach := range []int{4, 8} {
			s := puzzleDatastore{FreeGB: free}
			for i := 4 * pod; i < min(4*pod+reach, len(p.Computes)); i++ {
				s.Computes = append(s.Computes, i)
			}
			p.Datastores = append(p.Datastores, s)
		}
	}
	return p
}

func computeName(i int) string { return fmt.Sprintf("c%03d", i) }
