package placement

import (
	"cmp"
	"slices"

	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// region holds what is chosen inside a zone's region. Each list is in order of
// preference, so the first of the least penalty wins.
type region struct {
	account        *inventory.Account
	flavors        map[string]*inventory.Flavor
	images         map[string][]*mapping
	networks       map[string]*network
	profiles       []*profile
	storage        []*storageProfile
	datastores     map[string]*datastore
	securityGroups []offer[inventory.SecurityGroup]
	loadBalancers  []offer[inventory.LoadBalancer]

	// limitedStorage is set if a datastore's room is enforced.
	limitedStorage bool
	// namesDatastores and namesPolicies say whether a disk's own can be checked.
	namesDatastores, namesPolicies bool
}

// offer is an object with the tags that it is judged by.
type offer[T any] struct {
	object *T
	tags   tag.Set
}

// mapping is an image mapping, with its constraints ready for matching.
type mapping struct {
	*inventory.Image
	constraints constraints
	terms       []term
}

type network struct {
	*inventory.Network
	stock *stock
	// reach holds the slots of the computes on the network, or is nil for all.
	reach *posting
	// servedBy holds the security groups that list the network.
	servedBy map[*inventory.SecurityGroup]bool
}

type profile struct {
	*inventory.NetworkProfile
	tags     tag.Set
	networks []offer[network] // by name, with the profile's tags added

	limitedReach bool
}

func (ix *Index) indexRegions() {
	inv := ix.inventory
	ix.regions = map[inventory.Region]*region{}
	for i, account := range inv.Accounts {
		for _, name := range account.Regions {
			ix.regions[inventory.NewRegion(account.Name, name)] = newRegion(&inv.Accounts[i])
		}
	}
	// An inventory built by hand may name a region that no account has.
	nowhere := newRegion(nil)
	in := func(name inventory.Region) *region { return cmp.Or(ix.regions[name], nowhere) }

	for i, flavor := range inv.Flavors {
		in(flavor.Region).flavors[flavor.Name] = &inv.Flavors[i]
	}
	for i, image := range inv.Images {
		images := in(image.Region).images
		images[image.Name] = append(images[image.Name], newMapping(&inv.Images[i]))
	}
	for i := range inv.Networks {
		n := &network{Network: &inv.Networks[i], stock: ix.newStock(unlimited), servedBy: map[*inventory.SecurityGroup]bool{}}
		n.stock.network = n.Network
		if free, limited := n.Free(); limited {
			n.stock.free = free
		}
		ix.networks = append(ix.networks, n)
		in(n.Region).networks[n.Name] = n
	}
	for i, p := range inv.NetworkProfiles {
		in(p.Region).addProfile(&inv.NetworkProfiles[i])
	}
	ix.indexStorage(in)
	for i, g := range inv.SecurityGroups {
		addOffer(&in(g.Region).securityGroups, &inv.SecurityGroups[i], g.AllTags())
		ix.limitedSecurityGroups = ix.limitedSecurityGroups || len(g.Networks) > 0
		for _, name := range g.Networks {
			if n := in(g.Region).networks[name]; n != nil {
				n.servedBy[&inv.SecurityGroups[i]] = true
			}
		}
	}
	for i, b := range inv.LoadBalancers {
		addOffer(&in(b.Region).loadBalancers, &inv.LoadBalancers[i], b.AllTags())
	}
	for _, r := range ix.regions {
		r.sort()
	}
}

func newRegion(account *inventory.Account) *region {
	return &region{
		account: account, flavors: map[string]*inventory.Flavor{}, images: map[string][]*mapping{},
		networks: map[string]*network{}, datastores: map[string]*datastore{},
	}
}

func newMapping(image *inventory.Image) *mapping {
	m := &mapping{Image: image, constraints: tag.Combine(image.Constraints, nil)}
	for i := range m.constraints {
		m.constraints[i].Source = tag.FromImage
	}
	return m
}

func addOffer[T any](list *[]offer[T], object *T, tags tag.Set) {
	*list = append(*list, offer[T]{object, tags})
}

func (r *region) addProfile(source *inventory.NetworkProfile) {
	p := &profile{NetworkProfile: source, tags: source.AllTags()}
	for _, name := range slices.Sorted(slices.Values(source.Networks)) {
		if n := r.networks[name]; n != nil {
			addOffer(&p.networks, n, tag.Union(n.AllTags(), p.tags))
			p.limitedReach = p.limitedReach || len(n.Computes) > 0
		}
	}
	r.profiles = append(r.profiles, p)
}

func (r *region) sort() {
	for _, mappings := range r.images {
		slices.SortFunc(mappings, func(a, b *mapping) int {
			return cmp.Or(len(b.constraints)-len(a.constraints), cmp.Compare(a.Image.Image, b.Image.Image))
		})
	}
	slices.SortFunc(r.profiles, func(a, b *profile) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortFunc(r.securityGroups, func(a, b offer[inventory.SecurityGroup]) int {
		return cmp.Compare(a.object.Name, b.object.Name)
	})
	slices.SortFunc(r.loadBalancers, func(a, b offer[inventory.LoadBalancer]) int {
		return cmp.Compare(a.object.Name, b.object.Name)
	})
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// cheapest returns the first offer of the least penalty among those that meet
// the hard constraints, or nil.
func cheapest[T any](offers []offer[T], want constraints) *T {
	var best *T
	least := 0
	for _, o := range offers {
		if penalty, ok := want.penalty(o.tags); ok && (best == nil || penalty < least) {
			best = o.object
			if least = penalty; penalty == 0 {
				break
			}
		}
	}
	return best
}
