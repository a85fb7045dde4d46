package web

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/check/impact"
	"github.com/tagplane/tagplane/internal/check/tagusage"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/report/view"
	"github.com/tagplane/tagplane/internal/server/estate"
	"github.com/tagplane/tagplane/internal/server/service"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

type tagPage struct {
	Tag      string
	KeyAlone bool
	// Key is what the taxonomy says, if anything.
	Key   *inventory.TagKey
	Roles []tagRole
	// Values are the first of the key's other tags, for a key alone.
	Values     []*tagEntry
	MoreValues int

	Rename, Fault string
	Working       bool
	Impact        *view.Impact
	Pager         pager
}

// tagRole is those who do one thing with a tag.
type tagRole struct {
	Title, Tally, None, Estate string
	Users                      []tagUser
	More                       int
}

type tagUser struct {
	*tagusage.User
	Address string
}

func showTag(v *visit) error {
	t, err := tag.Parse(v.form.Get("tag"))
	if err != nil {
		return apitypes.Invalid.Wrap(err)
	}
	library, err := v.library()
	if err != nil {
		return err
	}
	p := &tagPage{Tag: t.String(), KeyAlone: t.Value == "", Rename: strings.TrimSpace(v.form.Get("rename"))}
	if i := slices.IndexFunc(library.Inventory.Taxonomy, func(k inventory.TagKey) bool { return k.Name == t.Key }); i >= 0 {
		p.Key = &library.Inventory.Taxonomy[i]
	}
	all, ready, err := v.catalogue(library)
	if ready {
		p.describe(library, t, all)
		if p.Rename != "" || v.form.Has("remove") {
			ready, err = p.whatIf(v, library)
		}
	}
	if err != nil {
		return err
	}
	p.Working = !ready
	return v.show(page{Name: "tag", Title: p.Tag, Body: p, Refresh: refreshUnless(ready)})
}

func (p *tagPage) describe(l *library, t tag.Tag, all []*tagEntry) {
	entry := &tagEntry{}
	for _, e := range all {
		switch {
		// By its text, since a cloud's key may hold a colon, and its value end in a space.
		case strings.TrimSpace(e.String()) == p.Tag && (entry.Label == "" || e.Tag == t && e.Label == p.Tag):
			entry = e
		case e.Key != t.Key || !p.KeyAlone || e.Value == "":
		case len(p.Values) < pageSize:
			p.Values = append(p.Values, e)
		default:
			p.MoreValues++
		}
	}
	if entry.Label == "" && p.Values != nil {
		return
	}
	role := func(title, none string, u users) tagRole {
		return tagRole{Title: title, Tally: u.tally, None: none, More: u.more, Users: mapped(u.first, func(user *tagusage.User) tagUser {
			if user.Kind != tagusage.Templates {
				return tagUser{User: user}
			}
			return tagUser{user, l.simulatorAddress(user.Name, "", nil)}
		})}
	}
	p.Roles = []tagRole{
		role("Offered by", "Nothing that you can see has it.", entry.Offered),
		role("Asked for by", "No stored template, project or zone asks for it.", entry.Asked),
		role("Written on resources by", "No stored template or project writes it.", entry.Written),
	}
	if entry.Tag == t && slices.ContainsFunc(entry.Offered.first, func(u *tagusage.User) bool {
		return u.Kind == inventory.Computes || u.Kind == inventory.Zones || u.Kind == inventory.Accounts
	}) {
		p.Roles[0].Estate = address("/estate", "tags", estate.Term(t))
	}
}

func (p *tagPage) whatIf(v *visit, l *library) (ready bool, _ error) {
	backend, who := v.Service, v.who
	question := apitypes.ImpactRequest{Sweep: apitypes.Sweep{Stored: true}}
	if p.Rename == "" {
		question.RemoveTags = []string{p.Tag}
	} else {
		question.RenameTags = []apitypes.Rename{{From: p.Tag, To: p.Rename}}
	}
	subject := fmt.Sprintf("impact %q %q", p.Tag, p.Rename)
	report, ready, err := await(v, topic{subject, l.version, sweepLifetime}, func(ctx context.Context) (*impact.Report, error) {
		return backend.Impact(ctx, who, question)
	})
	if err != nil && service.Explain(err).Kind == apitypes.Invalid {
		p.Fault = service.Explain(err).Detail
		return true, nil
	}
	if ready {
		p.Impact = view.NewImpact(report, l.simulatorAddress)
		p.Impact.Stories, p.Pager = paged(v, "page", p.Impact.Stories)
	}
	return ready, err
}
