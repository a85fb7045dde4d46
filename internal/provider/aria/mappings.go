package aria

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// mappingKey is what an inventory tells mappings apart by.
type mappingKey struct {
	region      inventory.Region
	name, image string
}

func mappedNames[M any](mapping map[string]M) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(mapping)), func(name string) bool { return strings.TrimSpace(name) == "" })
}

func (c *converter) convertFlavors() {
	c.flavors = map[mappingKey]inventory.Flavor{}
	for _, profile := range c.flavorProfiles {
		region, ok := c.regionOf("flavor profile", profile.regional)
		if !ok {
			continue
		}
		for _, name := range mappedNames(profile.Mappings.Mapping) {
			given := profile.Mappings.Mapping[name]
			flavor := inventory.Flavor{
				Meta: inventory.Meta{Name: name}, Region: region, InstanceType: given.InstanceType.trimmed(),
				Size: inventory.Size{CPU: int64(given.CPU), MemoryMB: int64(given.MemoryMB)},
			}
			key := mappingKey{region: region, name: name}
			if earlier, repeated := c.flavors[key]; !repeated {
				c.flavors[key] = flavor
				c.inv.Flavors = append(c.inv.Flavors, flavor)
			} else if earlier != flavor {
				c.warn("the flavor %q has two mappings in %s; the one in the profile %q is left out", name, region, profile.label())
			}
		}
	}
}

func (c *converter) convertImages() {
	seen := map[mappingKey]tag.Constraints{}
	for _, profile := range c.imageProfiles {
		region, ok := c.regionOf("image profile", profile.regional)
		if !ok {
			continue
		}
		for _, name := range mappedNames(profile.Mappings.Mapping) {
			given := profile.Mappings.Mapping[name]
			image := inventory.Image{
				Meta: inventory.Meta{Name: name, ID: given.ExternalID.trimmed()}, Region: region,
				Image:       cmp.Or(given.Name.trimmed(), given.ExternalID.trimmed(), name),
				Constraints: c.constraints(name, given.Constraints),
			}
			if given.CloudConfig.trimmed() != "" {
				c.warn("the cloudConfig of the image %q in %s is left out; it does not choose a place", name, region)
			}
			earlier, repeated := seen[mappingKey{region, name, image.Image}]
			if repeated && slices.EqualFunc(earlier, image.Constraints, sameConstraint) {
				continue
			}
			if repeated {
				// Its constraints may be the only ones that some compute meets.
				image.Image += " (" + digest(profile.ID)[:8] + ")"
				c.warn("the image %q is mapped twice to one image in %s, with other constraints; the second is called %q", name, region, image.Image)
			}
			seen[mappingKey{region, name, image.Image}] = image.Constraints
			c.inv.Images = append(c.inv.Images, image)
		}
	}
}

func sameConstraint(a, b tag.Constraint) bool { return a.Same(b) && a.Soft == b.Soft }
