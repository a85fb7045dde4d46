// Package fit counts how many more of one request would be placed, one after
// another, and says what runs out.
package fit

import (
	"context"
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/check/margin"
	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/internal/engine/ipam"
	"github.com/tagplane/tagplane/internal/report"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// Count is how many more requests would be placed.
type Count struct {
	Template string `json:"template,omitempty"`
	Project  string `json:"project"`
	// Unlimited is set if nothing that the request takes is bounded. Fits is then nil.
	Unlimited bool   `json:"unlimited,omitempty"`
	Fits      *int64 `json:"fits,omitempty"`
	// Complete is false if counting met a bound, so that more may fit.
	Complete bool `json:"complete"`
	// LimitedBy is what stops the next request: a measure such as cpu, "limit on"
	// a measure, or the cause of a refusal. Reason says it in full.
	LimitedBy string `json:"limitedBy,omitempty"`
	Reason    string `json:"reason,omitempty"`
	// Remedies would let the next request be placed.
	Remedies []string `json:"remedies,omitempty"`
	Zones    []Zone   `json:"zones,omitempty"`
	// Notes say what was assumed, and NotChecked what the count does not cover.
	Notes      []string  `json:"notes,omitempty"`
	NotChecked []string  `json:"notChecked,omitempty"`
	Warnings   diag.List `json:"warnings,omitempty"`
}

// Zone is one zone's part. A request that is spread over zones counts in each.
type Zone struct {
	Name      string `json:"name"`
	Fits      int64  `json:"fits"`
	LimitedBy string `json:"limitedBy,omitempty"`
	Reason    string `json:"reason,omitempty"`
}

// Options are all optional.
type Options struct {
	margin.Margins
	// Visible is as in placement.Request.
	Visible func(tag.Tag) bool
}

const (
	// singly is how many instances are placed one request at a time. After those,
	// each placement is repeated for as long as it has room.
	singly = 20_000
	// maxInstances bounds the instances that are placed in all.
	maxInstances = 2_000_000
)

// Run counts on a snapshot, and takes nothing from it. An error is bad input, or that of ctx.
func Run(ctx context.Context, s engine.Snapshot, request *engine.Evaluated, options Options) (*Count, error) {
	if err := options.Validate(); err != nil {
		return nil, err
	}
	count := &Count{Template: request.Template.File, Project: request.Project.Name, Complete: true}
	count.Notes = options.Notes(s.Inventory, func(z *inventory.Zone) bool {
		return slices.ContainsFunc(request.Project.Zones, func(listed inventory.ProjectZone) bool { return listed.Name == z.Name })
	})
	c := counter{snapshot: planned(s, options.Margins), request: request, count: count, inZone: map[string]int64{}}
	last, err := c.fill(ctx)
	if err != nil {
		return nil, err
	}
	count.Warnings = slices.DeleteFunc(last.Warnings(), func(p diag.Problem) bool { return slices.Contains(count.NotChecked, p.Message) })
	if count.Unlimited {
		return count, nil
	}
	count.Fits = &c.total
	for _, zone := range request.Project.Zones {
		count.Zones = append(count.Zones, Zone{Name: zone.Name, Fits: c.inZone[zone.Name]})
	}
	if c.reordered {
		count.Notes = append(count.Notes, "most of these were counted in batches; one by one, the order could leave the room differently")
	}
	if last.Placed() {
		count.Complete = false
		return count, nil
	}
	refused, err := engine.Decide(c.snapshot, request, engine.Options{Explain: true, Visible: options.Visible})
	if err == nil {
		count.explain(refused)
	}
	return count, err
}

// planned returns a copy of a snapshot, with the margins applied.
func planned(s engine.Snapshot, margins margin.Margins) engine.Snapshot {
	s.Addresses = s.Addresses.Clone()
	if inv := margins.Apply(s.Inventory); inv != s.Inventory {
		s.Site = engine.NewSite(inv)
		s.Usage = s.Usage.On(s.Index)
	} else {
		s.Usage = s.Usage.Clone()
	}
	return s
}

type counter struct {
	snapshot engine.Snapshot
	request  *engine.Evaluated
	count    *Count
	total    int64
	inZone   map[string]int64
	// reordered is set once a batch has taken room in another order than single requests might.
	reordered bool
}

// fill places requests until one is refused, and returns the last decision.
func (c *counter) fill(ctx context.Context) (*engine.Decision, error) {
	options := engine.Options{VerdictOnly: new(engine.TagCache)}
	for instances := 0; ; instances += max(len(c.request.Resources), 1) {
		d, err := engine.Decide(c.snapshot, c.request, options)
		if err == nil {
			err = ctx.Err()
		}
		if err != nil || !d.Placed() || instances >= maxInstances {
			return d, err
		}
		for _, unchecked := range d.Unchecked {
			if !slices.Contains(c.count.NotChecked, unchecked.Message) {
				c.count.NotChecked = append(c.count.NotChecked, unchecked.Message)
			}
		}
		times := int64(1)
		// Each request that has static addresses needs others.
		if (instances == 0 || instances >= singly) && len(d.Addresses) == 0 {
			room, bounded := c.snapshot.Usage.Repeats(d.Result.Claims)
			if c.count.Unlimited = !bounded; !bounded {
				return d, nil
			} else if instances > 0 {
				times = max(room, 1)
			}
		}
		c.take(d, times)
	}
}

func (c *counter) take(d *engine.Decision, times int64) {
	claims := d.Result.Claims
	c.snapshot.Usage.Restore(claims.Times(times))
	for _, address := range d.Addresses {
		c.snapshot.Addresses.Hold(ipam.Network{Region: address.Network.Region, Name: address.Network.Name}, address.Addr)
	}
	c.total += times
	for _, zone := range claims.Zones {
		c.inZone[zone.Zone] += times
	}
	c.reordered = c.reordered || times > 1 && (len(claims.Computes) > 1 || len(claims.Datastores) > 0)
}

// explain words the refusal of the request that no longer fits.
func (count *Count) explain(d *engine.Decision) {
	doc := report.Decided(d)
	count.Complete = doc.Complete
	if len(doc.Failures) == 0 {
		count.LimitedBy = string(d.Refusals[0].Stage)
		count.Reason = d.Refusals[0].Message
		return
	}
	failure := doc.Failures[0]
	count.Reason = failure.Resource + ": " + failure.Message
	for _, remedy := range doc.Remedies {
		count.Remedies = append(count.Remedies, remedy.Message)
	}
	group := &d.Explanation.Groups[failure.Group]
	count.LimitedBy = "zones"
	var most int64
	for i := range group.Zones {
		verdict := &group.Zones[i]
		if i == 0 {
			count.LimitedBy = limitOf(verdict)
		}
		at := slices.IndexFunc(count.Zones, func(z Zone) bool { return z.Name == verdict.Name })
		if at < 0 {
			continue
		}
		zone := &count.Zones[at]
		zone.LimitedBy = limitOf(verdict)
		zone.Reason = doc.Resources[group.Members[0]].Zones[i].Detail
		// What ran out is in the zone that took the most, not in one that never could.
		if zone.Fits > most {
			most = zone.Fits
			count.LimitedBy = zone.LimitedBy
			count.Reason = "in " + zone.Name + ": " + zone.Reason
		}
	}
}

func limitOf(v *placement.ZoneVerdict) string {
	if len(v.Shortages) == 0 {
		return string(v.Verdict)
	}
	at := slices.IndexFunc(v.Shortages, func(s placement.Shortage) bool { return s.Left < s.Asked })
	measure := string(v.Shortages[max(at, 0)].Measure)
	if v.Cause == placement.OverLimit {
		return "limit on " + measure
	}
	return measure
}
