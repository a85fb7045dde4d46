package placement

import (
	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/inventory"
)

// Place decides where a request goes, and takes nothing. That it cannot be
// placed is a result. An error means that the request itself is wrong: it wraps
// ErrNoProject, or diag.From gives its problems.
func (u *Usage) Place(req Request) (*Result, error) { return u.place(req, nil) }

// observer is told of each group before its room is taken.
type observer func(p *placer, g *group, d decision)

// decision is what became of a group.
type decision struct {
	status     Status
	trial      *trial          // if it was placed in a zone
	kubernetes *kubernetesZone // if it was placed in a Kubernetes zone
}

func (u *Usage) place(req Request, observe observer) (*Result, error) {
	project, err := u.index.project(req.Project)
	if err != nil {
		return nil, err
	}
	instances, err := sortInstances(req.Resources, &project.Constraints)
	if err != nil {
		return nil, err
	}
	result := &Result{Project: project.Project, Placed: true, Complete: true, Resources: make([]Placement, len(instances))}
	claims, checked := Claims{Project: project.Name}, false
	p := newPlacer(u, project)
	defer p.recycle()
	groups := p.connector.connect(instances)
	for n := range groups {
		g := &groups[n]
		if u.index.limitedSecurityGroups {
			g.pairSecurityGroups(instances)
		}
		g.prepare(u.index, project, nil)
		d := p.decide(g)
		for i := range g.items {
			it, placement := &g.items[i], d.placement(u.index, i)
			for at := it.first; at < it.first+it.count; at++ {
				placement.ID, placement.Type = instances[at].ID, instances[at].Type
				result.Resources[at] = placement
			}
			it.warn(&placement, project, &result.Warnings)
		}
		if d.status == Failed {
			p.warnOfGaps(g, &result.Warnings)
		}
		if observe != nil {
			observe(p, g, d)
		}
		result.Placed, checked = result.Placed && d.status != Failed, checked || d.status != Skipped
		if d.trial != nil {
			claims.add(u.index, g, d.trial)
			if n+1 < len(groups) {
				p.draft.take(g, d.trial)
			}
		}
	}
	if result.Placed {
		result.Claims = claims
	}
	if !checked {
		result.Warnings.Add(diag.Warningf(diag.Pos{}, "nothing was checked: the request has no resource that tagplane places").WithCode(NotChecked))
	}
	result.Warnings = result.Warnings.Sorted()
	return result, nil
}

func (p *placer) decide(g *group) decision {
	switch it := &g.items[0]; it.kind {
	case Other:
		return decision{status: Skipped}
	case Kubernetes:
		if chosen := p.project.chooseKubernetes(it); chosen != nil {
			return decision{status: Placed, kubernetes: chosen}
		}
		if !p.index.knows("", inventory.KubernetesZones) {
			return decision{status: Skipped}
		}
	default:
		if t := p.chooseZone(g); t != nil {
			return decision{status: Placed, trial: t}
		}
	}
	return decision{status: Failed}
}

func (d decision) placement(ix *Index, item int) Placement {
	out := Placement{Status: d.status}
	if d.kubernetes != nil {
		out.KubernetesZone, out.Account = d.kubernetes.zone, d.kubernetes.account
	}
	if d.trial == nil {
		return out
	}
	z, c := d.trial.projectZone.zone, &d.trial.choices[item]
	out.Account, out.Zone, out.Flavor, out.Size = z.region.account, z.Zone, c.flavor, c.each.public()
	out.StorageProfile, out.SecurityGroup, out.LoadBalancer = c.storage, c.securityGroup, c.loadBalancer
	if c.hasCompute {
		out.Compute = ix.computeIn(c.slot)
	}
	if c.image != nil {
		out.Image = c.image.Image
	}
	if c.network != nil {
		out.Network = c.network.Network
	}
	if c.profile != nil {
		out.NetworkProfile = c.profile.NetworkProfile
	}
	return out
}

// warn reports each constraint that was written but did not get its say.
func (it *item) warn(got *Placement, p *project, warnings *diag.List) {
	add := func(code diag.Code, pos diag.Pos, format string, args ...any) {
		warnings.Add(diag.Warningf(pos, format, args...).WithCode(code))
	}
	for _, want := range it.constraints {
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
	case it.kind == SecurityGroup && placed && got.SecurityGroup == nil:
		notImported(inventory.SecurityGroups)
	case it.kind == LoadBalancer && placed && got.LoadBalancer == nil && it.constraints[OnLoadBalancer].anyHard():
		notImported(inventory.LoadBalancers)
	}
}
