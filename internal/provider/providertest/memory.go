package providertest

import (
	"context"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/tag"
)

// MemoryPageSize is the size of a Memory's pages.
const MemoryPageSize = 50

// Memory is a provider.Tagger with no wire in between, for testing what sits
// above the providers. Its writes have a precondition.
type Memory struct{ *Cloud }

// NewMemory returns an empty cloud in which Create makes a VM whose ID is its name.
func NewMemory() Memory {
	return Memory{NewCloud(func(name string) provider.Resource {
		return provider.Resource{ID: name, Name: name, Type: provider.VM}
	})}
}

// admit waits out throttling, as a provider does.
func (m Memory) admit(ctx context.Context) error {
	for !m.Admit() {
		continue
	}
	return ctx.Err()
}

// Identify implements provider.Identifier.
func (m Memory) Identify(context.Context) (provider.Identity, error) {
	return provider.NewIdentity("cloud", m.ID(), ""), nil
}

// List implements provider.Tagger.
func (m Memory) List(ctx context.Context, q provider.Query) provider.Listing {
	return provider.Pages(func(at int) ([]provider.Resource, int, error) {
		page, next := m.Page(q, at, MemoryPageSize)
		return page, next, m.admit(ctx)
	})
}

// Read implements provider.Tagger.
func (m Memory) Read(ctx context.Context, id string) (provider.Resource, error) {
	r, found := m.Get(id)
	if err := m.admit(ctx); err != nil || found {
		return r, err
	}
	return r, provider.ErrGone
}

// Write implements provider.Tagger.
func (m Memory) Write(ctx context.Context, current provider.Resource, change provider.Change) error {
	if err := m.admit(ctx); err != nil {
		return err
	}
	return m.Update(current.ID, func(r provider.Resource) (tag.Set, error) {
		if r.Version != current.Version {
			return nil, provider.ErrConflict
		}
		return change.Apply(r.Tags), nil
	})
}
