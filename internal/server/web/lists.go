package web

import (
	"slices"
	"strconv"

	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server/service"
)

const pageSize = 50

// pager links to a list's other pages.
type pager struct{ Span, Previous, Next string }

// paged returns the page of items that the field names.
func paged[T any](v *visit, field string, items []T) ([]T, pager) {
	last := max((len(items)+pageSize-1)/pageSize, 1)
	number, _ := strconv.Atoi(v.form.Get(field))
	number = min(max(number, 1), last)
	from := (number - 1) * pageSize
	to := min(number*pageSize, len(items))
	p := pager{Span: words.Number(from+1) + " to " + words.Number(to) + " of " + words.Number(len(items))}
	if number > 1 {
		p.Previous = v.here(field, strconv.Itoa(number-1))
	}
	if number < last {
		p.Next = v.here(field, strconv.Itoa(number+1))
	}
	return items[from:to], p
}

func (v *visit) paging() apitypes.Paging {
	return apitypes.Paging{Cursor: v.form.Get("cursor"), Limit: pageSize}
}

// cursorPager is for a list that the store pages, which goes only forwards.
func (v *visit) cursorPager(next string) (p pager) {
	if v.form.Get("cursor") != "" {
		p.Previous = v.here("cursor", "")
	}
	if next != "" {
		p.Next = v.here("cursor", next)
	}
	return p
}

// everyPage collects the whole of a short list.
func everyPage[T any](fetch func(apitypes.Paging) (*apitypes.Page[T], error)) (all []T, _ error) {
	for paging := (apitypes.Paging{Limit: apitypes.MaxPage}); ; {
		page, err := fetch(paging)
		if err != nil {
			return nil, err
		}
		if all, paging.Cursor = append(all, page.Items...), page.Next; page.Next == "" {
			return all, nil
		}
	}
}

// option is one entry of a select.
type option struct {
	Value, Text string
	Selected    bool
}

// options offers values, after an empty one if that has a text. A chosen value
// that is not among them is added, so that the form shows what was asked.
func options[T ~string](empty, chosen string, values []T) (all []option) {
	if empty != "" {
		all = append(all, option{"", empty, chosen == ""})
	}
	if chosen != "" && !slices.Contains(values, T(chosen)) {
		values = append(slices.Clone(values), T(chosen))
	}
	for _, value := range values {
		all = append(all, option{string(value), string(value), string(value) == chosen})
	}
	return all
}

func mapped[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func projectNames(estate *service.Estate) (names []string) {
	for i := range estate.Inventory.Projects {
		names = append(names, estate.Inventory.Projects[i].Name)
	}
	return names
}

// projectFilter offers the visitor's projects, of which there are none before the first inventory.
func (v *visit) projectFilter() []option {
	var names []string
	if estate, err := v.Service.Estate(v.ctx, v.who); err == nil {
		names = projectNames(estate)
	}
	return options("All projects", v.form.Get("project"), names)
}
