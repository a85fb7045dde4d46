package web

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/tagplane/tagplane/internal/check/tagusage"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

const (
	// A catalogue depends only on the library's version, so it may be kept long.
	catalogueLifetime = 30 * time.Minute
	maxUsers          = 25
)

// tagEntry is a tag's users, cut down to what the pages show.
type tagEntry struct {
	tag.Tag
	Label                   string
	Offered, Asked, Written users
	// Wanting is set if a hard constraint needs the tag and nothing offers it.
	Wanting bool
}

type users struct {
	tally string
	first []*tagusage.User
	more  int
}

func usersOf(all []*tagusage.User) users {
	if len(all) == 0 {
		return users{}
	}
	first := slices.Clone(all[:min(len(all), maxUsers)])
	return users{tagusage.Tally(all), first, len(all) - len(first)}
}

func (u users) String() string { return u.tally }

func (v *visit) catalogue(l *library) ([]*tagEntry, bool, error) {
	service, who := v.Service, v.who
	return await(v, topic{"tags", l.version, catalogueLifetime}, func(ctx context.Context) ([]*tagEntry, error) {
		usage, err := service.TagUsage(ctx, who, apitypes.Sweep{Stored: true})
		if err != nil {
			return nil, err
		}
		return mapped(usage.Tags, func(e *tagusage.Entry) *tagEntry {
			needed := slices.ContainsFunc(e.AskedBy, func(u *tagusage.User) bool { return !u.Soft && !strings.HasPrefix(u.Constraint, "!") })
			wanting := needed && len(e.OfferedBy) == 0 && !e.AnyValue
			return &tagEntry{e.Tag, e.Label(), usersOf(e.OfferedBy), usersOf(e.AskedBy), usersOf(e.WrittenBy), wanting}
		}), nil
	})
}

type tagsPage struct {
	Search  string
	Only    []option
	Working bool
	Entries []*tagEntry
	Pager   pager
}

func showTags(v *visit) error {
	library, err := v.library()
	if err != nil {
		return err
	}
	all, ready, err := v.catalogue(library)
	if err != nil {
		return err
	}
	only := v.form.Get("only")
	p := tagsPage{Search: v.form.Get("q"), Working: !ready, Only: []option{
		{"", "All tags", only == ""},
		{"wanting", "Needed, but not offered", only == "wanting"},
		{"idle", "Offered, but not asked for", only == "idle"},
	}}
	search := strings.ToLower(strings.TrimSpace(p.Search))
	found := slices.DeleteFunc(slices.Clone(all), func(e *tagEntry) bool {
		idle := e.Offered.first != nil && e.Asked.first == nil
		return only == "wanting" && !e.Wanting || only == "idle" && !idle || !strings.Contains(strings.ToLower(e.Label), search)
	})
	p.Entries, p.Pager = paged(v, "page", found)
	return v.show(page{Name: "tags", Title: "Tags", Body: p, Address: v.here(), Refresh: refreshUnless(ready)})
}

type taxonomyPage struct {
	Keys  []inventory.TagKey
	Pager pager
}

func showTaxonomy(v *visit) error {
	estate, err := v.Service.Estate(v.ctx, v.who)
	if err != nil {
		return err
	}
	var p taxonomyPage
	p.Keys, p.Pager = paged(v, "page", estate.Inventory.Taxonomy)
	return v.show(page{Name: "taxonomy", Title: "Taxonomy", Body: p})
}
