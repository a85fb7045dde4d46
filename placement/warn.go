package placement

import (
	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/inventory"
)

// warn reports each constraint that was written but did not get its say.
func (it *item) warn(got *Placement, p *project, warnings *diag.List) {
	add := func(code diag.Code, pos diag.Pos, format string, args ...any) {
		warnings.Add(diag.Warningf(pos, format, args...).WithCode(code))
	}
	for _, want := range it.allConstraints {
		for i := range want {
			if c, by := &want[i].Constraint, want[i].OverriddenBy; by != nil && !c.Soft {
				add(OverriddenConstraint, c.Pos, "the constraint %q of %s is dropped: the project %s overrides it with %q", c, it.ID.Name, p.Name, by)
			}
		}
	}
	var pos diag.Pos
	if len(it.Constraints) > 0 {
		pos = it.Constraints[0].Pos
	}
	notImported := func(kind inventory.Kind) {
		add(NotChecked, pos, "%s was not checked: the inventory lists %s under notImported", it.ID.Name, kind)
	}
	switch placed := got.Status == Placed; {
	case it.kind == Kubernetes && got.Status == Skipped:
		notImported(inventory.KubernetesZones)
	case len(it.Constraints) == 0:
	case it.kind == Other, it.kind == FlavorHelper, it.kind == ImageHelper:
		add(UnusedConstraint, pos, "the constraints of %s were not checked: they take no part in placing the type %s", it.ID.Name, it.Type)
	case it.kind == SecurityGroup && !it.Existing:
		add(UnusedConstraint, pos, "the constraints of %s are not used: it is created, unless securityGroupType is existing", it.ID.Name)
	case it.findsSecurityGroup() && placed && got.SecurityGroup == nil:
		notImported(inventory.SecurityGroups)
	case it.kind == LoadBalancer && placed && got.LoadBalancer == nil && it.constraints[OnLoadBalancer].anyHard():
		notImported(inventory.LoadBalancers)
	}
}

// warnOfUncheckedStorage reports each datastore and storage policy that a disk
// names, where the inventory knows of none to hold it to.
func (p *placer) warnOfUncheckedStorage(g *group, warnings *diag.List) {
	z := g.chosen.projectZone.zone
	warn := func(it *item, what, name string) {
		const format = "the %s %q of %s was not checked: the inventory names none in %s"
		warnings.Add(diag.Warningf(diag.Pos{}, format, what, name, it.ID.Name, z.Region).WithCode(NotChecked))
	}
	for i := range g.items {
		it := &g.items[i]
		for n := range it.disks {
			rules := &it.disks[n].rules
			if rules.Datastore != "" && !z.region.namesDatastores {
				warn(it, "datastore", rules.Datastore)
			}
			if rules.StoragePolicy != "" && !z.region.namesPolicies {
				warn(it, "storage policy", rules.StoragePolicy)
			}
		}
	}
}
