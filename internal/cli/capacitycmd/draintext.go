package capacitycmd

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/check/drain"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/report"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
)

func (d *drainCommand) printPlan(plan *drain.Plan, err error) error {
	if err != nil {
		return err
	}
	switch *d.format {
	case console.JSON:
		err = d.JSON(plan)
	case console.CSV:
		var rows [][]string
		for _, m := range plan.Moves {
			rows = append(rows, []string{m.Machine, m.From, m.To, m.Datastore, string(m.Region), m.Zone, m.Project, strconv.FormatBool(m.Assumed), ""})
		}
		for _, m := range plan.Stuck {
			rows = append(rows, []string{m.Machine, m.From, "", "", string(m.Region), "", m.Project, "", m.Reason})
		}
		slices.SortStableFunc(rows, func(a, b []string) int { return strings.Compare(a[0], b[0]) })
		err = d.CSV([]string{"machine", "from", "to", "datastore", "region", "zone", "project", "assumed", "stuck"}, slices.Values(rows))
		d.noteFindings(plan.Findings)
	default:
		err = d.writePlan(plan)
	}
	return answer(plan.Status == drain.Fits, err)
}

func (d *drainCommand) printLosses(losses *drain.Losses, err error) error {
	if err != nil {
		return err
	}
	switch *d.format {
	case console.JSON:
		err = d.JSON(losses)
	case console.CSV:
		var rows [][]string
		for _, loss := range losses.Computes {
			rows = append(rows, []string{loss.Compute, string(loss.Region), strconv.Itoa(loss.Machines), loss.Reason})
		}
		err = d.CSV([]string{"compute", "region", "machines", "reason"}, slices.Values(rows))
		d.noteFindings(losses.Findings)
	default:
		err = d.writeLosses(losses)
	}
	return answer(losses.Status == drain.Fits, err)
}

// noteFindings tells what a table has no place for.
func (d *drainCommand) noteFindings(f drain.Findings) {
	for _, u := range f.Unplanned {
		d.Notef("unplanned on %s: %s", u.Compute, useText(u.Use))
	}
	for _, text := range f.NotChecked {
		d.Notef("not checked: %s", text)
	}
	for _, note := range f.Notes {
		d.Notef("%s", note)
	}
}

func (d *drainCommand) writePlan(plan *drain.Plan) error {
	p := newPage(d.Console)
	all := len(plan.Moves) + len(plan.Stuck)
	switch {
	case !plan.Complete:
		p.paragraph(p.Bad("stuck:"), fmt.Sprintf("%s of %s found no place before the search ran out of steps; a better plan may exist",
			words.Number(len(plan.Stuck)), words.Count(all, "machine")))
	case plan.Status == drain.Stuck:
		p.paragraph(p.Bad("stuck:"), fmt.Sprintf("%s of %s cannot move, and no plan moves more", words.Number(len(plan.Stuck)), words.Count(all, "machine")))
	case all == 0:
		p.fits("the inventory lists no machine to move", plan.Findings)
	default:
		p.fits(words.Count(all, "machine")+" can move", plan.Findings)
	}
	var stuck, moves, rules, loads [][]string
	for _, m := range plan.Stuck {
		stuck = append(stuck, []string{m.Machine, m.Reason})
	}
	notes := plan.Notes
	for _, m := range plan.Moves {
		var asides []string
		if m.Datastore != "" {
			asides = append(asides, "disks to "+m.Datastore)
		}
		if m.Assumed {
			asides = append(asides, "assumed")
			notes = append(slices.Clip(plan.Notes), "an assumed move is of a machine whose constraints are not known; it keeps the tags of its place that anything asks for")
		}
		moves = append(moves, []string{m.Machine, m.From + " → " + m.To, strings.Join(asides, "; ")})
	}
	for _, rule := range plan.Rules {
		rules = append(rules, []string{rule.Name, "on " + rule.Compute, words.All(rule.Machines)})
	}
	for _, load := range plan.Loads {
		loads = append(loads, []string{
			load.Compute, change(load.Before.Machines, load.After.Machines, 0, "machines"),
			change(load.Before.CPU, load.After.CPU, load.Limit.CPU, "CPUs"), change(load.Before.MemoryMB, load.After.MemoryMB, load.Limit.MemoryMB, "MB"),
		})
	}
	p.table("stuck", stuck)
	p.table("moves", moves)
	p.table("anti-affinity rules to make again", rules)
	p.table("load", loads)
	p.unplanned(plan.Unplanned)
	return p.finish(d.Console, notes, plan.NotChecked)
}

func (d *drainCommand) writeLosses(losses *drain.Losses) error {
	p := newPage(d.Console)
	if losses.Status == drain.Fits {
		p.fits("the rest can take the listed machines of any one of "+words.Count(losses.Tried, "compute"), losses.Findings)
	} else {
		p.paragraph(p.Bad("stuck:"), fmt.Sprintf("the rest cannot take the machines of %s of %s",
			words.Number(len(losses.Computes)), words.Count(losses.Tried, "compute")))
	}
	var rows [][]string
	for _, loss := range losses.Computes {
		rows = append(rows, []string{loss.Compute, string(loss.Region), loss.Reason})
	}
	p.table("cannot be lost", rows)
	p.unplanned(losses.Unplanned)
	return p.finish(d.Console, losses.Notes, losses.NotChecked)
}

// fits writes a headline that promises no more than was checked.
func (p *page) fits(text string, f drain.Findings) {
	var buts []string
	if len(f.Unplanned) > 0 {
		buts = append(buts, "some use is unplanned")
	}
	if len(f.NotChecked) > 0 {
		buts = append(buts, "not all was checked")
	}
	if len(buts) == 0 {
		p.paragraph(p.Good("fits:"), text)
	} else {
		p.paragraph(p.Caution("partly checked:"), text+", but "+words.All(buts))
	}
}

func (p *page) unplanned(all []drain.Unplanned) {
	var rows [][]string
	for _, u := range all {
		rows = append(rows, []string{u.Compute, useText(u.Use)})
	}
	p.table("unplanned: use that no listed machine explains", rows)
}

func useText(use inventory.Use) string {
	var parts []string
	add := func(measure placement.Measure, amount int64) {
		if amount > 0 {
			parts = append(parts, report.Amount(measure, amount))
		}
	}
	add(placement.Machines, use.Machines)
	add(placement.CPU, use.CPU)
	add(placement.MemoryMB, use.MemoryMB)
	add(placement.GPU, use.GPU)
	return words.All(parts)
}

// change gives shares of the limit where there is one.
func change(before, after, limit int64, unit string) string {
	if limit == 0 {
		return words.Number(before) + " → " + words.Number(after) + " " + unit
	}
	if unit == "MB" {
		unit = "memory"
	}
	return fmt.Sprintf("%.0f%% → %.0f%% of %s", 100*float64(before)/float64(limit), 100*float64(after)/float64(limit), unit)
}
