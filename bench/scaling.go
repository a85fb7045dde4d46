package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"runtime"
	"time"

	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/report"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// scalingTable does each job at two sizes, one ten times the other.
func scalingTable() error {
	started := false
	for _, job := range []struct {
		name, unit string
		small      int
		prepare    func(n int) func()
	}{
		{"Load and index JSON", "compute", 10_000, loading},
		{"Explain a placement", "compute", 10_000, explaining(usual)},
		{"Explain a failure, with fixes", "compute", 10_000, explaining(misspelt)},
		{"Find possible places", "compute", 10_000, possiblePlaces},
		{"Place instances one by one", "instance", 1_000, instances(false, false)},
		{"Place them as one group", "instance", 1_000, instances(true, false)},
		{"Explain that group", "instance", 1_000, instances(true, true)},
	} {
		if !wanted("scaling " + job.name) {
			continue
		}
		if !started {
			header("Job", "Size", "Time", "Allocated", "Ten times the size", "Time", "Allocated")
			started = true
		}
		smallTime, smallBytes := cost(job.prepare(job.small))
		largeTime, largeBytes := cost(job.prepare(job.small * 10))
		row(job.name, words.Count(job.small, job.unit), duration(smallTime), fmt.Sprintf("%.3g MB", smallBytes/1e6), duration(largeTime),
			fmt.Sprintf("%.1f×", float64(largeTime)/float64(smallTime)), fmt.Sprintf("%.1f×", largeBytes/smallBytes))
	}
	return nil
}

func cost(work func()) (elapsed time.Duration, allocated float64) {
	const runs = 7
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	elapsed = median(runs, nil, work)
	runtime.ReadMemStats(&after)
	return elapsed, float64(after.TotalAlloc-before.TotalAlloc) / runs
}

func loading(computes int) func() {
	file := inventory.File{Name: "fleet.json", Data: must(json.Marshal(fleet{computes: computes}.inventory()))}
	return func() { placement.NewIndex(must(inventory.Parse(file))).NewUsage() }
}

// misspelt has a tag that nothing has, among five other constraints.
func misspelt(random *rand.Rand, c *inventory.Compute) tag.Constraints {
	constraints := usual(random, c)
	constraints[0].Tag.Value += "x"
	return constraints
}

func explaining(ask func(*rand.Rand, *inventory.Compute) tag.Constraints) func(int) func() {
	return func(computes int) func() {
		inv := fleet{computes: computes}.inventory()
		usage := placement.NewIndex(inv).NewUsage()
		requests, _ := shape{ask: ask}.requests(inv, 1)
		req := requests[0].forPlacement()
		return func() { report.Explained(must(usage.Explain(req)), report.Subject{Resources: req.Resources}) }
	}
}

func possiblePlaces(computes int) func() {
	inv := fleet{computes: computes}.inventory()
	index := placement.NewIndex(inv)
	requests, _ := shape{ask: usual}.requests(inv, 1)
	req := requests[0].forPlacement()
	must(index.Possible(req)) // the first call prepares the index
	return func() { must(index.Possible(req)) }
}

// instances places machines that each take a compute of their own choosing, on
// 10,000 computes.
func instances(connected, explained bool) func(int) func() {
	return func(count int) func() {
		usage := placement.NewIndex(fleet{computes: 10_000}.inventory()).NewUsage()
		group := placement.Resource{ID: placement.ID{Name: "group"}, Type: "Cloud.SecurityGroup"}
		req := placement.Request{Resources: []placement.Resource{group}}
		for i := range count - 1 {
			machine := placement.Resource{
				ID: placement.ID{Name: "vm", Counted: true, Index: i}, Type: "Cloud.Machine", PerInstance: true,
				CPU: new(int64(2)), MemoryMB: new(int64(4096)), Constraints: tag.Constraints{{Tag: tagOf(0, 0)}},
			}
			if connected {
				machine.Links = []placement.ID{group.ID}
			}
			req.Resources = append(req.Resources, machine)
		}
		return func() {
			if explained {
				report.Explained(must(usage.Explain(req)), report.Subject{Resources: req.Resources})
			} else if !must(usage.Place(req)).Placed {
				panic("the instances were not placed")
			}
		}
	}
}
