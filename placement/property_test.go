package placement_test

import (
	"errors"
	"reflect"
	"slices"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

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

func answers(e *placement.Explanation) map[placement.ID]plain.Answer {
	all := map[placement.ID]plain.Answer{}
	for i, r := range e.Resources {
		a := plain.Answer{
			Status: r.Status, Zone: nameOf(r.Zone), Compute: nameOf(r.Compute), Network: nameOf(r.Network), NetworkProfile: nameOf(r.NetworkProfile),
			StorageProfile: nameOf(r.StorageProfile), SecurityGroup: nameOf(r.SecurityGroup), LoadBalancer: nameOf(r.LoadBalancer),
			KubernetesZone: nameOf(r.KubernetesZone), Verdicts: map[string]placement.Verdict{},
		}
		if r.Image != nil {
			a.Image = r.Image.Image
		}
		for _, z := range e.Groups[e.Reasons[i].Group].Zones {
			a.Verdicts[z.Name] = z.Verdict
		}
		all[r.ID] = a
	}
	return all
}

func explain(t *testing.T, usage *placement.Usage, req placement.Request) *placement.Explanation {
	t.Helper()
	e, err := usage.Explain(req)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func TestAgreesWithThePlainEvaluator(t *testing.T) {
	seen, causes := map[placement.Verdict]int{}, map[placement.Cause]int{}
	for seed := range 400 {
		t.Cleanup(placement.CopyCapacityAfter(1 + seed%16))
		d := newDice(seed)
		inv := d.inventory()
		usage, world := placement.NewIndex(inv).NewUsage(), plain.New(inv)
		for step := range 8 {
			req := d.request()
			result, _ := usage.Place(req)
			got := explain(t, usage, req)
			want, placed := world.Place(req)
			if !reflect.DeepEqual(want, answers(got)) || placed != got.Placed {
				t.Fatalf("seed %d, request %d (-plain +indexed):\n%s", seed, step, cmp.Diff(want, answers(got)))
			}
			if !reflect.DeepEqual(result.Resources, got.Resources) {
				t.Fatalf("seed %d, request %d: explaining changed the answer", seed, step)
			}
			if err := usage.Commit(got.Claims); err != nil {
				t.Fatalf("seed %d, request %d: %v", seed, step, err)
			}
			for _, g := range got.Groups {
				for _, z := range g.Zones {
					seen[z.Verdict]++
					causes[z.Cause]++
				}
			}
		}
	}
	for _, cause := range []placement.Cause{placement.OutOfReach, placement.NoServingSecurityGroup} {
		if causes[cause] < 20 {
			t.Errorf("the cause %s came up only %d times", cause, causes[cause])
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

// placesWithout asks the plain evaluator about a request and a project from which
// the constraints have really been deleted.
func placesWithout(inv inventory.Inventory, req placement.Request, drops []placement.Drop) (zone string) {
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
	got, _ := plain.New(&inv).Place(req)
	return got[req.Resources[0].ID].Zone
}

func TestFixesAreTrueAndSmallest(t *testing.T) {
	sizes := map[int]int{}
	for seed := range 600 {
		d := newDice(seed)
		inv, machine := d.inventory(), d.machine()
		machine.ID.Name, machine.Constraints = "vm", d.constraints(9)
		req := placement.Request{Project: "p", Resources: []placement.Resource{machine}}
		for _, fix := range explain(t, placement.NewIndex(inv).NewUsage(), req).Groups[0].Fixes {
			sizes[len(fix.Drop)]++
			if zone := placesWithout(*inv, req, fix.Drop); zone != fix.Zone {
				t.Fatalf("seed %d: %v gives %q", seed, fix, zone)
			}
			for i := range fix.Drop {
				if placesWithout(*inv, req, slices.Concat(fix.Drop[:i], fix.Drop[i+1:])) != "" {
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
	var want []map[placement.ID]plain.Answer
	for range 50 {
		requests = append(requests, d.request())
		want = append(want, answers(explain(t, usage, requests[len(requests)-1])))
	}
	var workers sync.WaitGroup
	for range 4 {
		workers.Go(func() {
			for i, req := range requests {
				if got, err := usage.Explain(req); err != nil || !reflect.DeepEqual(answers(got), want[i]) {
					t.Errorf("request %d got another answer (%v)", i, err)
				}
			}
		})
	}
	workers.Wait()
}
