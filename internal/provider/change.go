package provider

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tagplane/tagplane/tag"
)

// Change is what one write does to one resource. A changed value is in both
// sets: the old one in Remove and the new one in Add.
type Change struct {
	// Remove holds tags exactly as they were read.
	Remove tag.Set
	Add    tag.Set
	// Propagated are those of the added keys that are to be among Resource.Propagated.
	Propagated []string
}

// IsEmpty reports whether there is nothing to write.
func (c Change) IsEmpty() bool { return len(c.Remove)+len(c.Add) == 0 }

// Deleted returns the removed tags whose keys get no new value. Where writing a
// key replaces its value, these are the only ones to delete.
func (c Change) Deleted() tag.Set {
	return slices.DeleteFunc(slices.Clone(c.Remove), func(t tag.Tag) bool { return c.Add.HasKey(t.Key) })
}

// Apply returns tags after the change, for clouds that replace the whole set.
func (c Change) Apply(tags tag.Set) tag.Set {
	return tag.Union(slices.DeleteFunc(slices.Clone(tags), c.Remove.Has), c.Add)
}

// TagCalls are a cloud's two calls for one resource, where adding and removing
// cannot be done at once.
type TagCalls struct {
	// Add and Remove do all or nothing, and are never given an empty set.
	Add, Remove func(context.Context, tag.Set) error
	// Shows, if set, reports whether the resource has the tags that were added.
	Shows func(context.Context, tag.Set) (bool, error)
	// Excess is by how many tags the resource would pass its limit if all were
	// added before any is removed.
	Excess int
}

// restoreTimeout bounds putting tags back, which a cancelled write must still do.
const restoreTimeout = time.Minute

// Write adds before it removes, so that a refusal loses no tag. As many as the
// limit forces are removed first, and put back if the new ones are refused.
func (c TagCalls) Write(ctx context.Context, add, remove tag.Set) error {
	forced := min(max(c.Excess, 0), len(remove))
	first := remove[:forced]
	last := remove[forced:]
	if err := c.remove(ctx, first); err != nil {
		return err
	}
	if err := c.add(ctx, add, len(remove) > 0); err != nil {
		return errors.Join(err, c.restore(ctx, first))
	}
	return c.remove(ctx, last)
}

func (c TagCalls) remove(ctx context.Context, tags tag.Set) error {
	if len(tags) == 0 {
		return nil
	}
	return c.Remove(ctx, tags)
}

func (c TagCalls) add(ctx context.Context, tags tag.Set, replacing bool) error {
	if len(tags) == 0 {
		return nil
	}
	if err := c.Add(ctx, tags); err != nil || !replacing || c.Shows == nil {
		return err
	}
	shown, err := c.Shows(ctx, tags)
	if err == nil && !shown {
		return errors.New("the cloud accepted the new tags but does not show them, so the old ones stay")
	}
	return err
}

func (c TagCalls) restore(ctx context.Context, tags tag.Set) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), restoreTimeout)
	defer cancel()
	if err := c.add(ctx, tags, false); err != nil {
		// Its kind is dropped: the caller acts on why the write failed.
		return fmt.Errorf("putting back %q: %s", tags.Strings(), err.Error())
	}
	return nil
}
