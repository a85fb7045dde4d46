package placement_test

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"testing"

	"github.com/tagplane/tagplane/internal/testkit/plain"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

var estates = flag.Int("estates", 500, "how many tight estates to hold the search to brute force on")

// decide places and explains a request, holds the answer to the rules, and takes its room.
func decide(usage *placement.Usage, world *plain.World, req placement.Request) (*placement.Explanation, error) {
	result, err := usage.Place(req)
	if err != nil {
		return nil, err
	}
	got, _ := usage.Explain(req)
	if !reflect.DeepEqual(*result, got.Result) {
		return nil, errors.New("explaining changed the answer")
	}
	if !got.Complete {
		return nil, errors.New("the search stopped at its bound")
	}
	for _, g := range got.Groups {
		if chosen := len(g.Zones) > 0 && g.Zones[0].Verdict == placement.Chosen; chosen != (g.Status == placement.Placed) ||
			chosen && !g.Kubernetes && g.Zones[0].Name != got.Resources[g.Members[0]].Zone.Name {
			return nil, fmt.Errorf("a group that is %s has the verdicts %+v", g.Status, g.Zones)
		}
	}
	if !got.Placed {
		return got, nil
	}
	if err := world.Check(req, got.Resources); err != nil {
		return nil, err
	}
	world.Take(req, got.Resources)
	return got, usage.Commit(got.Claims)
}

// hardRequest looks for one that first choices do not settle, as few are.
func (d tight) hardRequest(usage *placement.Usage) (req placement.Request) {
	for range 20 {
		req = d.request()
		unsearched := req
		unsearched.Budget = placement.NewBudget(0)
		if result, err := usage.Place(unsearched); err != nil || !result.Complete {
			break
		}
	}
	return req
}

func TestAgreesWithBruteForce(t *testing.T) {
	placed, searched, causes := 0, 0, map[placement.Cause]int{}
	for seed := range *estates {
		d := newTight(seed)
		inv := d.estate()
		usage, world := placement.NewIndex(inv).NewUsage(), plain.New(inv)
		for step, next := range []func() placement.Request{func() placement.Request { return d.hardRequest(usage) }, d.request} {
			req := next()
			want := world.Placeable(req)
			got, err := decide(usage, world, req)
			if err != nil {
				t.Fatalf("seed %d, request %d: %v", seed, step, err)
			}
			if got.Placed != want {
				t.Fatalf("seed %d, request %d: placed is %v, and brute force says %v", seed, step, got.Placed, want)
			}
			if got.Placed {
				placed++
			}
			if got.Searched {
				searched++
			}
			for _, g := range got.Groups {
				for _, z := range g.Zones {
					causes[z.Cause]++
				}
			}
		}
	}
	t.Logf("%d requests on %d estates: %d placed, %d of them by searching; causes: %v", 2**estates, *estates, placed, searched, causes)
	if searched < *estates/10 {
		t.Errorf("only %d needed a search", searched)
	}
	for _, cause := range []placement.Cause{
		placement.OutOfReach, placement.NoServingSecurityGroup, placement.NoAddresses, placement.NoNetworkForAddress, placement.StorageOutOfReach,
		placement.NoDatastoreRoom, placement.NotApart, placement.OnlyDedicated, placement.OverLimit, placement.NoRoom, placement.NeededByOthers,
	} {
		if causes[cause] == 0 {
			t.Errorf("the cause %s never came up", cause)
		}
	}
}

// rename gives every resource and object another name, in another order.
func rename(d dice, inv *inventory.Inventory, req *placement.Request) {
	prefixes := map[string]int{}
	one := func(name *string) {
		if *name != "" {
			if prefixes[*name] == 0 {
				prefixes[*name] = 1 + d.IntN(1000)
			}
			*name = fmt.Sprint(prefixes[*name], *name)
		}
	}
	each := func(meta *inventory.Meta, lists ...*[]string) {
		one(&meta.Name)
		for _, list := range lists {
			*list = slices.Clone(*list)
			for i := range *list {
				one(&(*list)[i])
			}
		}
	}
	for i := range inv.Computes {
		each(&inv.Computes[i].Meta)
	}
	for i := range inv.Zones {
		each(&inv.Zones[i].Meta, &inv.Zones[i].Computes)
		one(&inv.Projects[0].Zones[i].Name)
	}
	for i := range inv.Networks {
		each(&inv.Networks[i].Meta, &inv.Networks[i].Computes)
	}
	for i := range inv.NetworkProfiles {
		each(&inv.NetworkProfiles[i].Meta, &inv.NetworkProfiles[i].Networks)
		each(&inv.SecurityGroups[i].Meta, &inv.SecurityGroups[i].Networks)
	}
	for i := range inv.Datastores {
		each(&inv.Datastores[i].Meta, &inv.Datastores[i].Computes)
	}
	for i := range inv.StorageProfiles {
		each(&inv.StorageProfiles[i].Meta, &inv.StorageProfiles[i].Computes, &inv.StorageProfiles[i].Datastores)
	}
	for i := range req.Resources {
		r := &req.Resources[i]
		one(&r.ID.Name)
		one(&r.Storage.Datastore)
		for _, ids := range []*[]placement.ID{&r.Networks, &r.Links, &r.Helpers} {
			*ids = slices.Clone(*ids)
			for j := range *ids {
				one(&(*ids)[j].Name)
			}
		}
		r.Addresses = slices.Clone(r.Addresses)
		for j := range r.Addresses {
			one(&r.Addresses[j].Network.Name)
		}
		r.DataDisks = slices.Clone(r.DataDisks)
		for j := range r.DataDisks {
			one(&r.DataDisks[j].Datastore)
		}
	}
}

