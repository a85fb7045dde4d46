package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/provider"
)

// checkCloud weighs whether the account still leads to where the owner's claims
// were made, and reports whether to plan in it.
//
// Absence proves little: other credentials make everything look gone. So a claim
// is forgotten only if the cloud gives the identity that was recorded, and the
// credentials see at least one other resource of the owner's.
func (p *planner) checkCloud() bool {
	s := p.state
	c := s.cloud
	owner := p.plan.Owner
	held, found := s.countOwned(owner)
	match := c.recorded.Compare(c.found)
	// A subscription or a project is part of the site, which a ledger has always kept.
	if named := cmp.Or(c.account.Subscription, c.account.Project); c.recorded == (provider.Identity{}) && named != "" {
		match = provider.SameCloud
	}
	p.blind = held > 0 && found == 0
	p.forgets = match == provider.SameCloud && !p.blind
	const advice = "Nothing was planned there. Check its credentials; if the move is meant, give the rules a new owner"
	switch {
	case held > 0 && match == provider.OtherCloud:
		p.plan.Failures = append(p.plan.Failures, c.finding("it now leads to %s, but %s wrote its tags in %s. %s", c.found, owner, c.recorded, advice))
		return false
	case p.blind && match == provider.MaybeSameCloud && c.recorded != c.found:
		p.plan.Failures = append(p.plan.Failures, c.finding("it leads to %s, which shows none of the %s that %s tagged. %s",
			c.found, words.Count(held, "resource"), owner, advice))
		return false
	case p.blind && len(s.failures) == 0:
		p.plan.doubtf("the account %q shows none of the %s that %s tagged, and the ledger keeps them; check that its credentials see what they did",
			c.account.Name, words.Count(held, "resource"), owner)
	}
	// One id at another endpoint may be a clone, whose gaps must not pass for deletions.
	mayBeClone := c.recorded.ID != "" && found < held
	bind := c.recorded != c.found && (held == 0 || !mayBeClone && (c.found.ID != "" || c.recorded.ID == ""))
	p.plan.Clouds = append(p.plan.Clouds, PlannedCloud{Site: c.site, Found: c.found, Recorded: c.recorded, Bind: bind})
	return true
}

// countOwned counts the resources that the owner wrote to, and those of them that were found.
func (s *accountState) countOwned(owner string) (held, found int) {
	for _, holding := range s.holdings {
		if holding.involves(owner) {
			held++
		}
	}
	for _, r := range s.resources {
		holding := s.holdings[r.ID]
		// AWS's tagging API answers for any name, with no tags.
		exists := s.seen[r.ID] || len(r.Tags) > 0 || !strings.Contains(string(r.Type), ":")
		if holding.involves(owner) && holding.Resource.Incarnation == r.Incarnation && exists {
			found++
		}
	}
	return held, found
}

// bind refuses a plan whose accounts lead elsewhere than when it was made, and
// records where they lead.
func (e *Engine) bind(ctx context.Context, open clouds, plan *Plan) error {
	bindings, err := e.Ledger.Bindings(ctx)
	if err != nil {
		return err
	}
	var next []Binding
	for _, planned := range plan.Clouds {
		if c := open[planned.Account]; c != nil && c.err == nil && c.found != planned.Found {
			return provider.Setupf("the account %q now leads to %s, and the plan was made in %s", planned.Account, c.found, planned.Found)
		}
		at := slices.IndexFunc(bindings, func(b Binding) bool { return b.Owner == plan.Owner && b.Site == planned.Site })
		if at >= 0 && bindings[at].Cloud != planned.Recorded && bindings[at].Cloud != planned.Found {
			reason := fmt.Sprintf("%s has written to %s under this name since", plan.Owner, bindings[at].Cloud)
			return &StaleError{[]Finding{{Ref: Ref{Site: planned.Site}, Reason: reason}}}
		}
		if planned.Bind {
			next = append(next, Binding{plan.Owner, planned.Site, planned.Found})
		}
	}
	for _, binding := range next {
		if err := e.Ledger.Bind(ctx, binding); err != nil {
			return err
		}
	}
	return nil
}
