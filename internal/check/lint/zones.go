package lint

import (
	"maps"
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/inventory"
)

// emptyZones passes over a zone that was switched off on purpose.
func emptyZones(inv *inventory.Inventory) (findings []Finding) {
	for i, members := range inv.Members() {
		z := inv.Zones[i]
		if !z.IsAvailable() || slices.ContainsFunc(members, func(m int) bool { return inv.Computes[m].IsAvailable() }) {
			continue
		}
		reason := "none of its computes is available"
		switch {
		case len(members) > 0:
		case len(z.ComputeTags) > 0:
			reason = "no compute in " + string(z.Region) + " has " + listed(quoted(z.ComputeTags.Strings()))
		default:
			reason = "it names no compute, and " + string(z.Region) + " has none that another zone does not hold"
		}
		f := newFinding(EmptyZone, z.Pos, "the zone %s can take nothing: %s", z.Name, reason)
		findings = append(findings, f.about(Subject{Object: inventoryPath(inventory.Zones, "", z.Name)}))
	}
	return findings
}

func unusedZones(inv *inventory.Inventory) (findings []Finding) {
	used := map[string]bool{}
	usedKubernetes := map[string]bool{}
	for _, p := range inv.Projects {
		for _, z := range p.Zones {
			used[z.Name] = true
		}
		for _, z := range p.KubernetesZones {
			usedKubernetes[z.Name] = true
		}
	}
	report := func(kind inventory.Kind, zone inventory.Meta) {
		f := newFinding(UnusedZone, zone.Pos, "the %s %s is in no project; add it to one under %s", kind.Noun(), zone.Name, kind)
		findings = append(findings, f.about(Subject{Object: inventoryPath(kind, "", zone.Name)}))
	}
	for _, z := range inv.Zones {
		if !used[z.Name] {
			report(inventory.Zones, z.Meta)
		}
	}
	for _, z := range inv.KubernetesZones {
		if !usedKubernetes[z.Name] {
			report(inventory.KubernetesZones, z.Meta)
		}
	}
	return findings
}

// mapping is a flavor or an image, by name.
type mapping struct {
	kind    inventory.Kind
	name    string
	pos     diag.Pos
	regions []inventory.Region
}

// missingMappings gives one finding for each name, with all the regions that lack it.
func missingMappings(inv *inventory.Inventory) (findings []Finding) {
	mappings := map[string]*mapping{}
	add := func(kind inventory.Kind, noun string, meta inventory.Meta, region inventory.Region) {
		key := noun + " " + meta.Name
		if mappings[key] == nil {
			mappings[key] = &mapping{kind: kind, name: meta.Name, pos: meta.Pos}
		}
		mappings[key].regions = append(mappings[key].regions, region)
	}
	for _, f := range inv.Flavors {
		if f.Name != f.InstanceType { // a cloud's own catalogue differs by region, through nobody's fault
			add(inventory.Flavors, "flavor", f.Meta, f.Region)
		}
	}
	for _, i := range inv.Images {
		add(inventory.Images, "image", i.Meta, i.Region)
	}
	regionsOf := projectRegions(inv)
	for _, key := range slices.Sorted(maps.Keys(mappings)) {
		m := mappings[key]
		var lacking, projects []string
		for i, regions := range regionsOf {
			missing := slices.DeleteFunc(slices.Clone(regions), func(r inventory.Region) bool { return slices.Contains(m.regions, r) })
			if len(missing) == 0 || len(missing) == len(regions) {
				continue
			}
			projects = append(projects, inv.Projects[i].Name)
			for _, region := range missing {
				lacking = appendNew(lacking, string(region))
			}
		}
		if slices.Sort(lacking); len(lacking) > 0 {
			var subjects []Subject
			for _, region := range lacking {
				subjects = append(subjects, Subject{Object: inventoryPath(m.kind, inventory.Region(region), m.name)})
			}
			f := newFinding(MissingMapping, m.pos, "the %s has no mapping in %s, so with it %s can use only some zones",
				key, listed(lacking), named("project", projects)).about(subjects...)
			f.Project = projects[0]
			f.Projects = projects
			findings = append(findings, f)
		}
	}
	return findings
}

// projectRegions returns, for each project, the regions in which it can run machines.
func projectRegions(inv *inventory.Inventory) [][]inventory.Region {
	regionOf := map[string]inventory.Region{}
	for _, z := range inv.Zones {
		if account := inv.Account(z.Region.Account()); account != nil && account.Type != inventory.NSX {
			regionOf[z.Name] = z.Region
		}
	}
	regions := make([][]inventory.Region, len(inv.Projects))
	for i, p := range inv.Projects {
		for _, z := range p.Zones {
			if region, ok := regionOf[z.Name]; ok {
				regions[i] = appendNew(regions[i], region)
			}
		}
	}
	return regions
}
