package drain_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tagplane/tagplane/internal/check/drain"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

const region = inventory.Region("vc/dc")

func meta(format string, args ...any) inventory.Meta {
	return inventory.Meta{Name: fmt.Sprintf(format, args...)}
}

type dice struct{ *rand.Rand }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func some[T any](d dice, n int, all ...T) []T {
	return slices.DeleteFunc(all, func(T) bool { return !d.oneIn(n) })
}

// tightEstate has every rule in play, and little room. Its computes c0 and c1 are to be drained.
func tightEstate(d dice) *inventory.Inventory {
	inv := &inventory.Inventory{Accounts: []inventory.Account{{Meta: meta("vc"), Type: inventory.VSphere, Regions: []string{"dc"}}}}
	pci, ssd, gold := tag.Tag{Key: "pci"}, tag.Tag{Key: "ssd"}, tag.Tag{Key: "gold"}
	var names []string
	for i := range 4 + d.IntN(3) {
		c := inventory.Compute{Meta: meta("c%d", i), Region: region, Hosts: 1 + d.Int64N(2)}
		c.Tags = tag.NewSet(append(some(d, 2, pci, ssd), tag.Tag{Key: "rack", Value: fmt.Sprint(d.IntN(4))})...)
		c.Capacity = inventory.Size{CPU: 4 + d.Int64N(6), MemoryMB: 5 + d.Int64N(8)}
		c.Dedicated = some(d, 10, pci)
		c.Available = new(!d.oneIn(12))
		if d.oneIn(6) {
			c.MaxMachines = 2
		}
		inv.Computes = append(inv.Computes, c)
		names = append(names, c.Name)
	}
	computes := func() []string {
		return slices.DeleteFunc(slices.Clone(names), func(string) bool { return d.oneIn(4) })
	}
	inv.Zones = []inventory.Zone{
		{Meta: meta("y"), Region: region, Computes: append(computes(), "c0"), Overcommit: inventory.Overcommit{CPU: new(1.5)}},
		{Meta: meta("z"), Region: region, Computes: append(computes(), "c1")},
	}
	inv.Zones[1].Tags = some(d, 3, ssd)
	inv.Projects = []inventory.Project{
		{Meta: meta("p"), Zones: []inventory.ProjectZone{{Name: "y"}, {Name: "z"}}},
		{Meta: meta("q"), Zones: []inventory.ProjectZone{{Name: "z"}}},
	}
	inv.Projects[1].Constraints.Compute = some(d, 3, tag.Constraint{Tag: ssd})
	inv.Networks = []inventory.Network{{Meta: meta("n"), Region: region, Computes: computes()}}
	for i := range 3 {
		inv.Datastores = append(inv.Datastores, inventory.Datastore{Meta: meta("d%d", i), Region: region, Computes: computes(), FreeGB: new(d.Int64N(8))})
		profile := inventory.StorageProfile{Meta: meta("s%d", i), Region: region, Datastore: inv.Datastores[i].Name}
		profile.Tags = some(d, 2, gold)
		inv.StorageProfiles = append(inv.StorageProfiles, profile)
	}
	moving := 3 + d.IntN(3)
	for i := range moving + 2 {
		m := inventory.Machine{Meta: meta("m%d", i), Region: region, Compute: names[d.IntN(2)], Project: "p", Deployment: "shop", Resource: "db"}
		if i >= moving {
			m.Compute = names[2+d.IntN(len(names)-2)]
		}
		if d.oneIn(5) {
			m.Project = "q"
		}
		m.Size = inventory.Size{CPU: 1 + d.Int64N(4), MemoryMB: 1 + d.Int64N(5)}
		m.StorageGB = 1 + d.Int64N(4)
		m.Constraints = some(d, 6, tag.Constraint{Tag: pci}, tag.Constraint{Tag: ssd, Soft: true}, tag.Constraint{Form: tag.Apart},
			tag.Constraint{Form: tag.Apart, Tag: tag.Tag{Key: "rack"}})
		m.StorageConstraints = some(d, 4, tag.Constraint{Tag: gold})
		m.Networks = some(d, 3, "n")
		m.Datastores = some(d, 2, "d0")
		m.AntiAffinity = some(d, 3, "rule")
		inv.Machines = append(inv.Machines, m)
	}
	return inv
}

// judge knows the hard rules, and nothing of how a plan is found.
type judge struct {
	*inventory.Inventory
	use []inventory.Use
}

func (j judge) machine(name string) *inventory.Machine {
	return &j.Machines[slices.IndexFunc(j.Machines, func(m inventory.Machine) bool { return m.Name == name })]
}

func (j judge) index(compute string) int {
	return slices.IndexFunc(j.Computes, func(c inventory.Compute) bool { return c.Name == compute })
}

func isDrained(compute string) bool { return compute == "c0" || compute == "c1" }

func within(only []string, name string) bool { return len(only) == 0 || slices.Contains(only, name) }

