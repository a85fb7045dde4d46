package reconcile

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/tag"
)

// planner decides what happens in one account. It is pure.
type planner struct {
	keys
	plan  *Plan
	site  Site
	judge Judge
	// outright is that of the resource being decided on.
	outright bool
}

// consider adds one resource to the plan.
func (p planner) consider(r provider.Resource, held Holding) error {
	claims, _ := p.settle(held, r)
	earlier := r
	earlier.Tags = p.beforeOwner(r.Tags, claims)
	want, err := p.judge(earlier)
	if err != nil {
		return err
	}
	step := Step{Ref: refTo(p.site, r)}
	if want.Skip != "" {
		p.plan.Skipped = append(p.plan.Skipped, Finding{Ref: step.Ref, Reason: want.Skip})
	} else {
		p.decide(&step, r, claims, want)
	}
	outdated := held.involves(p.plan.Owner) && (held.Unsettled != nil || held.Resource.Incarnation != r.Incarnation)
	if len(step.Changes) > 0 || len(step.Forget) > 0 || len(step.Adopt) > 0 || outdated {
		p.plan.add(step)
	}
	return nil
}

// beforeOwner returns tags as they were before the owner's writes that still hold.
func (p planner) beforeOwner(tags tag.Set, claims []Claim) tag.Set {
	var undo []Change
	for _, claim := range claims {
		if claim.Owner == p.plan.Owner && p.holds(claim, tags) {
			undo = append(undo, Change{Key: claim.Key, To: claim.Before})
		}
	}
	if len(undo) == 0 {
		return tags
	}
	return p.forProvider(undo, tags).Apply(tags)
}

func (p planner) decide(step *Step, r provider.Resource, claims []Claim, want Want) {
	p.outright = want.Outright
	conflicts := len(p.plan.Conflicts)
	for _, rule := range want.Rules {
		p.plan.Selected[rule]++
	}
	for _, demand := range want.Demands {
		p.meet(step, demand, r.Tags, p.claim(claims, demand.Key))
	}
	for _, claim := range claims {
		wanted := slices.ContainsFunc(want.Demands, func(d Demand) bool { return p.same(d.Key, claim.Key) })
		if claim.Owner == p.plan.Owner && !wanted {
			p.release(step, claim, r.Tags)
		}
	}
	if why := p.overLimit(r, step.Changes); why != "" {
		step.Changes = nil
		p.plan.Conflicts = append(p.plan.Conflicts, Finding{Ref: step.Ref, Reason: why})
	}
	switch {
	case len(step.Changes) > 0:
		slices.SortFunc(step.Changes, func(a, b Change) int { return cmp.Compare(a.Key, b.Key) })
		step.Given = p.facts(want.Reads, r.Tags, step.Changes)
	case len(want.Demands) > 0 && conflicts == len(p.plan.Conflicts):
		p.plan.Unchanged++
	}
}

// meet decides on a key that the goal has a demand on.
func (p planner) meet(step *Step, demand Demand, tags tag.Set, claim *Claim) {
	now := p.values(tags, demand.Key)
	claimed := claim != nil && claim.Owner == p.plan.Owner
	ours := claimed && slices.Equal(now, claim.Values)
	if slices.Equal(now, demand.Values) {
		// A value that was there without us does not become ours, unless outright.
		if claimed && !ours {
			step.Forget = append(step.Forget, claim.Key)
		}
		if p.outright && demand.Forbidden == "" && (claim == nil || claimed && !ours) {
			step.Adopt = append(step.Adopt, Fact{p.spelling(tags, demand.Key), now})
		}
		return
	}
	change := Change{
		Action: actionFor(now, demand.Values, ours), Key: p.spelling(tags, demand.Key),
		From: now, To: demand.Values, Rule: demand.Rule, OldClaim: claim,
	}
	if why := p.objection(change, demand); why != "" {
		p.plan.Conflicts = append(p.plan.Conflicts, Finding{step.Ref, change.Key, demand.Rule, why})
		return
	}
	before, removed := now, change.Action == Remove
	if ours {
		before, removed = claim.Before, removed || claim.Removed
	}
	if p.outright || removed && len(before) > 0 || !slices.Equal(before, change.To) {
		change.NewClaim = &Claim{change.Key, p.plan.Owner, change.To, before, removed}
	}
	step.Changes = append(step.Changes, change)
}

func actionFor(from, to []string, ours bool) Action {
	switch {
	case len(from) == 0:
		return Add
	case len(to) == 0:
		return Remove
	case ours:
		return Update
	}
	return Overwrite
}

// objection says why a change is not allowed, or is empty.
func (p planner) objection(change Change, demand Demand) string {
	switch claim := change.OldClaim; {
	case demand.Forbidden != "":
		return demand.Forbidden
	case claim != nil && claim.Owner != p.plan.Owner && !claim.vacant():
		return fmt.Sprintf("it belongs to the owner %q, who set it to %s", claim.Owner, Quote(claim.Values))
	case change.Action == Overwrite && !demand.Overwrite:
		return fmt.Sprintf("someone else set %s; %s needs overwrite: true", Quote(change.From), Quote(change.To))
	}
	return ""
}

// release takes back a write that nothing wants any more.
func (p planner) release(step *Step, claim Claim, tags tag.Set) {
	switch {
	case claim.vacant() && p.holds(claim, tags):
	case p.outright && p.holds(claim, tags):
		step.Changes = append(step.Changes, Change{Action: Remove, Key: p.spelling(tags, claim.Key), From: claim.Values, OldClaim: &claim})
	case claim.Removed && p.holds(claim, tags):
		left := claim
		left.Values = nil
		step.Changes = append(step.Changes, Change{
			Action: Remove, Key: p.spelling(tags, claim.Key), From: claim.Values, OldClaim: &claim, NewClaim: &left,
		})
	case !p.holds(claim, tags) || slices.Equal(claim.Values, claim.Before):
		step.Forget = append(step.Forget, claim.Key)
	default:
		step.Changes = append(step.Changes, Change{
			Action: actionBack(claim.Before), Key: p.spelling(tags, claim.Key),
			From: claim.Values, To: claim.Before, OldClaim: &claim,
		})
	}
}

func actionBack(to []string) Action {
	if len(to) == 0 {
		return Remove
	}
	return Restore
}

// overLimit says why the changes would give r too many tags, or is empty.
func (k keys) overLimit(r provider.Resource, changes []Change) string {
	growth := 0
	for _, change := range changes {
		growth += len(change.To) - len(change.From)
	}
	if growth <= 0 {
		return ""
	}
	limit, total := k.dialect.ForType(string(r.NativeType)).MaxTags(), len(r.Tags)+growth
	if limit == 0 || total <= limit {
		return ""
	}
	for _, t := range r.Tags {
		if k.dialect.Reserves(t.Key) {
			total-- // the cloud's own tags do not count
		}
	}
	if total <= limit {
		return ""
	}
	return fmt.Sprintf("it would have %d tags, and %s allows it %d", total, k.dialect.Name(), limit)
}

func (k keys) facts(reads []string, tags tag.Set, changes []Change) []Fact {
	var facts []Fact
	for _, key := range reads {
		changed := slices.ContainsFunc(changes, func(c Change) bool { return k.same(c.Key, key) })
		if !changed && !slices.ContainsFunc(facts, func(f Fact) bool { return k.same(f.Key, key) }) {
			facts = append(facts, Fact{key, k.values(tags, key)})
		}
	}
	return facts
}
