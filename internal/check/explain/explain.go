// Package explain makes the requests that Aria failed again on an inventory, and
// groups them by their causes.
package explain

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/internal/hook"
	"github.com/tagplane/tagplane/internal/report"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
)

// Request is one that Aria failed.
type Request struct {
	Deployment   string    `json:"deployment"`
	DeploymentID string    `json:"deploymentId"`
	Project      string    `json:"project"`
	ProjectID    string    `json:"-"`
	Template     string    `json:"template"`
	Version      string    `json:"version,omitempty"`
	Requester    string    `json:"requestedBy,omitempty"`
	At           time.Time `json:"requestedAt,omitzero"`
	AriaMessage  string    `json:"ariaMessage"`

	// File is the template's text. If it has none, Unknown says why.
	File    source.File `json:"-"`
	Unknown string      `json:"-"`
	// Recorded are the inputs as Aria keeps them, perhaps with secrets.
	Recorded json.RawMessage `json:"-"`
}

// Verdict says whether tagplane refuses a request too.
type Verdict string

// The verdicts.
const (
	Explained Verdict = "explained"
	// Placeable means that Aria failed later, the estate has changed, or our rule is wrong.
	Placeable Verdict = "placeable"
	Unchecked Verdict = "unchecked"
)

// Answer is a request with what came of making it again.
type Answer struct {
	Request
	// Inputs are those that reach placement, and so hold no secret.
	Inputs  map[string]string `json:"inputs,omitempty"`
	Verdict Verdict           `json:"verdict"`
	// Reason is the cause, the place that it gets, or why it was not checked.
	Reason string `json:"reason"`
	// Leads are what may have made Aria fail a placeable one.
	Leads []string `json:"leads,omitempty"`
	// Simulation is nil if the request could not be made.
	Simulation *report.Document `json:"simulation"`

	// cause is the same for answers that have one cause.
	cause string
}

// Report holds the answers, in the order of their causes.
type Report struct {
	Requests []*Answer `json:"requests"`
	Causes   []Cause   `json:"causes"`
	Summary  Summary   `json:"summary"`
}

// Summary counts the answers by verdict.
type Summary struct {
	Explained int `json:"explained"`
	Placeable int `json:"placeable"`
	Unchecked int `json:"unchecked"`
}

// Run answers each request. It fails only if a hook cannot be run, or ctx ends.
func Run(ctx context.Context, site *engine.Site, requests []Request, hooks hook.Options) (*Report, error) {
	e := &explainer{site: site, snapshot: site.Snapshot(), hooks: hooks, parsed: map[[2]string]parsed{}}
	answers := make([]*Answer, len(requests))
	for i, request := range requests {
		answers[i] = &Answer{Request: request, Verdict: Unchecked}
		if err := cmp.Or(ctx.Err(), e.answer(ctx, answers[i])); err != nil {
			return nil, err
		}
	}
	return group(answers), nil
}

type explainer struct {
	site     *engine.Site
	snapshot engine.Snapshot
	hooks    hook.Options
	parsed   map[[2]string]parsed // by name and text
}

type parsed struct {
	template *template.Template
	err      error
}

func (e *explainer) answer(ctx context.Context, a *Answer) error {
	project := e.project(a.Request)
	a.Project = cmp.Or(a.Project, a.ProjectID)
	if project != nil {
		a.Project = project.Name
	}
	switch {
	case a.Unknown != "":
		a.Reason = a.Unknown
		return nil
	case project == nil:
		a.Reason = fmt.Sprintf("the inventory has no project %q; import again", a.Project)
		return nil
	}
	evaluated, err := e.evaluate(a)
	if err != nil {
		a.Reason = "its template cannot be evaluated: " + diag.From(err)[0].Error()
		return nil
	}
	decision, err := hook.Simulate(ctx, e.snapshot, evaluated, e.hooks)
	if err != nil {
		return err
	}
	a.Simulation = report.Decided(decision)
	if gap := gapIn(decision); gap != "" {
		a.Reason = gap
	} else if decision.Placed() {
		e.placeable(a, decision)
	} else {
		e.refused(a, decision)
	}
	return nil
}

// project goes by Aria's id, as a name can change and need not be unique.
func (e *explainer) project(r Request) *inventory.Project {
	projects := e.site.Inventory.Projects
	if i := slices.IndexFunc(projects, func(p inventory.Project) bool { return r.ProjectID != "" && cmp.Or(p.AriaID, p.ID) == r.ProjectID }); i >= 0 {
		return &projects[i]
	}
	return e.site.Inventory.Project(r.Project)
}

