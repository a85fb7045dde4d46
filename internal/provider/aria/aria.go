// Package aria reads an organization from VMware Aria Automation or VCF
// Automation, live or from saved replies: its inventory, templates, scripts and
// failed requests. Apart from logging in, it sends nothing but GET.
package aria

import (
	"context"
	"encoding/json"
	"errors"
	"iter"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/inventory"
)

// Source answers the read-only routes of Aria's API. A route is a path such as
// "/iaas/api/zones", with any query but that of paging. It must be safe for
// concurrent use.
type Source interface {
	// List yields each item of a listing once. It ends with an error unless it has yielded all.
	List(ctx context.Context, route string) iter.Seq2[json.RawMessage, error]
	// Get returns one object.
	Get(ctx context.Context, route string) (json.RawMessage, error)
}

var (
	// errNotOffered marks a route that a Source does not have or may not read,
	// which trying again would not change.
	errNotOffered = errors.New("the route is not offered")
	// errNotSaved is the errNotOffered of a folder that has no such file.
	errNotSaved = errors.New("no reply was saved")
	// errShifted marks a listing that lost an item between two pages.
	errShifted = errors.New("try again when less is changing")
)

// notOffered is an errNotOffered with words of its own.
type notOffered struct{ error }

func (notOffered) Is(target error) bool { return target == errNotOffered }

func (e notOffered) Unwrap() error { return e.error }

// Options say what to import.
type Options struct {
	// Templates and Hooks ask for those files. Templates that cannot be read then fail the import.
	Templates, Hooks bool
	// KeepSecrets leaves secrets in the files, and keeps every custom property.
	KeepSecrets bool
	// Progress, if set, is told how many listings and objects have been read.
	// The total grows as zones, projects and templates are found.
	Progress func(done, total int)
}

// Result is what an import found.
type Result struct {
	Inventory *inventory.Inventory
	Templates []Template
	// Scripts are those of Hooks, which name them by file.
	Scripts []File
	Hooks   []inventory.Hook
	// Warnings say what could not be carried over.
	Warnings diag.List
}

// File is a template or a script, ready to be written.
type File struct {
	// Name has no folder, and is safe and unique on every file system.
	Name string
	Text string
	// Redacted are the lines on which a secret was replaced.
	Redacted []int
}

// Import reads a whole organization. A hole in an inventory would turn into
// false findings, so it fails unless every listing that placement needs was
// read. Other kinds that are not offered go under NotImported.
func Import(ctx context.Context, source Source, options Options) (*Result, error) {
	estate, err := fetch(ctx, source, options)
	if err != nil {
		return nil, err
	}
	return convert(estate, options), nil
}
