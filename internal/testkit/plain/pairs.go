package plain

import (
	"cmp"
	"errors"
	"slices"

	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

func isMachine(r *placement.Resource) bool { return r.Type.Kind() == placement.Machine }

// oneUnit reports whether two instances must go to the same place.
func oneUnit(a, b *placement.Resource) bool {
	return a.ID.Name == b.ID.Name && !a.PerInstance && !slices.ContainsFunc(a.Constraints, func(c tag.Constraint) bool { return c.Form == tag.Apart })
}

func (q *question) shareZone(a, b *placement.Resource) bool {
	zoned := a.Type.Kind() != placement.Other && a.Type.Kind() != placement.Kubernetes
	return oneUnit(a, b) || slices.Contains(a.Networks, b.ID) || slices.Contains(a.Links, b.ID) ||
		zoned && slices.Contains(a.Helpers, b.ID) || a.GroupID != "" && a.GroupID == b.GroupID ||
		slices.ContainsFunc(q.instances, func(r placement.Resource) bool {
			return slices.Contains(r.Helpers, a.ID) && slices.Contains(r.Helpers, b.ID)
		})
}

func (q *question) shareMachine(a, b *placement.Resource) bool {
	return q.someMachine(func(m *placement.Resource) bool {
		return slices.Contains(m.Networks, a.ID) && slices.Contains(m.Networks, b.ID)
	})
}

func (q *question) someMachine(has func(*placement.Resource) bool) bool {
	for i := range q.instances {
		if isMachine(&q.instances[i]) && has(&q.instances[i]) {
			return true
		}
	}
	return false
}

// checkPair applies the rules that concern two instances, in one direction.
func (q *question) checkPair(i, j int, chosen []placement.Placement) error {
	a := &q.instances[i]
	b := &q.instances[j]
	x := &chosen[i]
	y := &chosen[j]
	switch {
	case q.group[i] == q.group[j] && (x.Zone != y.Zone || x.KubernetesZone != y.KubernetesZone):
		return errors.New("a group is in two zones")
	case oneUnit(a, b) && (x.Compute != y.Compute || isMachine(a) && (x.Network != y.Network || x.NetworkProfile != y.NetworkProfile)):
		return errors.New("a unit is in two places")
	case q.profileSet[i] == q.profileSet[j] && x.NetworkProfile != y.NetworkProfile:
		return errors.New("joined networks are of two profiles")
	case x.Network != nil && y.Network != nil && x.Network.VPC != "" && y.Network.VPC != "" && x.Network.VPC != y.Network.VPC && q.shareMachine(a, b):
		return errors.New("a machine is in two VPCs")
	case x.SecurityGroup != nil && y.Network != nil && !lists(x.SecurityGroup.Networks, y.Network.Name) && q.someMachine(func(m *placement.Resource) bool {
		return slices.Contains(m.Links, a.ID) && (m == b || slices.Contains(m.Networks, b.ID))
	}):
		return errors.New("a security group does not serve a network")
	case !isMachine(a):
		return nil
	case isMachine(b):
		return q.checkApart(a, b, x, y)
	case b.Type.Kind() == placement.Volume && slices.Contains(a.Links, b.ID):
		return rule(q.inReach(q.disks(b)[0], storageOf(y)[0], x), "a volume is out of reach")
	case y.Network != nil && slices.Contains(a.Networks, b.ID):
		outside := slices.ContainsFunc(a.Addresses, func(s placement.StaticAddress) bool {
			return s.Network == b.ID && y.Network.CIDR.IsValid() && !y.Network.CIDR.Contains(s.Addr)
		})
		return cmp.Or(rule(lists(y.Network.Computes, x.Compute.Name), "a network is out of reach"), rule(!outside, "an address is outside its network"))
	}
	return nil
}

func (q *question) checkApart(a, b *placement.Resource, x, y *placement.Placement) error {
	for _, c := range a.Constraints {
		if c.Form != tag.Apart || !slices.ContainsFunc(b.Constraints, func(d tag.Constraint) bool {
			return d.Form == tag.Apart && cmp.Or(c.Group, a.ID.Name) == cmp.Or(d.Group, b.ID.Name)
		}) {
			continue
		}
		theirs := q.Tags(y.Zone, y.Compute)
		if c.Tag.Key == "" && x.Compute == y.Compute ||
			slices.ContainsFunc(q.Tags(x.Zone, x.Compute), func(t tag.Tag) bool { return t.Key == c.Tag.Key && theirs.Has(t) }) {
			return errors.New("two machines are not apart")
		}
	}
	return nil
}
