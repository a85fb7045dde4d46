package impact

import (
	"fmt"
	"slices"

	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/report"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// stranded finds the running machines whose computes served them before, and do not after.
func (c *comparison) stranded() (changes []*Change) {
	if c.before.inv == c.after.inv {
		return nil
	}
	later := map[computeName]*inventory.Machine{}
	for i := range c.after.inv.Machines {
		m := &c.after.inv.Machines[i]
		later[computeName{m.Region, m.Name}] = m
	}
	running := choices.Running(c.before.inv, c.options.Machines)
	for i, m := range running {
		if len(c.options.Projects) > 0 && !slices.Contains(c.options.Projects, m.Project) || c.before.strands(&m) != "" {
			continue
		}
		now := later[computeName{m.Region, m.Name}]
		if isOwn := i >= len(running)-len(c.options.Machines); isOwn {
			own := m
			if now != nil {
				own.Compute = now.Compute
			}
			now = &own
		} else if now == nil {
			// An import that lists machines but not this one has seen it deleted, unless its compute went too.
			_, computeKept := c.after.computes().byName[computeName{m.Region, m.Compute}]
			if computeKept && len(later) > 0 {
				continue
			}
			now = &m
		}
		if reason := c.after.strands(now); reason != "" {
			place := report.Place{Status: placement.Placed, Account: m.Region.Account(), Region: m.Region.Name(), Compute: m.Compute}
			changes = append(changes, &Change{
				Kind: Stranded, Machine: m.Name, Template: m.Template, Resource: m.Resource, Project: m.Project, Inputs: choices.Inputs{},
				Before: place, After: report.Place{Status: placement.Failed}, Reason: reason,
				recurs: func(s *side, _ *trier) bool { return s.strands(now) != "" },
			})
		}
	}
	return changes
}

// strands says why a machine's compute does not serve it, or returns "".
func (s *side) strands(m *inventory.Machine) (reason string) {
	index := s.computes()
	at, found := index.byName[computeName{m.Region, m.Compute}]
	switch account := s.inv.Account(m.Region.Account()); {
	case !found || account == nil:
		return fmt.Sprintf("its compute %s is gone", m.Compute)
	case !s.inv.Computes[at].IsAvailable() || !account.IsAvailable():
		return fmt.Sprintf("its compute %s is unavailable", m.Compute)
	}
	var imposed tag.Constraints
	zones := index.zonesOf[at]
	if project := s.inv.Project(m.Project); project != nil {
		imposed = project.Constraints.Compute
		own := slices.DeleteFunc(slices.Clone(zones), func(z *inventory.Zone) bool {
			return !slices.ContainsFunc(project.Zones, func(granted inventory.ProjectZone) bool { return granted.Name == z.Name })
		})
		if len(own) > 0 {
			zones = own
		}
	}
	if len(zones) == 0 {
		zones = []*inventory.Zone{nil}
	}
	constraints := tag.Combine(m.Constraints, imposed)
	for _, zone := range zones {
		tags := index.tags(at, zone)
		unmet := slices.IndexFunc(constraints, func(c tag.Combined) bool {
			return !c.Constraint.Soft && c.OverriddenBy == nil && !c.Constraint.Holds(tags)
		})
		if unmet < 0 {
			return ""
		}
		reason = fmt.Sprintf("its compute %s no longer meets %q", m.Compute, constraints[unmet].Constraint)
	}
	return reason
}
