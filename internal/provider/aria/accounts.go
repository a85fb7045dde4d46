package aria

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/inventory"
)

func (c *converter) convertAccounts() {
	var kept []account
	var claims []claim
	for _, a := range c.accounts {
		cloud, ok := c.accountType(a)
		if !ok {
			continue
		}
		// A slash separates an account's name from a region's.
		kept = append(kept, a)
		claims = append(claims, claim{id: a.ID, name: strings.ReplaceAll(a.label(), "/", "-"), hint: string(cloud)})
		c.inv.Accounts = append(c.inv.Accounts, inventory.Account{
			Type: cloud, Capabilities: c.capabilities(a.object), Availability: availableUnless(bool(a.InMaintenance)),
		})
	}
	for i, name := range c.name("account", claims) {
		c.inv.Accounts[i].Meta = meta(kept[i].object, name)
		c.accountByID[kept[i].ID] = &c.inv.Accounts[i]
	}
	// Either side may be the one that names the other.
	for _, a := range kept {
		for _, other := range a.linked("associated-cloud-accounts") {
			associate(c.accountByID[a.ID], c.accountByID[other])
			associate(c.accountByID[other], c.accountByID[a.ID])
		}
	}
	c.convertRegions()
}

func associate(host, nsx *inventory.Account) {
	if host != nil && nsx != nil && nsx.Type == inventory.NSX && (host.Type == inventory.VSphere || host.Type == inventory.VMC) {
		host.NSX = cmp.Or(host.NSX, nsx.Name)
	}
}

func (c *converter) accountType(a account) (inventory.AccountType, bool) {
	switch cloud := inventory.AccountType(strings.ToLower(a.Type.trimmed())); {
	case strings.HasPrefix(string(cloud), "nsx"):
		return inventory.NSX, true
	case slices.Contains(cloud.Choices(), cloud):
		return cloud, true
	case slices.ContainsFunc(c.regions, func(r regional) bool { return slices.Contains(r.accountIDs(), a.ID) }):
		// Leaving its zones out would make templates look unplaceable.
		c.warn("the account %q is of type %q, which tagplane does not know; it is imported as vsphere", a.label(), a.Type)
		return inventory.VSphere, true
	}
	c.warn("the account %q is left out: it has no regions, and tagplane does not know its type %q", a.label(), a.Type)
	return "", false
}

func (r regional) accountIDs() []text {
	ids := slices.Concat([]text{r.CloudAccountID}, r.CloudAccountIDs, r.linked("cloud-account"), r.linked("cloud-accounts"))
	return slices.DeleteFunc(ids, func(id text) bool { return id == "" })
}

func (c *converter) convertRegions() {
	var claims []claim
	for _, r := range c.regions {
		i := slices.IndexFunc(r.accountIDs(), func(id text) bool { return c.accountByID[id] != nil })
		if i < 0 {
			c.warn("the region %q is left out: its account is not listed", r.label())
			continue
		}
		owner := c.accountByID[r.accountIDs()[i]]
		// A datacenter is known by its name, and a public region by its code.
		name := cmp.Or(r.ExternalRegionID.trimmed(), r.label())
		if owner.Type == inventory.VSphere || owner.Type == inventory.VMC {
			name = cmp.Or(r.Name.trimmed(), name)
		}
		claims = append(claims, claim{id: r.ID, scope: owner.Name, name: name, hint: r.ExternalRegionID.trimmed()})
	}
	for i, name := range c.name("region", claims) {
		owner := c.inv.Account(claims[i].scope)
		owner.Regions = append(owner.Regions, name)
		c.regionByID[claims[i].id] = inventory.NewRegion(owner.Name, name)
	}
}

// regionsOf returns where an object can be used. Its link decides; without one
// its accounts do, as an external id repeats across accounts. What belongs to
// an NSX manager serves every region of the accounts that use the manager.
func (c *converter) regionsOf(o regional) []inventory.Region {
	for _, id := range o.linked("region") {
		if region, ok := c.regionByID[id]; ok {
			return []inventory.Region{region}
		}
	}
	everywhere := o.ExternalRegionID == "" || o.ExternalRegionID == "global"
	var regions []inventory.Region
	for _, id := range o.accountIDs() {
		owner := c.accountByID[id]
		for _, r := range c.regions {
			region, ok := c.regionByID[r.ID]
			if !ok || owner == nil {
				continue
			}
			own := region.Account() == owner.Name && (everywhere || r.ExternalRegionID == o.ExternalRegionID)
			if own || owner.Type == inventory.NSX && c.inv.Account(region.Account()).NSX == owner.Name {
				regions = append(regions, region)
			}
		}
	}
	slices.Sort(regions)
	return slices.Compact(regions)
}

// regionOf is regionsOf for an object that is in exactly one.
func (c *converter) regionOf(noun string, o regional) (inventory.Region, bool) {
	if regions := c.regionsOf(o); len(regions) == 1 {
		return regions[0], true
	}
	c.warn("the %s %q is left out: its region is not listed", noun, o.label())
	return "", false
}

// located is an object in one of the regions where it can be used.
type located[T reply] struct {
	object T
	region inventory.Region
	meta   inventory.Meta
}

// locate yields each object once for each of its regions, named uniquely there.
func locate[T reply](c *converter, noun string, objects []T, regionsOf func(T) []inventory.Region) []located[T] {
	var found []located[T]
	var claims []claim
	for _, o := range objects {
		for _, region := range slices.Compact(slices.Sorted(slices.Values(regionsOf(o)))) {
			found = append(found, located[T]{object: o, region: region})
			claims = append(claims, claim{id: o.base().ID, scope: string(region), name: o.base().label()})
		}
	}
	for i, name := range c.name(noun, claims) {
		found[i].meta = meta(found[i].object.base(), name)
	}
	return found
}

// oneRegion is regionOf in the form that locate takes.
func (c *converter) oneRegion(noun string, o regional) []inventory.Region {
	if region, ok := c.regionOf(noun, o); ok {
		return []inventory.Region{region}
	}
	return nil
}
