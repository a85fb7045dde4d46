package placement

import (
	"net/netip"
	"slices"
	"strconv"

	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// Class is the sort of object that a constraint is matched against.
type Class uint8

// The classes.
const (
	OnCompute Class = iota // or on a Kubernetes zone
	OnNetwork
	OnStorage
	OnSecurityGroup
	OnLoadBalancer
	classes
)

// String names the class in one word, as a project's constraints do.
func (c Class) String() string {
	if c >= classes {
		return "Class(" + strconv.Itoa(int(c)) + ")"
	}
	return [...]string{"compute", "network", "storage", "securityGroup", "loadBalancer"}[c]
}

// constraints is a list of constraints with the project's laid over it.
type constraints []tag.Combined

func (a constraints) penalty(tags tag.Set) (penalty int, ok bool) {
	for i := range a {
		if c := &a[i].Constraint; a[i].OverriddenBy == nil && !c.Holds(tags) {
			if !c.Soft {
				return 0, false
			}
			penalty += c.Cost()
		}
	}
	return penalty, true
}

func (a constraints) anyHard() bool {
	for i := range a {
		if a[i].OverriddenBy == nil && !a[i].Constraint.Soft {
			return true
		}
	}
	return false
}

// group is a set of connected instances, which go to one zone.
type group struct {
	items []item // by name, then index
	units []int  // the items that take a compute
	disks int    // of all instances
	// networked is set if some item needs a network profile.
	networked bool
	// simple is set if it has only units and networks, and no disk with a hard rule.
	// Most filters then have nothing to do.
	simple bool

	// decision is what became of it, and chosen the memory of that decision's trial.
	decision decision
	chosen   trial
	// searchedIn lists the zones in which deciding searched and found nothing.
	searchedIn []*projectZone
}

// item is what one choice is made for: a machine unit, or one other instance.
// It names other items by their indexes in the group.
type item struct {
	*Resource // the first instance
	kind      Kind
	// first and count locate the instances in the sorted request.
	first, count int

	// networks and volumes are those that a unit names.
	networks, volumes []int
	// attached is set if a machine names this volume.
	attached bool
	// addresses is the number that the item's network must have free, and static
	// are those that it must hold.
	addresses int64
	static    []netip.Addr
	// neighbours are the earlier networks that share a machine with this one.
	neighbours []int
	// profileSet lists the networks that share a profile, if this is the first of them.
	profileSet []int
	// secured are the items whose networks a security group must serve.
	secured []int

	// The rest is filled in by prepare.
	clouds       []inventory.AccountType
	constraints  [classes]constraints
	needsNetwork bool
	// disks are those of one instance, and firstDisk locates all instances' in a trial.
	disks     []disk
	firstDisk int
	storageGB int64
	apart     []membership
	// terms are what a unit's compute must meet: first its constraints, up to tagged;
	// then being dedicated to nothing else, up to eligible; then being apart.
	terms            []term
	tagged, eligible int
}

// reset makes it an item of no instances, keeping its memory.
func (it *item) reset(r *Resource, kind Kind, first, index int) {
	it.Resource = r
	it.kind = kind
	it.first = first
	it.count = 0
	it.networks = it.networks[:0]
	it.volumes = it.volumes[:0]
	it.attached = false
	it.addresses = 0
	it.static = it.static[:0]
	it.neighbours = it.neighbours[:0]
	it.profileSet = append(it.profileSet[:0], index)
	it.secured = it.secured[:0]
}

// allConstraints yields each of the item's lists, those of its data disks too.
func (it *item) allConstraints(yield func(Class, constraints) bool) {
	for class := range classes {
		if !yield(class, it.constraints[class]) {
			return
		}
	}
	for n := 1; n < len(it.disks); n++ {
		if !yield(OnStorage, it.disks[n].constraints) {
			return
		}
	}
}

func (it *item) takesCompute() bool { return it.kind == Machine || it.kind == ComputeHelper }

func (it *item) findsSecurityGroup() bool {
	return it.kind == SecurityGroup && it.Existing || it.kind == SecurityGroupHelper && len(it.Constraints) > 0
}

// isLoose reports whether the item has a disk that no compute is chosen for.
func (it *item) isLoose() bool { return it.kind == StorageHelper || it.kind == Volume && !it.attached }

// disk returns the nth of all instances' disks.
func (it *item) disk(n int) *disk { return &it.disks[n%len(it.disks)] }

func (it *item) runsOn(cloud inventory.AccountType) bool {
	switch {
	case it.AccountType != "" && it.kind.IsHelper() && it.AccountType != cloud:
		return false
	case it.clouds != nil:
		return slices.Contains(it.clouds, cloud)
	}
	return cloud != inventory.NSX || !it.takesCompute()
}

// prepare works out what each item asks for in the project, as if the dropped
// constraints had not been written. It reuses the memory of an earlier call.
func (p *placer) prepare(g *group, dropped []Drop) {
	g.units = g.units[:0]
	g.disks = 0
	g.networked = false
	g.simple = true
	for i := range g.items {
		it := &g.items[i]
		it.clouds = it.Type.clouds()
		for class := range classes {
			it.constraints[class] = it.constraints[class][:0]
		}
		if class, ok := it.kind.Class(); ok && (it.kind != SecurityGroup || it.Existing) {
			it.constraints[class] = p.combine(it.constraints[class], it, class, it.Constraints, dropped)
		}
		if it.kind == Machine {
			it.constraints[OnStorage] = p.combine(it.constraints[OnStorage], it, OnStorage, it.BootDisk, dropped)
		}
		if it.kind == Machine && len(it.networks) == 0 {
			it.constraints[OnNetwork] = p.combine(it.constraints[OnNetwork], it, OnNetwork, nil, dropped)
		}
		it.needsNetwork = it.kind.isNetwork() || len(it.constraints[OnNetwork]) > 0
		if it.kind == Machine && it.needsNetwork {
			it.addresses = int64(it.count)
		}
		g.networked = g.networked || it.needsNetwork
		p.prepareDisks(it, dropped)
		g.simple = g.simple && (it.takesCompute() || it.kind.isNetwork()) && !slices.ContainsFunc(it.disks, disk.hasHardRule)
		it.firstDisk = g.disks
		g.disks += it.count * len(it.disks)
		if it.takesCompute() {
			p.prepareTerms(it)
			g.units = append(g.units, i)
		}
	}
}

func (p *placer) combine(empty constraints, it *item, class Class, written tag.Constraints, dropped []Drop) constraints {
	imposed := class.Imposed(p.project.Project)
	if it.kind == ZoneHelper {
		imposed = nil // they are about computes, and it has none
	}
	if len(written)+len(imposed) == 0 {
		return empty
	}
	written, imposed = without(dropped, it.ID.Name, class, written, imposed)
	return tag.AppendCombined(empty, written, imposed)
}

func (p *placer) prepareDisks(it *item, dropped []Drop) {
	it.disks = it.disks[:0]
	it.storageGB = 0
	switch it.kind {
	case StorageHelper:
		it.disks = append(it.disks, disk{0, it.Storage, it.constraints[OnStorage]})
	case Machine, Volume:
		it.disks = append(it.disks, disk{it.StorageGB, it.Storage, it.constraints[OnStorage]})
		it.storageGB = it.TotalStorageGB() * int64(it.count)
	}
	if it.kind == Machine {
		for _, data := range it.DataDisks {
			it.disks = append(it.disks, disk{data.SizeGB, data.StorageRules, p.combine(nil, it, OnStorage, data.Constraints, dropped)})
		}
	}
}

func (p *placer) prepareTerms(it *item) {
	it.terms = p.index.tags.appendTerms(it.terms[:0], it.constraints[OnCompute])
	it.tagged = len(it.terms)
	it.terms = p.index.appendUndedicated(it.terms, it.constraints[OnCompute])
	it.eligible = len(it.terms)
	p.joinApartRules(it)
	for _, m := range it.apart {
		it.terms = appendNegation(it.terms, m.closed())
	}
}
