package choices

import (
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/internal/template/expr"
)

// traits are what a template's references tell without evaluating it.
type traits struct {
	// readsProject is set if placement or tags may depend on env.projectName or env.projectId.
	readsProject bool
	// readsRequest is set if placement may depend on who asks, or for which deployment.
	readsRequest        bool
	computesNetworkType bool
}

func traitsOf(t *template.Template) traits {
	references := t.References()
	return traits{
		readsProject:        reaches(references, "projectName", "projectId"),
		readsRequest:        reaches(references, "requestedBy", "deploymentName", "deploymentId", "shortDeploymentId"),
		computesNetworkType: slices.ContainsFunc(references, func(r template.Reference) bool { return r.Property == "networkType" }),
	}
}

// reaches reports whether a field of env may reach placement or a tag, also by
// way of other properties. In doubt it says yes.
func reaches(references []template.Reference, fields ...string) bool {
	var carriers []string // properties that hold the field
	carries := func(r template.Reference) bool {
		if r.Root == expr.RootEnv {
			return r.Name() == "" || slices.Contains(fields, r.Name())
		}
		return r.Root != expr.RootInput && slices.ContainsFunc(r.Path, func(name string) bool { return slices.Contains(carriers, name) })
	}
	for known := -1; known < len(carriers); {
		known = len(carriers)
		for _, r := range references {
			switch {
			case !carries(r):
			case r.Placement || r.Property == "tags" || r.Property == "":
				return true
			case !slices.Contains(carriers, r.Property):
				carriers = append(carriers, r.Property)
			}
		}
	}
	return false
}

// MadeUp reports whether text, such as a constraint, holds a stand-in for the
// requester or the deployment, which a real request would not have.
func (p *Planner) MadeUp(text string) bool {
	return p.traits.readsRequest && slices.ContainsFunc([]string{template.DefaultRequester, template.DefaultDeployment, "00000000"},
		func(standIn string) bool { return strings.Contains(text, standIn) })
}
