package tagging

import "github.com/tagplane/tagplane/tag"

// SimulatedID stands in for a resource's random id. Every cloud takes it as it is.
const SimulatedID = "00000000-0000-0000-0000-000000000000"

// Identity is what the standard tags say about a resource.
type Identity struct {
	Org, Project, Requester, Deployment, Template string
	Resource, Account, Zone, ID                   string
}

// Tags returns the standard tags. An empty field still has its tag, so that a
// simulation counts as many toward a cloud's limit as the real deployment.
func (id Identity) Tags() tag.Set {
	standard := func(name, value string) tag.Tag { return tag.Tag{Key: tag.StandardPrefix + name, Value: value} }
	return tag.NewSet(
		standard("org", id.Org), standard("project", id.Project), standard("requester", id.Requester),
		standard("deployment", id.Deployment), standard("template", id.Template), standard("resource", id.Resource),
		standard("account", id.Account), standard("zone", id.Zone), standard("id", id.ID),
	)
}
