package livetags

import (
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/tagsync/gardener"
	"github.com/tagplane/tagplane/internal/tagsync/gardener/shootgoal"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag/dialect"
)

func shootGoal(request Request, inv *inventory.Inventory) (reconcile.Goal, diag.List) {
	options := request.Shoot
	shoot, problems := gardener.Read(request.File, gardener.Overrides{TechnicalID: options.TechnicalID, ResourceGroup: options.ResourceGroup})
	account, err := reconcile.FindAccount(inv.Accounts, options.Account)
	if options.Account == "" {
		problems.Errorf(diag.Pos{File: request.File.Name}, "a Shoot does not say where it runs; name its Azure account (--account)")
	} else {
		problems.Add(diag.From(err)...)
	}
	if problems.Err() != nil {
		return nil, problems
	}
	goal, more := shootgoal.New(shoot, account,
		shootgoal.Options{Bastion: options.Bastion, OnCollision: dialect.Policy(inv.Settings.OnCollision)})
	if goal == nil {
		return nil, slices.Concat(problems, more)
	}
	return goal, slices.Concat(problems, more)
}
