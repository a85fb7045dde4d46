package web

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/tagplane/tagplane/internal/check/tagusage"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/inventory"
)

// A catalogue depends only on what its version covers, so it may be kept long.
const catalogueLifetime = 30 * time.Minute

// tagEntry is a tag's users, with their tallies.
type tagEntry struct {
	*tagusage.Entry
	Label                   string
	Offered, Asked, Written string
	// Wanting is set if a hard constraint needs the tag and nothing offers it.
	Wanting bool
}

func (v *visit) catalogue(l *library) ([]*tagEntry, bool, error) {
	service := v.Service
	who := v.who
	stored, err := service.StoredTagUses(v.ctx, who)
	if err != nil {
		return nil, false, err
	}
	return await(v, topic{"tags", l.version + digestOf(stored), catalogueLifetime}, func(ctx context.Context) (entries []*tagEntry, _ error) {
		usage, err := service.TagUsage(ctx, who, apitypes.Sweep{Stored: true})
		if err != nil {
			return nil, err
		}
		for _, key := range usage.Tags.With(stored).Keys() {
			for _, e := range key {
				entries = append(entries, newTagEntry(e, key))
			}
		}
		return entries, nil
	})
}

// newTagEntry also takes all the entries of its key, any of which serves a use that leaves the value open.
func newTagEntry(e *tagusage.Entry, key tagusage.Catalog) *tagEntry {
	offers := e.OfferedBy
	if e.AnyValue {
		offers = nil
		for _, value := range key {
			offers = append(offers, value.OfferedBy...)
		}
	}
	needed := slices.ContainsFunc(e.AskedBy, (*tagusage.User).Needs)
	return &tagEntry{e, e.Label(), tagusage.Tally(offers), tagusage.Tally(e.AskedBy), tagusage.Tally(e.WrittenBy), needed && len(offers) == 0}
}

type tagsPage struct {
	Search  string
	Only    []option
	Working *working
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
	p := tagsPage{Search: v.form.Get("q"), Working: v.workingUnless(ready, tryingTemplates), Only: []option{
		{"", "All tags", only == ""},
		{"wanting", "Needed, but not offered", only == "wanting"},
		{"idle", "Offered, but not asked for", only == "idle"},
	}}
	search := strings.ToLower(strings.TrimSpace(p.Search))
	found := slices.DeleteFunc(slices.Clone(all), func(e *tagEntry) bool {
		idle := e.Offered != "" && e.Asked == ""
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
