package livetags

import (
	"context"
	"errors"
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/tagsync/gardener"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile/rules"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile/selector"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag/dialect"
)

// Local is the Service that does the work itself.
type Local struct {
	*reconcile.Engine
	inv *inventory.Inventory
}

// NewLocal returns the service for an inventory, whose accounts replace the engine's.
func NewLocal(inv *inventory.Inventory, engine reconcile.Engine) *Local {
	engine.Accounts = inv.Accounts
	return &Local{&engine, inv}
}

// Inventory returns the one that it works on.
func (l *Local) Inventory() *inventory.Inventory { return l.inv }

// List implements Service.
func (l *Local) List(ctx context.Context, search Search) (*Listing, error) {
	tags, err := search.selector()
	if err != nil {
		return nil, provider.Mark(provider.ErrSetup, err)
	}
	accounts, err := accountsFor(l.Accounts, search.Accounts, search.Types)
	if err != nil {
		return nil, err
	}
	listings, err := l.Engine.List(ctx, accounts, provider.Query{Types: search.Types, Scope: search.Scope})
	if err != nil {
		return nil, err
	}
	all := &Listing{Resources: []reconcile.Found{}, Failures: []reconcile.Finding{}}
	var problems diag.List
	for _, listing := range listings {
		switch {
		case errors.Is(listing.Err, provider.ErrSetup):
			problems.Errorf(listing.Account.Pos, "account %s: %v", listing.Account.Name, listing.Err)
		case listing.Err != nil:
			all.Failures = append(all.Failures, listing.Failure())
		default:
			all.add(listing, tags)
		}
	}
	if err := problems.Err(); err != nil {
		return nil, err
	}
	all.Warnings = slices.Compact(slices.Sorted(slices.Values(all.Warnings)))
	return all, nil
}

// accountsFor returns the named accounts or else all, which between them must list each of the types.
func accountsFor(all []inventory.Account, names []string, types []provider.Type) ([]inventory.Account, error) {
	accounts := all
	if len(names) > 0 {
		accounts = nil
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		account, err := reconcile.FindAccount(all, name)
		if err != nil {
			return nil, err
		}
		accounts = append(accounts, account)
	}
	for _, t := range types {
		if err := t.Check(accounts...); err != nil {
			return nil, provider.Mark(provider.ErrSetup, err)
		}
	}
	return accounts, nil
}

func (l *Listing) add(listing reconcile.AccountListing, tags selector.Selector) {
	d, _ := dialect.Named(string(listing.Account.Type)) // every type of account has one
	matcher := tags.For(d)
	valued := map[string]bool{}
	for _, r := range listing.Resources {
		if matcher.Matches(r.Tags) {
			l.Resources = append(l.Resources, reconcile.Found{Account: listing.Account.Name, Resource: r.Resource})
		}
		for _, key := range matcher.Valued(r.Tags) {
			valued[key] = true
		}
	}
	for key := range valued {
		l.Warnings = append(l.Warnings, selector.ValuedWarning(key, "--has "+words.Shell(key)+" or --has "+words.Shell("!"+key)))
	}
	for _, gap := range listing.Gaps {
		if text := gap.In(listing.Account.Name); gap.Inherent {
			l.Notes = append(l.Notes, text)
		} else {
			l.Warnings = append(l.Warnings, text)
		}
	}
}

func (s Search) selector() (selector.Selector, error) {
	var terms selector.Selector
	var errs []error
	add := func(term selector.Term, err error) { terms, errs = append(terms, term), append(errs, err) }
	for _, text := range s.Tags {
		add(selector.Parse(text))
	}
	for _, text := range s.Keys {
		add(selector.ParseKey(text))
	}
	return terms, errors.Join(errs...)
}

// Plan implements Service.
func (l *Local) Plan(ctx context.Context, request Request) (*Planned, error) {
	goal, problems := Goal(request, l.inv)
	if err := problems.Err(); err != nil {
		return nil, err
	}
	plan, err := l.Engine.Plan(ctx, goal)
	if err != nil {
		return nil, err
	}
	idle := goal.Idle(plan)
	planned := &Planned{Plan: plan, Warnings: slices.Concat(problems, idle), Notes: plan.Notes}
	for _, warning := range idle {
		planned.Idle = append(planned.Idle, warning.Message)
	}
	return planned, nil
}

// Goal reads a rules file or a Shoot, and asks no cloud. The goal is nil if any
// of the problems is an error.
func Goal(request Request, inv *inventory.Inventory) (reconcile.Goal, diag.List) {
	documents, problems := request.File.Documents()
	switch {
	case problems.Err() != nil:
		return nil, problems
	case gardener.IsManifest(documents):
		return shootGoal(request, inv)
	case request.Shoot != ShootOptions{}:
		return nil, diag.List{diag.Errorf(diag.Pos{File: request.File.Name},
			"--account, --bastion, --technical-id and --resource-group are for a Shoot, and this is not one")}
	}
	file, problems := rules.Read(request.File, inv)
	if file == nil {
		return nil, problems
	}
	return file, problems
}

// Runs implements Service.
func (l *Local) Runs(ctx context.Context, before reconcile.RunID, limit int) ([]reconcile.Run, error) {
	runs, err := l.Ledger.Runs(ctx, before, limit)
	return append([]reconcile.Run{}, runs...), err
}

// Run implements Service.
func (l *Local) Run(ctx context.Context, id reconcile.RunID) (*reconcile.Result, error) {
	run, err := l.Ledger.Run(ctx, id)
	if err != nil {
		return nil, err
	}
	records, err := l.Ledger.Records(ctx, id)
	return &reconcile.Result{Run: run, Records: append([]reconcile.Record{}, records...)}, err
}