func (e *explainer) evaluate(a *Answer) (*engine.Evaluated, error) {
	key := [2]string{a.File.Name, string(a.File.Text)}
	p, known := e.parsed[key]
	if !known {
		var file source.File
		if file, p.err = source.Decode(a.File.Name, a.File.Text); p.err == nil {
			p.template, p.err = template.Parse(file)
		}
		e.parsed[key] = p
	}
	if p.err != nil {
		return nil, p.err
	}
	values := p.template.RecordedValues(a.Recorded, e.site.Groups)
	evaluated, err := e.site.Evaluate(engine.Request{Template: p.template, Project: a.Project, Options: template.Options{
		Inputs: values, Now: a.At, Seed: a.DeploymentID,
		Env: template.Env{Deployment: a.Deployment, DeploymentID: a.DeploymentID, Requester: a.Requester, TemplateName: a.Template},
	}})
	if err != nil {
		return nil, err
	}
	a.Inputs = map[string]string{}
	for _, path := range evaluated.Evaluation.PlacementInputs {
		if value := values.Get(path); !value.IsNull() {
			a.Inputs[path] = value.String()
		}
	}
	return evaluated, nil
}

// gapIn says why a decision's yes or no proves nothing, or returns "".
func gapIn(d *engine.Decision) string {
	for _, unchecked := range d.Unchecked {
		if unchecked.Code == placement.NotChecked {
			return unchecked.Message
		}
	}
	if !d.Result.Complete && !d.Result.Placed {
		return "the search for a place ran out of steps, so one may exist"
	}
	if !slices.ContainsFunc(d.Result.Resources, func(p placement.Placement) bool { return p.Status != placement.Skipped }) {
		return "its template has nothing that tagplane places"
	}
	return ""
}

func (e *explainer) refused(a *Answer, d *engine.Decision) {
	a.Verdict = Explained
	doc := a.Simulation
	if len(doc.Failures) == 0 {
		refusal := doc.Refusals[0]
		a.Reason = refusal.Message
		a.cause = refusal.Pos.String() + string(refusal.Code)
		return
	}
	first := doc.Failures[0]
	a.Reason = first.Message
	a.cause = report.DecidedInAnyProject(d).Failures[0].Message
	zones := d.Explanation.Groups[first.Group].Zones
	if len(zones) == 0 {
		a.cause = a.Reason
		return
	}
	closest := &zones[0]
	if len(closest.Shortages) == 0 {
		return
	}
	// The words hold amounts, which differ from request to request.
	a.cause = fmt.Sprint(closest.Cause, closest.Name, closest.Shortages[0].Measure)
	if closest.Cause == placement.OverLimit {
		a.cause += a.Project
	}
	ownMachine := func(m inventory.Machine) bool { return m.Project == a.Project && m.Deployment == a.Deployment }
	if slices.ContainsFunc(e.site.Inventory.Machines, ownMachine) {
		a.Verdict = Unchecked
		a.Reason = "it lacks room, but the machines that it has already were counted twice"
		a.cause = ""
	}
}

func (e *explainer) placeable(a *Answer, d *engine.Decision) {
	a.Verdict = Placeable
	a.cause = gist(a.AriaMessage)
	var zones []string
	sized := true
	for _, p := range d.Result.Resources {
		if p.Zone != nil && !slices.Contains(zones, p.Zone.Name) {
			zones = append(zones, p.Zone.Name)
		}
		if p.Compute != nil && p.Account.Type == inventory.VSphere && p.Compute.Capacity == (inventory.Size{}) {
			sized = false
		}
	}
	a.Reason = strings.TrimSuffix("it has a place today, in "+words.Some(zones, 3), ", in ")
	if d.Result.Searched {
		a.Leads = append(a.Leads, fmt.Sprintf("%s must leave its first choice to make room for %s, and Aria is not known to search", d.Result.Moved, d.Result.MovedFor))
	}
	for _, unchecked := range d.Unchecked {
		a.Leads = append(a.Leads, strings.TrimPrefix(unchecked.Message, "not checked: "))
	}
	if !sized {
		a.Leads = append(a.Leads, "the inventory does not know its cluster's capacity or reach; import the vCenter into the same folder")
	}
}
