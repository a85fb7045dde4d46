package plain

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// option is something that constraints choose among.
type option struct {
	name      string
	tags      tag.Set
	isDefault bool
	free      int64
	penalty   int
}

// choose goes by penalty, default, most free and name.
func choose(options []option, constraints tag.Constraints) (best option, ok bool) {
	var met []option
	for _, o := range options {
		if o.penalty, ok = constraints.Penalty(o.tags); ok {
			met = append(met, o)
		}
	}
	if len(met) == 0 {
		return option{}, false
	}
	flag := map[bool]int{true: 1}
	return slices.MinFunc(met, func(a, b option) int {
		return cmp.Or(a.penalty-b.penalty, flag[b.isDefault]-flag[a.isDefault], cmp.Compare(b.free, a.free), cmp.Compare(a.name, b.name))
	}), true
}

func anyHard(constraints tag.Constraints) bool {
	return slices.ContainsFunc(constraints, func(c tag.Constraint) bool { return !c.Soft })
}

func (a *attempt) lacksExisting(r placement.Resource) bool {
	var options []option
	switch constraints := inForce(r.Constraints, nil); {
	case r.Type.Kind() == placement.SecurityGroup && r.Existing:
		for _, g := range a.inv.SecurityGroups {
			if g.Region == a.zone.Region {
				options = append(options, option{name: g.Name, tags: g.AllTags()})
			}
		}
		best, ok := choose(options, constraints)
		a.answers[r.ID].SecurityGroup = best.name
		return !ok
	case r.Type.Kind() == placement.LoadBalancer && len(constraints) > 0:
		for _, b := range a.inv.LoadBalancers {
			if b.Region == a.zone.Region {
				options = append(options, option{name: b.Name, tags: b.AllTags()})
			}
		}
		best, ok := choose(options, constraints)
		a.answers[r.ID].LoadBalancer = best.name
		return !ok && anyHard(constraints)
	}
	return false
}

func (a *attempt) lacksStorage(r placement.Resource) bool {
	written, hasDisk := map[placement.Kind]tag.Constraints{placement.Machine: r.BootDisk, placement.Volume: r.Constraints}[r.Type.Kind()]
	if !hasDisk {
		return false
	}
	constraints := inForce(written, a.project.Constraints.Storage)
	var options []option
	for _, s := range a.inv.StorageProfiles {
		if s.Region == a.zone.Region && (s.Default || len(constraints) > 0) {
			options = append(options, option{name: s.Name, tags: s.AllTags(), isDefault: s.Default})
		}
	}
	best, ok := choose(options, constraints)
	a.answers[r.ID].StorageProfile = best.name
	return !ok && anyHard(constraints)
}

// need is a network to choose, and the instances that it is the answer for.
type need struct {
	ids         []placement.ID
	networkType placement.NetworkType
	constraints tag.Constraints
	addresses   int64
}

func (a *attempt) needs() (needs []need) {
	imposed := a.project.Constraints.Network
	for _, r := range a.group {
		if r.Type.Kind() != placement.Network {
			continue
		}
		n := need{[]placement.ID{r.ID}, r.NetworkType, inForce(r.Constraints, imposed), 0}
		for _, machine := range a.group {
			n.addresses += int64(len(slices.DeleteFunc(slices.Clone(machine.Networks), func(id placement.ID) bool { return id != r.ID })))
		}
		needs = append(needs, n)
	}
	for _, unit := range a.units {
		if len(unit[0].Networks) == 0 && len(imposed) > 0 {
			n := need{constraints: inForce(nil, imposed), addresses: int64(len(unit))}
			for _, r := range unit {
				n.ids = append(n.ids, r.ID)
			}
			needs = append(needs, n)
		}
	}
	slices.SortFunc(needs, func(x, y need) int { return x.ids[0].Compare(y.ids[0]) })
	return needs
}

// service is all of a group's networks from one profile.
type service struct {
	profile   string
	penalty   int
	networks  []string
	addresses map[*inventory.Network]int64
}

func (a *attempt) chooseNetworks() bool {
	needs := a.needs()
	var services []service
	for _, profile := range a.inv.NetworkProfiles {
		if s, ok := a.serve(needs, profile); ok && profile.Region == a.zone.Region {
			services = append(services, s)
		}
	}
	if len(needs) == 0 || len(services) == 0 {
		return len(needs) == 0
	}
	best := slices.MinFunc(services, func(x, y service) int { return cmp.Or(x.penalty-y.penalty, cmp.Compare(x.profile, y.profile)) })
	a.taken.addresses = best.addresses
	for i, n := range needs {
		for _, id := range n.ids {
			a.answers[id].Network, a.answers[id].NetworkProfile = best.networks[i], best.profile
		}
	}
	return true
}

func (a *attempt) serve(needs []need, profile inventory.NetworkProfile) (s service, ok bool) {
	s = service{profile: profile.Name, addresses: maps.Clone(a.taken.addresses)}
	for _, n := range needs {
		var options []option
		if n.networkType.OnDemand() && cmp.Or(profile.Isolation, inventory.IsolationNone) != inventory.IsolationNone {
			options = []option{{tags: profile.AllTags()}}
		}
		for _, name := range profile.Networks {
			network := a.inv.Network(profile.Region, name)
			free, limited := network.Free()
			if free -= s.addresses[network]; !limited {
				free = math.MaxInt64
			}
			if !n.networkType.OnDemand() && free >= n.addresses && (network.Public || n.networkType != placement.NetworkPublic) {
				options = append(options, option{name, tag.Union(network.AllTags(), profile.AllTags()), network.Default, free, 0})
			}
		}
		best, ok := choose(options, n.constraints)
		if !ok {
			return service{}, false
		}
		s.penalty, s.networks = s.penalty+best.penalty, append(s.networks, best.name)
		s.addresses[a.inv.Network(profile.Region, best.name)] += n.addresses
	}
	return s, true
}
