package web

import (
	"context"
	"fmt"
	"slices"

	"github.com/tagplane/tagplane/internal/base/grade"
	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/check/drain"
	"github.com/tagplane/tagplane/internal/client/apitypes"
)

type drainPage struct {
	Compute, Back string
	Working       *working
	Plan          *drain.Plan
	Headline      string
	// Assumed counts the machines whose constraints are not known.
	Assumed int

	Loads                              []drainLoad
	Moves                              []drain.Move
	Stuck                              []drain.StuckMachine
	LoadsPager, MovesPager, StuckPager pager
}

type drainLoad struct {
	drain.Load
	CPUs, MemoryMB gauge
}

func showDrain(v *visit) error {
	library, err := v.library()
	if err != nil {
		return err
	}
	margins, err := v.margins()
	if err != nil {
		return err
	}
	service := v.Service
	who := v.who
	p := &drainPage{Compute: v.form.Get("compute"), Back: address("/capacity", "spare", v.form.Get("spare"))}
	question := apitypes.DrainRequest{Selection: drain.Selection{Computes: []string{p.Compute}}, Margins: margins}
	subject := fmt.Sprintf("drain %q %v", p.Compute, margins)
	plan, ready, err := await(v, topic{subject, library.version, sweepLifetime}, func(ctx context.Context) (*drain.Plan, error) {
		return service.Drain(ctx, who, question)
	})
	if err != nil {
		return err
	}
	if p.Working = v.workingUnless(ready, "Looking for a place for each machine"); ready {
		p.describe(v, plan)
	}
	return v.show(page{Name: "drain", Title: "Drain " + p.Compute, Body: p, Address: v.here(), Refresh: refreshUnless(ready)})
}

func (p *drainPage) describe(v *visit, plan *drain.Plan) {
	p.Plan = plan
	p.Headline = drainHeadline(plan)
	p.Moves, p.MovesPager = paged(v, "page", plan.Moves)
	p.Stuck, p.StuckPager = paged(v, "stuck", plan.Stuck)
	for _, move := range plan.Moves {
		if move.Assumed {
			p.Assumed++
		}
	}
	drained := slices.DeleteFunc(slices.Clone(plan.Loads), func(l drain.Load) bool { return !l.Drained })
	taking := slices.DeleteFunc(slices.Clone(plan.Loads), func(l drain.Load) bool { return l.Drained })
	var loads []drain.Load
	loads, p.LoadsPager = paged(v, "loads", slices.Concat(drained, taking))
	p.Loads = mapped(loads, func(l drain.Load) drainLoad {
		return drainLoad{l, gauge{l.Before.CPU, l.After.CPU, l.Limit.CPU}, gauge{l.Before.MemoryMB, l.After.MemoryMB, l.Limit.MemoryMB}}
	})
}

func drainHeadline(plan *drain.Plan) string {
	machines := words.Count(len(plan.Moves)+len(plan.Stuck), "machine")
	text := "There is a place for " + machines
	switch {
	case plan.Status == drain.Stuck && plan.Complete:
		return "There is no place for " + words.Number(len(plan.Stuck)) + " of " + machines
	case plan.Status == drain.Stuck:
		return "The search ran out of steps, with no place yet for " + words.Number(len(plan.Stuck)) + " of " + machines
	case len(plan.Moves) == 0:
		text = "No listed machine has to move"
	}
	if plan.Grade() != grade.Good {
		text += ", but not all was checked"
	}
	return text
}