func TestRenamingNeverChangesWhetherThereIsAPlace(t *testing.T) {
	for seed := range 4 * *estates {
		d := newTight(seed)
		inv, req := d.estate(), d.request()
		want, _ := placement.NewIndex(inv).NewUsage().Place(req)
		for range 3 {
			rename(d.dice, inv, &req)
			if got, _ := placement.NewIndex(inv).NewUsage().Place(req); got.Placed != want.Placed {
				t.Fatalf("seed %d: placed was %v, and is %v after renaming", seed, want.Placed, got.Placed)
			}
		}
	}
}

// With one zone, no policy and no soft constraint, only names order the choices.
func TestTheAnswerIsTheFirstInOrder(t *testing.T) {
	searched := 0
	for seed := range 3 * *estates {
		d := tight{dice: newDice(seed), apart: seed%2 == 0}
		inv := d.estate()
		inv.Projects[0].Zones = inv.Projects[0].Zones[:1]
		inv.Projects[0].Constraints = inventory.ProjectConstraints{}
		inv.Zones[0].Policy = inventory.PolicyDefault
		req := placement.Request{Project: "p"}
		for i := range 3 + d.IntN(3) {
			r := d.tightMachine()
			r.ID.Name = fmt.Sprint("vm", i)
			r.Image = ""
			r.Constraints = slices.DeleteFunc(r.Constraints, func(c tag.Constraint) bool { return c.Soft })
			req.Resources = append(req.Resources, r)
		}
		got, _ := placement.NewIndex(inv).NewUsage().Place(req)
		for want := range plain.New(inv).Assignments(req) {
			if !slices.EqualFunc(got.Resources, want, func(a, b placement.Placement) bool { return a.Compute == b.Compute }) {
				t.Fatalf("seed %d: the answer is not brute force's first", seed)
			}
			break
		}
		if got.Searched {
			searched++
		}
	}
	if searched < *estates/10 {
		t.Errorf("only %d needed a search", searched)
	}
}

// places describes where each instance is, or could be, as a set.
type places map[string]bool

func (all places) add(id placement.ID, what string, names ...string) {
	all[fmt.Sprint(id, what, names)] = true
}

func (all places) addAssignment(req placement.Request, assignment []placement.Placement) {
	for _, p := range assignment {
		all.add(p.ID, "place", p.Zone.Name, nameOf(p.Compute))
		r := req.Resources[slices.IndexFunc(req.Resources, func(r placement.Resource) bool { return r.ID == p.ID })]
		for _, own := range assignment {
			if own.ID != p.ID && !slices.Contains(r.Networks, own.ID) && !slices.Contains(r.Links, own.ID) {
				continue
			}
			for _, s := range append(slices.Clip(own.DataDisks), placement.Storage{Profile: own.StorageProfile}) {
				if s.Profile != nil {
					all.add(p.ID, "storage", string(s.Profile.Region), s.Profile.Name)
				}
			}
			if own.NetworkProfile != nil {
				all.add(p.ID, "network", string(own.NetworkProfile.Region), own.NetworkProfile.Name, nameOf(own.Network))
			}
		}
	}
}

func placesOf(possible *placement.Possible) places {
	all := places{}
	for _, r := range possible.Resources {
		for p := range r.All() {
			all.add(r.ID, "place", p.Zone.Name, nameOf(p.Compute))
		}
		for _, p := range r.StorageProfiles {
			all.add(r.ID, "storage", string(p.Region), p.Name)
		}
		for _, n := range r.Networks {
			all.add(r.ID, "network", string(n.Profile.Region), n.Profile.Name, nameOf(n.Network))
		}
	}
	return all
}

func TestPossiblePlacesAgreeWithBruteForce(t *testing.T) {
	const tooMany = 500
	answers := map[placement.Answer]int{}
	for seed := range *estates {
		d := newTight(seed)
		inv, req := d.estate(), d.request()
		world := plain.New(inv)
		world.IgnoreRoom = true
		world.IgnoreAvailability = true
		possible, err := placement.NewIndex(inv).Possible(req)
		if err != nil || !possible.Complete {
			t.Fatalf("seed %d: %v", seed, err)
		}
		a, b, by := d.IntN(len(req.Resources)), d.IntN(len(req.Resources)), pick(d.dice, "", "rack")
		meet := func(x, y placement.Place) bool {
			theirs := world.Tags(y.Zone, y.Compute)
			return x.Compute != nil && y.Compute != nil &&
				(x.Compute == y.Compute || slices.ContainsFunc(world.Tags(x.Zone, x.Compute), func(t tag.Tag) bool { return t.Key == by && theirs.Has(t) }))
		}
		want, met, count := places{}, false, 0
		for all := range world.Assignments(req) {
			if count++; count == tooMany {
				break
			}
			want.addAssignment(req, all)
			met = met || meet(placement.Place{Zone: all[a].Zone, Compute: all[a].Compute}, placement.Place{Zone: all[b].Zone, Compute: all[b].Compute})
		}
		if count == tooMany {
			continue
		}
		if got := placesOf(possible); !maps.Equal(got, want) || possible.Placeable != (count > 0) {
			t.Fatalf("seed %d:\n got %v\nwant %v", seed, got, want)
		}
		meeting, answer := possible.Together(possible.Resources[a].ID, possible.Resources[b].ID, by)
		if answer == placement.Unknown || met != (answer == placement.Yes) || met && !meet(meeting.A, meeting.B) {
			t.Fatalf("seed %d: the answer is %d at %+v, and brute force says %v", seed, answer, meeting, met)
		}
		answers[answer]++
	}
	if answers[placement.Yes] < 10 || answers[placement.No] < 10 {
		t.Errorf("the answers are no fair mix: %v", answers)
	}
}
