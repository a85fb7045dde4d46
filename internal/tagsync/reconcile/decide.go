package reconcile

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/tag"
)

// consider adds one resource to the plan.
func (p *planner) consider(j judged) {
	step := Step{Ref: refTo(p.state.cloud.site, j.Resource)}
	held := p.state.holdings[j.ID]
	switch {
	case j.want.Unchecked != "":
		p.plan.Failures = append(p.plan.Failures, Finding{Ref: step.Ref, Reason: j.want.Unchecked})
	case j.want.Skip != "":
		p.plan.Skipped = append(p.plan.Skipped, Finding{Ref: step.Ref, Reason: j.want.Skip})
	default:
		p.decide(&step, j)
	}
	outdated := held.involves(p.plan.Owner) && (held.Unsettled != nil || held.Resource.Incarnation != j.Incarnation)
	if len(step.Changes)+len(step.Forget)+len(step.Adopt)+len(step.Leave) > 0 || outdated {
		p.plan.add(step)
	}
}

func (p *planner) decide(step *Step, j judged) {
	conflicts := len(p.plan.Conflicts)
	for _, conflict := range j.want.Conflicts {
		conflict.Ref = step.Ref
		p.plan.Conflicts = append(p.plan.Conflicts, conflict)
	}
	var unmet []string
	for _, demand := range j.want.Demands {
		if len(demand.MovesTo) == 0 && !p.meet(step, j, demand) {
			unmet = append(unmet, demand.Key)
		}
	}
	for _, demand := range j.want.Demands {
		if len(demand.MovesTo) > 0 && !slices.ContainsFunc(demand.MovesTo, func(key string) bool { return p.among(unmet, key) }) {
			p.meet(step, j, demand)
		}
	}
	for _, claim := range j.claims {
		wanted := slices.ContainsFunc(j.want.Demands, func(d Demand) bool { return p.same(d.Key, claim.Key) })
		if claim.Owner == p.plan.Owner && !wanted {
			p.release(step, j, claim)
		}
	}
	if why := p.overLimit(j.Resource, j.Live, step.Changes); why != "" {
		step.Changes = nil
		p.plan.Conflicts = append(p.plan.Conflicts, Finding{Ref: step.Ref, Reason: why})
	}
	switch {
	case len(step.Changes) > 0:
		slices.SortFunc(step.Changes, func(a, b Change) int { return cmp.Compare(a.Key, b.Key) })
		step.Given = p.facts(j.want.Reads, j.Live, step.Changes)
	case len(j.want.Demands)+len(j.want.Rules) > 0 && conflicts == len(p.plan.Conflicts):
		p.plan.Unchanged++
	}
}

// meet decides on a key that the goal has a demand on, and reports whether it will be met.
func (p *planner) meet(step *Step, j judged, demand Demand) bool {
	now := p.values(j.Live, demand.Key)
	claim := p.claim(j.claims, demand.Key)
	ours := claim != nil && claim.Owner == p.plan.Owner && slices.Equal(now, claim.Values)
	if slices.Equal(now, demand.Values) {
		p.tidy(step, j, demand, claim)
		return true
	}
	if ours && demand.Fallback && p.keeps(*claim) {
		return false
	}
	change := Change{
		Action: actionFor(now, demand.Values, ours), Key: p.spelling(j.Live, demand.Key),
		From: now, To: demand.Values, Rule: demand.Rule, MovesTo: demand.MovesTo, OldClaim: claim,
	}
	if why := p.objection(change, demand); why != "" {
		p.plan.Conflicts = append(p.plan.Conflicts, Finding{step.Ref, change.Key, demand.Rule, why})
		return false
	}
	next := Claim{Key: change.Key, Owner: p.plan.Owner, Values: change.To, Before: now, Removed: change.Action == Remove}
	switch {
	case demand.Replaces != nil:
		next.Before = demand.Replaces
	case ours:
		next.Before = claim.Before
		next.Removed = next.Removed || claim.Removed
	}
	if !demand.Stays && (j.want.Outright || next.Removed && len(next.Before) > 0 || !slices.Equal(next.Before, next.Values)) {
		change.NewClaim = &next
	}
	step.Changes = append(step.Changes, change)
	return true
}

// tidy brings the ledger up to date on a key that is as wanted already. A value
// that was there without us does not become ours, unless outright.
func (p *planner) tidy(step *Step, j judged, demand Demand, claim *Claim) {
	claimed := claim != nil && claim.Owner == p.plan.Owner
	ours := claimed && slices.Equal(claim.Values, demand.Values)
	if claimed && !ours {
		step.Forget = append(step.Forget, claim.Key)
	}
	if j.want.Outright && demand.Forbidden == "" && (claim == nil || claimed && !ours) {
		step.Adopt = append(step.Adopt, Fact{p.spelling(j.Live, demand.Key), demand.Values})
	}
	arrived := len(demand.MovesTo) > 0 && len(p.values(j.Live, demand.MovesTo[0])) > 0
	if ours && !claim.idle() && (demand.Stays || arrived && !claim.Removed) {
		step.Leave = append(step.Leave, claim.Key)
	}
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
func (p *planner) objection(change Change, demand Demand) string {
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
func (p *planner) release(step *Step, j judged, claim Claim) {
	holds := p.holds(claim, j.Live)
	switch {
	case holds && claim.vacant():
		return
	case !holds || claim.idle() && !j.want.Outright:
		step.Forget = append(step.Forget, claim.Key)
		return
	case p.keeps(claim):
		return
	}
	change := Change{Key: p.spelling(j.Live, claim.Key), From: claim.Values, OldClaim: &claim}
	switch {
	case j.want.Outright:
	case claim.Removed:
		left := claim
		left.Values = nil
		change.NewClaim = &left
	default:
		change.To = claim.Before
	}
	change.Action = actionBack(change.To)
	step.Changes = append(step.Changes, change)
}

func actionBack(to []string) Action {
	if len(to) == 0 {
		return Remove
	}
	return Restore
}

// overLimit says why the changes would give r too many tags, or is empty.
func (k keys) overLimit(r provider.Resource, tags tag.Set, changes []Change) string {
	growth := 0
	for _, change := range changes {
		growth += len(change.To) - len(change.From)
	}
	if growth <= 0 {
		return ""
	}
	limit := k.dialect.ForType(r.TagRules()).MaxTags()
	total := len(tags) + growth
	if limit == 0 || total <= limit {
		return ""
	}
	for _, t := range tags {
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
