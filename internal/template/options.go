package template

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/tagplane/tagplane/internal/base/pace"
	"github.com/tagplane/tagplane/internal/template/expr"
	"github.com/tagplane/tagplane/placement"
)

// Options are all that an evaluation depends on. The zero value simulates with
// the template's defaults.
type Options struct {
	Inputs Values
	Groups *Groups
	Env    Env
	// ProjectProperties are what every resource has where it writes none of that name.
	ProjectProperties map[string]string
	// Now is what now() and env.requestedAt give.
	Now time.Time
	// Seed decides what uuid() gives. An id depends only on the seed, its place in
	// the file and its instance, so evaluating again gives the same ones.
	Seed string

	// Secrets looks up secret.NAME. Without it, every secret is unknown.
	Secrets func(name string) (value string, found bool)
	// Provisioned holds what has become known about instances.
	Provisioned map[placement.ID]Attributes
	// RequireInputs makes it an error for any input to be without a value.
	RequireInputs bool
	// PlacementOnly leaves out what neither placement nor tags need: the other
	// properties, dependencies, unread inputs and outputs.
	PlacementOnly bool
	// Work, which may be nil, is told of the steps taken. It may stop the evaluation with an error.
	Work *pace.Work
	// AnyRequest makes the requester and the deployment unknown, in place of stand-ins.
	AnyRequest bool

	traces []tracedInput
	watch  *Watch
}

// tracedInput is one whose given value is a stand-in, which need not pass its checks.
type tracedInput struct {
	path string
	*expr.Trace
	// isRange is set if its ends are tried, which is enough where it is a size.
	isRange bool
}

// Attributes are what provisioning tells about an instance.
type Attributes struct {
	// Values has names such as id, address and resourceName.
	Values map[string]string `json:"values,omitempty"`
	// Networks has the same for each interface, in the order of Instance.Interfaces.
	Networks []map[string]string `json:"networks,omitempty"`
}

// Env fills env.*. What is left empty gets a fixed stand-in.
type Env struct {
	Org, Project, Deployment, Requester string
	// ProjectID defaults to Project.
	ProjectID, DeploymentID string
	// TemplateName defaults to the template's Name.
	TemplateName string
}

// The stand-ins for what Env leaves out.
const (
	DefaultDeployment = "simulation"
	DefaultRequester  = "anonymous"
	DefaultProject    = "default"
	StandInID         = "00000000-0000-4000-8000-000000000000"
)

var envNames = []string{
	"orgId", "projectId", "projectName", "deploymentId", "shortDeploymentId", "deploymentName",
	"blueprintId", "blueprintName", "blueprintVersion", "requestedBy", "requestedAt",
}

func (o *Options) env(t *Template) expr.Value {
	project := cmp.Or(o.Env.Project, DefaultProject)
	id := cmp.Or(o.Env.DeploymentID, StandInID)
	name := cmp.Or(o.Env.TemplateName, t.Name)
	values := make([]expr.Value, 0, len(envNames))
	for _, text := range []string{
		cmp.Or(o.Env.Org, StandInID), cmp.Or(o.Env.ProjectID, project), project, id, id[:min(len(id), 8)],
		cmp.Or(o.Env.Deployment, DefaultDeployment), name, name, t.Version,
		cmp.Or(o.Env.Requester, DefaultRequester), o.Now.UTC().Format(expr.TimeLayout),
	} {
		values = append(values, expr.Text(text))
	}
	for i, name := range envNames {
		switch name {
		case "projectId", "projectName":
			values[i] = values[i].With(expr.Marks{Project: true})
		case "deploymentId", "shortDeploymentId", "deploymentName", "requestedBy":
			if o.AnyRequest {
				values[i] = expr.Unknown(expr.Why{Cause: expr.NoRequest, Name: "env." + name})
			}
		}
	}
	return expr.Map(envNames, values)
}

// uuidSite is where, and for whom, uuid() is called.
type uuidSite struct {
	line, column int
	instance     placement.ID
}

// uuid returns the id of the nth call at a site, in the shape of version 4.
func (s uuidSite) uuid(seed string, nth int) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %d:%d %q %d", seed, s.line, s.column, s.instance, nth))
	sum[6] = sum[6]&0x0f | 0x40
	sum[8] = sum[8]&0x3f | 0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16])
}
