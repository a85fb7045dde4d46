package placement_test

import (
	"errors"
	"fmt"
	"iter"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/tagplane/tagplane/internal/testkit/plain"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

func cpus(name string, count int64, constraints ...string) placement.Resource {
	r := resource(name, "Cloud.Machine", constraints...)
	r.CPU = &count
	return r
}

func instancesOf(r placement.Resource, count int) (all []placement.Resource) {
	for i := range count {
		r.ID = placement.ID{Name: r.ID.Name, Counted: true, Index: i}
		all = append(all, r)
	}
	return all
}

// joinedBy connects machines with a security group that is made for them.
func joinedBy(name string, machines ...placement.Resource) []placement.Resource {
	for i := range machines {
		machines[i].Links = []placement.ID{{Name: name}}
	}
	return append(machines, resource(name, "Cloud.SecurityGroup"))
}

// objects names all that each instance got, but for its account and zone.
func objects(result *placement.Result) string {
	var names []string
	for i := range result.Resources {
		for ref := range result.Resources[i].Objects() {
			if ref.Kind != inventory.Accounts && ref.Kind != inventory.Zones {
				names = append(names, ref.Name)
			}
		}
	}
	return strings.Join(names, " ")
}

func TestASearchNamesWhoMadeRoom(t *testing.T) {
	const computes = `
computes: [{name: a, region: vc/dc, capacity: {cpu: 8}}, {name: b, region: vc/dc, capacity: {cpu: 4}}, {name: far, region: vc/dc}]
zones: [{name: z, region: vc/dc, computes: [a, b]}, {name: last, region: vc/dc}]`
	for name, c := range map[string]struct {
		zones     string
		resources []placement.Resource
		want      string
	}{
		"across groups":             {"z", []placement.Resource{cpus("app", 4), cpus("db", 8)}, "b a; app for db"},
		"before the next priority":  {"z, {name: last, priority: 1}", joinedBy("sg", cpus("app", 4), cpus("db", 8)), "b a; app for db"},
		"not if first choices work": {"z, {name: last, priority: 1}", []placement.Resource{cpus("app", 4), cpus("db", 8)}, "a far"},
	} {
		e := ask(t, computes+"\nprojects: [{name: p, zones: ["+c.zones+"]}]", c.resources...)
		got := objects(&e.Result)
		if e.Searched {
			got += fmt.Sprintf("; %s for %s", e.Moved, e.MovedFor)
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAGroupThatMovesTakesItsBestOtherZone(t *testing.T) {
	e := ask(t, `
computes:
  - {name: a, region: vc/dc, tags: [gpu, ssd], capacity: {cpu: 8}}
  - {name: b1, region: vc/dc, tags: [ssd], capacity: {cpu: 4}}
  - {name: b2, region: vc/dc}
  - {name: c, region: vc/dc, tags: [ssd]}
zones: [{name: za, region: vc/dc, computes: [a]}, {name: zb, region: vc/dc, computes: [b1, b2]}, {name: zc, region: vc/dc, computes: [c]}]
projects: [{name: p, zones: [za, zb, zc]}]`, append(joinedBy("app", cpus("app1", 4, "ssd:soft"), cpus("app2", 4, "ssd:soft")), cpus("ml", 8, "gpu"))...)
	var verdicts []string
	for _, z := range e.Groups[0].Zones {
		verdicts = append(verdicts, fmt.Sprint(z.Name, ":", z.Verdict, z.Cause))
	}
	if want := []string{"zc:chosen", "zb:soft", "za:capacityneeded-by-others"}; objects(&e.Result) != "c c a" || !slices.Equal(verdicts, want) {
		t.Errorf("got %q with the verdicts %q", objects(&e.Result), verdicts)
	}
}

func racks(t *testing.T, computes int) *placement.Usage {
	inv := parse(t, oneZone)
	for i := range computes {
		c := inventory.Compute{Meta: named(fmt.Sprint("c", i)), Region: "vc/dc", Capacity: inventory.Size{CPU: 25 + int64(i%5)}}
		c.Tags = tag.Set{{Key: "rack", Value: fmt.Sprint(i % 12)}}
		inv.Computes = append(inv.Computes, c)
	}
	return placement.NewIndex(inv).NewUsage()
}

func TestCountingProvesWhatTryingCannot(t *testing.T) {
	apart, large := cpus("db", 1), cpus("vm", 10)
	apart.Constraints = tag.Constraints{{Form: tag.Apart, Tag: tag.Tag{Key: "rack"}}}
	large.PerInstance = true
	for _, c := range []struct {
		computes int
		machine  placement.Resource
		fit      int
		cause    placement.Cause
	}{{36, apart, 12, placement.NotApart}, {10, large, 20, placement.NoRoom}} {
		usage := racks(t, c.computes)
		if !explain(t, usage, placement.Request{Resources: instancesOf(c.machine, c.fit)}).Placed {
			t.Errorf("%d of %s were not placed", c.fit, c.machine.ID)
		}
		e := explain(t, usage, placement.Request{Resources: instancesOf(c.machine, c.fit+1), Budget: placement.NewBudget(10_000)})
		if e.Placed || !e.Complete || e.Groups[c.fit].Zones[0].Cause != c.cause {
			t.Errorf("one more of %s: placed is %v, complete is %v, and the verdicts are %+v", c.machine.ID, e.Placed, e.Complete, e.Groups[c.fit].Zones)
		}
	}
}

// However few the steps, the answer is a legal place or a failure that claims nothing.
func TestTheBoundNeverGivesAFalseCannot(t *testing.T) {
	stopped := 0
	for seed := range 200 {
		d := newTight(seed)
		inv := d.estate()
		usage := placement.NewIndex(inv).NewUsage()
		req := d.hardRequest(usage)
		want := explain(t, usage, req)
		for steps := int64(0); steps < 20_000; steps = 2*steps + 100 {
			req.Budget = placement.NewBudget(steps)
			switch got := explain(t, usage, req); {
			case got.Placed:
				if err := plain.New(inv).Check(req, got.Resources); err != nil {
					t.Fatalf("seed %d, %d steps: %v", seed, steps, err)
				}
			case got.Complete && want.Placed:
				t.Fatalf("seed %d, %d steps: a false cannot", seed, steps)
			case !got.Complete:
				stopped++
				if slices.ContainsFunc(got.Groups, func(g placement.Group) bool { return len(g.Fixes) > 0 }) {
					t.Fatalf("seed %d, %d steps: it offers to drop a constraint", seed, steps)
				}
			}
		}
	}
	if stopped < 100 {
		t.Errorf("only %d stopped", stopped)
	}
}

func TestTheOrderOfStorage(t *testing.T) {
	const estate = oneZone + `
computes: [{name: a, region: vc/dc}, {name: b, region: vc/dc, tags: [edge]}]
datastores:
  - {name: big, region: vc/dc, computes: [a], freeGB: 300}
  - {name: local, region: vc/dc, computes: [b], freeGB: 900, local: true}
  - {name: small, region: vc/dc, freeGB: 200}
storageProfiles:
  - {name: all, region: vc/dc, tags: [gold], datastores: [big, small], priority: 1, default: true, computes: [a]}
  - {name: raid, region: vc/dc, tags: [gold], datastore: small, storagePolicy: raid1, supportsEncryption: false}
  - {name: tape, region: vc/dc, tags: [gold, cheap], priority: 2}`
	disk := func(sizeGB int64, rules placement.StorageRules, constraints ...string) placement.Resource {
		r := resource("disk", "Cloud.Volume", constraints...)
		r.StorageGB = sizeGB
		r.Storage = rules
		return r
	}
	var none placement.StorageRules
	machine, atEdge := cpus("vm", 1), cpus("vm", 1, "edge")
	machine.StorageGB = 150
	for want, resources := range map[string][]placement.Resource{
		"raid small":                      {disk(10, none, "gold")},
		"tape":                            {disk(10, none, "gold", "cheap:soft")},
		"all big":                         {disk(250, none, "gold")},
		"all small":                       {disk(10, placement.StorageRules{Datastore: "small", Encrypted: true})},
		"local":                           {disk(10, placement.StorageRules{Datastore: "local"})},
		"b small":                         {atEdge},
		"a all big a all small a all big": instancesOf(machine, 3),
		"":                                {disk(10, placement.StorageRules{StoragePolicy: "raid6"})},
	} {
		if got := objects(&ask(t, estate, resources...).Result); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}

	usage := placement.NewIndex(parse(t, estate)).NewUsage()
	claims := explain(t, usage, placement.Request{Resources: []placement.Resource{disk(250, none)}}).Claims
	if err := usage.Commit(claims); err != nil || usage.OnDatastore("vc/dc", "big") != 250 {
		t.Fatalf("committing %+v: %v", claims, err)
	}
	if err := usage.On(placement.NewIndex(parse(t, estate))).Commit(claims); !errors.Is(err, placement.ErrTaken) {
		t.Errorf("a second disk gave %v", err)
	}
	if usage.Release(claims); usage.Check(claims) != nil {
		t.Error("the room was not released")
	}
}

func TestTheOrderOfNetworks(t *testing.T) {
	const estate = oneZone + `
computes: [{name: c, region: vc/dc}]
networks:
  - {name: a, region: vc/dc, freeIPs: 5, public: true, cidr: 10.1.0.0/24}
  - {name: b, region: vc/dc, freeIPs: 9, public: true, cidr: 10.2.0.0/24}
  - {name: c, region: vc/dc, freeIPs: 1, default: true, cidr: 10.3.0.0/24}
  - {name: d, region: vc/dc, tags: [fast]}
networkProfiles: [{name: p1, region: vc/dc, networks: [a, b, c]}, {name: p2, region: vc/dc, networks: [d]}]`
	network, public := resource("net", "Cloud.Network"), resource("net", "Cloud.Network")
	public.NetworkType = placement.NetworkPublic
	static := on(cpus("vm", 1), "net")
	static.Addresses = []placement.StaticAddress{{Network: network.ID, Addr: netip.MustParseAddr("10.1.0.7")}}
	for want, resources := range map[string][]placement.Resource{
		"c p1":   {network},
		"b p1":   {public},
		"d p2":   {resource("net", "Cloud.Network", "fast:soft")},
		"a p1 c": {network, static},
	} {
		if got := objects(&ask(t, estate, resources...).Result); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	req := placement.Request{Resources: []placement.Resource{network}, Admits: func(_ placement.ID, n *inventory.Network) bool { return n.Name == "a" }}
	if got := objects(&explain(t, placement.NewIndex(parse(t, estate)).NewUsage(), req).Result); got != "a p1" {
		t.Errorf("with only a admitted, got %q", got)
	}
}

func TestTheOrderOfImages(t *testing.T) {
	vm := cpus("vm", 1)
	vm.Image = "linux"
	e := ask(t, oneZone+`
computes: [{name: c, region: vc/dc, tags: [x86]}]
images:
  - {name: linux, region: vc/dc, image: a-plain}
  - {name: linux, region: vc/dc, image: b-arm, constraints: [arm]}
  - {name: linux, region: vc/dc, image: c-unmet, constraints: [x86, "ssd:soft"]}
  - {name: linux, region: vc/dc, image: d-x86, constraints: [x86]}
  - {name: linux, region: vc/dc, image: e-x86, constraints: [x86]}`, vm)
	if got := e.Resources[0].Image.Image; got != "d-x86" {
		t.Errorf("got %s", got)
	}
}

const twoZones = `
computes: [{name: a, region: vc/dc, tags: [old]}, {name: b, region: vc/dc}, {name: c, region: vc/dc}, {name: d, region: vc/dc, tags: [pci]%s}%s]
zones: [{name: east, region: vc/dc, computes: [a, b]}, {name: west, region: vc/dc, tags: [far]}]
projects: [{name: p, zones: [east, west]}]`

func TestTied(t *testing.T) {
	usage := placement.NewIndex(parse(t, fmt.Sprintf(twoZones, ", available: false", ""))).NewUsage()
	req := placement.Request{Resources: []placement.Resource{cpus("vm", 1, "!old:soft")}}
	for place, want := range map[[2]string]bool{
		{"east", "b"}: true, {"west", "c"}: true, {"east", "a"}: false, {"west", "d"}: false, {"east", "c"}: false, {"north", ""}: false,
	} {
		if got := usage.Tied(req, req.Resources[0].ID, place[0], place[1]); got != want {
			t.Errorf("%v: got %v", place, got)
		}
	}
}

func TestComparingPossiblePlaces(t *testing.T) {
	possible := func(fields, more string, constraints ...string) placement.Places {
		index := placement.NewIndex(parse(t, fmt.Sprintf(twoZones, fields, more)))
		found, err := index.Possible(placement.Request{Resources: []placement.Resource{cpus("vm", 1, constraints...)}})
		if err != nil {
			t.Fatal(err)
		}
		return found.Resources[0]
	}
	all, wider := possible(", available: false", ""), possible("", ", {name: bb, region: vc/dc}", "!old")
	for _, c := range []struct {
		places iter.Seq[placement.Place]
		want   string
	}{
		{all.All(), "east/a east/b west/c west/d"},
		{all.Violating(resource("", "", "!pci", "!old", "ssd:soft").Constraints), "east/a west/d"},
		{all.Violating(resource("", "", "far").Constraints), "east/a east/b"},
		{all.Without(possible("", "", "pci")), "east/a east/b west/c"},
		{all.Without(wider), "east/a"},
		{wider.Without(all), "west/bb"},
	} {
		var got []string
		for p := range c.places {
			got = append(got, p.Zone.Name+"/"+p.Compute.Name)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
