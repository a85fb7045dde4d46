package vsphere

import (
	"context"
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/internal/provider"
)

// The kinds of managed object that tagplane looks at.
const (
	kindVM         = "VirtualMachine"
	kindCluster    = "ClusterComputeResource"
	kindCompute    = "ComputeResource"
	kindHost       = "HostSystem"
	kindPool       = "ResourcePool"
	kindNetwork    = "Network"
	kindPortGroup  = "DistributedVirtualPortgroup"
	kindOpaque     = "OpaqueNetwork"
	kindDatastore  = "Datastore"
	kindStoragePod = "StoragePod"
	kindFolder     = "Folder"
	kindDatacenter = "Datacenter"
)

// tree is the names and parents of part of the inventory.
type tree map[ref]node

type node struct {
	name   string
	parent *ref
}

func (t tree) add(entities ...mo.ManagedEntity) {
	for _, e := range entities {
		t[e.Self] = node{unescape(e.Name), e.Parent}
	}
}

// readTree reads every object of these kinds under root.
func (c *conn) readTree(ctx context.Context, root ref, kinds ...string) (tree, error) {
	t := tree{}
	for _, kind := range kinds {
		entities, err := c.entities(ctx, root, kind)
		if err != nil {
			return nil, err
		}
		t.add(entities...)
	}
	return t, nil
}

func (c *conn) entities(ctx context.Context, root ref, kind string) ([]mo.ManagedEntity, error) {
	if kind != kindNetwork {
		return below[mo.ManagedEntity](ctx, c, root, kind, "name", "parent")
	}
	// A network has a name property of its own, which hides the usual one.
	networks, err := below[mo.Network](ctx, c, root, kind, "name", "parent", "tag")
	var entities []mo.ManagedEntity
	for _, network := range networks {
		if network.ManagedEntity.Name = network.Name; !isUplink(network.ManagedEntity) {
			entities = append(entities, network.ManagedEntity)
		}
	}
	return entities, err
}

// isUplink reports whether a port group is a switch's own, by vCenter's mark or its default name.
func isUplink(network mo.ManagedEntity) bool {
	marked := slices.ContainsFunc(network.Tag, func(mark types.Tag) bool { return mark.Key == "SYSTEM/DVS.UPLINKPG" })
	return marked || network.Self.Type == kindPortGroup && strings.Contains(network.Name, "-DVUplinks-")
}

// place returns the datacenter that holds an object, and the names between the
// two, without the hidden folders "vm", "host", "network" and "datastore".
func (t tree) place(of ref) (datacenter, path string) {
	var names []string
	for at := t[of].parent; at != nil; at = t[*at].parent {
		if at.Type == kindDatacenter {
			slices.Reverse(names)
			return t.regionName(*at), strings.Join(names[min(1, len(names)):], "/")
		}
		names = append(names, t[*at].name)
	}
	return "", ""
}

// regionName is a datacenter's name, after those of any folders that it is in.
func (t tree) regionName(datacenter ref) string {
	name := t[datacenter].name
	for at := t[datacenter].parent; at != nil && t[*at].parent != nil; at = t[*at].parent {
		name = t[*at].name + "/" + name
	}
	return name
}

// datacenters returns the folders and datacenters, and the latter by region name.
func (c *conn) datacenters(ctx context.Context) (tree, map[string]ref, error) {
	t, err := c.readTree(ctx, c.vim.ServiceContent.RootFolder, kindFolder, kindDatacenter)
	regions := map[string]ref{}
	for r := range t {
		if r.Type == kindDatacenter {
			regions[t.regionName(r)] = r
		}
	}
	return t, regions, err
}

// findRegion takes a region's full name, a datacenter's own name if only one has it, or its id.
func findRegion(t tree, regions map[string]ref, name string) (ref, error) {
	if r, ok := regions[name]; ok {
		return r, nil
	}
	var names []string
	var matches []ref
	for full, r := range regions {
		names = append(names, full)
		if t[r].name == name || isID(r, name) {
			matches = append(matches, r)
		}
	}
	if len(matches) == 1 {
		return matches[0], nil
	}
	slices.Sort(names)
	return ref{}, provider.Setupf("the region %q is not a datacenter of this vCenter%s", name, suggest.HintOrList(name, names))
}

// isID reports whether id is the object's, as in "vm-42" or "VirtualMachine:vm-42".
func isID(r ref, id string) bool { return id == r.Value || id == r.String() }

// region is a datacenter under the name that the account knows it by.
type region struct {
	name string
	ref  ref
}

// regions returns those that the account names, or else all, by name.
func (c *conn) regions(ctx context.Context) (tree, []region, error) {
	t, known, err := c.datacenters(ctx)
	if err != nil {
		return nil, nil, err
	}
	var chosen []region
	for _, name := range c.account.Regions {
		r, err := findRegion(t, known, name)
		if err != nil {
			return nil, nil, err
		}
		chosen = append(chosen, region{name, r})
	}
	if len(c.account.Regions) == 0 {
		for name, r := range known {
			chosen = append(chosen, region{name, r})
		}
	}
	slices.SortFunc(chosen, func(a, b region) int { return strings.Compare(a.name, b.name) })
	return t, chosen, nil
}

// accountRegion returns the name by which the account knows the datacenter among ancestors.
func (c *conn) accountRegion(t tree) string {
	for r, n := range t {
		if r.Type != kindDatacenter {
			continue
		}
		for _, name := range c.account.Regions {
			if name == n.name || isID(r, name) {
				return name
			}
		}
		return t.regionName(r)
	}
	return ""
}
