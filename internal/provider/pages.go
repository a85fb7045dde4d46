package provider

import (
	"errors"
	"iter"
)

// Pages yields a listing a page at a time, and stops after an error. fetch gets
// the zero cursor first, and returns it as next with the last page.
func Pages[T any, Cursor comparable](fetch func(at Cursor) (page []T, next Cursor, err error)) iter.Seq2[[]T, error] {
	return func(yield func([]T, error) bool) {
		var at, end Cursor
		for seen := map[Cursor]bool{}; ; {
			page, next, err := fetch(at)
			if err == nil && seen[next] {
				err = errors.New("the pages of a listing go round in a circle")
			}
			if err != nil {
				yield(nil, err)
				return
			}
			if !yield(page, nil) || next == end {
				return
			}
			at = next
			seen[next] = true
		}
	}
}

// All reads a whole listing, or fails: it never returns a part.
func All[T any](pages iter.Seq2[[]T, error]) ([]T, error) {
	var all []T
	for page, err := range pages {
		if err != nil {
			return nil, err
		}
		all = append(all, page...)
	}
	return all, nil
}

// Listing is pages of resources.
type Listing = iter.Seq2[[]Resource, error]

// Resources converts a listing's items, and leaves out those that convert reports false for.
func Resources[T any](pages iter.Seq2[[]T, error], convert func(T) (Resource, bool)) Listing {
	return func(yield func([]Resource, error) bool) {
		for page, err := range pages {
			resources := make([]Resource, 0, len(page))
			for _, item := range page {
				if r, ok := convert(item); ok {
					resources = append(resources, r)
				}
			}
			if !yield(resources, err) {
				return
			}
		}
	}
}

// Chain yields one listing after another, and stops after an error.
func Chain(listings ...Listing) Listing {
	return func(yield func([]Resource, error) bool) {
		for _, listing := range listings {
			for page, err := range listing {
				if !yield(page, err) || err != nil {
					return
				}
			}
		}
	}
}

// Failed is a listing that could not start.
func Failed(err error) Listing {
	return func(yield func([]Resource, error) bool) { yield(nil, err) }
}
