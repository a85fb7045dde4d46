package web

import (
	"net/url"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server/service"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
	"github.com/tagplane/tagplane/inventory"
)

type plansPage struct {
	Rules                 []apitypes.Rules
	Runs                  []reconcile.Run
	RulesPager, RunsPager pager
	// ShootAccounts is empty without an Azure account.
	ShootAccounts []option
}

func showPlans(v *visit) error {
	rules, err := everyPage(func(paging apitypes.Paging) (*apitypes.Page[apitypes.Rules], error) {
		return v.Service.ListRules(v.ctx, v.who, paging)
	})
	if err != nil {
		return err
	}
	runs, err := v.Service.TagRuns(v.ctx, v.who, v.paging())
	if err != nil {
		return err
	}
	p := plansPage{Runs: runs.Items, RunsPager: v.cursorPager(runs.Next)}
	p.Rules, p.RulesPager = paged(v, "page", rules)
	if accounts := v.azureAccounts(); accounts != nil {
		p.ShootAccounts = options("It is not a Shoot", "", accounts)
	}
	return v.show(page{Name: "plans", Title: "Tag plans", Body: p})
}

// azureAccounts finds none before the first inventory.
func (v *visit) azureAccounts() (names []string) {
	estate, err := v.Service.Estate(v.ctx, v.who)
	if err != nil {
		return nil
	}
	for _, account := range estate.Inventory.Accounts {
		if account.Type == inventory.Azure {
			names = append(names, account.Name)
		}
	}
	return names
}

func planAddress(id string) string { return "/plans/" + url.PathEscape(id) }

func makePlan(v *visit) (err error) {
	req := apitypes.PlanRequest{Rules: v.form.Get("rules")}
	if v.form.Has("undo") {
		if req.Undo, err = runID(v.form.Get("undo")); err != nil {
			return err
		}
	} else if req.Rules == "" {
		req.File = &apitypes.File{Name: "rules.yaml", Text: v.form.Get("text")}
		req.Shoot.Account = v.form.Get("account")
	}
	plan, err := v.Service.PlanTags(v.ctx, v.who, req)
	if err != nil {
		return err
	}
	return v.redirect(planAddress(plan.ID))
}

type planPage struct {
	Kept *apitypes.Plan
	*reconcile.Plan
	State                  service.PlanState
	Adds, Updates, Removes int
	// Many is set if the plan takes away so much that applying it needs leave.
	Many          bool
	Shown         []reconcile.Step
	Pager         pager
	Lists, Spared []findings
}

type findings struct {
	// Class is that of its card.
	Title, Class string
	Shown        []reconcile.Finding
	Pager        pager
}

func (v *visit) appendFindings(lists []findings, title, class, field string, all []reconcile.Finding) []findings {
	if shown, pager := paged(v, field, all); len(shown) > 0 {
		return append(lists, findings{title, class, shown, pager})
	}
	return lists
}

// leftUndone lists what a plan has no step for, the worse first.
func (v *visit) leftUndone(failures, conflicts []reconcile.Finding) []findings {
	lists := v.appendFindings(nil, "Could not be read", "trouble", "failures", failures)
	return v.appendFindings(lists, "Conflicts, which are left as they are", "doubt", "conflicts", conflicts)
}

func showPlan(v *visit) error {
	id := v.r.PathValue("id")
	state, err := v.Service.TagPlanState(v.ctx, v.who, id)
	if err != nil {
		return err
	}
	if v.form.Has("applying") && state.Run != 0 && state.Refusal == nil && !state.Checking {
		return v.redirect(runAddress(state.Run))
	}
	kept, err := v.Service.TagPlan(v.ctx, v.who, id)
	if err != nil {
		return err
	}
	plan := kept.Plan
	p := planPage{
		Kept: kept, Plan: plan, State: state, Many: plan.Removals() > reconcile.DefaultMaxRemovals,
		Adds: plan.Count(reconcile.Add), Updates: plan.Count(reconcile.Update, reconcile.Overwrite, reconcile.Restore), Removes: plan.Count(reconcile.Remove),
	}
	p.Shown, p.Pager = paged(v, "page", plan.Steps)
	p.Lists = v.leftUndone(plan.Failures, plan.Conflicts)
	p.Spared = v.appendFindings(nil, "Left alone on purpose", "", "skipped", plan.Skipped)
	shown := page{Name: "plan", Title: "Plan for " + plan.Owner, Body: p, Refresh: refreshUnless(!state.Checking)}
	if state.Refusal != nil && v.form.Has("applying") {
		shown.Alert = v.alertOf(state.Refusal)
	}
	return v.show(shown)
}
