package deploy

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/internal/template/expr"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
)

// recipe is all that it takes to evaluate a deployment's template again and get
// the same values. It holds secrets, so it is stored only sealed.
type recipe struct {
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
	Found []found `json:"found,omitempty"`

	template *template.Template
	options  template.Options
	hidden   map[string]bool
}

func (r *recipe) parse(known templates, env template.Env) (err error) {
	if r.template, err = known.parse(r.File, r.Text); err != nil {
		return err
	}
	inputs, err := template.ValuesFromJSON(r.Inputs)
	env.Org, env.ProjectID = r.Org, r.ProjectID
	r.options = template.Options{Inputs: inputs, Env: env, ProjectProperties: r.Properties, Now: r.Now, Seed: r.Seed}
	return err
}

// adopt takes over what the inventory added to the first evaluation.
func (r *recipe) adopt(evaluated *engine.Evaluated, inv *inventory.Inventory) {
	r.options = *evaluated.Options
	r.Groups = inv.PropertyGroups
	r.Org, r.ProjectID, r.Properties = r.options.Env.Org, r.options.Env.ProjectID, r.options.ProjectProperties
}

// remember returns a look-up of secrets that keeps those that it finds. It starts
// with all that the template names, since a later evaluation may take other branches.
func (r *recipe) remember(lookUp func(name string) (string, bool)) func(string) (string, bool) {
	r.Secrets = map[string]string{}
	keeping := func(name string) (string, bool) {
		value, found := lookUp(name)
		if found {
			r.Secrets[name] = value
		}
		return value, found
	}
	for _, ref := range r.template.References() {
		if ref.Root == expr.RootSecret && ref.Name() != "" {
			keeping(ref.Name())
		}
	}
	return keeping
}

func (e *Engine) seal(id string, r *recipe) ([]byte, error) {
	plain, err := json.Marshal(r)
	return e.config.Key.Seal(plain, id), err
}

func (e *Engine) unseal(d *record, sealed []byte) (*recipe, error) {
	r := &recipe{}
	plain, err := e.config.Key.Open(sealed, d.ID)
	if err == nil {
		err = json.Unmarshal(plain, r)
	}
	if err == nil {
		err = r.parse(e.templates, template.Env{Project: d.Project, Deployment: d.Name, DeploymentID: d.ID, Requester: d.Requester})
	}
	if err != nil {
		return nil, fmt.Errorf("the stored request cannot be read: %w", err)
	}
	r.options.Groups = template.NewGroups(r.Groups)
	return r, nil
}

// evaluate evaluates the template with what is known of the resources.
func (r *recipe) evaluate(inv *inventory.Inventory, resources []*resource) (*template.Evaluation, error) {
	options := r.options
	options.Secrets = func(name string) (string, bool) {
		value, found := r.Secrets[name]
		return value, found
	}
	options.Provisioned = map[placement.ID]template.Attributes{}
	for _, f := range r.Found {
		options.Provisioned[f.Instance.id()] = template.Attributes{Values: f.Values}
	}
	for _, resource := range resources {
		options.Provisioned[resource.Instance.id()] = resource.attributes(inv)
	}
	evaluation, err := r.template.Evaluate(options)
	r.hideValue(evaluation.Inputs())
	return evaluation, err
}

// outputs returns the outputs as JSON, or nil if there are none.
func (r *recipe) outputs(inv *inventory.Inventory, resources []*resource) ([]byte, error) {
	evaluation, err := r.evaluate(inv, resources)
	if err != nil || len(evaluation.Outputs().Keys()) == 0 {
		return nil, err
	}
	return evaluation.Outputs().MarshalJSON()
}

// shortestSecret keeps mask from shredding a message over a secret such as "1".
const shortestSecret = 4

func (r *recipe) hide(text string) {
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

func (r *recipe) hideValue(v expr.Value) {
	if v.IsScalar() && v.Marks().Secret {
		r.hide(v.Reveal())
	}
	for i := range v.Items() {
		r.hideValue(v.Item(i))
	}
}

// mask takes the secrets that the recipe has met out of a text. r may be nil.
func (r *recipe) mask(text string) string {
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
