// Package proof proves expectations over every possible place of every choice of
// many templates, and holds them against the machines that run. It is pure.
//
// A priority, a soft constraint or a tie proves nothing here: on a full day the
// request falls back. So the places are those of placement.Index.Possible.
package proof

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/check/expectations"
	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// Options say what to check.
type Options struct {
	choices.Options
	// Snapshot is what is in use now. Without a site, it is what the inventory itself says.
	// The inventory may be the part of the snapshot's that a caller sees.
	Snapshot engine.Snapshot
	// Machines run beside those that the inventory lists.
	Machines []inventory.Machine
}

// Run checks each expectation. It fails only if ctx ends, or the options name a
// project that does not exist.
func Run(ctx context.Context, inv *inventory.Inventory, list []expectations.Expectation, files []*choices.File, options Options) (*Report, error) {
	if err := options.CheckProjects(inv); err != nil {
		return nil, err
	}
	return newRun(inv, files, options).prove(ctx, list, true)
}

func (r *run) prove(ctx context.Context, list []expectation, withFixes bool) (*Report, error) {
	all := make([]*expectation, len(list))
	for i := range list {
		all[i] = &list[i]
	}
	byFile, err := choices.Each(ctx, r.files, r.options.Progress, func(ctx context.Context, f *choices.File) (map[*expectation]*tally, error) {
		return r.proveFile(ctx, f, all, variation{}), nil
	})
	if err != nil {
		return nil, err
	}
	report := &Report{Results: make([]Result, len(list)), Summary: r.summary()}
	var gaps []gap
	for i, e := range all {
		var t tally
		for _, tallies := range byFile {
			t.merge(tallies[e])
		}
		slices.SortStableFunc(t.counterexamples, shortestFirst)
		r.running().check(e, &t)
		report.Results[i] = r.result(e, &t)
		*report.Summary.count(report.Results[i].Status)++
		if withFixes {
			gaps = append(gaps, firstGaps(e, report.Results[i].Counterexamples)...)
		}
	}
	return report, cmp.Or(r.addFixes(ctx, gaps), ctx.Err())
}

type expectation = expectations.Expectation

// run is what the proofs of all files share.
type run struct {
	inv     *inventory.Inventory
	files   []*choices.File
	options Options
	site    choices.Site
	// aria is set if only what Aria enforces counts. Index then knows of nothing else.
	aria        bool
	index       func() *placement.Index
	usage       func() *placement.Usage
	running     func() *fleet
	offered     func() map[placement.Class]map[tag.Tag]bool
	likeFlavors func() choices.LikeFlavors
	requests    sharedRequests
	// scriptKeys caches scriptNames.
	scriptKeys sync.Map
}

func newRun(inv *inventory.Inventory, files []*choices.File, options Options) *run {
	if options.Snapshot.Site == nil {
		options.Snapshot = engine.NewSite(inv).Snapshot()
	}
	r := &run{inv: inv, files: files, options: options, site: choices.SiteOf(inv), aria: inv.Settings.Target == inventory.TargetAria}
	r.index = sync.OnceValue(func() *placement.Index {
		if r.aria {
			return placement.NewIndex(asAriaHas(options.Snapshot.Inventory))
		}
		return options.Snapshot.Index
	})
	r.requests.index = requestIndex{}
	r.usage = sync.OnceValue(func() *placement.Usage { return r.index().NewUsage() })
	r.running = sync.OnceValue(func() *fleet { return newFleet(inv, files, options) })
	r.offered = sync.OnceValue(func() map[placement.Class]map[tag.Tag]bool { return offeredTags(inv) })
	r.likeFlavors = sync.OnceValue(func() choices.LikeFlavors { return choices.LikeFlavorsOf(options.Snapshot.Inventory) })
	return r
}

func (r *run) summary() Summary {
	s := Summary{Templates: len(r.files), Machines: r.running().count, FixedInputs: slices.Sorted(maps.Keys(r.options.Inputs))}
	for i := range r.inv.Projects {
		if len(r.options.Projects) == 0 || slices.Contains(r.options.Projects, r.inv.Projects[i].Name) {
			s.Projects++
		}
	}
	return s
}

