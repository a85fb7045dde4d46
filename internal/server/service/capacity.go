package service

import (
	"cmp"
	"context"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/check/drain"
	"github.com/tagplane/tagplane/internal/check/expectations"
	"github.com/tagplane/tagplane/internal/check/fit"
	"github.com/tagplane/tagplane/internal/check/tagusage"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server/auth"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// Drain plans where the machines of some computes would go: all of them for an
// administrator, and for others those of the projects that they see.
func (s *Service) Drain(ctx context.Context, who auth.Principal, req apitypes.DrainRequest) (*drain.Plan, error) {
	return draining(ctx, s, who, req, func(_ context.Context, usage *placement.Usage, selection drain.Selection, options drain.Options) (*drain.Plan, error) {
		return drain.Run(usage, selection, options)
	})
}

// DrainEach is Drain for each compute in turn.
func (s *Service) DrainEach(ctx context.Context, who auth.Principal, req apitypes.DrainRequest) (*drain.Losses, error) {
	return draining(ctx, s, who, req, drain.Each)
}

func draining[T any](
	ctx context.Context, s *Service, who auth.Principal, req apitypes.DrainRequest,
	run func(context.Context, *placement.Usage, drain.Selection, drain.Options) (*T, error),
) (*T, error) {
	v, err := s.newCheckRequest(ctx, who, apitypes.Sweep{Templates: req.Templates, Stored: true, Projects: req.Projects})
	if err != nil {
		return nil, err
	}
	options := drain.Options{Margins: req.Margins, Progress: progressOf(ctx)}
	if len(req.Projects) > 0 {
		options.Projects = req.Projects
	} else if !who.IsAdmin() {
		options.Projects = []string{}
		for i := range v.Inventory.Projects {
			options.Projects = append(options.Projects, v.Inventory.Projects[i].Name)
		}
	}
	if sent := req.Expectations; sent != nil {
		file, err := decode(cmp.Or(sent.Name, "expectations.yaml"), sent.Text, expectations.Limit)
		if err != nil {
			return nil, apitypes.Invalid.Wrap(err)
		}
		var problems diag.List
		if options.Expectations, problems = expectations.Parse(file); problems.Err() != nil {
			return nil, apitypes.Invalid.Wrap(problems.Err())
		}
	}
	own, err := s.ownMachines(ctx, who, v.state)
	if err != nil {
		return nil, err
	}
	options.Machines = choices.Running(v.state.Inventory(), own)
	return sweeping(ctx, s, func(ctx context.Context) (_ *T, err error) {
		v.options.Projects = nil // a tag that any project's template asks for is worth keeping
		if options.Templates, err = tagusage.Collect(ctx, v.Inventory, v.files, v.options); err != nil {
			return nil, err
		}
		return run(ctx, v.state.Snapshot().Usage, req.Selection, options)
	})
}

// Fit counts how many more of a request would be placed, beside all that is reserved.
func (s *Service) Fit(ctx context.Context, who auth.Principal, ask apitypes.FitRequest) (*fit.Count, error) {
	req, err := s.request(ctx, who, ask.Request)
	if err != nil {
		return nil, err
	}
	req.Name = cmp.Or(req.Name, template.DefaultDeployment)
	req.By.Name = who.Name
	state, evaluated, err := s.engine.Evaluate(ctx, req)
	if err != nil {
		return nil, s.hideProjects(ctx, who, req.Project, err)
	}
	options := fit.Options{Margins: ask.Margins}
	if visible := s.visibleTo(who.Grants); visible != nil {
		options.Visible = func(t tag.Tag) bool { return visible(state, t) }
	}
	return sweeping(ctx, s, func(ctx context.Context) (*fit.Count, error) {
		return fit.Run(ctx, state.Snapshot(), evaluated, options)
	})
}
