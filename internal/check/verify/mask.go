package verify

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// mask copies the part of an inventory that a machine's verdict rests on. It
// copies field by field, and no text but through word, so that nothing of the
// user's gets through, whatever is added to the model.
type mask struct {
	words  map[[2]string]string // by kind and text
	counts map[string]int
	from   *inventory.Inventory
	to     *inventory.Inventory
}

func newMask() *mask {
	return &mask{words: map[[2]string]string{}, counts: map[string]int{}, to: &inventory.Inventory{}}
}

// word replaces a text. Two that differ only in letter case still do.
func (k *mask) word(kind, text string) string {
	key := [2]string{kind, text}
	if known, ok := k.words[key]; ok || text == "" {
		return known
	}
	for other, word := range k.words {
		if other[0] == kind && strings.EqualFold(other[1], text) && word == strings.ToLower(word) && !k.isTaken(strings.ToUpper(word)) {
			k.words[key] = strings.ToUpper(word)
			return k.words[key]
		}
	}
	k.counts[kind]++
	k.words[key] = fmt.Sprint(kind, k.counts[kind])
	return k.words[key]
}

func (k *mask) isTaken(word string) bool {
	for _, have := range k.words {
		if have == word {
			return true
		}
	}
	return false
}

func (k *mask) meta(kind, name string) inventory.Meta {
	return inventory.Meta{Name: k.word(kind, name)}
}

func (k *mask) all(kind string, names []string) (masked []string) {
	for _, name := range names {
		masked = append(masked, k.word(kind, name))
	}
	return masked
}

func (k *mask) tag(t tag.Tag) tag.Tag {
	for _, cloud := range inventory.AccountType("").Choices() {
		if t == cloud.Tag() {
			return t
		}
	}
	return tag.Tag{Key: k.word("key", t.Key), Value: k.word("value", t.Value)}
}

func (k *mask) tags(tags tag.Set) tag.Set {
	var masked tag.Set
	for _, t := range tags {
		masked = append(masked, k.tag(t))
	}
	return tag.NewSet(masked...)
}

func (k *mask) capabilities(c inventory.Capabilities) inventory.Capabilities {
	return inventory.Capabilities{Tags: k.tags(c.AllTags())}
}

func (k *mask) constraints(list tag.Constraints) (masked tag.Constraints) {
	for _, c := range list {
		masked = append(masked, tag.Constraint{
			Form: c.Form, Tag: k.tag(c.Tag), Choices: k.tags(c.Choices), Group: k.word("group", c.Group), Not: c.Not, Soft: c.Soft, Weight: c.Weight,
		})
	}
	return masked
}

func (k *mask) region(region inventory.Region) inventory.Region {
	masked := inventory.NewRegion(k.word("account", region.Account()), k.word("region", string(region)))
	if k.to.Account(masked.Account()) == nil {
		given := k.from.Account(region.Account())
		k.to.Accounts = append(k.to.Accounts, inventory.Account{Meta: inventory.Meta{Name: masked.Account()}, Type: given.Type, Capabilities: k.capabilities(given.Capabilities)})
	}
	if account := k.to.Account(masked.Account()); !slices.Contains(account.Regions, masked.Name()) {
		account.Regions = append(account.Regions, masked.Name())
	}
	return masked
}

func (k *mask) inventory(inv *inventory.Inventory, m *Machine) *inventory.Inventory {
	k.from = inv
	k.to.Settings.Target = inv.Settings.Target
	project := inv.Project(m.Project)
	k.to.Projects = []inventory.Project{{Meta: k.meta("project", project.Name)}}
	for _, running := range []*inventory.Machine{m.running, m.partner} {
		if running != nil {
			k.addMachine(running, m.Rule)
			k.addCompute(running, project)
		}
	}
	imposed := &k.to.Projects[0].Constraints
	imposed.Compute = k.constraints(project.Constraints.Compute)
	switch m.Rule {
	case NetworkRule:
		imposed.Network = k.constraints(project.Constraints.Network)
		k.addNetworks(m.running)
	case StorageRule:
		imposed.Storage = k.constraints(project.Constraints.Storage)
		k.addStorage(m.running)
	case ImageRule:
		for _, image := range inv.Images {
			if image.Region == m.Region && image.Name == m.running.Image {
				k.to.Images = append(k.to.Images, inventory.Image{
					Meta: k.meta("image", image.Name), Region: k.region(m.Region), Image: k.word("source", image.Image), Constraints: k.constraints(image.Constraints),
				})
			}
		}
	default:
	}
	return k.to
}

