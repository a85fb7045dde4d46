package drain_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/tagplane/tagplane/internal/check/drain"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// fleet is one region of 50 zones and 20 projects. Its first computes, which hold
// so many machines, are returned to be drained. The others then end as full as asked.
func fleet(computes, machines, moving int, full float64) (*placement.Usage, drain.Selection) {
	d := dice{rand.New(rand.NewPCG(7, 7))}
	inv := &inventory.Inventory{Accounts: []inventory.Account{{Meta: meta("vc"), Type: inventory.VSphere, Regions: []string{"dc"}}}}
	for z := range 50 {
		inv.Zones = append(inv.Zones, inventory.Zone{Meta: meta("z%02d", z), Region: region})
	}
	for p := range 20 {
		project := inventory.Project{Meta: meta("p%02d", p)}
		for _, zone := range inv.Zones {
			project.Zones = append(project.Zones, inventory.ProjectZone{Name: zone.Name})
		}
		inv.Projects = append(inv.Projects, project)
	}
	for i := range computes {
		c := inventory.Compute{Meta: meta("c%05d", i), Region: region, Hosts: 4}
		c.Tags = tag.NewSet(tag.Tag{Key: "env", Value: fmt.Sprint(i % 2)}, tag.Tag{Key: "rack", Value: fmt.Sprint(i / 4)})
		inv.Computes = append(inv.Computes, c)
		inv.Zones[i%50].Computes = append(inv.Zones[i%50].Computes, c.Name)
	}
	perCompute := machines / computes
	var selection drain.Selection
	for i := range machines {
		c := &inv.Computes[i/perCompute]
		m := inventory.Machine{Meta: meta("m%06d", i), Region: region, Compute: c.Name, Project: inv.Projects[i/3%20].Name, Deployment: fmt.Sprint(i / 3)}
		m.CPU = 1 << d.IntN(4)
		m.MemoryMB = m.CPU << (11 + d.IntN(2))
		m.Constraints = tag.Constraints{{Tag: c.Tags[0]}}
		if i/3%10 == 0 {
			m.Constraints = append(m.Constraints, tag.Constraint{Form: tag.Apart, Tag: tag.Tag{Key: "rack"}})
		}
		inv.Machines = append(inv.Machines, m)
		if i < moving && i%perCompute == 0 {
			selection.Computes = append(selection.Computes, c.Name)
		}
	}
	spare := float64(machines)/float64(machines-moving)/full - 1
	for i, use := range inv.ComputeUse() {
		// A third of the computes are full, and a third have twice the mean room.
		grown := 1 + spare*float64(i%3)
		inv.Computes[i].Capacity = inventory.Size{CPU: int64(float64(use.CPU)*grown + 0.5), MemoryMB: int64(float64(use.MemoryMB) * grown)}
	}
	return placement.NewIndex(inv).NewUsage(), selection
}

func BenchmarkDrain(b *testing.B) {
	for _, c := range []struct {
		computes, machines, moving int
		full                       float64
	}{{2000, 20_000, 500, 0.9}, {20_000, 200_000, 5000, 0.9}, {200, 20_000, 500, 0.9}, {20, 2000, 500, 0.9}, {20, 2000, 500, 0.98}} {
		b.Run(fmt.Sprintf("%d-machines-among-%d-computes-%.0f%%-full", c.moving, c.computes, 100*c.full), func(b *testing.B) {
			usage, selection := fleet(c.computes, c.machines, c.moving, c.full)
			for b.Loop() {
				plan, err := drain.Run(usage, selection, drain.Options{})
				if err != nil || !plan.Complete {
					b.Fatalf("no complete plan: %v", err)
				}
				b.ReportMetric(float64(len(plan.Stuck)), "stuck")
			}
		})
	}
}

func BenchmarkEach(b *testing.B) {
	for _, c := range []struct{ computes, machines int }{{200, 20_000}, {2000, 20_000}, {2000, 200_000}} {
		b.Run(fmt.Sprintf("%d-computes-%d-machines", c.computes, c.machines), func(b *testing.B) {
			usage, _ := fleet(c.computes, c.machines, c.machines/c.computes, 0.9)
			for b.Loop() {
				losses, err := drain.Each(b.Context(), usage, drain.Selection{}, drain.Options{})
				if err != nil {
					b.Fatal(err)
				}
				b.ReportMetric(float64(len(losses.Computes)), "stuck")
			}
		})
	}
}
