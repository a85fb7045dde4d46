// Package engine is the one pipeline that every front runs: evaluate, place,
// lease, hooks, tags. It comes in stages so that a server can hold its lock for
// placing alone, and place again without running anything else twice.
package engine

import (
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/engine/lease"
	"github.com/tagplane/tagplane/internal/engine/tagging"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// Site is an inventory prepared for requests. It is safe for concurrent use.
type Site struct {
	Inventory *inventory.Inventory
	Index     *placement.Index
	Groups    *template.Groups
}

// NewSite prepares a valid inventory, which must not change afterwards.
func NewSite(inv *inventory.Inventory) *Site {
	return &Site{inv, placement.NewIndex(inv), template.NewGroups(inv.PropertyGroups)}
}

// Request asks for one template in one project.
type Request struct {
	Template *template.Template
	// Project may be empty if the inventory has only one.
	Project string
	// Options hold the inputs, names, clock and seed. The site fills in Groups,
	// Env.Org and Env.Project.
	Options template.Options
	// Visible is as in placement.Request.
	Visible func(tag.Tag) bool
}

// Evaluated is a request whose template has become instances.
type Evaluated struct {
	Site       *Site
	Template   *template.Template
	Project    *inventory.Project
	Options    template.Options // as the site completed them
	Evaluation *template.Evaluation
	// Lease is nil if the deployment would never expire.
	Lease *lease.Lease

	resources []placement.Resource
	visible   func(tag.Tag) bool
}

// Evaluate is the first stage. An error is bad input: it wraps
// placement.ErrNoProject, or is a diag.List.
func (s *Site) Evaluate(req Request) (*Evaluated, error) {
	project, err := s.Index.Project(req.Project)
	if err != nil {
		return nil, err
	}
	options := req.Options
	options.Groups, options.Env.Org, options.Env.Project, options.Env.ProjectID = s.Groups, s.Inventory.Org, project.Name, project.ID
	options.ProjectProperties = project.Properties
	evaluation, err := req.Template.Evaluate(options)
	if err != nil {
		return nil, err
	}
	return &Evaluated{
		Site: s, Template: req.Template, Project: project, Options: options, Evaluation: evaluation,
		Lease: lease.For(s.Inventory, project.Name), resources: evaluation.Resources(), visible: req.Visible,
	}, nil
}

// Outcome is a request with its answer, which may be no.
type Outcome struct {
	*Evaluated
	// Result.Resources is in the order of Evaluation.Instances.
	Result *placement.Result
	// Explanation is nil after Place.
	Explanation *placement.Explanation

	// Tags is nil before Tag, and then in the same order. An entry is nil for a
	// resource that gets no tags.
	Tags []*tagging.Resource
	// TagProblems has an error if a hook failed or a cloud refuses a set, which
	// fails the request.
	TagProblems diag.List
}

// Place decides on a Usage of the site's index, and takes nothing from it.
func (e *Evaluated) Place(usage *placement.Usage) (*Outcome, error) {
	result, err := usage.Place(e.placementRequest())
	if err != nil {
		return nil, err
	}
	return &Outcome{Evaluated: e, Result: result}, nil
}

// Explain is Place with the reasons.
func (e *Evaluated) Explain(usage *placement.Usage) (*Outcome, error) {
	explanation, err := usage.Explain(e.placementRequest())
	if err != nil {
		return nil, err
	}
	return &Outcome{Evaluated: e, Result: &explanation.Result, Explanation: explanation}, nil
}

func (e *Evaluated) placementRequest() placement.Request {
	return placement.Request{Project: e.Project.Name, Resources: e.resources, Visible: e.visible}
}

// Warnings returns those of every stage so far.
func (o *Outcome) Warnings() diag.List {
	warnings := slices.Concat(o.Evaluation.Warnings, o.Result.Warnings, o.TagProblems.Only(diag.Warning))
	if slices.Contains(o.Site.Inventory.NotImported, inventory.LeasePolicies) {
		const format = "the lease was not checked: the inventory lists %s under notImported"
		warnings.Add(diag.Warningf(diag.Pos{}, format, inventory.LeasePolicies).WithCode(placement.NotChecked))
	}
	return warnings.Sorted()
}
