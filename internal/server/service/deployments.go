package service

import (
	"cmp"
	"context"
	"fmt"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/report"
	"github.com/tagplane/tagplane/internal/server/auth"
	"github.com/tagplane/tagplane/internal/server/deploy"
	"github.com/tagplane/tagplane/internal/server/reservations"
	"github.com/tagplane/tagplane/internal/server/store"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/tag"
)

const maxKey = 255

// Simulate says where a template would go now. That it has no place is no error.
func (s *Service) Simulate(ctx context.Context, who auth.Principal, sim apitypes.Simulation) (*report.Document, error) {
	req, err := s.request(ctx, who, sim.Request)
	if err != nil {
		return nil, err
	}
	req.Name = cmp.Or(req.Name, template.DefaultDeployment)
	req.By.Name = cmp.Or(sim.Requester, who.Name)
	req.Visible = s.visibleTo(who.Grants)
	doc, err := s.engine.Simulate(ctx, req)
	return doc, s.hideProjects(ctx, who, req.Project, err)
}

// Deploy places a template and reserves its room. Provisioning goes on afterwards.
func (s *Service) Deploy(ctx context.Context, who auth.Principal, order apitypes.Order) (*deploy.Result, error) {
	req, err := s.request(ctx, who, order.Request)
	if err := cmp.Or(err, needMember(who, req.Project)); err != nil {
		return nil, err
	}
	req.By = who
	req.ReserveOnly = order.ReserveOnly
	req.Strict = order.Strict
	// The reasons are stored, for everyone who sees the project.
	req.Visible = s.visibleTo(auth.Grants{{Role: auth.Viewer, Project: req.Project}})
	if req.IdempotencyKey, err = scopedKey(who, req.Project, order.IdempotencyKey); err != nil {
		return nil, err
	}
	result, err := s.engine.Deploy(ctx, req)
	return result, s.hideProjects(ctx, who, req.Project, err)
}

// visibleTo says which tags the hints that some grants get may tell of.
func (s *Service) visibleTo(grants auth.Grants) func(*reservations.State, tag.Tag) bool {
	if grants.IsAdmin() {
		return nil
	}
	return func(w *reservations.State, t tag.Tag) bool { return s.estates.get(w, grants).shows(t) }
}

// scopedKey keeps one person's keys in one project from meeting any other's.
func scopedKey(who auth.Principal, project, key string) (string, error) {
	switch {
	case key == "":
		return "", nil
	case len(key) > maxKey:
		return "", apitypes.Invalid.Errorf("an idempotency key has at most %d bytes", maxKey)
	}
	return auth.Hash(fmt.Sprintf("%q %q %q", who.Name, project, key)), nil
}

// request resolves the project and the template.
func (s *Service) request(ctx context.Context, who auth.Principal, r apitypes.Request) (req deploy.Request, err error) {
	req = deploy.Request{File: r.File, Template: []byte(r.Template), Inputs: r.Inputs, Project: r.Project, Name: r.Deployment}
	if r.Project == "" || !who.Sees(r.Project) {
		if req.Project, err = s.findProject(ctx, who, r.Project); err != nil {
			return req, err
		}
	}
	switch {
	case len(r.File) > 4096:
		return req, apitypes.Invalid.Errorf("the template's file name is too long")
	case r.Stored == "":
		return req, nil
	case r.Template != "":
		return req, apitypes.Invalid.Errorf("give a template's text or a stored template, not both")
	}
	stored, file, err := s.findTemplate(ctx, who, r.Stored)
	if err == nil && !file.UsedBy(req.Project) {
		err = apitypes.Invalid.Errorf("the template %q is not for the project %q", r.Stored, req.Project)
	}
	text, whole := s.wholeText(stored)
	if err == nil && !whole {
		err = apitypes.Conflict.Errorf("the secrets in the template %q were encrypted with a key that is lost; store it again", r.Stored)
	}
	req.File = stored.Path
	req.Template = []byte(text)
	return req, err
}

// hideProjects rewords the engine's error for a project that does not exist,
// which would suggest other people's.
func (s *Service) hideProjects(ctx context.Context, who auth.Principal, project string, err error) error {
	if apitypes.KindOf(err) != apitypes.Invalid {
		return err
	}
	_, unknown := s.findProject(ctx, who, project)
	return cmp.Or(unknown, err)
}

// Deployments lists the deployments that a principal sees.
func (s *Service) Deployments(ctx context.Context, who auth.Principal, q apitypes.DeploymentQuery) (*apitypes.Page[*deploy.Deployment], error) {
	return s.engine.List(ctx, deploy.Query{
		Paging: q.Paging, Projects: narrow(who, q.Project), Name: q.Name, Search: q.Search, Status: store.Status(q.Status), NewestFirst: q.Newest,
	})
}

// Deployment returns a deployment's summary, which is cheap enough to poll.
func (s *Service) Deployment(ctx context.Context, who auth.Principal, id string) (*deploy.Deployment, error) {
	d, err := s.engine.Get(ctx, id)
	if apitypes.KindOf(err) == apitypes.NotFound || err == nil && !who.Sees(d.Project) {
		return nil, apitypes.NotFound.Errorf("there is no such deployment")
	}
	return d, err
}

// Show returns all that is known of a deployment.
func (s *Service) Show(ctx context.Context, who auth.Principal, id string) (*deploy.Detail, error) {
	if _, err := s.Deployment(ctx, who, id); err != nil {
		return nil, err
	}
	return s.engine.Show(ctx, id)
}

func (s *Service) changeable(ctx context.Context, who auth.Principal, id string) (*deploy.Deployment, error) {
	d, err := s.Deployment(ctx, who, id)
	if err != nil {
		return nil, err
	}
	return d, needMember(who, d.Project)
}

// Tag changes a deployment's metadata tags, and returns the clouds' warnings about them.
func (s *Service) Tag(ctx context.Context, who auth.Principal, id string, c apitypes.TagChange) (*deploy.Deployment, diag.List, error) {
	if _, err := s.changeable(ctx, who, id); err != nil {
		return nil, nil, err
	}
	change := deploy.TagChange{By: who, Resources: c.Resources, Remove: c.Remove}
	for _, pair := range c.Set {
		change.Set = append(change.Set, tag.Tag{Key: pair.Key, Value: pair.Value})
	}
	return s.engine.Tag(ctx, id, change)
}

// Extend lengthens a deployment's lease: once only, if it has an idempotency key.
func (s *Service) Extend(ctx context.Context, who auth.Principal, id string, x apitypes.Extension) (*deploy.Deployment, error) {
	d, err := s.changeable(ctx, who, id)
	if err != nil {
		return nil, err
	}
	key, err := scopedKey(who, d.Project, x.IdempotencyKey)
	if err != nil {
		return nil, err
	}
	return s.engine.Extend(ctx, id, deploy.Extension{By: who, Days: x.Days, IdempotencyKey: key})
}

// Delete ends a deployment. Only an administrator may force it, since that passes
// over hooks and may leave resources behind.
func (s *Service) Delete(ctx context.Context, who auth.Principal, id string, force bool) (*deploy.Deployment, error) {
	if _, err := s.changeable(ctx, who, id); err != nil {
		return nil, err
	}
	if err := needAdmin(who, "force a deletion"); err != nil && force {
		return nil, err
	}
	return s.engine.Delete(ctx, id, deploy.Deletion{By: who, Force: force})
}
