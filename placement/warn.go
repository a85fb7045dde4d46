package placement

import (
	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/inventory"
)

// firstPos is where the item's constraints start, if it has any.
func (it *item) firstPos() (pos diag.Pos) {
	if len(it.Constraints) > 0 {
		pos = it.Constraints[0].Pos
	}
	return pos
}

func (it *item) notImported(kind inventory.Kind) diag.Problem {
	return diag.Warningf(it.firstPos(), "%s was not checked: the inventory lists %s under notImported", it.ID.Name, kind).WithCode(NotChecked)
}

// warnOfUnused reports each constraint that was written, but has no say in any zone.
func (p *placer) warnOfUnused(it *item, warnings *diag.List) {
	add := func(code diag.Code, pos diag.Pos, format string, args ...any) {
		warnings.Add(diag.Warningf(pos, format, args...).WithCode(code))
	}
	for _, want := range it.allConstraints {
		for i := range want {
			if c, by := &want[i].Constraint, want[i].OverriddenBy; by != nil && !c.Soft {
				add(OverriddenConstraint, c.Pos, "the constraint %q of %s is dropped: the project %s overrides it with %q", c, it.ID.Name, p.project.Name, by)
			}
		}
	}
	switch {
	case it.kind == Kubernetes && !p.index.knows("", inventory.KubernetesZones) && p.project.chooseKubernetes(it) == nil:
		warnings.Add(it.notImported(inventory.KubernetesZones))
	case len(it.Constraints) == 0:
	case it.kind == Other, it.kind == FlavorHelper, it.kind == ImageHelper:
		add(UnusedConstraint, it.firstPos(), "the constraints of %s were not checked: they take no part in placing the type %s", it.ID.Name, it.Type)
	case it.kind == SecurityGroup && !it.Existing:
		add(UnusedConstraint, it.firstPos(), "the constraints of %s are not used: it is created, unless securityGroupType is existing", it.ID.Name)
	}
}

// warnOfUnchecked reports what a zone that takes a group could not be held to.
func (p *placer) warnOfUnchecked(g *group, z *zone, warnings *diag.List) {
	r := z.region
	unnamed := func(it *item, what, name string) {
		const format = "the %s %q of %s was not checked: the inventory names none in %s"
		warnings.Add(diag.Warningf(diag.Pos{}, format, what, name, it.ID.Name, z.Region).WithCode(NotChecked))
	}
	for i := range g.items {
		it := &g.items[i]
		if it.findsSecurityGroup() && cheapest(r.securityGroups, it.constraints[OnSecurityGroup]) == nil {
			warnings.Add(it.notImported(inventory.SecurityGroups))
		}
		if want := it.constraints[OnLoadBalancer]; want.anyHard() && cheapest(r.loadBalancers, want) == nil {
			warnings.Add(it.notImported(inventory.LoadBalancers))
		}
		for n := range it.disks {
			rules := &it.disks[n].rules
			if rules.Datastore != "" && !r.namesDatastores {
				unnamed(it, "datastore", rules.Datastore)
			}
			if rules.StoragePolicy != "" && !r.namesPolicies {
				unnamed(it, "storage policy", rules.StoragePolicy)
			}
		}
	}
}