// allows judges one move by itself.
func (j judge) allows(move drain.Move) bool {
	m, c, zone := j.machine(move.Machine), j.Compute(region, move.To), j.Zone(move.Zone)
	project := j.Project(m.Project)
	_, meets := slices.Concat(m.Constraints, project.Constraints.Compute).Penalty(tag.Union(c.AllTags(), zone.Tags))
	asksForPCI := slices.ContainsFunc(m.Constraints, func(k tag.Constraint) bool { return k.Tag.Key == "pci" })
	if !meets || isDrained(c.Name) || !c.IsAvailable() || len(c.Dedicated) > 0 && !asksForPCI || !slices.Contains(zone.Computes, c.Name) ||
		!slices.Contains(project.Zones, inventory.ProjectZone{Name: zone.Name}) || len(m.Networks) > 0 && !within(j.Networks[0].Computes, c.Name) {
		return false
	}
	if len(m.Datastores) == 0 || within(j.Datastores[0].Computes, c.Name) {
		return move.Datastore == ""
	}
	return slices.ContainsFunc(j.StorageProfiles, func(p inventory.StorageProfile) bool {
		_, meets := m.StorageConstraints.Penalty(p.Tags)
		return meets && p.Datastore == move.Datastore && within(j.Datastore(region, p.Datastore).Computes, c.Name)
	})
}

// allowsAll judges the moves together, those under the stricter overcommit first.
func (j judge) allowsAll(moves []drain.Move) bool {
	use, taken, at := slices.Clone(j.use), map[string]int64{}, map[string]string{}
	for _, move := range slices.SortedFunc(slices.Values(moves), func(a, b drain.Move) int { return cmp.Compare(b.Zone, a.Zone) }) {
		m, c, u := j.machine(move.Machine), j.Compute(region, move.To), &use[j.index(move.To)]
		*u = inventory.Use{Machines: u.Machines + 1, Size: inventory.Size{CPU: u.CPU + m.CPU, MemoryMB: u.MemoryMB + m.MemoryMB}}
		halves := map[string]int64{"y": 3, "z": 2}[move.Zone]
		if 2*u.CPU > halves*c.Capacity.CPU || u.MemoryMB > c.Capacity.MemoryMB || c.MaxMachines > 0 && u.Machines > c.MaxMachines {
			return false
		}
		if taken[move.Datastore] += m.StorageGB; move.Datastore != "" && taken[move.Datastore] > *j.Datastore(region, move.Datastore).FreeGB {
			return false
		}
		rule := m.Compute + " to " + c.Name
		if taken[rule] += int64(len(m.AntiAffinity)); taken[rule] > c.Hosts {
			return false
		}
		at[m.Name] = c.Name
	}
	for name, compute := range at {
		m := j.machine(name)
		for _, other := range j.Machines {
			there := cmp.Or(at[other.Name], other.Compute)
			for _, k := range m.Constraints {
				if k.Form != tag.Apart || other.Name == name || other.Project != m.Project || isDrained(there) || !slices.ContainsFunc(other.Constraints, k.Same) {
					continue
				}
				if there == compute || k.Tag.Key != "" && slices.Equal(j.Compute(region, there).Tags.Values("rack"), j.Compute(region, compute).Tags.Values("rack")) {
					return false
				}
			}
		}
	}
	return true
}

// most tries every way to move the machines from the ith on.
func (j judge) most(i int, moves []drain.Move) int {
	if i == len(j.Machines) || !isDrained(j.Machines[i].Compute) {
		return len(moves)
	}
	most := j.most(i+1, moves)
	for _, c := range j.Computes {
		for _, zone := range j.Zones {
			for _, datastore := range []string{"", "d0", "d1", "d2"} {
				move := drain.Move{Machine: j.Machines[i].Name, To: c.Name, Zone: zone.Name, Datastore: datastore}
				if most < len(moves)+len(j.Machines)-2-i && j.allows(move) && j.allowsAll(append(moves, move)) {
					most = max(most, j.most(i+1, append(moves, move)))
				}
			}
		}
	}
	return most
}

func TestPlansAreLegalAndMoveAsManyAsBruteForce(t *testing.T) {
	statuses := map[drain.Status]int{}
	for seed := range uint64(1500) {
		inv := tightEstate(dice{rand.New(rand.NewPCG(seed, 1))})
		j := judge{inv, inv.ComputeUse()}
		plan, err := drain.Run(placement.NewIndex(inv).NewUsage(), drain.Selection{Computes: []string{"c0", "c1"}}, drain.Options{})
		if err != nil {
			t.Fatal(err)
		}
		statuses[plan.Status]++
		legal := j.allowsAll(plan.Moves) && !slices.ContainsFunc(plan.Moves, func(m drain.Move) bool { return !j.allows(m) })
		if most := j.most(0, nil); !legal || !plan.Complete || len(plan.Moves) != most || len(plan.Moves)+len(plan.Stuck) != len(inv.Machines)-2 {
			text, _ := inv.YAML()
			t.Fatalf("seed %d: brute force moves %d; legal is %v of %+v\n%s", seed, most, legal, plan, text)
		}
	}
	if statuses[drain.Fits] < 150 || statuses[drain.Stuck] < 150 {
		t.Errorf("the estates are too easy or too hard: %v", statuses)
	}
}

func TestEachAgreesWithDrainingOne(t *testing.T) {
	for seed := range uint64(200) {
		inv := tightEstate(dice{rand.New(rand.NewPCG(seed, 2))})
		usage := placement.NewIndex(inv).NewUsage()
		losses, err := drain.Each(t.Context(), usage, drain.Selection{}, drain.Options{})
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range inv.Computes {
			plan, _ := drain.Run(usage, drain.Selection{Computes: []string{c.Name}}, drain.Options{})
			if listed := slices.ContainsFunc(losses.Computes, func(l drain.Loss) bool { return l.Compute == c.Name }); listed != (plan.Status == drain.Stuck) {
				t.Fatalf("seed %d: %s is %s, and listed is %v", seed, c.Name, plan.Status, listed)
			}
		}
	}
}
