package lint

import (
	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/inventory"
)

// missingIntegrations gives one finding for a project, though every template fails in it.
func missingIntegrations(inv *inventory.Inventory) (findings []Finding) {
	for i := range inv.Projects {
		project := &inv.Projects[i]
		for _, problem := range engine.CheckIntegration(inv, project) {
			rule := NotChecked
			if problem.Severity == diag.Error {
				rule = NoIntegration
			}
			f := newFinding(rule, problem.Pos, "%s", problem.Message).about(Subject{Object: inventoryPath(inventory.Projects, "", project.Name)})
			f.Project, f.Projects = project.Name, []string{project.Name}
			findings = append(findings, f)
		}
	}
	return findings
}

// heedIntegration keeps a cell from saying that a template places where no request can succeed.
func (cell *Cell) heedIntegration(inv *inventory.Inventory, project *inventory.Project) {
	for _, problem := range engine.CheckIntegration(inv, project) {
		if problem.Severity != diag.Error {
			cell.doubt()
			continue
		}
		cell.fail(nil, problem.Message)
		cell.Failed = cell.Tried
	}
}
