// Package provider is what tagplane asks of a cloud, and the plumbing that the
// clouds share. Each cloud is a package below it, and imports its own SDK.
package provider

import (
	"context"
	"io"

	"github.com/tagplane/tagplane/inventory"
)

// Tagger reads and writes the tags of one account's live resources. It is safe
// for concurrent use.
type Tagger interface {
	// List yields the resources with their tags, a page at a time, and stops
	// after an error. It uses q to save calls, and may yield more than q matches.
	List(ctx context.Context, q Query) Listing

	// Read returns one resource as it is now, never from a cache, or ErrGone.
	Read(ctx context.Context, id string) (Resource, error)

	// Write changes the tags of a resource that was just read, and leaves its
	// other tags alone. It returns once the cloud has finished. If a
	// precondition shows that current is out of date it returns ErrConflict,
	// and the caller reads and decides again.
	Write(ctx context.Context, current Resource, change Change) error
}

// Discoverer reads what an account offers to place on.
type Discoverer interface {
	// Discover returns the account, with the regions that were read and its
	// connection as given, and their objects, with the cloud's tags as
	// ExternalTags. An account that names regions is read only in those. A kind
	// that the credentials may not read goes in NotImported, with a warning.
	// Zones and projects are the caller's to add.
	Discover(ctx context.Context) (*inventory.Inventory, error)
}

// Provider is an open account. Close ends its session, if it has one.
type Provider interface {
	Identifier
	Tagger
	Discoverer
	io.Closer
}

// Opener connects to an account.
type Opener func(ctx context.Context, account inventory.Account, env Env) (Provider, error)
