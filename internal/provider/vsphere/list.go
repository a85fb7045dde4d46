package vsphere

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/vmware/govmomi/vim25/mo"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/tag"
)

// commonType returns the name that every cloud has for a kind, or else the kind.
func commonType(kind string) provider.Type {
	switch kind {
	case kindVM:
		return provider.VM
	case kindNetwork, kindPortGroup, kindOpaque:
		return provider.Network
	}
	return provider.Type(kind)
}

// List yields each datacenter's objects, whose ID is as in VirtualMachine:vm-42,
// and its first-class disks. A machine's standard tags are shown with its others.
func (v *VCenter) List(ctx context.Context, q provider.Query) provider.Listing {
	return func(yield func([]provider.Resource, error) bool) {
		found, err := connected(ctx, v, func(c *conn) ([]located, error) { return c.locateAll(ctx, q) })
		if err != nil {
			yield(nil, err)
			return
		}
		for batch := range slices.Chunk(found, pageSize) {
			page, err := connected(ctx, v, func(c *conn) ([]provider.Resource, error) { return c.withTags(ctx, batch) })
			if !yield(page, err) || err != nil {
				return
			}
		}
		if q.Wants(provider.Disk, diskType) {
			disks, err := connected(ctx, v, func(c *conn) ([]provider.Resource, error) { return c.listDisks(ctx) })
			if errors.Is(err, provider.ErrDenied) && len(q.Types) == 0 {
				err = fmt.Errorf("%w; to leave disks out, name the types that you want", err)
			}
			yield(disks, err)
		}
	}
}

// located is a resource that lacks the tags which the REST API holds.
type located struct {
	ref ref
	provider.Resource
}

func locate(t tree, r ref, region string) located {
	_, scope := t.place(r)
	return located{r, provider.Resource{
		ID: r.String(), Name: t[r].name, Type: commonType(r.Type), NativeType: provider.Type(r.Type),
		Region: region, Scope: scope, Containers: t.folders(r),
	}}
}

// folders returns the IDs of the folders that hold an object, nearest first,
// without the datacenter's hidden one.
func (t tree) folders(of ref) (ids []string) {
	for at := t[of].parent; at != nil && at.Type == kindFolder; at = t[*at].parent {
		if above := t[*at].parent; above != nil && above.Type == kindFolder {
			ids = append(ids, at.String())
		}
	}
	return ids
}

func (c *conn) locateAll(ctx context.Context, q provider.Query) ([]located, error) {
	t, regions, err := c.regions(ctx)
	if err != nil {
		return nil, err
	}
	var found []located
	for _, region := range regions {
		machines, err := c.locateMachines(ctx, t, region, q)
		if err != nil {
			return nil, err
		}
		others, err := c.locateInfrastructure(ctx, t, region, q)
		if err != nil {
			return nil, err
		}
		found = slices.Concat(found, machines, others)
	}
	found = slices.DeleteFunc(found, func(l located) bool { return !q.Matches(l.Resource) })
	slices.SortFunc(found, func(a, b located) int { return cmp.Compare(a.ID, b.ID) })
	return found, nil
}

// locateMachines leaves out templates.
func (c *conn) locateMachines(ctx context.Context, t tree, region region, q provider.Query) ([]located, error) {
	if !q.Wants(provider.VM, kindVM) {
		return nil, nil
	}
	standard, err := c.attributes(ctx)
	if err != nil {
		return nil, err
	}
	machines, err := below[mo.VirtualMachine](ctx, c, region.ref, kindVM,
		"name", "parent", "customValue", "summary.config.template")
	var found []located
	for i := range machines {
		if vm := &machines[i]; !vm.Summary.Config.Template {
			t.add(vm.ManagedEntity)
			l := locate(t, vm.Self, region.name)
			l.Tags = standard.tags(vm.CustomValue)
			found = append(found, l)
		}
	}
	return found, err
}

func (c *conn) locateInfrastructure(ctx context.Context, t tree, region region, q provider.Query) ([]located, error) {
	var kinds []string
	if q.Wants(provider.Network, kindPortGroup, kindOpaque) {
		kinds = append(kinds, kindNetwork)
	}
	if q.Wants(kindDatastore) {
		kinds = append(kinds, kindDatastore)
	}
	if q.Wants(kindCluster, kindHost, kindPool) {
		kinds = append(kinds, kindCompute, kindHost, kindPool)
	}
	objects, err := c.readTree(ctx, region.ref, kinds...)
	maps.Copy(t, objects)
	var found []located
	for r := range objects {
		// The client shows neither a lone host's compute resource nor a root pool.
		if r.Type != kindCompute && !t.isRootPool(r) {
			found = append(found, locate(t, r, region.name))
		}
	}
	return found, err
}

func (t tree) isRootPool(r ref) bool {
	parent := t[r].parent
	return r.Type == kindPool && parent != nil && (parent.Type == kindCluster || parent.Type == kindCompute)
}

func (c *conn) withTags(ctx context.Context, batch []located) ([]provider.Resource, error) {
	refs := make([]ref, len(batch))
	for i, l := range batch {
		refs[i] = l.ref
	}
	tags, err := c.tagsOf(ctx, refs)
	if err != nil {
		return nil, err
	}
	page := make([]provider.Resource, len(batch))
	for i, l := range batch {
		page[i] = l.Resource
		page[i].Tags = tag.Union(l.Tags, tags[l.ref])
	}
	return page, nil
}
