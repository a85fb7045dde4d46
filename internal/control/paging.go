package control

import (
	"cmp"
	"slices"

	"github.com/tagplane/tagplane/internal/wire"
)

func pageSize(paging wire.Paging) (int, error) {
	size := cmp.Or(paging.Limit, wire.DefaultPage)
	if size < 1 || size > wire.LargestPage {
		return 0, wire.Invalid.Errorf("a page holds 1 to %d items, not %d", wire.LargestPage, size)
	}
	return size, nil
}

// fetchPage asks for one item more than fits, to learn whether there is another page.
func fetchPage[T any](paging wire.Paging, cursor func(T) string, fetch func(limit int) ([]T, error)) (*wire.Page[T], error) {
	size, err := pageSize(paging)
	if err != nil {
		return nil, err
	}
	items, err := fetch(size + 1)
	if err != nil {
		return nil, err
	}
	page := &wire.Page[T]{Items: append([]T{}, items[:min(size, len(items))]...)}
	if len(items) > size {
		page.Next = cursor(items[size-1])
	}
	return page, nil
}

// sortedPage sorts all items by their keys, and returns a page of them.
func sortedPage[T any](paging wire.Paging, key func(T) string, all []T) (*wire.Page[T], error) {
	slices.SortFunc(all, func(a, b T) int { return cmp.Compare(key(a), key(b)) })
	return fetchPage(paging, key, func(int) ([]T, error) {
		return slices.DeleteFunc(all, func(item T) bool { return key(item) <= paging.Cursor }), nil
	})
}