func (s *Summary) count(status Status) *int {
	return map[Status]*int{Holds: &s.Holds, Violated: &s.Violated, Empty: &s.Empty, Unknown: &s.Unknown}[status]
}

// tally is what has been found out about one expectation.
type tally struct {
	// requests and machines count what it chose. Placeable are the requests with a
	// possible place, and pairs the deployments with two machines to keep apart.
	requests, machines, placeable, pairs int
	// passedOver counts the scenes in which it chooses only some of the requests for its resources.
	passedOver        int
	counterexamples   []Counterexample
	notChecked, notes problemSet
}

func (t *tally) merge(other *tally) {
	if other == nil {
		return
	}
	t.requests += other.requests
	t.machines += other.machines
	t.placeable += other.placeable
	t.pairs += other.pairs
	t.counterexamples = append(t.counterexamples, other.counterexamples...)
	t.notChecked.add(slices.Collect(maps.Keys(other.notChecked))...)
	t.notes.add(slices.Collect(maps.Keys(other.notes))...)
}

type problemSet map[diag.Problem]bool

func (s *problemSet) add(problems ...diag.Problem) {
	for _, problem := range problems {
		if *s == nil {
			*s = problemSet{}
		}
		problem.Severity = diag.Warning
		(*s)[problem] = true
	}
}

func (s *problemSet) addf(code diag.Code, pos diag.Pos, format string, args ...any) {
	s.add(diag.Warningf(pos, format, args...).WithCode(code))
}

func (s problemSet) has(code diag.Code) bool {
	return slices.ContainsFunc(s.sorted(), func(problem diag.Problem) bool { return problem.Code == code })
}

func (s problemSet) sorted() diag.List {
	list := slices.AppendSeq(diag.List{}, maps.Keys(s))
	slices.SortFunc(list, func(a, b diag.Problem) int { return cmp.Or(a.Compare(b.Pos), cmp.Compare(a.Message, b.Message)) })
	return list
}

func shortestFirst(a, b Counterexample) int {
	if a.Today != b.Today {
		if a.Today {
			return -1
		}
		return 1
	}
	return cmp.Compare(a.length, b.length)
}

func (r *run) result(e *expectation, t *tally) Result {
	result := Result{
		Name: e.Name, Description: e.Description, Pos: e.Pos, Statement: statement(e),
		Checked: t.requests + t.machines, Machines: t.machines, Counterexamples: append([]Counterexample{}, t.counterexamples...),
	}
	if r.inv.LacksAny(inventory.Projects) {
		t.notChecked.add(notImported(inventory.Projects))
	}
	chosenNothing := result.Checked == 0 && len(t.notChecked) == 0
	r.checkNames(e, t)
	if !chosenNothing {
		r.checkNegations(e, t)
		r.noteClaimedTags(e, t)
		noteVacuity(e, t)
	}
	switch {
	case len(t.counterexamples) > 0:
		result.Status = Violated
		t.notes = nil // they are about a proof
	case chosenNothing:
		result.Status = Empty
		t.notes.add(t.notChecked.sorted()...)
		t.notChecked = nil
	case len(t.notChecked) > 0:
		result.Status = Unknown
	default:
		result.Status = Holds
	}
	result.NotChecked = t.notChecked.sorted()
	result.Notes = t.notes.sorted()
	return result
}

// noteVacuity says where a claim had nothing to be false of.
func noteVacuity(e *expectation, t *tally) {
	if e.Placed != nil && t.requests == 0 && t.machines > 0 {
		t.notChecked.addf(codeNoMatch, e.Pos, "it chooses no request, so placed was not checked")
	}
	switch {
	case e.Always.IsZero() && e.Apart == nil:
	case e.Placed == nil && t.requests > 0 && t.placeable == 0:
		t.notes.addf(codeVacuous, e.Pos, "none of the requests that it chooses has a possible place; add placed: true if they should")
	case e.Apart != nil && t.pairs == 0 && t.requests+t.machines > 0:
		t.notes.addf(codeVacuous, e.Pos, "no deployment has two of the machines that it chooses")
	}
}
