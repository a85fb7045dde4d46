package web

import (
	"fmt"
	"strconv"

	"github.com/tagplane/tagplane/internal/client/apitypes"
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

func runID(text string) (reconcile.RunID, error) {
	id, err := strconv.ParseInt(text, 10, 64)
	if err != nil || id < 1 {
		return 0, apitypes.NotFound.Errorf("there is no such run")
	}
	return reconcile.RunID(id), nil
}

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
	return v.redirect("/plans/" + plan.ID)
}

type planPage struct {
	Kept *apitypes.Plan
	*reconcile.Plan
	Adds, Updates, Removes int
	// Many is set if the plan takes away so much that applying it needs leave.
	Many  bool
	Shown []reconcile.Step
	Pager pager
	Lists []findings
}

type findings struct {
	Title string
	Shown []reconcile.Finding
	Pager pager
}

func showPlan(v *visit) error {
	kept, err := v.Service.TagPlan(v.ctx, v.who, v.r.PathValue("id"))
	if err != nil {
		return err
	}
	plan := kept.Plan
	p := planPage{
		Kept: kept, Plan: plan, Many: plan.Removals() > reconcile.DefaultMaxRemovals,
		Adds: plan.Count(reconcile.Add), Updates: plan.Count(reconcile.Update, reconcile.Overwrite, reconcile.Restore), Removes: plan.Count(reconcile.Remove),
	}
	p.Shown, p.Pager = paged(v, "page", plan.Steps)
	list := func(title, field string, all []reconcile.Finding) {
		if shown, pager := paged(v, field, all); len(shown) > 0 {
			p.Lists = append(p.Lists, findings{title, shown, pager})
		}
	}
	list("Could not be read", "failures", plan.Failures)
	list("Conflicts, which are left as they are", "conflicts", plan.Conflicts)
	list("Left alone on purpose", "skipped", plan.Skipped)
	return v.show(page{Name: "plan", Title: "Plan for " + plan.Owner, Body: p})
}

func applyPlan(v *visit) error {
	req := apitypes.RunRequest{Plan: v.form.Get("plan")}
	if allowed, err := strconv.Atoi(v.form.Get("removals")); err == nil {
		req.MaxRemovals = &allowed
	}
	result, err := v.Service.ApplyTags(v.ctx, v.who, req)
	if err != nil {
		return err
	}
	if result.Run.ID == 0 {
		return v.redirect("/plans")
	}
	return v.redirect(fmt.Sprint("/runs/", result.Run.ID))
}

type runPage struct {
	reconcile.Run
	Records  []reconcile.Record
	Pager    pager
	Undoable bool
}

func showRun(v *visit) error {
	id, err := runID(v.r.PathValue("id"))
	if err != nil {
		return err
	}
	result, err := v.Service.TagRun(v.ctx, v.who, id)
	if err != nil {
		return err
	}
	ended := result.Run.State != reconcile.Running
	p := runPage{Run: result.Run}
	for _, record := range result.Records {
		p.Undoable = p.Undoable || ended && len(record.Changes) > 0
	}
	p.Records, p.Pager = paged(v, "page", result.Records)
	return v.show(page{Name: "run", Title: fmt.Sprint("Run ", id), Body: p, Refresh: refreshUnless(ended)})
}
