package aria

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// collectStorageHosts adds the computes that storage profiles are tied to.
func (c *converter) collectStorageHosts() {
	for _, p := range c.storageProfiles {
		for _, region := range c.regionsOf(p.regional) {
			c.findHost(region, p.ComputeID)
		}
	}
}

func (c *converter) convertDatastores() {
	named := map[text][]inventory.Region{}
	for _, p := range c.storageProfiles {
		for _, id := range p.datastoreIDs() {
			named[id] = append(named[id], c.regionsOf(p.regional)...)
		}
	}
	where := func(d datastore) []inventory.Region { return append(c.regionsOf(d.regional), named[d.ID]...) }
	enforced, usual := c.overallocation("STORAGE")
	for _, l := range locate(c, "datastore", c.datastores, where) {
		converted := inventory.Datastore{Meta: l.meta, Region: l.region}
		if free, err := strconv.ParseFloat(l.object.FreeGB.trimmed(), 64); err == nil && free >= 0 {
			converted.FreeGB = new(int64(min(math.Floor(free), inventory.MaxAmount)))
		}
		if percent := cmp.Or(l.object.MaxPercent, usual); enforced && percent != 100 {
			c.caveat(inventory.Caveat{Effect: inventory.EffectRefuses, Zones: c.zonesIn(l.region)},
				"Aria allocates up to %d%% of a datastore in %s, where tagplane goes by its free space", percent, l.region)
		}
		for _, key := range []text{l.object.Name, l.object.ExternalID, l.object.ID} {
			c.datastoreNames[inRegion{l.region, bareID(key)}] = l.meta.Name
		}
		c.inv.Datastores = append(c.inv.Datastores, converted)
	}
}

func (p storageProfile) datastoreIDs() []text {
	ids := p.linked("datastore")
	for _, a := range p.associations {
		ids = append(ids, a.DatastoreID)
	}
	return ids
}

func (c *converter) convertStorageProfiles() {
	const noun = "storage profile"
	// Aria's default is 1, and ours 0. A release without priorities needs neither.
	var defaultPriority amount
	if slices.ContainsFunc(c.storageProfiles, func(p storageProfile) bool { return p.Priority != nil }) {
		defaultPriority = 1
	}
	for _, l := range locate(c, noun, c.storageProfiles, func(p storageProfile) []inventory.Region { return c.oneRegion(noun, p.regional) }) {
		given := l.object
		profile := inventory.StorageProfile{
			Meta: l.meta, Region: l.region, Capabilities: c.capabilities(given.object),
			Default:            bool(given.Default),
			Priority:           int64(*cmp.Or(given.Priority, &defaultPriority)),
			SupportsEncryption: (*bool)(given.SupportsEncryption),
			StoragePolicy:      c.storagePolicy(l.meta.Name, given),
			DiskProperties:     map[string]string{},
		}
		for key, value := range given.DiskProperties {
			if value.trimmed() != "" {
				profile.DiskProperties[key] = string(value)
			}
		}
		if only := c.findHost(l.region, given.ComputeID); only != nil {
			profile.Computes = []string{only.name}
		} else if given.ComputeID != "" {
			c.warn("the storage profile %q is left out: it serves only the compute %s, which is not listed", l.meta.Name, given.ComputeID)
			continue
		}
		if c.setDatastores(&profile, given) {
			c.inv.StorageProfiles = append(c.inv.StorageProfiles, profile)
		}
	}
}

// storagePolicy returns vSphere's policy, or a public cloud's type of disk.
func (c *converter) storagePolicy(profile string, given storageProfile) string {
	for _, id := range given.linked("storage-policy") {
		if i := slices.IndexFunc(c.storagePolicies, func(o object) bool { return o.ID == id }); i >= 0 {
			return c.storagePolicies[i].label()
		}
		c.warn("the storage profile %q names the storage policy %s, which is not listed and is left out", profile, id)
	}
	disk := given.DiskProperties
	return cmp.Or(disk["volumeType"], disk["azureManagedDiskType"], disk["persistentDiskType"]).trimmed()
}

// setDatastores reports false if the profile has none to put a disk on.
func (c *converter) setDatastores(profile *inventory.StorageProfile, given storageProfile) bool {
	ids := given.datastoreIDs()
	filter := given.Filter.word()
	if len(ids) == 0 && (filter == "INCLUDE_ALL" || filter == "TAG_BASED") {
		wanted := c.tags(profile.Name, given.TagsToMatch)
		for _, d := range c.datastores {
			has := tag.Set(c.tags(d.label(), d.Tags))
			_, inSameRegion := c.datastoreNames[inRegion{profile.Region, d.ID}]
			if inSameRegion && (filter == "INCLUDE_ALL" || !slices.ContainsFunc(wanted, func(t tag.Tag) bool { return !has.Has(t) })) {
				ids = append(ids, d.ID)
			}
		}
		if filter == "TAG_BASED" && len(ids) == 0 && c.unread[part(inventory.Datastores)] == nil {
			c.warn("the storage profile %q is left out: no datastore has its tags", profile.Name)
			return false
		}
	}
	unknown := len(ids) == 0 && filter != "" && filter != "INCLUDE_ALL"
	for _, id := range ids {
		if name, ok := c.datastoreNames[inRegion{profile.Region, bareID(id)}]; ok {
			profile.Datastores = append(profile.Datastores, name)
		} else if i := slices.IndexFunc(given.associations, func(a association) bool { return a.DatastoreID == id }); i >= 0 {
			profile.Datastores = append(profile.Datastores, given.associations[i].DatastoreName.trimmed())
		} else {
			unknown = true
		}
	}
	if unknown {
		c.caveat(inventory.Caveat{Effect: inventory.EffectRefuses, Zones: c.zonesIn(profile.Region)},
			"the datastores of the storage profile %q could not all be read, so neither could their reach and room", profile.Name)
	}
	if slices.Sort(profile.Datastores); len(slices.Compact(slices.Clone(profile.Datastores))) == 1 {
		profile.Datastore = profile.Datastores[0]
		profile.Datastores = nil
	}
	return true
}
