package aria

import (
	"maps"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// converter turns an estate into an inventory. Its maps are keyed by Aria's ids.
type converter struct {
	*estate
	inv      *inventory.Inventory
	warnings diag.List

	accountByID map[text]*inventory.Account
	regionByID  map[text]inventory.Region
	zoneNames   map[text]string
	projectByID map[text]*inventory.Project
}

func convert(e *estate) *Result {
	c := &converter{
		estate:      e,
		inv:         &inventory.Inventory{Settings: inventory.Settings{SoftLease: inventory.SoftLeaseTightest}},
		accountByID: map[text]*inventory.Account{},
		regionByID:  map[text]inventory.Region{},
		zoneNames:   map[text]string{},
		projectByID: map[text]*inventory.Project{},
	}
	c.convertAccounts()
	c.convertZones()
	c.convertFlavors()
	c.convertImages()
	c.convertNetworks()
	c.convertSecurityGroups()
	c.convertLoadBalancers()
	c.convertStorageProfiles()
	c.convertProjects()
	c.convertKubernetesZones()
	c.convertIntegrations()
	c.convertPropertyGroups()
	c.convertLeasePolicies()
	templates := c.convertTemplates()
	c.inv.NotImported = slices.Sorted(maps.Keys(e.unread))
	for kind, reason := range e.unread {
		c.warn("%s were not imported, so what depends on them will not be checked: %v", kind, reason)
	}
	return &Result{Inventory: c.inv, Templates: templates, Warnings: c.warnings.Sorted()}
}

func (c *converter) warn(format string, args ...any) {
	c.warnings.Warningf(diag.Pos{}, format, args...)
}

func meta(o object, name string) inventory.Meta {
	return inventory.Meta{Name: name, ID: string(o.ID), Description: o.Description.trimmed()}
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

// policy reads a placement policy; the default is left unwritten.
func (c *converter) policy(noun, owner string, given text) inventory.Policy {
	switch given.word() {
	case "", "DEFAULT":
	case "SPREAD":
		return inventory.PolicySpread
	case "SPREAD_MEMORY":
		return inventory.PolicySpreadMemory
	case "BINPACK":
		if noun == "zone" {
			return inventory.PolicyBinpack
		}
		fallthrough
	default:
		c.warn("the %s %q has the placement policy %s, which has no counterpart; it gets the default one", noun, owner, given.word())
	}
	return ""
}

func availableUnless(out bool) inventory.Availability {
	if out {
		return inventory.Availability{Available: new(false)}
	}
	return inventory.Availability{}
}
