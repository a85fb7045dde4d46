package placement

import (
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/inventory"
)

// Place decides where a request goes, and takes nothing. That it cannot be
// placed is a result. An error means that the request itself is wrong: it wraps
// ErrNoProject, or diag.From gives its problems.
func (u *Usage) Place(req Request) (*Result, error) {
	p, groups, err := u.begin(&req)
	if err != nil {
		return nil, err
	}
	defer p.recycle()
	return p.place(groups), nil
}

// decision is what became of a group.
type decision struct {
	status     Status
	trial      *trial          // if it was placed in a zone
	kubernetes *kubernetesZone // if it was placed in a Kubernetes zone
	// unproved is set if it failed, but a search ran out of steps.
	unproved bool
}

// place leaves in each group its decision.
func (p *placer) place(groups []group) *Result {
	result := &Result{Project: p.project.Project, Placed: true, Complete: true}
	for n := range groups {
		g := &groups[n]
		g.searchedIn = g.searchedIn[:0]
		g.keep(p.decide(g))
		result.Placed = result.Placed && g.decision.status != Failed
		if g.decision.trial != nil && n+1 < len(groups) {
			p.take(g, g.decision.trial)
		}
	}
	if !result.Placed {
		outcome := p.searchAcross(groups)
		result.Placed = outcome == passed
		result.Complete = outcome != outOfSteps
	}
	p.report(groups, result)
	return result
}

// decide places one group after what the draft holds.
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
		return decision{status: Failed}
	}
	t, complete := p.chooseZone(g)
	if t == nil {
		return decision{status: Failed, unproved: !complete}
	}
	return decision{status: Placed, trial: t}
}

// keep makes a decision the group's own, by trading memory with its trial.
func (g *group) keep(d decision) {
	if d.trial != nil {
		g.chosen, *d.trial = *d.trial, g.chosen
		d.trial = &g.chosen
	}
	g.decision = d
}

func (g *group) takesZone() bool { return g.items[0].kind != Other && g.items[0].kind != Kubernetes }

func (p *placer) report(groups []group, result *Result) {
	instances := p.connector.instances
	result.Resources = make([]Placement, len(instances))
	checked := false
	for n := range groups {
		g := &groups[n]
		d := &g.decision
		for i := range g.items {
			it := &g.items[i]
			for n := range it.count {
				out := &result.Resources[it.first+n]
				out.ID = instances[it.first+n].ID
				out.Type = instances[it.first+n].Type
				d.describe(p.index, g, i, n, out)
			}
			p.warnOfUnused(it, &result.Warnings)
		}
		checked = checked || d.status != Skipped
		switch {
		case d.status == Failed:
			p.warnOfGaps(g, &result.Warnings)
		case d.trial != nil:
			p.warnOfUnchecked(g, d.trial.projectZone.zone, &result.Warnings)
			if move := d.trial.move; move != nil && result.Placed && !result.Searched {
				result.Searched = true
				result.Moved = move.moved
				result.MovedFor = move.movedFor
			}
		}
	}
	if result.Placed && !p.draft.ignoresRoom {
		result.Claims = p.claims(groups)
	}
	if !checked {
		result.Warnings.Add(diag.Warningf(diag.Pos{}, "nothing was checked: the request has no resource that tagplane places").WithCode(NotChecked))
	}
	result.Warnings = result.Warnings.Sorted()
}

func (p *placer) claims(groups []group) Claims {
	claims := Claims{Project: p.project.Name}
	units := 0
	for n := range groups {
		units += len(groups[n].units)
	}
	claims.Computes = slices.Grow(claims.Computes, units)
	for n := range groups {
		if g := &groups[n]; g.decision.trial != nil {
			for c := range g.chosen.charges(g) {
				claims.add(p.index, &c)
			}
		}
	}
	return claims
}

// describe fills in where one instance of an item goes.
func (d *decision) describe(ix *Index, g *group, item, instance int, out *Placement) {
	out.Status = d.status
	if d.kubernetes != nil {
		out.KubernetesZone = d.kubernetes.zone
		out.Account = d.kubernetes.account
	}
	if d.trial == nil {
		return
	}
	z := d.trial.projectZone.zone
	it := &g.items[item]
	c := &d.trial.choices[item]
	out.Account = z.region.account
	out.Zone = z.Zone
	out.Flavor = c.flavor
	out.Size = c.each.public()
	out.SecurityGroup = c.securityGroup
	out.LoadBalancer = c.loadBalancer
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
	for n, chosen := range d.trial.disksOf(it)[instance*len(it.disks):][:len(it.disks)] {
		if got := chosen.public(); n > 0 {
			out.DataDisks = append(out.DataDisks, got)
		} else {
			out.StorageProfile = got.Profile
			out.Datastore = got.Datastore
		}
	}
}
