package engine

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// CheckIntegration returns an error, which fails every request in the project,
// if no integration meets its hard extensibility constraints. That is only a
// warning if the integrations were not imported.
func CheckIntegration(inv *inventory.Inventory, project *inventory.Project) diag.List {
	_, problems := chooseIntegration(inv, project)
	return problems
}

// chooseIntegration returns the integration that meets a project's hard
// extensibility constraints with the least penalty, and then the first name. It
// is nil if there are no integrations and the project insists on none.
func chooseIntegration(inv *inventory.Inventory, project *inventory.Project) (*inventory.Integration, diag.List) {
	integrations := inv.Integrations
	constraints := project.Constraints.Extensibility
	var best *inventory.Integration
	least := 0
	for i := range integrations {
		candidate := &integrations[i]
		penalty, ok := constraints.Penalty(candidate.AllTags())
		if ok && (best == nil || cmp.Or(cmp.Compare(penalty, least), cmp.Compare(candidate.Name, best.Name)) < 0) {
			best = candidate
			least = penalty
		}
	}
	hard := slices.DeleteFunc(slices.Clone(constraints), func(c tag.Constraint) bool { return c.Soft })
	switch {
	case best != nil || len(hard) == 0:
		return best, nil
	case slices.Contains(inv.NotImported, inventory.Integrations):
		const format = "the extensibility constraints of the project %q were not checked: the inventory lists %s under notImported"
		return nil, diag.List{diag.Warningf(project.Pos, format, project.Name, inventory.Integrations).WithCode(placement.NotChecked)}
	}
	const format = "no integration meets the extensibility constraints of the project %q: %s"
	return nil, diag.List{diag.Errorf(project.Pos, format, project.Name, whyNone(integrations, hard)).WithCode(NoIntegration)}
}

func whyNone(integrations []inventory.Integration, hard tag.Constraints) string {
	if len(integrations) == 0 {
		return "it asks for " + hard[0].String() + ", and has none to choose from"
	}
	reasons := make([]string, len(integrations))
	for i, integration := range integrations {
		unmet := slices.IndexFunc(hard, func(c tag.Constraint) bool { return !c.Holds(integration.AllTags()) })
		reasons[i] = integration.Name + " does not meet " + hard[unmet].String()
	}
	return strings.Join(reasons, "; ")
}
