package vsphere

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/vmware/govmomi/vim25/mo"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/tag"
)

// Read implements provider.Tagger.
func (v *VCenter) Read(ctx context.Context, id string) (provider.Resource, error) {
	return connected(ctx, v, func(c *conn) (provider.Resource, error) { return c.read(ctx, id) })
}

// read asks the inventory first: the tags of a deleted object may outlive it.
func (c *conn) read(ctx context.Context, id string) (provider.Resource, error) {
	target, err := c.target(id)
	if err != nil {
		return provider.Resource{}, err
	}
	resource, err := target.describe(ctx)
	if err != nil {
		return provider.Resource{}, err
	}
	held, err := target.attached(ctx)
	if err != nil {
		return provider.Resource{}, orGone(ctx, target, err)
	}
	resource.Tags = tag.Union(resource.Tags, setOf(held))
	return resource, nil
}

// Write implements provider.Tagger.
func (v *VCenter) Write(ctx context.Context, current provider.Resource, change provider.Change) error {
	if slices.ContainsFunc(slices.Concat(change.Add, change.Remove), func(t tag.Tag) bool { return tag.IsStandard(t.Key) }) {
		return provider.Refusef("keys that start with %s cannot be changed", tag.StandardPrefix)
	}
	return v.do(ctx, func(c *conn) error {
		target, err := c.target(current.ID)
		if err != nil {
			return err
		}
		err = c.retag(ctx, target, change, func(occupant, wanted entry) error {
			kind := provider.ErrRefused
			if !current.Tags.Has(occupant.tag()) {
				kind = provider.ErrConflict
			}
			return provider.Mark(kind, fmt.Errorf("%q cannot be attached beside %q: the category takes one tag per object",
				wanted.tag(), occupant.tag()))
		})
		return orGone(ctx, target, err)
	})
}

// orGone finds out whether a failure of the tagging service means that the object
// has vanished: it answers that with 403, and a vanished tag with 404.
func orGone(ctx context.Context, target taggable, failed error) error {
	if failed == nil || ctx.Err() != nil {
		return failed
	}
	_, err := target.describe(ctx)
	switch {
	case errors.Is(classify(err), provider.ErrGone):
		return err
	case errors.Is(failed, provider.ErrGone):
		return errors.New(failed.Error())
	}
	return failed
}

func (c *conn) target(id string) (taggable, error) {
	if d, ok := c.parseDisk(id); ok {
		return d, nil
	}
	var r ref
	if !r.FromString(id) {
		return nil, fmt.Errorf("%q is not the id of a vSphere object, such as VirtualMachine:vm-42", id)
	}
	return entity{c, r}, nil
}

func (o entity) describe(ctx context.Context) (provider.Resource, error) {
	t, err := o.lineage(ctx, o.ref)
	if err != nil {
		return provider.Resource{}, err
	}
	resource := locate(t, o.ref, o.accountRegion(t)).Resource
	if o.ref.Type != kindVM {
		return resource, nil
	}
	vm, err := fetch[mo.VirtualMachine](ctx, o.conn, o.ref, "customValue")
	if err != nil || len(vm.CustomValue) == 0 {
		return resource, err
	}
	standard, err := o.attributes(ctx)
	resource.Tags = standard.tags(vm.CustomValue)
	return resource, err
}

// lineage returns an object and its ancestors.
func (c *conn) lineage(ctx context.Context, of ref) (tree, error) {
	ancestors, err := mo.Ancestors(ctx, c.vim, c.vim.ServiceContent.PropertyCollector, of)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", of, err)
	}
	t := tree{}
	t.add(ancestors...)
	return t, nil
}
