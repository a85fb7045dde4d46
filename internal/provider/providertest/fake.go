// Package providertest is the contract that every provider passes, and the
// state that the clouds' strict fakes keep.
package providertest

import (
	"context"
	"math"
	"time"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/tag"
)

// Fake is the back door of a fake cloud: what other people and bad luck do to
// it. *Cloud implements it, for fakes to embed.
type Fake interface {
	// Create adds a resource, and returns its provider.Resource.ID.
	Create(name string, tags tag.Set) (id string)
	// Tags returns a resource's tags.
	Tags(id string) tag.Set
	// SetTag gives a key this one value, as someone else would.
	SetTag(id string, t tag.Tag)
	// Delete removes a resource.
	Delete(id string)
	// Throttle makes the next n requests fail as the cloud's rate limit does.
	Throttle(n int)
	// DropWrites makes tag writes succeed without effect, until it is turned off.
	DropWrites(drop bool)
	// BeforeWrite runs f once, when the next tag write arrives and before its
	// precondition is checked. f may call the other methods.
	BeforeWrite(f func())
	// Requests counts all requests, and Writes those that write tags.
	Requests() int
	Writes() int
}

// Env returns an environment with these variables, no rate limit and no pauses.
func Env(variables map[string]string) provider.Env {
	return provider.Env{
		Getenv: func(name string) string { return variables[name] },
		Rate:   math.MaxFloat64,
		Sleep:  func(ctx context.Context, _ time.Duration) error { return ctx.Err() },
	}
}
