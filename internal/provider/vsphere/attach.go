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

// taggable is an inventory object or a disk, which have different calls for tags.
type taggable interface {
	// describe returns the resource without the tags that attached gives.
	describe(ctx context.Context) (provider.Resource, error)
	accepts(e entry) bool
	attached(ctx context.Context) ([]entry, error)
	attach(ctx context.Context, e entry) error
	detach(ctx context.Context, e entry) error
}

// entity attaches tags one by one, because the batch calls report a failed item
// inside a success.
type entity struct {
	*conn
	ref ref
}

func (o entity) accepts(e entry) bool { return e.fits(o.ref.Type) }

func (o entity) attached(ctx context.Context) ([]entry, error) {
	ids, err := o.tagging.ListAttachedTags(ctx, o.ref)
	if err != nil {
		return nil, brief("listing its tags", err)
	}
	return o.entries(ctx, ids)
}

func (o entity) attach(ctx context.Context, e entry) error {
	return o.tagging.AttachTag(ctx, e.id, o.ref)
}

func (o entity) detach(ctx context.Context, e entry) error {
	return o.tagging.DetachTag(ctx, e.id, o.ref)
}

// tagsOf returns the tags of many objects, with one request for each page of them.
func (c *conn) tagsOf(ctx context.Context, objects []ref) (map[ref]tag.Set, error) {
	result := make(map[ref]tag.Set, len(objects))
	for batch := range slices.Chunk(objects, pageSize) {
		references := make([]mo.Reference, len(batch))
		for i, r := range batch {
			references[i] = r
		}
		answers, err := c.tagging.ListAttachedTagsOnObjects(ctx, references)
		if err != nil {
			return nil, brief("listing tags", err)
		}
		var ids []string
		for _, answer := range answers {
			ids = append(ids, answer.TagIDs...)
		}
		slices.Sort(ids)
		entries, err := c.entries(ctx, slices.Compact(ids))
		if err != nil {
			return nil, err
		}
		byID := make(map[string]tag.Tag, len(entries))
		for _, e := range entries {
			byID[e.id] = e.tag()
		}
		for _, answer := range answers {
			for _, id := range answer.TagIDs {
				if t, ok := byID[id]; ok {
					result[answer.ObjectID.Reference()] = append(result[answer.ObjectID.Reference()], t)
				}
			}
		}
	}
	return result, nil
}

// onOccupied says what to do about a tag that is in the way of a new one, in a
// category that takes one tag per object. nil detaches it.
type onOccupied func(occupant, wanted entry) error

// retag makes a change. All that can be refused is found out before the first
// tag comes off.
func (c *conn) retag(ctx context.Context, target taggable, change provider.Change, occupied onOccupied) error {
	held, err := target.attached(ctx)
	if err != nil {
		return err
	}
	var kept, leaving []entry
	for _, e := range held {
		if slices.ContainsFunc(change.Remove, e.is) && !slices.ContainsFunc(change.Add, e.is) {
			leaving = append(leaving, e)
		} else {
			kept = append(kept, e)
		}
	}
	coming, err := c.newEntries(ctx, target, held, change.Add)
	if err != nil {
		return err
	}
	for _, e := range coming {
		at := slices.IndexFunc(kept, e.excludes)
		if at < 0 {
			continue
		}
		if occupied != nil {
			return occupied(kept[at], e)
		}
		leaving = append(leaving, kept[at])
	}
	return swap(ctx, target, leaving, coming)
}

// excludes reports whether an object cannot have both entries.
func (e entry) excludes(other entry) bool {
	return e.single() && e.category.ID == other.category.ID && e.id != other.id
}

// newEntries returns the entries for those of the wanted tags that are not held.
func (c *conn) newEntries(ctx context.Context, target taggable, held []entry, wanted tag.Set) ([]entry, error) {
	var coming []entry
	for _, t := range wanted {
		if slices.ContainsFunc(slices.Concat(held, coming), func(e entry) bool { return e.is(t) }) {
			continue
		}
		e, err := c.ensure(ctx, t)
		if err != nil {
			return nil, err
		}
		if !target.accepts(e) {
			return nil, provider.Refusef("the category %q is only for %v", e.category.Name, e.category.AssociableTypes)
		}
		rival := func(other entry) bool { return e.excludes(other) && slices.ContainsFunc(wanted, other.is) }
		if slices.ContainsFunc(slices.Concat(held, coming), rival) {
			return nil, provider.Refusef("the category %q takes one tag per object, and several are wanted", e.category.Name)
		}
		coming = append(coming, e)
	}
	return coming, nil
}

// swap attaches before it detaches, except where a category takes one tag per
// object: there the old tag goes first, and is put back if the new one is refused.
func swap(ctx context.Context, target taggable, leaving, coming []entry) error {
	for _, e := range coming {
		at := slices.IndexFunc(leaving, e.excludes)
		if at >= 0 {
			if err := target.detach(ctx, leaving[at]); err != nil {
				return brief(fmt.Sprintf("detaching %q", leaving[at].tag()), err)
			}
		}
		err := brief(fmt.Sprintf("attaching %q", e.tag()), target.attach(ctx, e))
		switch {
		case at < 0 && err != nil:
			return err
		case err != nil:
			restored := target.attach(context.WithoutCancel(ctx), leaving[at])
			return errors.Join(err, brief(fmt.Sprintf("putting back %q", leaving[at].tag()), restored))
		case at >= 0:
			leaving = slices.Delete(leaving, at, at+1)
		}
	}
	for _, e := range leaving {
		if err := target.detach(ctx, e); err != nil {
			return brief(fmt.Sprintf("detaching %q", e.tag()), err)
		}
	}
	return nil
}
