package scaffold

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// clouds are the kinds of account that can be made up, in order of preference.
var clouds = []inventory.AccountType{inventory.VSphere, inventory.AWS, inventory.Azure, inventory.GCP, inventory.VMC, inventory.Hetzner}

// plan is what the requests demand, by cloud. Each cloud gets one zone, which is
// enough: connected resources must share a zone, but not a compute.
type plan struct {
	requests   []ask
	sites      map[inventory.AccountType]*site
	kubernetes demands
	// generous is set if there are combinations that were not tried.
	generous bool
}

// site is what is demanded of one cloud.
type site struct {
	computes, profiles, networks, publicNetworks demands
	storage, securityGroups, loadBalancers       demands
	zoneTags                                     []tag.Tag
	flavors, images                              map[string]bool
}

func newPlan(requests []ask, generous bool) (*plan, error) {
	p := &plan{requests: requests, sites: map[inventory.AccountType]*site{}, generous: generous}
	// Placement on nothing fails, but says which resources are connected.
	nothing := placement.NewIndex(&inventory.Inventory{Projects: []inventory.Project{{Meta: meta(projectName)}}}).NewUsage()
	for _, r := range requests {
		explanation, err := nothing.Explain(placement.Request{Project: projectName, Resources: r.resources})
		if err != nil {
			return nil, err
		}
		for _, group := range explanation.Groups {
			switch members := r.members(group); members[0].Type.Kind() {
			case placement.Other:
			case placement.Kubernetes:
				for _, member := range members {
					p.kubernetes.add(member.Constraints)
				}
			default:
				p.serve(cloudFor(members), members, r)
			}
		}
	}
	return p, nil
}

func (r ask) members(group placement.Group) []*placement.Resource {
	members := make([]*placement.Resource, len(group.Members))
	for i, index := range group.Members {
		members[i] = &r.resources[index]
	}
	return members
}

func (r ask) gpus() (total int64) {
	for _, resource := range r.resources {
		if resource.GPU != nil {
			total += *resource.GPU
		}
	}
	return total
}

// apart returns the number of machines that must be apart from others.
func (r ask) apart() (machines int) {
	for _, resource := range r.resources {
		if slices.ContainsFunc(resource.Constraints, isApart) {
			machines++
		}
	}
	return machines
}

func isApart(c tag.Constraint) bool { return c.Form == tag.Apart }

func onCompute(r *placement.Resource) bool {
	return r.Type.Kind() == placement.Machine || r.Type.Kind() == placement.ComputeHelper
}

// isBuiltIn reports whether a constraint is only about the tag that says a zone's cloud.
func isBuiltIn(c tag.Constraint) bool {
	return !slices.ContainsFunc(ways(c), func(t tag.Tag) bool { return t.Key != inventory.VSphere.Tag().Key })
}

// cloudFor chooses a cloud that the types and the built-in tag allow. Among those
// it takes one that a tag names, so that cloud:aws is not found on vSphere.
func cloudFor(members []*placement.Resource) inventory.AccountType {
	const impossible, perPenalty = math.MaxInt32, 1000
	unfit := func(cloud inventory.AccountType) (score int64) {
		named := false
		for _, r := range members {
			if tied := r.Type.Clouds(); tied != nil && !slices.Contains(tied, cloud) || r.AccountType != "" && r.AccountType != cloud {
				score += impossible
			}
			for _, c := range r.Constraints {
				if (onCompute(r) || r.Type.Kind() == placement.ZoneHelper) && isBuiltIn(c) && !c.Holds(tag.Set{cloud.Tag()}) {
					score += cmp.Or(int64(c.Cost())*perPenalty, impossible)
				}
				named = named || !c.Not && slices.Contains(strings.Split(slug(c.String()), "-"), string(cloud))
			}
		}
		if named {
			score--
		}
		return score
	}
	return slices.MinFunc(clouds, func(a, b inventory.AccountType) int { return cmp.Compare(unfit(a), unfit(b)) })
}

func (p *plan) site(cloud inventory.AccountType) *site {
	if p.sites[cloud] == nil {
		p.sites[cloud] = &site{flavors: map[string]bool{}, images: map[string]bool{}}
		p.sites[cloud].computes.add(nil)
	}
	return p.sites[cloud]
}

// serve makes a cloud able to take a group.
func (p *plan) serve(cloud inventory.AccountType, members []*placement.Resource, request ask) {
	s := p.site(cloud)
	gpus := sync.OnceValue(request.gpus)
	apart := sync.OnceValue(request.apart)
	var networks []*placement.Resource
	addIfAny := func(ds *demands, constraints tag.Constraints) {
		if len(constraints) > 0 {
			ds.add(constraints)
		}
	}
	for _, r := range members {
		s.flavors[r.Flavor] = true
		s.images[r.Image] = true
		addIfAny(&s.storage, r.BootDisk)
		for _, disk := range r.DataDisks {
			addIfAny(&s.storage, disk.Constraints)
		}
		switch r.Type.Kind().List() {
		case inventory.Computes:
			d := s.computes.add(slices.DeleteFunc(slices.Clone(r.Constraints), isBuiltIn))
			if r.GPU != nil {
				d.gpus = max(d.gpus, gpus())
			}
			if slices.ContainsFunc(r.Constraints, isApart) {
				d.copies = max(d.copies, apart())
			}
		case inventory.Zones:
			s.zoneTags = append(s.zoneTags, tagsFor(slices.DeleteFunc(slices.Clone(r.Constraints), isBuiltIn))...)
		case inventory.Networks:
			networks = append(networks, r)
		case inventory.StorageProfiles:
			addIfAny(&s.storage, r.Constraints)
		case inventory.LoadBalancers:
			addIfAny(&s.loadBalancers, r.Constraints)
		case inventory.SecurityGroups:
			if r.Existing {
				addIfAny(&s.securityGroups, r.Constraints)
			}
		}
	}
	if len(networks) > 0 {
		s.serveNetworks(networks)
	}
}

// serveNetworks demands one profile for all of a group's networks. Those made on
// demand go by its tags; the others inherit them, so it must keep their negations.
func (s *site) serveNetworks(networks []*placement.Resource) {
	var wanted tag.Constraints
	var listed []*demand
	for _, r := range networks {
		switch {
		case r.NetworkType == placement.NetworkPublic:
			listed = append(listed, s.publicNetworks.add(r.Constraints))
		case !r.NetworkType.OnDemand():
			listed = append(listed, s.networks.add(r.Constraints))
		}
		for _, c := range r.Constraints {
			same := func(other tag.Constraint) bool { return other.Same(c) && other.Cost() == c.Cost() }
			if (c.Not || r.NetworkType.OnDemand()) && !slices.ContainsFunc(wanted, same) {
				wanted = append(wanted, c)
			}
		}
	}
	profile := s.profiles.add(wanted)
	profile.isolated = profile.isolated || len(listed) < len(networks)
	profile.networks = append(profile.networks, listed...)
}
