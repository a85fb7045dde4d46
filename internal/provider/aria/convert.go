package aria

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/secret"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// converter turns an estate into an inventory. Its maps are keyed by Aria's ids.
type converter struct {
	*estate
	options  Options
	inv      *inventory.Inventory
	warnings diag.List

	accountByID   map[text]*inventory.Account
	regionByID    map[text]inventory.Region
	zoneRegions   map[text]inventory.Region
	zoneNames     map[text]string
	projectByID   map[text]*inventory.Project
	templateNames map[text]string
	// These two find an object by either of its ids, or by its name in Aria.
	networkNames, datastoreNames map[inRegion]string

	flavors map[mappingKey]inventory.Flavor
	hosts   hosts
	running []running
}

func convert(e *estate, options Options) *Result {
	c := &converter{
		estate:         e,
		options:        options,
		inv:            &inventory.Inventory{Settings: inventory.Settings{SoftLease: inventory.SoftLeaseTightest, Target: inventory.TargetAria}},
		accountByID:    map[text]*inventory.Account{},
		regionByID:     map[text]inventory.Region{},
		zoneRegions:    map[text]inventory.Region{},
		zoneNames:      map[text]string{},
		projectByID:    map[text]*inventory.Project{},
		templateNames:  map[text]string{},
		networkNames:   map[inRegion]string{},
		datastoreNames: map[inRegion]string{},
	}
	result := &Result{Inventory: c.inv}
	c.convertAccounts()
	c.collectZoneHosts()
	c.collectStorageHosts()
	c.locateMachines()
	c.convertComputes()
	c.convertZones()
	c.convertFlavors()
	c.convertImages()
	c.convertNetworks()
	c.convertSecurityGroups()
	c.convertLoadBalancers()
	c.convertDatastores()
	c.convertStorageProfiles()
	c.convertProjects()
	c.convertQuotas()
	c.convertKubernetesZones()
	c.convertIntegrations()
	c.convertPropertyGroups()
	c.convertLeasePolicies()
	result.Hooks, result.Scripts = c.convertSubscriptions()
	c.convertCustomProperties(result.Hooks, result.Scripts)
	result.Templates = c.convertTemplates()
	c.convertMachines()
	c.noteUnread()
	c.markImport()
	result.Warnings = c.warnings.Sorted()
	return result
}

// noteUnread says what could not be read, in the inventory too if that can change an answer.
func (c *converter) noteUnread() {
	caveats := map[part]inventory.Caveat{
		part(inventory.Hooks):         {Effect: inventory.EffectMoves, Reason: "subscriptions could not be imported, and one can move a machine"},
		part(inventory.LeasePolicies): {Effect: inventory.EffectRefuses, Reason: "policies could not be imported, and a quota can refuse a request"},
		settingsPart:                  {Effect: inventory.EffectRefuses, Reason: "the settings for overallocation could not be imported, so no compute counts as full"},
		addressesPart:                 {Effect: inventory.EffectRefuses, Reason: "IP ranges could not be imported, so no network counts as full"},
	}
	for _, what := range slices.Sorted(maps.Keys(c.unread)) {
		if kind := inventory.Kind(what); kind.Noun() != "" {
			c.inv.NotImported = append(c.inv.NotImported, kind)
		}
		if caveat, ok := caveats[what]; ok {
			c.inv.Caveats = append(c.inv.Caveats, caveat)
		}
		c.warn("%s were not imported, so what depends on them will not be checked: %v", what, c.unread[what])
	}
}

func (c *converter) markImport() {
	listed := []inventory.Kind{
		inventory.Computes, inventory.Zones, inventory.Flavors, inventory.Images, inventory.Networks, inventory.NetworkProfiles,
		inventory.StorageProfiles, inventory.Datastores, inventory.SecurityGroups, inventory.LoadBalancers, inventory.Machines,
	}
	c.inv.Imports = []inventory.Import{{
		Source:      inventory.SourceAria,
		Kinds:       slices.DeleteFunc(listed, func(kind inventory.Kind) bool { return c.unread[part(kind)] != nil }),
		Regions:     slices.Sorted(maps.Values(c.regionByID)),
		LastRequest: c.lastRequest(),
	}}
}

// caveat records, once, what can change a placement and has no counterpart.
func (c *converter) caveat(caveat inventory.Caveat, format string, args ...any) {
	caveat.Reason = fmt.Sprintf(format, args...)
	if !slices.ContainsFunc(c.inv.Caveats, func(have inventory.Caveat) bool { return reflect.DeepEqual(have, caveat) }) {
		c.inv.Caveats = append(c.inv.Caveats, caveat)
		c.warn("%s; each answer that this could change will say so", caveat.Reason)
	}
}

// zonesIn is for a caveat about a region. If it has no zone, the caveat must match none.
func (c *converter) zonesIn(region inventory.Region) []string {
	var names []string
	for _, z := range c.inv.Zones {
		if z.Region == region {
			names = append(names, z.Name)
		}
	}
	if slices.Sort(names); names == nil {
		return []string{string(region)}
	}
	return names
}

func (c *converter) isVSphere(region inventory.Region) bool {
	cloud := c.inv.Account(region.Account()).Type
	return cloud == inventory.VSphere || cloud == inventory.VMC
}

func (c *converter) warn(format string, args ...any) {
	c.warnings.Warningf(diag.Pos{}, format, args...)
}

func meta(o object, name string) inventory.Meta {
	description, _ := secret.RedactYAML(o.Description.trimmed())
	return inventory.Meta{Name: name, ID: o.ExternalID.trimmed(), AriaID: string(o.ID), Description: description}
}

// tags reads the tags of the object that owner names, in their order.
func (c *converter) tags(owner string, given wireTags) []tag.Tag {
	var tags []tag.Tag
	for _, t := range given {
		if t.Value.trimmed() == "" {
			t.Value = ""
		}
		if t.Key.trimmed() == "" {
			c.warn("%q has a tag without a key, which is left out", owner)
			continue
		}
		tags = append(tags, tag.Tag{Key: string(t.Key), Value: string(t.Value)})
	}
	return tags
}

func (c *converter) capabilities(o object) inventory.Capabilities {
	tags := c.tags(o.label(), o.Tags)
	if len(tags) == 0 {
		return inventory.Capabilities{}
	}
	for _, t := range tags {
		if strings.Contains(t.Key, ":") {
			c.warn("%q has a tag whose key %q holds a colon, so no constraint can ask for it", o.label(), t.Key)
		}
	}
	return inventory.Capabilities{Tags: tag.NewSet(tags...)}
}

func (c *converter) constraints(owner string, given []constraint) tag.Constraints {
	var constraints tag.Constraints
	for _, g := range given {
		if g.Expression.trimmed() == "" {
			continue
		}
		parsed, err := tag.ParseConstraint(string(g.Expression))
		if err != nil {
			c.warn("a constraint of %q is left out: %v", owner, err)
			continue
		}
		if g.Mandatory != nil {
			parsed.Soft = !bool(*g.Mandatory)
		}
		constraints = append(constraints, parsed)
	}
	slices.SortStableFunc(constraints, func(a, b tag.Constraint) int { return strings.Compare(a.String(), b.String()) })
	return constraints
}

func availableUnless(out bool) inventory.Availability {
	if out {
		return inventory.Availability{Available: new(false)}
	}
	return inventory.Availability{}
}
