package apitypes

import (
	"cmp"
	"slices"
	"strconv"
)

// The sizes of a page.
const (
	defaultPage = 100
	MaxPage     = 1000
)

// Paging chooses a page of a list.
type Paging struct {
	Cursor string `query:"cursor" doc:"The previous page's next."`
	Limit  int    `query:"limit" doc:"From 1 to 1000; 100 if left out."`
}

// Page is a part of a list.
type Page[T any] struct {
	Items []T    `json:"items"`
	Next  string `json:"next,omitempty" doc:"The cursor of the next page; left out on the last."`
}

// Number returns the cursor of a list that is ordered by a number, or 0 for its first page.
func (p Paging) Number() (int64, error) {
	number, err := strconv.ParseInt(cmp.Or(p.Cursor, "0"), 10, 64)
	if err != nil || number < 0 {
		return 0, Invalid.Errorf("the cursor is not one that a page gave")
	}
	return number, nil
}

// FetchPage asks for one item more than fits, to learn whether there is another page.
func FetchPage[T any](paging Paging, cursor func(T) string, fetch func(limit int) ([]T, error)) (*Page[T], error) {
	size := cmp.Or(paging.Limit, defaultPage)
	if size < 1 || size > MaxPage {
		return nil, Invalid.Errorf("a page holds 1 to %d items, not %d", MaxPage, size)
	}
	items, err := fetch(size + 1)
	if err != nil {
		return nil, err
	}
	page := &Page[T]{Items: append([]T{}, items[:min(size, len(items))]...)}
	if len(items) > size {
		page.Next = cursor(items[size-1])
	}
	return page, nil
}

// SortedPage sorts all items by their keys, and returns a page of them.
func SortedPage[T any](paging Paging, key func(T) string, all []T) (*Page[T], error) {
	slices.SortFunc(all, func(a, b T) int { return cmp.Compare(key(a), key(b)) })
	return FetchPage(paging, key, func(int) ([]T, error) {
		return slices.DeleteFunc(all, func(item T) bool { return key(item) <= paging.Cursor }), nil
	})
}
