package vsphere

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/vmware/govmomi/vapi/tags"
	"golang.org/x/sync/errgroup"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/tag"
)

// catalog remembers categories and tags, since vCenter gives their names only
// one request at a time. What is attached to what is never remembered.
type catalog struct {
	categories memo[tags.Category]
	tags       memo[tags.Tag]
}

// memo holds values by id, for as long as a rename may go unnoticed.
type memo[T any] struct {
	mu      sync.Mutex
	entries map[string]remembered[T]
}

type remembered[T any] struct {
	value *T
	since time.Time
}

const (
	memory  = time.Minute
	lookups = 8 // at once
)

func (m *memo[T]) get(ctx context.Context, id string, read func(context.Context, string) (*T, error)) (*T, error) {
	m.mu.Lock()
	entry := m.entries[id]
	m.mu.Unlock()
	if time.Since(entry.since) < memory {
		return entry.value, nil
	}
	value, err := read(ctx, id)
	if err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.entries == nil {
		m.entries = map[string]remembered[T]{}
	}
	m.entries[id] = remembered[T]{value, time.Now()}
	return value, nil
}

// getAll leaves out what has been deleted since its id was listed.
func (m *memo[T]) getAll(ctx context.Context, ids []string, read func(context.Context, string) (*T, error)) ([]*T, error) {
	values := make([]*T, len(ids))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(lookups)
	for i, id := range ids {
		group.Go(func() (err error) {
			if values[i], err = m.get(ctx, id, read); errors.Is(err, provider.ErrGone) {
				return nil
			}
			return brief("reading the tag catalogue", err)
		})
	}
	err := group.Wait()
	return slices.DeleteFunc(values, func(value *T) bool { return value == nil }), err
}

// entry is a tag of the catalogue with its category.
type entry struct {
	id, name string
	category *tags.Category
}

func (e entry) tag() tag.Tag { return tag.Tag{Key: e.category.Name, Value: e.name} }

// is reports whether t names the entry. A key alone stands for the tag that is
// named like its category.
func (e entry) is(t tag.Tag) bool {
	if !strings.EqualFold(t.Key, e.category.Name) {
		return false
	}
	return t.Value == e.name || namesItself(t) && namesItself(e.tag())
}

func namesItself(t tag.Tag) bool { return t.Value == "" || strings.EqualFold(t.Key, t.Value) }

func (e entry) single() bool { return e.category.Cardinality == "SINGLE" }

func (e entry) fits(kind string) bool {
	return len(e.category.AssociableTypes) == 0 || slices.ContainsFunc(e.category.AssociableTypes, func(allowed string) bool {
		return strings.TrimPrefix(allowed, "urn:vim25:") == kind
	})
}

func setOf(entries []entry) tag.Set {
	set := make(tag.Set, len(entries))
	for i, e := range entries {
		set[i] = e.tag()
	}
	return tag.NewSet(set...)
}

// entries looks up tags by id.
func (c *conn) entries(ctx context.Context, ids []string) ([]entry, error) {
	found, err := c.catalog.tags.getAll(ctx, ids, c.tagging.GetTag)
	if err != nil {
		return nil, err
	}
	var entries []entry
	for _, t := range found {
		category, err := c.catalog.categories.get(ctx, t.CategoryID, c.tagging.GetCategory)
		if errors.Is(err, provider.ErrGone) {
			continue
		} else if err != nil {
			return nil, brief("reading the tag catalogue", err)
		}
		entries = append(entries, entry{t.ID, t.Name, category})
	}
	return entries, nil
}

// entryNamed looks up a tag by name. The category may be given by its id.
func (c *conn) entryNamed(ctx context.Context, categoryName, name string) (entry, bool, error) {
	category, err := c.findCategory(ctx, categoryName)
	if category == nil {
		return entry{}, false, err
	}
	found, err := c.findTag(ctx, category, tag.Tag{Key: category.Name, Value: name})
	if found == nil {
		return entry{}, false, err
	}
	return entry{found.ID, found.Name, category}, true, nil
}

// ensure returns the catalogue's entry for t, and makes what is missing.
// Nothing is ever deleted from the catalogue: other objects may use it.
func (c *conn) ensure(ctx context.Context, t tag.Tag) (entry, error) {
	category, err := findOrMake(c,
		func() (*tags.Category, error) { return c.findCategory(ctx, t.Key) },
		func() (string, error) {
			return c.tagging.CreateCategory(ctx, &tags.Category{Name: t.Key, Cardinality: "MULTIPLE", Description: madeBy})
		})
	if err != nil {
		return entry{}, brief(fmt.Sprintf("the category %q", t.Key), err)
	}
	name := cmp.Or(t.Value, t.Key)
	found, err := findOrMake(c,
		func() (*tags.Tag, error) { return c.findTag(ctx, category, t) },
		func() (string, error) {
			return c.tagging.CreateTag(ctx, &tags.Tag{Name: name, CategoryID: category.ID, Description: madeBy})
		})
	if err != nil {
		return entry{}, brief(fmt.Sprintf("the tag %q", t), err)
	}
	return entry{found.ID, found.Name, category}, nil
}

const madeBy = "Created by tagplane"

func findOrMake[T any](c *conn, find func() (*T, error), create func() (string, error)) (*T, error) {
	if found, err := find(); found != nil || err != nil {
		return found, err
	}
	c.creating.Lock()
	defer c.creating.Unlock()
	if found, err := find(); found != nil || err != nil {
		return found, err
	}
	if _, err := create(); err != nil && !alreadyExists(err) {
		return nil, err
	}
	if found, err := find(); found != nil || err != nil {
		return found, err
	}
	return nil, provider.Refusef("vCenter has one of that name already, in another letter case or hidden from this user")
}

// findCategory ignores letter case, as vCenter does when it refuses a second one.
func (c *conn) findCategory(ctx context.Context, name string) (match *tags.Category, err error) {
	ids, err := c.tagging.ListCategories(ctx)
	if err != nil {
		return nil, err
	}
	slices.Sort(ids)
	categories, err := c.catalog.categories.getAll(ctx, ids, c.tagging.GetCategory)
	for _, category := range categories {
		if category.Name == name || category.ID == name || match == nil && strings.EqualFold(category.Name, name) {
			match = category
		}
	}
	return match, err
}

func (c *conn) findTag(ctx context.Context, category *tags.Category, wanted tag.Tag) (*tags.Tag, error) {
	ids, err := c.tagging.ListTagsForCategory(ctx, category.ID)
	if errors.Is(err, provider.ErrGone) {
		return nil, errors.New("its category has just been deleted")
	} else if err != nil {
		return nil, err
	}
	candidates, err := c.catalog.tags.getAll(ctx, ids, c.tagging.GetTag)
	for _, t := range candidates {
		if (entry{t.ID, t.Name, category}).is(wanted) {
			return t, nil
		}
	}
	return nil, err
}
