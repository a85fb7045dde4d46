package web

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tagplane/tagplane/internal/base/grade"
	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/check/drain"
	"github.com/tagplane/tagplane/internal/check/margin"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server/estate"
	"github.com/tagplane/tagplane/inventory"
)

type capacityPage struct {
	Tabs        []link
	Name, Spare string
	Zones       []option
	Doubtful    bool

	Working *working
	// Fault is why no loss could be tried.
	Fault  *alert
	Losses *losses
	Rows   []capacityRow
	Pager  pager
}

type capacityRow struct {
	estate.Compute
	// Loss is nil until it is known.
	Loss  *loss
	Drain string
}

// loss is whether the others could stand in for a compute.
type loss struct {
	Grade        grade.Grade
	Word, Reason string
}

type computeKey struct {
	region inventory.Region
	name   string
}

// losses is the answer for every compute. Those that byCompute lacks have the usual one.
type losses struct {
	*drain.Losses
	Headline  string
	byCompute map[computeKey]*loss
	usual     *loss
}

func newLosses(all *drain.Losses) *losses {
	l := &losses{Losses: all, byCompute: map[computeKey]*loss{}, usual: &loss{Grade: grade.Good, Word: "could be lost"}}
	if len(all.NotChecked) > 0 {
		l.usual = &loss{grade.Caution, "not fully checked", "Its listed machines fit elsewhere."}
	}
	for _, u := range all.Unplanned {
		reason := "Some of its use is of no listed machine, and was not planned for."
		if u.Machines > 0 {
			reason = "It runs " + words.Count(u.Machines, "machine") + " that could not be planned for."
		}
		l.byCompute[computeKey{u.Region, u.Compute}] = &loss{grade.Caution, "not fully checked", reason}
	}
	proved := 0
	for _, c := range all.Computes {
		found := &loss{grade.Caution, "not proved", c.Reason}
		if c.Complete {
			found = &loss{grade.Bad, "could not be lost", c.Reason}
			proved++
		}
		l.byCompute[computeKey{c.Region, c.Compute}] = found
	}
	switch tried := words.Count(all.Tried, "compute"); {
	case proved > 0:
		l.Headline = words.Number(proved) + " of " + tried + " could not be lost"
	case all.Grade() != grade.Good:
		l.Headline = "No loss is known to strand a machine, but not all was checked"
	default:
		l.Headline = "Any one of " + tried + " could be lost"
	}
	return l
}

func (l *losses) of(c *inventory.Compute) *loss {
	if found := l.byCompute[computeKey{c.Region, c.Name}]; found != nil {
		return found
	}
	return l.usual
}

// worstFirst orders computes, which are indexes in all, and may drop those that could be lost.
func (l *losses) worstFirst(computes []int, all []inventory.Compute, onlyDoubtful bool) []int {
	byGrade := map[grade.Grade][]int{}
	for _, i := range computes {
		g := l.of(&all[i]).Grade
		byGrade[g] = append(byGrade[g], i)
	}
	if onlyDoubtful {
		delete(byGrade, grade.Good)
	}
	return slices.Concat(byGrade[grade.Bad], byGrade[grade.Caution], byGrade[grade.Good])
}

func (v *visit) capacityTabs() []link {
	spare := v.form.Get("spare")
	counting := v.path == "/capacity/fit"
	return []link{
		{"Load and loss", address("/capacity", "spare", spare), !counting},
		{"How many more fit", address("/capacity/fit", "spare", spare), counting},
	}
}

func (v *visit) margins() (m margin.Margins, err error) {
	if text := strings.TrimSpace(v.form.Get("spare")); text != "" {
		if m.SpareHosts, err = strconv.ParseInt(text, 10, 64); err != nil || m.SpareHosts < 0 {
			return m, apitypes.Invalid.Errorf("give the spare hosts as a whole number, from 0")
		}
	}
	return m, nil
}

func showCapacity(v *visit) error {
	library, err := v.library()
	if err != nil {
		return err
	}
	inv := library.Inventory
	q := estate.Query{Zone: v.form.Get("zone"), Name: strings.TrimSpace(v.form.Get("name"))}
	p := &capacityPage{
		Tabs: v.capacityTabs(), Name: q.Name, Spare: v.form.Get("spare"), Doubtful: v.form.Has("doubtful"),
		Zones: options("All zones", q.Zone, mapped(inv.Zones, func(z inventory.Zone) string { return z.Name })),
	}
	found := library.Select(q)
	if len(inv.Computes) > 0 {
		p.tryLosses(v, library)
	}
	shown := found.Computes
	if p.Losses != nil {
		shown = p.Losses.worstFirst(shown, inv.Computes, p.Doubtful)
	}
	shown, p.Pager = paged(v, "page", shown)
	for _, i := range shown {
		row := capacityRow{Compute: found.Compute(i)}
		row.Drain = address("/capacity/drain", "compute", string(row.Region)+"/"+row.Name, "spare", p.Spare)
		if p.Losses != nil {
			row.Loss = p.Losses.of(&inv.Computes[i])
		}
		p.Rows = append(p.Rows, row)
	}
	return v.show(page{Name: "capacity", Title: "Capacity", Body: p, Address: v.here(), Refresh: refreshUnless(p.Working == nil)})
}

// tryLosses keeps a failure within the page, which still has the loads to show.
func (p *capacityPage) tryLosses(v *visit, l *library) {
	service := v.Service
	who := v.who
	margins, err := v.margins()
	ready := false
	if err == nil {
		p.Losses, ready, err = await(v, topic{fmt.Sprint("losses ", margins), l.version, sweepLifetime}, func(ctx context.Context) (*losses, error) {
			all, err := service.DrainEach(ctx, who, apitypes.DrainRequest{Margins: margins})
			if err != nil {
				return nil, err
			}
			return newLosses(all), nil
		})
	}
	if err != nil {
		p.Fault = v.alertOf(err)
		return
	}
	p.Working = v.workingUnless(ready, "Trying the loss of each compute")
}

// gauge is a bar that is 100 long: the use that stays, and the part that leaves or arrives.
type gauge struct {
	Before, After, Limit int64
}

func gaugeOf(m estate.Measure) gauge {
	return gauge{m.Used + m.Unbounded, m.Used + m.Unbounded, m.Capacity}
}

func (g gauge) length(use int64) float64 { return min(float64(1000*use/g.Limit)/10, 100) }

// Stays and Spans are the lengths of the lesser and the greater use.
func (g gauge) Stays() float64 { return g.length(min(g.Before, g.After)) }
func (g gauge) Spans() float64 { return g.length(max(g.Before, g.After)) }

// Percent is that of the later use. It rounds up, so that only what has room is under 100.
func (g gauge) Percent() int64 { return (100*g.After + g.Limit - 1) / g.Limit }

// Grade is bad above the limit, and a caution from 90% of it.
func (g gauge) Grade() grade.Grade { return grade.Of(g.After > g.Limit, 10*g.After >= 9*g.Limit) }

// InGB takes a gauge of megabytes.
func (g gauge) InGB() gauge {
	round := func(megabytes int64) int64 { return (megabytes + 512) / 1024 }
	return gauge{round(g.Before), round(g.After), max(round(g.Limit), min(g.Limit, 1))}
}

// CPUs and MemoryMB are the row's gauges.
func (r capacityRow) CPUs() gauge     { return gaugeOf(r.CPU) }
func (r capacityRow) MemoryMB() gauge { return gaugeOf(r.Memory) }
