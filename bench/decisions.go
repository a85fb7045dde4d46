package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"time"

	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/cli/replay"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
)

func decisionTable() error {
	chosen := slices.DeleteFunc(shapes(), func(s shape) bool { return !wanted(fmt.Sprint("decision ", s.name, " ", s.fleet.computes)) })
	if len(chosen) > 0 {
		header("Requests", "Computes", "Placed", "Replay", "Limit", "Peer", "Peer ÷ replay")
	}
	for _, s := range chosen {
		if err := s.measure(); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return nil
}

func (s shape) measure() error {
	inv := s.fleet.inventory()
	index := placement.NewIndex(inv)
	requests, stream := s.requests(inv, min(2*s.fleet.computes, 50_000))

	var session *replay.Session
	var answers bytes.Buffer
	var err error
	ours := median(5, func() {
		session = replay.NewSession(index.NewUsage())
		answers.Reset()
	}, func() {
		err = session.Run("requests", bytes.NewReader(stream), &answers)
	}) / time.Duration(len(requests))
	if err != nil {
		return err
	}

	// The peer is too slow for the whole stream, so it gets its start.
	sample := requests[:min(2_000_000/s.fleet.computes, 100)]
	nodes := newPeer(inv)
	theirs := median(3, nil, func() {
		for _, r := range sample {
			nodes.decide(r)
		}
	}) / time.Duration(len(sample))
	var first struct{ Compute string }
	if err := json.NewDecoder(&answers).Decode(&first); err != nil {
		return err
	}
	if placeable := nodes.decide(sample[0]) != ""; placeable != (first.Compute != "") {
		return fmt.Errorf("the peer was not asked the same question: it says %v", placeable)
	}

	row(s.name, words.Number(s.fleet.computes), fmt.Sprintf("%d%%", 100*session.Summary.Placed/len(requests)), duration(ours),
		limit(s.fleet.computes, len(requests[0].Constraints)), duration(theirs), words.Number(theirs/ours)+"×")
	return nil
}

func (s shape) requests(inv *inventory.Inventory, count int) (requests []request, stream []byte) {
	const lifetime = 100
	random := rand.New(rand.NewPCG(2, 0))
	for i := range count {
		r := request{
			ID: fmt.Sprint("r", i), Project: project, CPU: 1 << random.IntN(4), MemoryMB: 1024 * (1 + random.Int64N(16)),
			Constraints: s.ask(random, &inv.Computes[random.IntN(len(inv.Computes))]),
		}
		requests = append(requests, r)
		stream = append(append(stream, must(json.Marshal(r))...), '\n')
		if s.releasing && i >= lifetime {
			stream = fmt.Appendf(stream, "{\"release\":\"r%d\"}\n", i-lifetime)
		}
	}
	return requests, stream
}

func (r request) forPlacement() placement.Request {
	return placement.Request{Project: project, Resources: []placement.Resource{
		{Type: "Cloud.Machine", Constraints: r.Constraints, CPU: &r.CPU, MemoryMB: &r.MemoryMB},
	}}
}

// limit is the time to read one whole bitset for each constraint, from among as
// many as the fleet has common tags. A search that can stop early reads less.
func limit(computes, constraints int) string {
	const rounds = 2000
	if constraints == 0 {
		return "–"
	}
	random := rand.New(rand.NewPCG(3, 0))
	var sets [][]uint64
	for _, values := range valuesPerKey {
		for range values {
			sets = append(sets, slices.Repeat([]uint64{random.Uint64()}, (computes+255)/256*4))
		}
	}
	return duration(median(5, nil, func() {
		for range rounds * constraints {
			var a, b, c, d uint64
			for set := sets[random.IntN(len(sets))]; len(set) >= 4; set = set[4:] {
				a |= set[0]
				b |= set[1]
				c |= set[2]
				d |= set[3]
			}
			runtime.KeepAlive(a | b | c | d)
		}
	}) / rounds)
}
