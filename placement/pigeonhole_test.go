package placement_test

import (
	"fmt"
	"testing"

	"github.com/tagplane/tagplane/internal/testkit/plain"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
)

// pods is an estate of ten pods, and a request on it.
type pods struct {
	inv *inventory.Inventory
	req placement.Request
}

// newPods gives each pod computes of some CPUs, and then calls equip with their names.
func newPods(t *testing.T, computes int, cpu int64, equip func(inv *inventory.Inventory, name inventory.Meta, computes []string)) *pods {
	p := &pods{parse(t, oneZone+"\nnetworkProfiles: [{name: all, region: vc/dc}]"), placement.Request{Project: "p"}}
	for pod := range 10 {
		var names []string
		for i := range computes {
			names = append(names, fmt.Sprint("c", pod, i))
			p.inv.Computes = append(p.inv.Computes, inventory.Compute{Meta: named(names[i]), Region: "vc/dc", Capacity: inventory.Size{CPU: cpu + int64(i%2)}})
		}
		equip(p.inv, named(fmt.Sprint("pod", pod)), names)
	}
	return p
}

func (p *pods) add(r placement.Resource) []placement.ID {
	r.ID.Name = fmt.Sprintf("r%03d", len(p.req.Resources))
	p.req.Resources = append(p.req.Resources, r)
	return []placement.ID{r.ID}
}

// Each of these has too many orders to try, and is one too many for a reason that only counting shows.
func TestOneTooManyFailsCompletely(t *testing.T) {
	pair := func(of placement.Type) func(*pods) {
		return func(p *pods) {
			shared, machine := p.add(resource("", of)), cpus("", 4)
			if machine.Links = shared; of == "Cloud.Network" {
				machine.Networks = shared
			}
			p.add(machine)
			p.add(machine)
		}
	}
	datastores := func(count int, freeGB int64) func(*inventory.Inventory, inventory.Meta, []string) {
		return func(inv *inventory.Inventory, pod inventory.Meta, computes []string) {
			for i := range count {
				inv.Datastores = append(inv.Datastores, inventory.Datastore{Meta: named(fmt.Sprint(pod.Name, i)), Region: "vc/dc", Computes: computes, FreeGB: &freeGB})
			}
		}
	}
	for name, c := range map[string]struct {
		estate *pods
		fit    int
		add    func(*pods)
	}{
		"pairs in zones": {newPods(t, 5, 6, func(inv *inventory.Inventory, pod inventory.Meta, computes []string) {
			inv.Zones = append(inv.Zones, inventory.Zone{Meta: pod, Region: "vc/dc", Computes: computes})
			inv.Projects[0].Zones = append(inv.Projects[0].Zones, inventory.ProjectZone{Name: pod.Name})
		}), 20, pair("Cloud.SecurityGroup")},
		"pairs on subnets": {newPods(t, 5, 6, func(inv *inventory.Inventory, pod inventory.Meta, computes []string) {
			inv.Networks = append(inv.Networks, inventory.Network{Meta: pod, Region: "vc/dc", Computes: computes})
			inv.NetworkProfiles[0].Networks = append(inv.NetworkProfiles[0].Networks, pod.Name)
		}), 20, pair("Cloud.Network")},
		"pairs that share a volume": {newPods(t, 3, 6, datastores(1, 1000)), 10, pair("Cloud.Volume")},
		"two disks on three datastores": {newPods(t, 1, 64, datastores(3, 150)), 10, func(p *pods) {
			machine := cpus("", 1)
			machine.StorageGB = 100
			machine.DataDisks = []placement.Disk{{SizeGB: 90}}
			p.add(machine)
		}},
	} {
		usage := placement.NewIndex(c.estate.inv).NewUsage()
		for range c.fit {
			c.add(c.estate)
		}
		if e, err := decide(usage.Clone(), plain.New(c.estate.inv), c.estate.req); err != nil || !e.Placed {
			t.Errorf("%s: %d were not placed (%v)", name, c.fit, err)
		}
		c.add(c.estate)
		c.estate.req.Budget = placement.NewBudget(2_000_000)
		if got, _ := usage.Place(c.estate.req); got.Placed || !got.Complete {
			t.Errorf("%s: with one more, placed is %v and complete is %v", name, got.Placed, got.Complete)
		}
	}
}
