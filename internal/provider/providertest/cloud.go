package providertest

import (
	"slices"
	"strconv"
	"sync"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/tag"
)

// Cloud is the state of a fake cloud. A strict fake embeds it, and adds the
// cloud's wire format and rules: its handlers call Admit, Page, Get and Update.
type Cloud struct {
	Faults
	describe func(name string) provider.Resource

	mu        sync.Mutex
	order     []string
	resources map[string]provider.Resource
	changes   int
	id        string
}

// NewCloud returns an empty cloud, in which Create makes what describe returns.
func NewCloud(describe func(name string) provider.Resource) *Cloud {
	return &Cloud{describe: describe, id: "123456789012", resources: map[string]provider.Resource{}}
}

// ID returns the id that the cloud gives as its own.
func (c *Cloud) ID() (id string) {
	c.locked(func() { id = c.id })
	return id
}

// SetID makes the cloud answer as another one would, or with "" hide its id.
func (c *Cloud) SetID(id string) { c.locked(func() { c.id = id }) }

// Create implements Fake.
func (c *Cloud) Create(name string, tags tag.Set) string {
	r := c.describe(name)
	r.Tags = tags
	c.Put(r)
	return r.ID
}

// Put adds or replaces a resource of any type.
func (c *Cloud) Put(r provider.Resource) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, exists := c.resources[r.ID]; !exists {
		c.order = append(c.order, r.ID)
	}
	c.store(r)
}

// store gives r a new Version. The caller holds c.mu.
func (c *Cloud) store(r provider.Resource) {
	c.changes++
	r.Tags = tag.NewSet(r.Tags...)
	r.Version = strconv.Itoa(c.changes)
	c.resources[r.ID] = r
}

// Get returns a resource. Its Version changes whenever its tags are written.
func (c *Cloud) Get(id string) (provider.Resource, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	r, ok := c.resources[id]
	r.Tags = slices.Clone(r.Tags)
	return r, ok
}

// Page returns up to size resources that q matches, oldest first, from a cursor
// that starts at 0. The next cursor is 0 after the last page.
func (c *Cloud) Page(q provider.Query, cursor, size int) (page []provider.Resource, next int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i := cursor; i < len(c.order); i++ {
		r, ok := c.resources[c.order[i]]
		if !ok || !q.Matches(r) {
			continue
		}
		if len(page) == size {
			return page, i
		}
		r.Tags = slices.Clone(r.Tags)
		page = append(page, r)
	}
	return page, 0
}

// Update is one tag write: it stores the tags that edit returns, unless writes
// are being dropped. It returns provider.ErrGone or edit's error. edit must not
// call c.
func (c *Cloud) Update(id string, edit func(provider.Resource) (tag.Set, error)) error {
	lands := c.AdmitWrite()
	c.mu.Lock()
	defer c.mu.Unlock()
	r, ok := c.resources[id]
	if !ok {
		return provider.ErrGone
	}
	r.Tags = slices.Clone(r.Tags)
	tags, err := edit(r)
	if err == nil && lands {
		r.Tags = tags
		c.store(r)
	}
	return err
}

// Tags implements Fake.
func (c *Cloud) Tags(id string) tag.Set {
	r, _ := c.Get(id)
	return r.Tags
}

// SetTag implements Fake.
func (c *Cloud) SetTag(id string, t tag.Tag) {
	c.locked(func() {
		r := c.resources[id]
		r.Tags = append(slices.DeleteFunc(r.Tags, func(old tag.Tag) bool { return old.Key == t.Key }), t)
		c.store(r)
	})
}

// Untag takes all tags off a resource, as someone else would.
func (c *Cloud) Untag(id string) {
	c.locked(func() {
		r := c.resources[id]
		r.Tags = nil
		c.store(r)
	})
}

// Delete implements Fake. The resource's place stays, so that cursors hold.
func (c *Cloud) Delete(id string) {
	c.locked(func() {
		delete(c.resources, id)
		if i := slices.Index(c.order, id); i >= 0 {
			c.order[i] = ""
		}
	})
}

func (c *Cloud) locked(f func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	f()
}
