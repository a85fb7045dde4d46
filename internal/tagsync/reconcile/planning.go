package reconcile

import (
	"context"
	"maps"
	"slices"

	"github.com/tagplane/tagplane/internal/base/spelling"
	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/inventory"
)

// Plan works out what would bring the clouds to a goal. It writes nothing, not
// even to the ledger. What cannot be read is in the plan's Failures.
func (e *Engine) Plan(ctx context.Context, goal Goal) (*Plan, error) {
	accounts, written, err := e.accountsFor(ctx, goal)
	if err != nil {
		return nil, err
	}
	open, err := e.connectAs(ctx, goal.Owner(), accounts)
	if err != nil {
		return nil, err
	}
	defer open.close()

	list := open.sorted()
	count := e.counter(0)
	states := make([]*accountState, len(list))
	err = e.each(ctx, len(list), func(ctx context.Context, i int) (err error) {
		states[i], err = e.observe(ctx, list[i], goal, count)
		return err
	})
	if err != nil {
		return nil, err
	}
	plan := newPlan(goal.Owner())
	for _, site := range written {
		account, err := FindAccount(e.Accounts, site.Account)
		if c := open[site.Account]; err == nil && (c == nil || c.site != site) {
			err = leadsElsewhere(site, SiteOf(account))
		}
		if err != nil {
			plan.doubtf("tags that %s wrote earlier are left as they are: %v", goal.Owner(), err)
		}
	}
	if err := plan.fill(goal, states); err != nil {
		return nil, err
	}
	return plan, nil
}

// accountsFor returns the goal's accounts and those that its owner may have
// written to before, and the sites that it did write to.
func (e *Engine) accountsFor(ctx context.Context, goal Goal) (accounts []inventory.Account, written []Site, err error) {
	for _, target := range goal.Targets() {
		account, err := FindAccount(e.Accounts, target.Account)
		if err != nil {
			return nil, nil, err
		}
		accounts = append(accounts, account)
	}
	if e.Ledger == nil {
		return accounts, nil, nil
	}
	if written, err = e.Ledger.Sites(ctx, goal.Owner()); err != nil {
		return nil, nil, err
	}
	bindings, err := e.Ledger.Bindings(ctx)
	for _, site := range written {
		identified := slices.ContainsFunc(bindings, func(b Binding) bool { return b.Site == site && b.Cloud.ID != "" })
		if account, err := FindAccount(e.Accounts, site.Account); err == nil && (identified || SiteOf(account) == site) {
			accounts = append(accounts, account)
		}
	}
	return accounts, written, err
}

// fill is pure. It judges every resource before it takes anything back, since that
// depends on what each rule selects in all accounts.
func (p *Plan) fill(goal Goal, states []*accountState) error {
	var planners []*planner
	for _, s := range states {
		p.Failures = append(p.Failures, s.failures...)
		next := &planner{keys: s.cloud.keys, plan: p, state: s, kept: map[string]int{}}
		next.guard, _ = goal.(Guard)
		if s.unread || !next.checkCloud() {
			continue
		}
		if err := next.judge(goal); err != nil {
			return err
		}
		planners = append(planners, next)
	}
	for _, next := range planners {
		next.finish()
	}
	p.sort()
	return nil
}

// planner decides what happens in one account.
type planner struct {
	keys
	plan  *Plan
	state *accountState
	guard Guard

	// forgets is set if what is missing from the account is confirmed gone, and
	// blind if none of the owner's resources was found there.
	forgets, blind bool
	// waiting are the resources that something may be taken back from.
	waiting []judged
	// kept counts, by rule, the tags that stay because the rule selects nothing.
	kept map[string]int
}

// judged is a resource with what the ledger has and what the goal wants.
type judged struct {
	*Subject
	claims []Claim
	want   Want
}

func (p *planner) judge(goal Goal) error {
	judge := goal.Judge(p.state.cloud.account, p.state.resources)
	subjects, claims := p.state.subjects(p.plan.Owner)
	live := map[string]int{}
	named := map[string]bool{}
	p.state.resources = nil // a large account's listing is let go as its plan grows
	for i, subject := range subjects {
		subjects[i] = nil
		want, err := judge(subject)
		if err != nil {
			return err
		}
		for _, rule := range want.Rules {
			p.plan.Selected[rule]++
		}
		p.plan.Warnings = append(p.plan.Warnings, want.Warnings...)
		p.plan.Notes = append(p.plan.Notes, want.Notes...)
		for _, t := range subject.Underlying {
			live[t.Key]++
		}
		for _, key := range want.Reads {
			named[key] = true
		}
		for _, demand := range want.Demands {
			named[demand.Key] = true
		}
		if j := (judged{subject, claims[i], want}); p.mayTakeBack(j) {
			p.waiting = append(p.waiting, j)
		} else {
			p.consider(j)
		}
	}
	p.warnOfLookalikes(live, named)
	return nil
}

// mayTakeBack reports whether the owner has a claim that is wanted at most as a fallback.
func (p *planner) mayTakeBack(j judged) bool {
	return slices.ContainsFunc(j.claims, func(claim Claim) bool {
		return claim.Owner == p.plan.Owner &&
			!slices.ContainsFunc(j.want.Demands, func(d Demand) bool { return !d.Fallback && p.same(d.Key, claim.Key) })
	})
}

// finish decides what had to wait until every account was judged.
func (p *planner) finish() {
	c := p.state.cloud
	for _, j := range p.waiting {
		p.consider(j)
	}
	for _, ref := range p.state.missing {
		if p.forgets {
			p.plan.add(Step{Ref: ref, Gone: true})
		}
		for _, claim := range p.state.holdings[ref.ID].List {
			if p.blind && claim.Owner == p.plan.Owner && !claim.vacant() {
				p.keeps(claim)
			}
		}
	}
	for _, rule := range slices.Sorted(maps.Keys(p.kept)) {
		refusal := c.finding("the rule %q selects nothing now, so it keeps the %s that it wrote. Check its select and the account's "+
			"credentials; if that is right, delete the rule or give it mayBeEmpty: true", rule, words.Count(p.kept[rule], "tag"))
		p.plan.Conflicts = append(p.plan.Conflicts, refusal)
	}
	for _, gap := range p.state.gaps {
		if text := gap.In(c.account.Name); gap.Inherent {
			p.plan.Notes = append(p.plan.Notes, text)
		} else {
			p.plan.doubtf("%s", text)
		}
	}
}

// keeps reports, and counts, a claim that stays because its rule selects nothing.
func (p *planner) keeps(claim Claim) bool {
	if p.guard == nil {
		return false
	}
	rule := p.guard.EmptyRule(p.plan.Selected, p.state.cloud.account, claim)
	if rule != "" {
		p.kept[rule]++
	}
	return rule != ""
}

// warnOfLookalikes names the live keys that the goal's miss by a letter's case or a space.
func (p *planner) warnOfLookalikes(live map[string]int, named map[string]bool) {
	byBare := map[string][]string{}
	for _, key := range slices.Sorted(maps.Keys(named)) {
		byBare[spelling.Bare(key)] = append(byBare[spelling.Bare(key)], key)
	}
	for key, count := range live {
		near := byBare[spelling.Bare(key)]
		if len(near) > 0 && !slices.ContainsFunc(near, func(other string) bool { return p.same(key, other) }) {
			p.plan.warnf("in %s the key %q, on %s, is another key than %q, though it differs only in spelling",
				p.state.cloud.account.Name, key, words.Count(count, "resource"), near[0])
		}
	}
}