func (k *mask) addMachine(m *inventory.Machine, rule Rule) {
	masked := inventory.Machine{
		Meta: k.meta("machine", string(m.Region)+m.Name), Region: k.region(m.Region), Compute: k.word("compute", m.Compute),
		Project: k.word("project", m.Project), Constraints: k.constraints(m.Constraints),
	}
	switch rule {
	case ApartRule:
		masked.Deployment = k.word("deployment", m.Deployment)
		masked.Resource = k.word("resource", m.Resource)
	case CloudRule:
		masked.Type = m.Type // the vendor's, as it names a cloud
	case ImageRule:
		masked.Image = k.word("image", m.Image)
	case StorageRule:
		masked.StorageConstraints = k.constraints(m.StorageConstraints)
		masked.Datastores = k.all("datastore", m.Datastores)
	case NetworkRule:
		masked.Networks = k.all("network", m.Networks)
		for _, nic := range m.Interfaces {
			// Its type is one of a few words, or the machine would not have been judged.
			masked.Interfaces = append(masked.Interfaces, inventory.Interface{NetworkType: nic.NetworkType, Constraints: k.constraints(nic.Constraints)})
		}
	default:
	}
	k.to.Machines = append(k.to.Machines, masked)
}

// addCompute adds a machine's compute, and the project's zones that hold it.
func (k *mask) addCompute(m *inventory.Machine, project *inventory.Project) {
	region := k.region(m.Region)
	name := k.word("compute", m.Compute)
	if k.to.Compute(region, name) != nil {
		return
	}
	given := k.from.Compute(m.Region, m.Compute)
	k.to.Computes = append(k.to.Computes, inventory.Compute{
		Meta: inventory.Meta{Name: name}, Region: region, Type: given.Type, Capabilities: k.capabilities(given.Capabilities), Dedicated: k.tags(given.Dedicated),
	})
	for z, members := range k.from.Members() {
		zone := &k.from.Zones[z]
		granted := slices.ContainsFunc(project.Zones, func(use inventory.ProjectZone) bool { return use.Name == zone.Name })
		if !granted || !slices.ContainsFunc(members, func(c int) bool { return &k.from.Computes[c] == given }) {
			continue
		}
		meta := k.meta("zone", zone.Name)
		if k.to.Zone(meta.Name) == nil {
			k.to.Zones = append(k.to.Zones, inventory.Zone{Meta: meta, Region: region, Capabilities: k.capabilities(zone.Capabilities)})
			k.to.Projects[0].Zones = append(k.to.Projects[0].Zones, inventory.ProjectZone{Name: meta.Name})
		}
		k.to.Zone(meta.Name).Computes = append(k.to.Zone(meta.Name).Computes, name)
	}
}

// reach keeps whether a list of computes has the machine's. One more stands for all others.
func (k *mask) reach(m *inventory.Machine, computes []string) []string {
	if len(computes) == 0 || slices.Contains(computes, m.Compute) {
		return nil
	}
	const other = "other"
	if region := k.region(m.Region); k.to.Compute(region, other) == nil {
		k.to.Computes = append(k.to.Computes, inventory.Compute{Meta: inventory.Meta{Name: other}, Region: region})
	}
	return []string{other}
}

// addNetworks adds the machine's own, and the profiles that have one of them.
func (k *mask) addNetworks(m *inventory.Machine) {
	region := k.region(m.Region)
	for _, name := range m.Networks {
		n := k.from.Network(m.Region, name)
		k.to.Networks = append(k.to.Networks, inventory.Network{
			Meta: k.meta("network", name), Region: region, Capabilities: k.capabilities(n.Capabilities),
			Public: n.Public, VPC: k.word("vpc", n.VPC), Computes: k.reach(m, n.Computes),
		})
	}
	for _, p := range k.from.NetworkProfiles {
		own := slices.DeleteFunc(slices.Clone(p.Networks), func(name string) bool { return !slices.Contains(m.Networks, name) })
		if p.Region == m.Region && len(own) > 0 {
			k.to.NetworkProfiles = append(k.to.NetworkProfiles, inventory.NetworkProfile{
				Meta: k.meta("profile", p.Name), Region: region, Capabilities: k.capabilities(p.Capabilities), Networks: k.all("network", own), Isolation: p.Isolation,
			})
		}
	}
}

// addStorage adds the machine's datastores, and the profiles that have one of them.
func (k *mask) addStorage(m *inventory.Machine) {
	region := k.region(m.Region)
	for _, name := range m.Datastores {
		d := k.from.Datastore(m.Region, name)
		k.to.Datastores = append(k.to.Datastores, inventory.Datastore{Meta: k.meta("datastore", name), Region: region, Computes: k.reach(m, d.Computes)})
	}
	for _, p := range k.from.StorageProfiles {
		own := slices.DeleteFunc(slices.Clone(p.DatastoreNames()), func(name string) bool { return !slices.Contains(m.Datastores, name) })
		if p.Region == m.Region && (len(own) > 0 || len(p.DatastoreNames()) == 0) {
			k.to.StorageProfiles = append(k.to.StorageProfiles, inventory.StorageProfile{
				Meta: k.meta("profile", p.Name), Region: region, Capabilities: k.capabilities(p.Capabilities),
				Datastores: k.all("datastore", own), Computes: k.reach(m, p.Computes),
			})
		}
	}
}
