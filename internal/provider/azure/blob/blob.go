// Package blob deletes blobs that an immutability policy may protect. One that
// cannot go yet is marked with a tag, and a lifecycle rule removes it later.
package blob

import (
	"context"
	"errors"
	"time"
)

// The tag that asks the lifecycle rule to delete a blob.
const (
	MarkKey   = "blob-marked-for-deletion"
	MarkValue = "true"
)

// maxTags is the most tags that one blob can have.
const maxTags = 10

// Blob is a blob as it was listed.
type Blob struct {
	Name      string    `json:"name"`
	Type      Type      `json:"type"`
	Bytes     int64     `json:"bytes"`
	Snapshots int       `json:"snapshots,omitempty"`
	Written   time.Time `json:"written,omitzero"`
	// ETag changes with the content, but not with the tags.
	ETag string `json:"etag"`
}

// Type is a kind of blob, as Azure spells it.
type Type string

// Block is the only type that the lifecycle rule deletes.
const Block Type = "BlockBlob"

// The refusals that callers act on.
var (
	ErrNoContainer = errors.New("no such container")
	ErrNotFound    = errors.New("no such blob")
	ErrChanged     = errors.New("the blob has changed")
	ErrImmutable   = errors.New("an immutability policy protects the blob")
	ErrLegalHold   = errors.New("the blob is under a legal hold")
)

// Container holds blobs. A method that takes a Blob fails with ErrChanged if
// its content is no longer what was listed.
type Container interface {
	// List visits the blobs whose names start with prefix, in order of name.
	List(ctx context.Context, prefix string, visit func(Blob)) error
	// Delete deletes a blob and its snapshots.
	Delete(ctx context.Context, b Blob) error
	Tags(ctx context.Context, b Blob) (map[string]string, error)
	// ReplaceTags also fails with ErrChanged unless the blob has every tag of old.
	ReplaceTags(ctx context.Context, b Blob, old, tags map[string]string) error
}
