package web

import (
	"cmp"
	"strings"

	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/server/estate"
	"github.com/tagplane/tagplane/inventory"
)

type estatePage struct {
	View, Tags, Name            string
	AccountOptions, ZoneOptions []option
	// Fault is why Tags cannot be read, which is usual while they are being typed.
	Fault string
	Tabs  []link
	Pager pager

	// One of these is shown.
	Computes []estate.Compute
	Zones    []estate.Zone
	Accounts []estate.Account
}

func showEstate(v *visit) error {
	seen, err := v.Service.Estate(v.ctx, v.who)
	if err != nil {
		return err
	}
	q := estate.Query{Account: v.form.Get("account"), Zone: v.form.Get("zone"), Name: strings.TrimSpace(v.form.Get("name"))}
	p := &estatePage{
		View: v.form.Get("view"), Tags: v.form.Get("tags"), Name: q.Name,
		AccountOptions: options("All accounts", q.Account, mapped(seen.Inventory.Accounts, func(a inventory.Account) string { return a.Name })),
		ZoneOptions:    options("All zones", q.Zone, mapped(seen.Inventory.Zones, func(z inventory.Zone) string { return z.Name })),
	}
	if q.Filter, err = estate.ParseFilter(p.Tags); err != nil {
		p.Fault = err.Error()
	} else {
		p.list(v, seen.Select(q))
	}
	return v.show(page{Name: "estate", Title: "Estate", Body: p, Address: v.here()})
}

func (p *estatePage) list(v *visit, found *estate.Selection) {
	switch p.View {
	case "zones":
		p.Zones, p.Pager = paged(v, "page", found.Zones)
	case "accounts":
		p.Accounts, p.Pager = paged(v, "page", found.Accounts)
	default:
		var shown []int
		shown, p.Pager = paged(v, "page", found.Computes)
		p.View = ""
		p.Computes = mapped(shown, found.Compute)
	}
	tab := func(view string, count int) link {
		noun := strings.TrimSuffix(cmp.Or(view, "computes"), "s")
		return link{words.Count(count, noun), v.here("view", view, "page", ""), view == p.View}
	}
	p.Tabs = []link{tab("", len(found.Computes)), tab("zones", len(found.Zones)), tab("accounts", len(found.Accounts))}
}
