package engine

import (
	"cmp"
	"crypto/sha256"
	"slices"
	"strings"
	"unique"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
)

// Request asks for one template in one project.
type Request struct {
	Template *template.Template
	// Project may be empty if the inventory has only one.
	Project string
	// Options hold the inputs, names, clock and seed. The site fills in the rest.
	Options template.Options
}

// Evaluated is a request whose template has become instances.
type Evaluated struct {
	*Instances
	Project *inventory.Project
	// Options are as the site completed them.
	Options *template.Options
}

// Instances is an evaluation made ready for deciding. Projects and sites that
// the template cannot tell apart may share one.
type Instances struct {
	Template   *template.Template
	Evaluation *template.Evaluation
	// Resources are the instances as placement takes them.
	Resources []placement.Resource

	names     []WrittenName
	tagTexts  []unique.Handle[string] // with the names of their resources
	addresses []addressRequest
	unchecked []Unchecked

	// hash is that of Resources, once a PlaceCache has needed it.
	hash *[sha256.Size]byte
}

// Evaluate applies a request's inputs. An error is bad input: it wraps
// placement.ErrNoProject, or is a diag.List.
func (s *Site) Evaluate(req Request) (*Evaluated, error) {
	project, err := s.Index.Project(req.Project)
	if err != nil {
		return nil, err
	}
	options := InProject(req.Options, project)
	options.Groups = s.Groups
	options.Env.Org = s.Inventory.Org
	evaluation, err := req.Template.Evaluate(options)
	if err != nil {
		return nil, err
	}
	instances, err := Prepare(req.Template, evaluation)
	if err != nil {
		return nil, err
	}
	return &Evaluated{instances, project, &options}, nil
}

// InProject adds what a template can read of a project, which may be nil.
func InProject(options template.Options, project *inventory.Project) template.Options {
	if project != nil {
		options.Env.Project = project.Name
		options.Env.ProjectID = cmp.Or(project.ID, project.AriaID)
		options.ProjectProperties = project.Properties
	}
	return options
}

// Prepare does the part of deciding that needs no site. An error is bad input, as a diag.List.
func Prepare(t *template.Template, evaluation *template.Evaluation) (*Instances, error) {
	in := &Instances{Template: t, Evaluation: evaluation, Resources: evaluation.Resources()}
	in.tagTexts = make([]unique.Handle[string], len(evaluation.Instances))
	in.names = make([]WrittenName, len(evaluation.Instances))
	var problems diag.List
	for i := range evaluation.Instances {
		instance := &evaluation.Instances[i]
		in.tagTexts[i] = unique.Make(TagText(instance))
		in.requestAddresses(i)
		name, err := nameOf(instance)
		in.names[i] = name
		problems.Add(diag.From(err)...)
	}
	slices.SortStableFunc(in.addresses, namedFirst)
	for _, warning := range evaluation.Warnings {
		if warning.Code == template.LostRequirement || warning.Code == placement.NotChecked {
			in.unchecked = append(in.unchecked, Unchecked{Problem: warning, Stage: Placing})
		}
	}
	return in, problems.Err()
}

// DeploymentName returns the request's, or the stand-in of a simulation.
func (e *Evaluated) DeploymentName() string {
	return cmp.Or(e.Options.Env.Deployment, template.DefaultDeployment)
}

// IndexOf returns an instance's index in the evaluation, and so in a decision, or -1.
func (in *Instances) IndexOf(id placement.ID) int {
	at, found := slices.BinarySearchFunc(in.Resources, id, func(r placement.Resource, id placement.ID) int { return r.ID.Compare(id) })
	if !found {
		return -1
	}
	return at
}

// PlaceOf returns where a resource is written.
func (in *Instances) PlaceOf(resource string) diag.Pos {
	instances := in.Evaluation.Instances
	at, found := slices.BinarySearchFunc(instances, resource, func(in template.Instance, name string) int {
		return strings.Compare(in.ID.Name, name)
	})
	if !found {
		return diag.Pos{File: in.Template.File}
	}
	return instances[at].Pos
}
