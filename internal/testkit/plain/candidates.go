package plain

import (
	"cmp"
	"slices"

	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// orNone points to each object of a list that is in a region, after nil.
func orNone[T any](list []T, in func(*T) bool) []*T {
	found := []*T{nil}
	for i := range list {
		if in(&list[i]) {
			found = append(found, &list[i])
		}
	}
	return found
}

// vary returns a copy of each placement for each value.
func vary[T any](list []placement.Placement, values []T, set func(*placement.Placement, T)) (varied []placement.Placement) {
	for _, p := range list {
		for _, value := range values {
			next := p
			set(&next, value)
			varied = append(varied, next)
		}
	}
	return varied
}

// candidates lists every combination of the objects that an instance could get.
func (q *question) candidates(r *placement.Resource) (all []placement.Placement) {
	base := placement.Placement{ID: r.ID, Type: r.Type, Status: placement.Placed}
	switch r.Type.Kind() {
	case placement.Other:
		base.Status = placement.Skipped
		return append(all, base)
	case placement.Kubernetes:
		zones := orNone(q.inv.KubernetesZones, func(*inventory.KubernetesZone) bool { return true })[1:]
		return vary(append(all, base), zones, func(p *placement.Placement, z *inventory.KubernetesZone) { p.KubernetesZone = z })
	}
	for _, listed := range q.project.Zones {
		base.Zone = q.inv.Zone(listed.Name)
		all = append(all, q.candidatesIn(r, base)...)
	}
	return all
}

func (q *question) candidatesIn(r *placement.Resource, base placement.Placement) []placement.Placement {
	inv := q.inv
	region := base.Zone.Region
	balancers := orNone(inv.LoadBalancers, func(b *inventory.LoadBalancer) bool {
		return b.Region == region && meets(b.AllTags(), r.Constraints)
	})
	if r.Type.Kind() == placement.LoadBalancer && len(balancers) > 1 {
		base.LoadBalancer = balancers[1]
	}
	list := []placement.Placement{base}
	if takesCompute(r) {
		list = vary(list, q.members[base.Zone], func(p *placement.Placement, c *inventory.Compute) { p.Compute = c })
	}
	for i := range list {
		if at := slices.IndexFunc(inv.Images, func(m inventory.Image) bool { return q.imageSuits(r, &list[i], &m) }); at >= 0 {
			list[i].Image = &inv.Images[at]
		}
	}
	if _, needed := q.networkConstraints(r); needed {
		networks := orNone(inv.Networks, func(n *inventory.Network) bool { return n.Region == region })
		profiles := orNone(inv.NetworkProfiles, func(p *inventory.NetworkProfile) bool { return p.Region == region })[1:]
		list = vary(list, networks, func(p *placement.Placement, n *inventory.Network) { p.Network = n })
		list = vary(list, profiles, func(p *placement.Placement, from *inventory.NetworkProfile) { p.NetworkProfile = from })
	}
	if findsSecurityGroup(r) {
		groups := orNone(inv.SecurityGroups, func(g *inventory.SecurityGroup) bool { return g.Region == region })[1:]
		list = vary(list, groups, func(p *placement.Placement, g *inventory.SecurityGroup) { p.SecurityGroup = g })
	}
	var storage []placement.Storage
	for _, profile := range orNone(inv.StorageProfiles, func(p *inventory.StorageProfile) bool { return p.Region == region }) {
		for _, datastore := range orNone(inv.Datastores, func(d *inventory.Datastore) bool { return d.Region == region }) {
			storage = append(storage, placement.Storage{Profile: profile, Datastore: datastore})
		}
	}
	for n, d := range q.disks(r) {
		list = vary(list, storage, func(p *placement.Placement, s placement.Storage) {
			if n > 0 {
				p.DataDisks = append(slices.Clip(p.DataDisks), s)
				return
			}
			p.StorageProfile = s.Profile
			p.Datastore = s.Datastore
		})
		list = slices.DeleteFunc(list, func(p placement.Placement) bool { return !q.inReach(d, storageOf(&p)[n], &p) })
	}
	return list
}

func takesCompute(r *placement.Resource) bool {
	return r.Type.Kind() == placement.Machine || r.Type.Kind() == placement.ComputeHelper
}

func isNetwork(r *placement.Resource) bool {
	return r.Type.Kind() == placement.Network || r.Type.Kind() == placement.NetworkHelper
}

func findsSecurityGroup(r *placement.Resource) bool {
	return r.Type.Kind() == placement.SecurityGroup && r.Existing || r.Type.Kind() == placement.SecurityGroupHelper && len(r.Constraints) > 0
}

// networkConstraints also reports whether an instance takes a network of its own.
func (q *question) networkConstraints(r *placement.Resource) (tag.Constraints, bool) {
	imposed := q.project.Constraints.Network
	if isNetwork(r) {
		return inForce(r.Constraints, imposed), true
	}
	return imposed, r.Type.Kind() == placement.Machine && len(r.Networks) == 0 && len(imposed) > 0
}

func inForce(template, project tag.Constraints) (constraints tag.Constraints) {
	for _, c := range tag.Combine(template, project) {
		if c.OverriddenBy == nil {
			constraints = append(constraints, c.Constraint)
		}
	}
	return constraints
}

func meets(tags tag.Set, constraints tag.Constraints) bool {
	_, ok := constraints.Penalty(tags)
	return ok
}

func anyHard(constraints tag.Constraints) bool {
	return slices.ContainsFunc(constraints, func(c tag.Constraint) bool { return !c.Soft })
}

// Tags returns those of a compute in a zone. The compute may be nil.
func (w *World) Tags(z *inventory.Zone, c *inventory.Compute) tag.Set {
	account := w.inv.Account(z.Region.Account())
	return slices.Concat(cmp.Or(c, &inventory.Compute{}).AllTags(), z.AllTags(), account.AllTags(), tag.Set{account.Type.Tag()})
}

// lists reports whether a list of names, in which empty means all, has one.
func lists(names []string, name string) bool { return len(names) == 0 || slices.Contains(names, name) }
