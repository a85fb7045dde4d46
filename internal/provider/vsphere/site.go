package vsphere

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/inventory"
)

// site is a compute as vCenter has it: where a machine or a disk can be made.
type site struct {
	*conn
	name       string
	datacenter ref
	pool       ref
	// hosts are those in service, the one with the most free memory first.
	hosts []mo.HostSystem
}

func (c *conn) datacenter(ctx context.Context, region inventory.Region) (ref, error) {
	t, regions, err := c.datacenters(ctx)
	if err != nil {
		return ref{}, err
	}
	datacenter, err := findRegion(t, regions, region.Name())
	return datacenter, provider.Mark(provider.ErrRefused, err)
}

func (c *conn) findSite(ctx context.Context, region inventory.Region, compute inventory.Compute) (site, error) {
	s := site{conn: c, name: compute.Name}
	var err error
	if s.datacenter, err = c.datacenter(ctx, region); err != nil {
		return s, err
	}
	t, err := c.readTree(ctx, s.datacenter, kindCompute, kindHost, kindPool)
	if err != nil {
		return s, err
	}
	chosen, err := choose(t, "compute", compute.Meta, func(r ref) []string {
		if r.Type == kindCompute || t.isRootPool(r) {
			return nil
		}
		return []string{t.poolPath(r), t[r].name}
	})
	if err != nil {
		return s, err
	}
	err = s.fill(ctx, t, chosen)
	return s, err
}

func (s *site) fill(ctx context.Context, t tree, chosen ref) error {
	resource, err := fetch[mo.ComputeResource](ctx, s.conn, t.owner(chosen), "resourcePool", "host")
	if err != nil {
		return err
	}
	if resource.ResourcePool == nil {
		return provider.Refusef("%s has no resource pool that this user may see", s.name)
	}
	s.pool = *resource.ResourcePool
	for r, n := range t {
		if s.isVMC() && n.name == vmcPool && n.parent != nil && *n.parent == *resource.ResourcePool {
			s.pool = r
		}
	}
	switch chosen.Type {
	case kindPool:
		s.pool = chosen
	case kindHost:
		resource.Host = []ref{chosen}
	}
	properties := append(hostProperties(), "summary.quickStats")
	if s.hosts, err = fetchAll[mo.HostSystem](ctx, s.conn, resource.Host, properties...); err != nil {
		return err
	}
	if s.hosts = slices.DeleteFunc(s.hosts, func(host mo.HostSystem) bool { return !inService(&host) }); len(s.hosts) == 0 {
		return fmt.Errorf("no host of %s is in service", s.name)
	}
	slices.SortFunc(s.hosts, func(a, b mo.HostSystem) int {
		return cmp.Or(cmp.Compare(freeMemoryMB(&b), freeMemoryMB(&a)), cmp.Compare(a.Self.Value, b.Self.Value))
	})
	return nil
}

// reach counts the site's hosts that have a datastore or a network.
func (s *site) reach(r ref) (hosts int) {
	for i := range s.hosts {
		if has(&s.hosts[i], r) {
			hosts++
		}
	}
	return hosts
}

// require keeps only the hosts that have a datastore or a network.
func (s *site) require(r ref) {
	s.hosts = slices.DeleteFunc(s.hosts, func(host mo.HostSystem) bool { return !has(&host, r) })
}

func has(host *mo.HostSystem, r ref) bool {
	return slices.Contains(host.Datastore, r) || slices.Contains(host.Network, r)
}

// keepHost narrows the site to the host that a machine is on already.
func (s *site) keepHost(host *ref) {
	if at := slices.IndexFunc(s.hosts, func(h mo.HostSystem) bool { return host != nil && h.Self == *host }); at >= 0 {
		s.hosts = s.hosts[at : at+1]
	}
}

func freeMemoryMB(host *mo.HostSystem) int64 {
	return host.Summary.Hardware.MemorySize>>20 - int64(host.Summary.QuickStats.OverallMemoryUsage)
}

// choose finds an inventory's object by its id, or else by one of its names. An
// id may come from another tool, so one that matches nothing is not an error.
func choose(t tree, noun string, wanted inventory.Meta, names func(ref) []string) (ref, error) {
	var known []string
	var matches []ref
	for r := range t {
		own := names(r)
		if len(own) == 0 {
			continue
		}
		if isID(r, cmp.Or(wanted.ID, wanted.Name)) {
			return r, nil
		}
		if known = append(known, own[0]); slices.Contains(own, wanted.Name) {
			matches = append(matches, r)
		}
	}
	switch slices.Sort(known); len(matches) {
	case 0:
		return ref{}, provider.Refusef("there is no %s %q%s", noun, wanted.Name, suggest.Hint(wanted.Name, known))
	case 1:
		return matches[0], nil
	}
	return ref{}, provider.Refusef("%d objects could be the %s %q; name it by its id", len(matches), noun, wanted.Name)
}

// network finds a network that the site's hosts are on, and keeps only those hosts.
func (s *site) network(ctx context.Context, wanted inventory.Network) (ref, error) {
	t, err := s.readTree(ctx, s.datacenter, kindNetwork)
	if err != nil {
		return ref{}, err
	}
	chosen, err := choose(t, "network on "+s.name+" named", wanted.Meta, func(r ref) []string {
		if s.reach(r) == 0 {
			return nil
		}
		return []string{t[r].name}
	})
	if err == nil {
		s.require(chosen)
	}
	return chosen, err
}

// folder finds a path below the datacenter's machines. What is missing is made
// if create is set, and otherwise gives nil.
func (c *conn) folder(ctx context.Context, datacenter ref, path string, create bool) (*object.Folder, error) {
	if path == "" && c.isVMC() {
		path = vmcFolder
	}
	top, err := fetch[mo.Datacenter](ctx, c, datacenter, "vmFolder")
	if err != nil {
		return nil, err
	}
	folder := object.NewFolder(c.vim, top.VmFolder)
	for name := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' }) {
		child, err := c.child(ctx, folder, name)
		if child == nil && err == nil && create {
			if _, err = folder.CreateFolder(ctx, escape(name)); err == nil || isFault[*types.DuplicateName](err) {
				child, err = c.child(ctx, folder, name)
			}
		}
		if folder, _ = child.(*object.Folder); folder == nil {
			if err == nil && create {
				err = provider.Refusef("%q in the folderName %q is not a folder", name, path)
			}
			return nil, err
		}
	}
	return folder, nil
}

func (c *conn) child(ctx context.Context, folder *object.Folder, name string) (object.Reference, error) {
	return object.NewSearchIndex(c.vim).FindChild(ctx, folder, escape(name))
}
