package placement

import (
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
	return slices.ContainsFunc(a, func(c tag.Combined) bool { return c.OverriddenBy == nil && !c.Constraint.Soft })
}

// group is a set of connected instances, which go to one zone.
type group struct {
	items []item // by name, then index
	units []int  // the items that take a compute
	// networked is set if some item needs a network profile.
	networked bool
}

// item is what one choice is made for: a machine unit, or one other instance.
type item struct {
	*Resource // the first instance
	kind      Kind
	// first and count locate the instances in the sorted request.
	first, count int
	storageGB    int64
	// addresses is the number that the item's network must have free.
	addresses int64
	// networks locates a unit's networks in the sorted request.
	networks []int
	// secured are the items whose networks a security group must serve.
	secured []int

	// The rest is filled in by prepare.
	clouds       []inventory.AccountType
	constraints  [classes]constraints
	terms        []term
	needsNetwork bool
}

// written returns the constraints of a class that the template gives the item,
// and whether the class applies to it at all.
func (it *item) written(class Class) (tag.Constraints, bool) {
	switch it.kind {
	case Machine:
		switch class {
		case OnStorage:
			return it.BootDisk, true
		case OnNetwork:
			return nil, len(it.networks) == 0
		}
		return it.Constraints, class == OnCompute
	case ComputeHelper, Kubernetes:
		return it.Constraints, class == OnCompute
	case Network, NetworkHelper:
		return it.Constraints, class == OnNetwork
	case Volume:
		return it.Constraints, class == OnStorage
	case SecurityGroup:
		return it.Constraints, class == OnSecurityGroup && it.Existing
	case LoadBalancer:
		return it.Constraints, class == OnLoadBalancer
	}
	return nil, false
}

func (it *item) takesCompute() bool { return it.kind == Machine || it.kind == ComputeHelper }

func (it *item) runsOn(cloud inventory.AccountType) bool {
	if it.clouds != nil {
		return slices.Contains(it.clouds, cloud)
	}
	return cloud != inventory.NSX || !it.takesCompute()
}

// imposed returns a project's constraints of a class.
func imposed(p *inventory.Project, class Class) tag.Constraints {
	switch class {
	case OnCompute:
		return p.Constraints.Compute
	case OnNetwork:
		return p.Constraints.Network
	case OnStorage:
		return p.Constraints.Storage
	}
	return nil
}

// prepare works out what each item asks for in a project, as if the dropped
// constraints had not been written. It reuses the memory of an earlier call.
func (g *group) prepare(ix *Index, p *project, dropped []Drop) {
	g.units, g.networked = g.units[:0], false
	for i := range g.items {
		it := &g.items[i]
		it.clouds = it.Type.clouds()
		for class := range classes {
			it.constraints[class] = it.constraints[class][:0]
			written, applies := it.written(class)
			if !applies || len(written)+len(imposed(p.Project, class)) == 0 {
				continue
			}
			written, fromProject := without(dropped, it.ID.Name, class, written, imposed(p.Project, class))
			it.constraints[class] = tag.AppendCombined(it.constraints[class], written, fromProject)
		}
		it.needsNetwork = it.kind.isNetwork() || len(it.constraints[OnNetwork]) > 0
		if it.kind == Machine && it.needsNetwork {
			it.addresses = int64(it.count)
		}
		g.networked = g.networked || it.needsNetwork
		if it.takesCompute() {
			it.terms = ix.tags.appendTerms(it.terms[:0], it.constraints[OnCompute])
			g.units = append(g.units, i)
		}
	}
}
