package plain

import (
	"cmp"
	"errors"
	"slices"

	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

func rule(holds bool, broken string) error {
	if holds {
		return nil
	}
	return errors.New(broken)
}

func (q *question) available(a inventory.Availability) bool {
	return q.IgnoreAvailability || a.IsAvailable()
}

func (q *question) availableIn(z *inventory.Zone, wanted func(*inventory.Compute) bool) bool {
	return slices.ContainsFunc(q.members[z], func(c *inventory.Compute) bool { return q.available(c.Availability) && wanted(c) })
}

// checkAlone applies the rules that concern one instance.
func (q *question) checkAlone(r *placement.Resource, p *placement.Placement) error {
	kind := r.Type.Kind()
	switch kind {
	case placement.Other:
		return rule(p.Status == placement.Skipped, "it is not skipped")
	case placement.Kubernetes:
		return q.checkKubernetes(r, p.KubernetesZone)
	}
	z := p.Zone
	if z == nil || q.listing(z) == nil {
		return errors.New("it has no zone of the project")
	}
	account := q.inv.Account(z.Region.Account())
	clouds := r.Type.Clouds()
	return cmp.Or(
		rule(q.available(account.Availability) && q.available(z.Availability), "its zone is unavailable"),
		rule(q.availableIn(z, func(*inventory.Compute) bool { return true }), "its zone is empty"),
		rule(clouds == nil || slices.Contains(clouds, account.Type), "it is in the wrong cloud"),
		rule(!takesCompute(r) || account.Type != inventory.NSX, "it is in NSX"),
		rule(r.AccountType == "" || r.AccountType == account.Type, "it is not in its account type"),
		rule(r.Flavor == "" || q.flavor(r, z) != nil, "it has no flavor"),
		rule(r.Image == "" || p.Image != nil && q.imageSuits(r, p, p.Image), "it has no image that suits"),
		rule(kind != placement.ZoneHelper || meets(q.Tags(z, nil), r.Constraints), "its zone does not match"),
		rule(!findsSecurityGroup(r) || p.SecurityGroup != nil && p.SecurityGroup.Region == z.Region && meets(p.SecurityGroup.AllTags(), r.Constraints),
			"it has no security group that matches"),
		rule(kind != placement.LoadBalancer || !anyHard(r.Constraints) || p.LoadBalancer != nil && meets(p.LoadBalancer.AllTags(), r.Constraints),
			"it has no load balancer that matches"),
		q.checkCompute(r, p), q.checkNetwork(r, p), q.checkDisks(r, p),
	)
}

func (q *question) listing(z *inventory.Zone) *inventory.ProjectZone {
	if i := slices.IndexFunc(q.project.Zones, func(listed inventory.ProjectZone) bool { return listed.Name == z.Name }); i >= 0 {
		return &q.project.Zones[i]
	}
	return nil
}

func (q *question) checkKubernetes(r *placement.Resource, z *inventory.KubernetesZone) error {
	if z == nil || !slices.ContainsFunc(q.project.KubernetesZones, func(listed inventory.ProjectKubernetesZone) bool { return listed.Name == z.Name }) {
		return errors.New("it has no Kubernetes zone of the project")
	}
	account := cmp.Or(q.inv.Account(z.Account), &inventory.Account{})
	matches := meets(slices.Concat(z.AllTags(), account.AllTags()), inForce(r.Constraints, q.project.Constraints.Compute))
	return rule(matches && q.available(account.Availability), "its Kubernetes zone does not do")
}

func (q *question) flavor(r *placement.Resource, z *inventory.Zone) *inventory.Flavor {
	if i := slices.IndexFunc(q.inv.Flavors, func(f inventory.Flavor) bool { return f.Region == z.Region && f.Name == r.Flavor }); i >= 0 {
		return &q.inv.Flavors[i]
	}
	return nil
}

func (q *question) imageSuits(r *placement.Resource, p *placement.Placement, m *inventory.Image) bool {
	return m.Region == p.Zone.Region && m.Name == r.Image && (p.Compute == nil || meets(q.Tags(p.Zone, p.Compute), m.Constraints))
}

func (q *question) checkCompute(r *placement.Resource, p *placement.Placement) error {
	if !takesCompute(r) {
		return rule(p.Compute == nil, "it has a compute")
	}
	if !q.availableIn(p.Zone, func(c *inventory.Compute) bool { return c == p.Compute }) {
		return errors.New("it has no available compute of its zone")
	}
	constraints := inForce(r.Constraints, q.project.Constraints.Compute)
	unasked := slices.ContainsFunc(p.Compute.Dedicated, func(t tag.Tag) bool {
		return !slices.ContainsFunc(constraints, func(c tag.Constraint) bool {
			return !c.Soft && !c.Not && (c.Form == tag.Exact && c.Tag == t || c.Choices.Has(t))
		})
	})
	return cmp.Or(rule(meets(q.Tags(p.Zone, p.Compute), constraints), "its compute does not match"), rule(!unasked, "its compute is dedicated"))
}

func (q *question) checkNetwork(r *placement.Resource, p *placement.Placement) error {
	constraints, needed := q.networkConstraints(r)
	n := p.Network
	from := p.NetworkProfile
	switch {
	case !needed:
		return rule(n == nil && from == nil, "it has a network")
	case from == nil || from.Region != p.Zone.Region:
		return errors.New("it has no network profile of its region")
	case r.NetworkType.OnDemand() && (r.NetworkType != placement.NetworkPrivate || from.Isolation != inventory.IsolationSecurityGroup):
		isolates := cmp.Or(from.Isolation, inventory.IsolationNone) != inventory.IsolationNone
		return rule(n == nil && isolates && meets(from.AllTags(), constraints), "its profile cannot make it")
	case n == nil || n.Region != from.Region || !slices.Contains(from.Networks, n.Name):
		return errors.New("it has no network of its profile")
	}
	return cmp.Or(
		rule(meets(slices.Concat(n.AllTags(), from.AllTags()), constraints), "its network does not match"),
		rule(n.Public || r.NetworkType != placement.NetworkPublic, "its network is not public"),
		rule(q.availableIn(p.Zone, func(c *inventory.Compute) bool {
			return lists(n.Computes, c.Name) && cmp.Or(p.Compute, c) == c
		}), "its network is out of reach"),
	)
}
