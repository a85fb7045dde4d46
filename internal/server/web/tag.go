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
	Working       *working
	Impact        *view.Impact
	Pager         pager
}

// tagRole is those who do one thing with a tag.
type tagRole struct {
	Title, Tally, None, Estate string
	Users                      []tagUser
	Pager                      pager
}

type tagUser struct {
	*tagusage.User
	// Label is the tag that it uses.
	Label, Address string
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
		p.describe(v, library, t, all)
		if p.Rename != "" || v.form.Has("remove") {
			ready, err = p.whatIf(v, library)
		}
	}
	if err != nil {
		return err
	}
	p.Working = v.workingUnless(ready, tryingTemplates)
	return v.show(page{Name: "tag", Title: p.Tag, Body: p, Address: v.here(), Refresh: refreshUnless(ready)})
}

func (p *tagPage) describe(v *visit, l *library, t tag.Tag, all []*tagEntry) {
	var entries []*tagEntry
	for _, e := range all {
		switch {
		// By its text, since a cloud's key may hold a colon, and its value end in a space.
		case e.Label == p.Tag, strings.TrimSpace(e.Label) == p.Tag:
		case !p.KeyAlone || e.Key != t.Key:
			continue
		case e.AnyValue:
		case len(p.Values) < pageSize:
			p.Values = append(p.Values, e)
		default:
			p.MoreValues++
		}
		entries = append(entries, e)
	}
	role := func(title, field, none string, of func(*tagEntry) []*tagusage.User) tagRole {
		var users []*tagusage.User
		var rows []tagUser
		for _, e := range entries {
			for _, user := range of(e) {
				// One that asks for any value is also listed under each value.
				if !p.KeyAlone || user.AnyValue == e.AnyValue {
					users = append(users, user)
					rows = append(rows, tagUser{User: user, Label: e.Label})
				}
			}
		}
		r := tagRole{Title: title, Tally: tagusage.Tally(users), None: none}
		r.Users, r.Pager = paged(v, field, rows)
		for i, user := range r.Users {
			r.Users[i].Address = l.userAddress(user.User)
		}
		return r
	}
	p.Roles = []tagRole{
		role("Offered by", "offers", "Nothing that you can see has it.", func(e *tagEntry) []*tagusage.User { return e.OfferedBy }),
		role("Asked for by", "asks", "Nothing that you can see asks for it.", func(e *tagEntry) []*tagusage.User { return e.AskedBy }),
		role("Written on resources by", "writes", "Nothing that you can see writes it.", func(e *tagEntry) []*tagusage.User { return e.WrittenBy }),
	}
	onComputes := func(u *tagusage.User) bool {
		return u.Kind == inventory.Computes || u.Kind == inventory.Zones || u.Kind == inventory.Accounts
	}
	if slices.ContainsFunc(entries, func(e *tagEntry) bool { return e.Tag == t && slices.ContainsFunc(e.OfferedBy, onComputes) }) {
		p.Roles[0].Estate = address("/estate", "tags", estate.Term(t))
	}
}

func (l *library) userAddress(user *tagusage.User) string {
	switch user.Kind {
	case tagusage.Templates:
		return l.simulatorAddress(user.Name, user.Line, "", nil)
	case tagusage.Rules:
		return "/plans"
	case tagusage.Expectations:
		return "/expectations"
	}
	return ""
}

func (p *tagPage) whatIf(v *visit, l *library) (ready bool, _ error) {
	backend := v.Service
	who := v.who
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
