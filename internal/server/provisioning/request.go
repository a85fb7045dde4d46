package provisioning

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/server/deployment"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/internal/template/expr"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
)

// StoredRequest is all that it takes to evaluate a deployment's template again and get
// the same values. It holds secrets, so it is stored only sealed.
type StoredRequest struct {
	File    string                    `json:"file"`
	Text    []byte                    `json:"text"`
	Inputs  []byte                    `json:"inputs,omitempty"`
	Groups  []inventory.PropertyGroup `json:"groups,omitempty"`
	Secrets map[string]string         `json:"secrets,omitempty"`

	Org       string    `json:"org,omitempty"`
	ProjectID string    `json:"projectId,omitempty"`
	Now       time.Time `json:"now"`
	Seed      string    `json:"seed"`
	// Properties are the project's custom properties.
	Properties map[string]string `json:"properties,omitempty"`
	// Found has the attributes of the networks and security groups that were chosen.
	Found []Found `json:"found,omitempty"`

	// Template and Options are set by Runner.Parse.
	Template *template.Template `json:"-"`
	Options  template.Options   `json:"-"`
	hidden   map[string]bool
}

// Parse readies a request for evaluation.
func (run *Runner) Parse(r *StoredRequest, env template.Env) (err error) {
	if r.Template, err = run.templates.parse(r.File, r.Text); err != nil {
		return err
	}
	inputs, err := template.ValuesFromJSON(r.Inputs)
	env.Org = r.Org
	env.ProjectID = r.ProjectID
	r.Options = template.Options{Inputs: inputs, Env: env, ProjectProperties: r.Properties, Now: r.Now, Seed: r.Seed}
	return err
}

// Adopt takes over what the inventory added to the first evaluation.
func (r *StoredRequest) Adopt(evaluated *engine.Evaluated, inv *inventory.Inventory) {
	r.Options = *evaluated.Options
	r.Groups = inv.PropertyGroups
	r.Org = r.Options.Env.Org
	r.ProjectID = r.Options.Env.ProjectID
	r.Properties = r.Options.ProjectProperties
}

// RememberSecrets returns a look-up of secrets that keeps those that it finds. It starts
// with all that the template names, since a later evaluation may take other branches.
func (r *StoredRequest) RememberSecrets(lookUp func(name string) (string, bool)) func(string) (string, bool) {
	r.Secrets = map[string]string{}
	keeping := func(name string) (string, bool) {
		value, found := lookUp(name)
		if found {
			r.Secrets[name] = value
		}
		return value, found
	}
	for _, ref := range r.Template.References() {
		if ref.Root == expr.RootSecret && ref.Name() != "" {
			keeping(ref.Name())
		}
	}
	return keeping
}

// Seal encrypts the request of the deployment with an id.
func (run *Runner) Seal(id string, r *StoredRequest) ([]byte, error) {
	plain, err := json.Marshal(r)
	return run.config.Key.Seal(plain, id), err
}

func (run *Runner) unseal(d *deployment.Record, sealed []byte) (*StoredRequest, error) {
	r := &StoredRequest{}
	plain, err := run.config.Key.Open(sealed, d.ID)
	if err == nil {
		err = json.Unmarshal(plain, r)
	}
	if err == nil {
		err = run.Parse(r, template.Env{Project: d.Project, Deployment: d.Name, DeploymentID: d.ID, Requester: d.Requester})
	}
	if err != nil {
		return nil, deployment.Blockedf("the stored request cannot be read: %w", err)
	}
	r.Options.Groups = template.NewGroups(r.Groups)
	return r, nil
}

// evaluate evaluates the template with what is known of the resources.
func (r *StoredRequest) evaluate(inv *inventory.Inventory, resources []*deployment.Resource) (*template.Evaluation, error) {
	options := r.Options
	options.Secrets = func(name string) (string, bool) {
		value, found := r.Secrets[name]
		return value, found
	}
	options.Provisioned = map[placement.ID]template.Attributes{}
	for _, f := range r.Found {
		options.Provisioned[f.Instance.ID()] = template.Attributes{Values: f.Values}
	}
	for _, res := range resources {
		options.Provisioned[res.Instance.ID()] = attributesOf(res, inv)
	}
	evaluation, err := r.Template.Evaluate(options)
	r.hideValue(evaluation.Inputs())
	return evaluation, err
}

// Outputs returns the outputs as JSON, or nil if there are none.
func (r *StoredRequest) Outputs(inv *inventory.Inventory, resources []*deployment.Resource) ([]byte, error) {
	evaluation, err := r.evaluate(inv, resources)
	if err != nil || len(evaluation.Outputs().Keys()) == 0 {
		return nil, err
	}
	return evaluation.Outputs().MarshalJSON()
}

// shortestSecret keeps mask from shredding a message over a secret such as "1".
const shortestSecret = 4

func (r *StoredRequest) hide(text string) {
	if len(text) < shortestSecret {
		return
	}
	if r.hidden == nil {
		r.hidden = map[string]bool{}
	}
	quoted := source.AppendJSONString(nil, text)
	for _, form := range []string{text, string(quoted[1 : len(quoted)-1]), base64.StdEncoding.EncodeToString([]byte(text))} {
		r.hidden[form] = true
	}
}

func (r *StoredRequest) hideValue(v expr.Value) {
	if v.IsScalar() && v.Marks().Secret {
		r.hide(v.Reveal())
	}
	for i := range v.Items() {
		r.hideValue(v.Item(i))
	}
}

// Mask takes the secrets that the request has met out of a text. r may be nil.
func (r *StoredRequest) Mask(text string) string {
	if r == nil {
		return text
	}
	secrets := slices.AppendSeq(slices.Collect(maps.Keys(r.hidden)), maps.Values(r.Secrets))
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, secret := range secrets {
		if len(secret) >= shortestSecret {
			text = strings.ReplaceAll(text, secret, provider.Secret(secret).String())
		}
	}
	return text
}
