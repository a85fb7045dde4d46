package vsphere

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/vmware/govmomi/vim25/mo"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// What VMware Cloud on AWS sets aside for the customer, and for itself.
const (
	vmcPool                = "Compute-ResourcePool"
	vmcFolder              = "Workloads"
	vmcManagementPool      = "Mgmt-ResourcePool"
	vmcManagementDatastore = "vsanDatastore"
)

// Discover implements provider.Discoverer.
func (v *VCenter) Discover(ctx context.Context) (*inventory.Inventory, error) {
	return connected(ctx, v, func(c *conn) (*inventory.Inventory, error) {
		_, regions, err := c.regions(ctx)
		if err != nil {
			return nil, err
		}
		account := v.account
		account.Regions = nil
		within := map[string]string{}
		inv := &inventory.Inventory{Imports: []inventory.Import{{Source: string(account.Type), Within: within}}}
		for _, region := range regions {
			account.Regions = append(account.Regions, region.name)
			s := &datacenterImport{conn: c, inv: inv, region: inventory.NewRegion(account.Name, region.name)}
			if err := s.read(ctx, region.ref); err != nil {
				return nil, fmt.Errorf("%s: %w", region.name, err)
			}
			s.addComputes()
			s.addNetworks()
			s.addStorage()
			s.addImages()
			s.addParts(within)
			if err := s.addMachines(ctx, region.ref); err != nil {
				return nil, fmt.Errorf("%s: %w", region.name, err)
			}
		}
		inv.Accounts = []inventory.Account{account}
		return inv, nil
	})
}

// datacenterImport reads one datacenter, and adds it to an inventory.
type datacenterImport struct {
	*conn
	inv    *inventory.Inventory
	region inventory.Region

	objects    tree
	tags       map[ref]tag.Set
	standard   attributes
	hosts      []mo.HostSystem
	pools      []mo.ResourcePool
	machines   []mo.VirtualMachine
	datastores []mo.Datastore
	// computes has the owner of each compute that was added, by name.
	computes map[string]ref
	// computeIDs has each one's id, by the cluster, lone host's compute resource or pool that it is.
	computeIDs map[ref]string
}

func (s *datacenterImport) read(ctx context.Context, datacenter ref) (err error) {
	s.objects, err = s.readTree(ctx, datacenter, kindCompute, kindHost, kindPool, kindNetwork, kindDatastore, kindStoragePod)
	if err != nil {
		return err
	}
	if s.tags, err = s.tagsOf(ctx, slices.Collect(maps.Keys(s.objects))); err != nil {
		return err
	}
	if s.standard, err = s.attributes(ctx); err != nil {
		return err
	}
	if s.hosts, err = below[mo.HostSystem](ctx, s.conn, datacenter, kindHost, hostProperties()...); err != nil {
		return err
	}
	if s.pools, err = below[mo.ResourcePool](ctx, s.conn, datacenter, kindPool, "owner", "config.memoryAllocation"); err != nil {
		return err
	}
	if s.datastores, err = below[mo.Datastore](ctx, s.conn, datacenter, kindDatastore, "summary"); err != nil {
		return err
	}
	s.machines, err = below[mo.VirtualMachine](ctx, s.conn, datacenter, kindVM, machineProperties()...)
	return err
}

// sorted returns the objects of some kinds, by name.
func (s *datacenterImport) sorted(kinds ...string) []ref {
	refs := slices.DeleteFunc(slices.Collect(maps.Keys(s.objects)), func(r ref) bool { return !slices.Contains(kinds, r.Type) })
	slices.SortFunc(refs, func(a, b ref) int {
		return cmp.Or(cmp.Compare(s.objects[a].name, s.objects[b].name), cmp.Compare(a.Value, b.Value))
	})
	return refs
}

func (s *datacenterImport) meta(r ref) inventory.Meta {
	return inventory.Meta{Name: s.objects[r].name, ID: r.Value}
}

// capabilities turns a tag that is named like its category back into a key alone.
func (s *datacenterImport) capabilities(r ref) inventory.Capabilities {
	tags := slices.Clone(s.tags[r])
	for i, t := range tags {
		if namesItself(t) {
			tags[i] = tag.Tag{Key: t.Value}
		}
	}
	return provider.Discovered(tags)
}

// addNetworks adds those that a compute reaches, and a profile that holds them all.
func (s *datacenterImport) addNetworks() {
	var networks []inventory.Network
	reachers := s.reachers()
	for _, r := range s.sorted(kindNetwork, kindPortGroup, kindOpaque) {
		network := inventory.Network{Meta: s.meta(r), Region: s.region, Capabilities: s.capabilities(r)}
		if len(reachers[r]) < len(s.computes) {
			network.Computes = reachers[r]
		}
		if len(reachers[r]) > 0 {
			networks = append(networks, network)
		}
	}
	if len(networks) == 0 {
		return
	}
	provider.Distinguish(networks, func(n *inventory.Network) *inventory.Meta { return &n.Meta })
	profile := inventory.NetworkProfile{Meta: inventory.Meta{Name: "discovered"}, Region: s.region}
	for _, network := range networks {
		profile.Networks = append(profile.Networks, network.Name)
	}
	s.inv.Networks = append(s.inv.Networks, networks...)
	s.inv.NetworkProfiles = append(s.inv.NetworkProfiles, profile)
}

// addImages maps each template under its own name. Templates of one name in
// different folders are told apart by their ids.
func (s *datacenterImport) addImages() {
	var images []inventory.Image
	for i := range s.machines {
		if vm := &s.machines[i]; vm.Summary.Config.Template {
			meta := inventory.Meta{Name: unescape(vm.Name), ID: vm.Self.Value}
			images = append(images, inventory.Image{Meta: meta, Region: s.region, Image: meta.Name})
		}
	}
	provider.Distinguish(images, func(i *inventory.Image) *inventory.Meta { return &i.Meta })
	for i := range images {
		if images[i].Name != images[i].Image {
			images[i].Image = images[i].ID
		}
	}
	slices.SortFunc(images, func(a, b inventory.Image) int { return cmp.Compare(a.Name, b.Name) })
	s.inv.Images = append(s.inv.Images, images...)
}

func (c *conn) isVMC() bool { return c.account.Type == inventory.VMC }
