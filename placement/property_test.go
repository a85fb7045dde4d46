package placement_test

import (
	"cmp"
	"errors"
	"math/big"
	"reflect"
	"slices"
	"sync"
	"testing"

	"github.com/tagplane/tagplane/internal/testkit/plain"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

func nameOf[T any](object *T) string {
	if object == nil {
		return ""
	}
	return reflect.ValueOf(object).Elem().FieldByName("Name").String()
}

func explain(t *testing.T, usage *placement.Usage, req placement.Request) *placement.Explanation {
	t.Helper()
	e, err := usage.Explain(req)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

// standing is what the orders of preference make of a place for a lone machine.
type standing struct {
	priority          int64
	penalty           int
	zoneLoad, ownLoad *big.Rat
	place             placement.Placement
}

func fraction(above, below int64) *big.Rat {
	if below == 0 {
		return new(big.Rat)
	}
	return big.NewRat(above, below)
}

func (s standing) compare(other standing) int {
	return cmp.Or(cmp.Compare(s.priority, other.priority), s.penalty-other.penalty, s.zoneLoad.Cmp(other.zoneLoad),
		cmp.Compare(s.place.Zone.Name, other.place.Zone.Name), s.ownLoad.Cmp(other.ownLoad), cmp.Compare(s.place.Compute.Name, other.place.Compute.Name))
}

func standingOf(inv *inventory.Inventory, world *plain.World, used []inventory.Use, r *placement.Resource, p placement.Placement) standing {
	project, tags := &inv.Projects[0], world.Tags(p.Zone, p.Compute)
	penalty := func(template, imposed tag.Constraints) (total int, ok bool) {
		var inForce tag.Constraints
		for _, c := range tag.Combine(template, imposed) {
			if c.OverriddenBy == nil {
				inForce = append(inForce, c.Constraint)
			}
		}
		return inForce.Penalty(tags)
	}
	s := standing{place: p, ownLoad: new(big.Rat)}
	s.priority = project.Zones[slices.IndexFunc(project.Zones, func(z inventory.ProjectZone) bool { return z.Name == p.Zone.Name })].Priority
	s.penalty, _ = penalty(r.Constraints, project.Constraints.Compute)
	var ofImages []int
	for _, m := range inv.Images {
		if added, ok := penalty(m.Constraints, nil); ok && m.Name == r.Image && m.Region == p.Zone.Region {
			ofImages = append(ofImages, added)
		}
	}
	if len(ofImages) > 0 {
		s.penalty += slices.Min(ofImages)
	}
	var above, below int64
	for _, c := range world.Members(p.Zone) {
		use := used[slices.IndexFunc(inv.Computes, func(other inventory.Compute) bool { return other.Name == c.Name && other.Region == c.Region })]
		switch {
		case !c.IsAvailable():
		case project.Policy == inventory.PolicySpread:
			above += use.Machines
			below += max(c.Hosts, 1)
		case project.Policy == inventory.PolicySpreadMemory:
			above += use.MemoryMB
			below += c.Capacity.MemoryMB
		}
		if c == p.Compute {
			s.ownLoad = cmp.Or(map[inventory.Policy]*big.Rat{
				inventory.PolicySpread: fraction(use.Machines, 1), inventory.PolicySpreadMemory: fraction(use.MemoryMB, c.Capacity.MemoryMB),
				inventory.PolicyBinpack: fraction(-use.MemoryMB, c.Capacity.MemoryMB),
			}[p.Zone.Policy], s.ownLoad)
		}
	}
	s.zoneLoad = fraction(above, below)
	return s
}

func TestALoneMachineGetsTheBestOfItsPlaces(t *testing.T) {
	t.Run("in a few zones", func(t *testing.T) { testLoneMachines(t, dice.inventory) })
	t.Run("in many small ones", func(t *testing.T) { testLoneMachines(t, dice.manyZones) })
}

func testLoneMachines(t *testing.T, draw func(dice) *inventory.Inventory) {
	t.Helper()
	placed := 0
	for seed := range 150 {
		d := newDice(seed)
		inv := draw(d)
		inv.Projects[0].Constraints.Network = nil // its profile would be chosen before its compute
		usage, world := placement.NewIndex(inv).NewUsage(), plain.New(inv)
		for step := range 4 {
			req := placement.Request{Project: "p", Resources: []placement.Resource{d.machine()}}
			var standings []standing
			for assignment := range world.Assignments(req) {
				if n := len(standings); n == 0 || standings[n-1].place.Compute != assignment[0].Compute || standings[n-1].place.Zone != assignment[0].Zone {
					standings = append(standings, standingOf(inv, world, usage.OnComputes(), &req.Resources[0], assignment[0]))
				}
			}
			got := explain(t, usage, req)
			if got.Placed != (len(standings) > 0) {
				t.Fatalf("seed %d, request %d: placed is %v, with %d places", seed, step, got.Placed, len(standings))
			}
			if !got.Placed {
				continue
			}
			placed++
			if want, r := slices.MinFunc(standings, standing.compare).place, got.Resources[0]; r.Zone != want.Zone || r.Compute != want.Compute {
				t.Fatalf("seed %d, request %d: got %s in %s, want %s in %s", seed, step, r.Compute.Name, r.Zone.Name, want.Compute.Name, want.Zone.Name)
			}
			usage.Restore(got.Claims)
			world.Take(req, got.Resources)
		}
	}
	if placed < 100 {
		t.Errorf("only %d were placed", placed)
	}
}

// These estates are too large for brute force to search, but it can check an answer.
func TestAnswersOnLargeEstatesObeyTheRules(t *testing.T) {
	seen := map[placement.Verdict]int{}
	for seed := range 400 {
		t.Cleanup(placement.CopyCapacityAfter(1 + seed%16))
		d := newDice(seed)
		inv := d.inventory()
		usage, world := placement.NewIndex(inv).NewUsage(), plain.New(inv)
		for step := range 8 {
			req := d.request()
			got, err := decide(usage, world, req)
			if err != nil {
				t.Fatalf("seed %d, request %d: %v", seed, step, err)
			}
			for _, g := range got.Groups {
				for _, z := range g.Zones {
					seen[z.Verdict]++
				}
			}
		}
	}
	for _, verdict := range placement.Verdicts() {
		if seen[verdict] < 50 {
			t.Errorf("the verdict %s came up only %d times", verdict, seen[verdict])
		}
	}
}

func TestTakeAndReturnAgreeWithCommitAndRelease(t *testing.T) {
	for seed := range 100 {
		d := newDice(seed)
		index := placement.NewIndex(d.inventory())
		taken, committed := index.NewUsage(), index.NewUsage()
		var holds []placement.Hold
		var claims []placement.Claims
		for step := range 100 {
			if len(holds) > 0 && d.oneIn(3) {
				i := d.IntN(len(holds))
				taken.Return(holds[i])
				committed.Release(claims[i])
				holds, claims = slices.Delete(holds, i, i+1), slices.Delete(claims, i, i+1)
			}
			machine, req := d.machine(), placement.Request{}
			for i := range pick(d, 1, 1, 3) {
				machine.ID = placement.ID{Name: "vm", Counted: true, Index: i}
				req.Resources = append(req.Resources, machine)
			}
			// A use that never saw the released requests must give the same answer.
			rebuilt := index.NewUsage()
			for _, c := range claims {
				rebuilt.Restore(c)
			}
			want, _ := rebuilt.Place(req)
			result, _ := committed.Place(req)
			hold, _, err := taken.Take("", &machine, len(req.Resources))
			if r := want.Resources[0]; err != nil || hold.Zone != r.Zone || hold.Compute != r.Compute || !reflect.DeepEqual(result.Resources[0], r) {
				t.Fatalf("seed %d, step %d: Take gave %s and Place %s, want %s (%v)",
					seed, step, nameOf(hold.Compute), nameOf(result.Resources[0].Compute), nameOf(r.Compute), err)
			}
			committed.Restore(result.Claims)
			holds, claims = append(holds, hold), append(claims, result.Claims)
		}
	}
}

func TestCommitNeverOverbooks(t *testing.T) {
	inv := parse(t, `
computes: [{name: c, region: vc/dc, capacity: {cpu: 6}}]
zones: [{name: z, region: vc/dc}]
networks: [{name: n, region: vc/dc, freeIPs: 4}]
projects: [{name: p, zones: [{name: z, limits: {machines: 5}}]}]`)
	address := placement.AddressClaim{Region: "vc/dc", Network: "n", Count: 1}
	for name, test := range map[string]struct {
		claims placement.Claims
		fit    int
	}{
		"room":      {placement.Claims{Computes: []placement.ComputeClaim{{Zone: "z", Region: "vc/dc", Compute: "c", Use: inventory.Use{Size: inventory.Size{CPU: 2}}}}}, 3},
		"addresses": {placement.Claims{Addresses: []placement.AddressClaim{address, address}}, 2},
		"limit":     {placement.Claims{Project: "p", Zones: []placement.ZoneClaim{{Zone: "z", Quota: inventory.Quota{Machines: 1}}}}, 5},
		"gone":      {placement.Claims{Computes: []placement.ComputeClaim{{Zone: "z", Region: "vc/dc", Compute: "d"}}}, 0},
	} {
		usage := placement.NewIndex(inv).NewUsage()
		before := usage.Clone()
		for range test.fit {
			if err := usage.Commit(test.claims); err != nil {
				t.Fatalf("%s: %v", name, err)
			}
		}
		if err := usage.Commit(test.claims); !errors.Is(err, placement.ErrTaken) {
			t.Errorf("%s: one too many gave %v", name, err)
		}
		if err := before.Check(test.claims); test.fit > 0 && err != nil {
			t.Errorf("%s: a clone saw later commits: %v", name, err)
		}
	}
}

// placesWithout asks brute force for the zones of a request and a project from which
// the constraints have really been deleted.
func placesWithout(inv inventory.Inventory, req placement.Request, drops []placement.Drop) (zones []string) {
	inv.Projects, req.Resources = slices.Clone(inv.Projects), slices.Clone(req.Resources)
	for _, d := range drops {
		remove := func(list *tag.Constraints) { *list = slices.DeleteFunc(slices.Clone(*list), d.Constraint.Same) }
		if imposed := &inv.Projects[0].Constraints; d.Source == tag.FromProject {
			remove([]*tag.Constraints{&imposed.Compute, &imposed.Network, &imposed.Storage}[d.Class])
		}
		switch r := &req.Resources[0]; d.Class {
		case placement.OnCompute:
			remove(&r.Constraints)
		case placement.OnStorage:
			remove(&r.BootDisk)
		}
	}
	for assignment := range plain.New(&inv).Assignments(req) {
		zones = append(zones, assignment[0].Zone.Name)
	}
	return zones
}

func TestFixesAreTrueAndSmallest(t *testing.T) {
	sizes := map[int]int{}
	for seed := range 600 {
		d := newDice(seed)
		inv, machine := d.inventoryOf(1, 3, 6), d.machine()
		machine.ID.Name, machine.Constraints = "vm", d.constraints(9)
		req := placement.Request{Project: "p", Resources: []placement.Resource{machine}}
		for _, fix := range explain(t, placement.NewIndex(inv).NewUsage(), req).Groups[0].Fixes {
			sizes[len(fix.Drop)]++
			if zones := placesWithout(*inv, req, fix.Drop); !slices.Contains(zones, fix.Zone) {
				t.Fatalf("seed %d: %v gives %q", seed, fix, zones)
			}
			for i := range fix.Drop {
				if placesWithout(*inv, req, slices.Concat(fix.Drop[:i], fix.Drop[i+1:])) != nil {
					t.Fatalf("seed %d: %v does not need %v", seed, fix, fix.Drop[i])
				}
			}
		}
	}
	if sizes[1] < 20 || sizes[2] < 20 {
		t.Errorf("too few fixes were tried: %v", sizes)
	}
}

func TestPlacingIsSafeInParallel(t *testing.T) {
	d := newDice(3)
	usage := placement.NewIndex(d.inventory()).NewUsage()
	var requests []placement.Request
	var want []*placement.Explanation
	for range 50 {
		requests = append(requests, d.request())
		want = append(want, explain(t, usage, requests[len(requests)-1]))
	}
	var workers sync.WaitGroup
	for range 4 {
		workers.Go(func() {
			for i, req := range requests {
				if got, err := usage.Explain(req); err != nil || !reflect.DeepEqual(got, want[i]) {
					t.Errorf("request %d got another answer (%v)", i, err)
				}
			}
		})
	}
	workers.Wait()
}
