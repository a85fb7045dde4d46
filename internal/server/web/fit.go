package web

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/check/fit"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server/service"
)

type fitPage struct {
	// Request has the template, the project and the inputs, as in the simulator.
	Request   *simulator
	Tabs      []link
	Templates []option
	Fields    fields
	Spare     string
	Simulator string

	Working  *working
	Problems diag.List
	Count    *fit.Count
	Headline string
	Zones    []fitZone
	Pager    pager
}

type fitZone struct {
	fit.Zone
	// Length is that of its bar, where the zone that takes the most has 100.
	Length int64
}

// Shape tells the page's script whether to draw the fields again.
func (p *fitPage) Shape() string { return p.Request.Template + p.Fields.shape() }

func showFit(v *visit) error {
	s, err := v.readSimulator()
	if err != nil {
		return err
	}
	p := &fitPage{Request: s, Tabs: v.capacityTabs(), Templates: s.Templates[1:], Spare: v.form.Get("spare")}
	p.Fields = slices.DeleteFunc(slices.Clone(s.Fields), func(f *field) bool { return f.Secret })
	query := s.query()
	p.Simulator = addressWith("/simulator", query)
	if s.Template != "" {
		if err = p.count(v, query); err != nil && service.Explain(err).Kind != apitypes.Invalid {
			return err
		} else if err != nil {
			p.Problems = s.Fields.blame(service.Explain(err).Problems)
		}
	}
	here := addressWith("/capacity/fit", query, "spare", p.Spare, "page", v.form.Get("page"))
	return v.show(page{Name: "fit", Title: "Capacity", Body: p, Address: here, Refresh: refreshUnless(p.Working == nil)})
}

func (p *fitPage) count(v *visit, query url.Values) error {
	margins, err := v.margins()
	if err != nil {
		return err
	}
	backend := v.Service
	who := v.who
	question := apitypes.FitRequest{Request: p.Request.request(), Margins: margins}
	subject := fmt.Sprintf("fit %s %v", query.Encode(), margins)
	count, ready, err := await(v, topic{subject, p.Request.version, sweepLifetime}, func(ctx context.Context) (*fit.Count, error) {
		return backend.Fit(ctx, who, question)
	})
	if err != nil {
		return err
	}
	if p.Working = v.workingUnless(ready, "Placing one request after another"); !ready {
		return nil
	}
	p.Count = count
	p.Headline = fitHeadline(count)
	zones := slices.SortedStableFunc(slices.Values(count.Zones), func(a, b fit.Zone) int { return cmp.Compare(b.Fits, a.Fits) })
	p.Zones, p.Pager = paged(v, "page", mapped(zones, func(z fit.Zone) fitZone { return fitZone{z, 100 * z.Fits / max(zones[0].Fits, 1)} }))
	return nil
}

func fitHeadline(count *fit.Count) string {
	switch {
	case count.Unlimited:
		return "The inventory bounds nothing that it takes"
	case !count.Complete:
		return "There is room for at least " + words.Number(*count.Fits) + " more; counting stopped at its bound"
	case *count.Fits == 0:
		return "There is no room for another"
	}
	return "There is room for " + words.Number(*count.Fits) + " more"
}
