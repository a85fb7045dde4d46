package lint

import (
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/inventory"
)

// checkHooks gives one finding for what concerns every template of a project: an
// integration that it lacks, a hook that lint does not run, or a part of Aria that
// is not simulated.
func checkHooks(inv *inventory.Inventory, projects map[string]bool) (findings []Finding) {
	var shared causes
	for i := range inv.Projects {
		project := &inv.Projects[i]
		hooks, problems := engine.Subscriptions(inv, project, inventory.AllocationPre, inventory.ProvisionPre)
		for _, problem := range problems {
			rule := NotChecked
			if problem.Severity == diag.Error {
				rule = NoIntegration
			}
			f := newFinding(rule, problem.Pos, "%s", problem.Message).about(Subject{Object: inventoryPath(inventory.Projects, "", project.Name)})
			f.Project = project.Name
			f.Projects = []string{project.Name}
			findings = append(findings, f)
		}
		if !projects[project.Name] {
			continue
		}
		for _, hook := range hooks {
			const format = "lint does not run the hook %q, so whether it fails and the tags that it sets were not checked; simulate does"
			shared.once(newFinding(NotChecked, hook.Pos, format, hook.Name).about(Subject{Object: inventoryPath(inventory.Hooks, "", hook.Name)}))
		}
		for _, caveat := range inv.CaveatsOf(project) {
			shared.once(newFinding(NotChecked, diag.Pos{File: project.Pos.File, Line: 1}, "%s", caveat.Reason).about(Subject{Fact: caveat.Reason}))
		}
	}
	return append(findings, shared.findings()...)
}

// notInAria finds what an inventory whose target is Aria has that only tagplane enforces.
func notInAria(inv *inventory.Inventory) (findings []Finding) {
	if inv.Settings.Target != inventory.TargetAria {
		return nil
	}
	add := func(pos diag.Pos, object, what string) {
		const format = "%s is tagplane's own, and the inventory's target is Aria, which does not enforce it"
		findings = append(findings, newFinding(NotInAria, pos, format, what).about(Subject{Object: object, Fact: what}))
	}
	for i := range inv.Computes {
		if c := &inv.Computes[i]; len(c.Dedicated) > 0 {
			add(c.Pos, inventoryPath(inventory.Computes, c.Region, c.Name), "dedicated")
		}
	}
	for i := range inv.Projects {
		p := &inv.Projects[i]
		if len(p.Constraints.Compute) > 0 {
			add(p.Pos, inventoryPath(inventory.Projects, "", p.Name), "a project's compute constraint")
		}
		for _, c := range slices.Concat(p.Constraints.Network, p.Constraints.Storage, p.Constraints.Extensibility) {
			if form := template.NotInAria(&c); form != "" {
				add(p.Pos, inventoryPath(inventory.Projects, "", p.Name), form)
			}
		}
	}
	return findings
}
