package service

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/check/impact"
	"github.com/tagplane/tagplane/internal/check/lint"
	"github.com/tagplane/tagplane/internal/check/tagusage"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server/auth"
	"github.com/tagplane/tagplane/internal/server/reservations"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/inventory"
)

// The limits of a check of many templates.
const (
	maxSweep        = 5 * time.Minute
	maxCombinations = 16 * choices.DefaultLimit
)

// timed runs work whose only errors are bad input and the end of its context.
func timed[T any](ctx context.Context, work func(context.Context) (T, error)) (result T, err error) {
	limited, cancel := context.WithTimeout(ctx, maxSweep)
	defer cancel()
	switch result, err = work(limited); {
	case ctx.Err() != nil:
		return result, ctx.Err()
	case errors.Is(err, context.DeadlineExceeded):
		return result, apitypes.Refused.Errorf("the check took over %v; try fewer templates, projects or combinations", maxSweep)
	}
	if _, waited := errors.AsType[*apitypes.Problem](err); waited {
		return result, err
	}
	return result, apitypes.Invalid.Wrap(err)
}

// checkRequest holds the parsed templates and options of a lint or impact run.
type checkRequest struct {
	*Estate
	files   []*choices.File
	options choices.Options
}

func (s *Service) newCheckRequest(ctx context.Context, who auth.Principal, req apitypes.Sweep) (*checkRequest, error) {
	if req.MaxCombinations < 0 || req.MaxCombinations > maxCombinations {
		return nil, apitypes.Invalid.Errorf("the server tries 1 to %d combinations of a template", maxCombinations)
	}
	inputs, err := template.ValuesFromJSON(req.Inputs)
	if err != nil {
		return nil, apitypes.Invalid.Wrap(err)
	}
	v := &checkRequest{options: choices.Options{Projects: req.Projects, Inputs: inputs, Limit: req.MaxCombinations, Now: s.Now()}}
	v.options.Progress = progressOf(ctx)
	if v.Estate, err = s.Estate(ctx, who); err == nil && req.Stored {
		v.files, err = s.storedFiles(ctx, who)
	}
	if err != nil {
		return nil, err
	}
	for _, sent := range req.Templates {
		name := cmp.Or(sent.Name, "template.yaml")
		if file, err := decode(name, sent.Text, template.Limit); err != nil {
			v.files = append(v.files, &choices.File{File: source.File{Name: name}, Problems: diag.From(err)})
		} else {
			v.files = append(v.files, choices.Parse(file))
		}
	}
	for path := range inputs {
		if !slices.ContainsFunc(v.files, func(f *choices.File) bool { return f.Template == nil || f.Template.Declares(path, v.Groups()) }) {
			return nil, apitypes.Invalid.Errorf("no template has the input %q", path)
		}
	}
	return v, apitypes.Invalid.Wrap(v.options.CheckProjects(v.Inventory))
}

// limitHints is for work on the use of the whole inventory, which hints must not give away.
func (v *checkRequest) limitHints(who auth.Principal) {
	for i := 0; i < len(v.files) && !who.IsAdmin(); i++ {
		file := *v.files[i]
		file.Visible = v.shows
		v.files[i] = &file
	}
}

// Lint checks templates against what a principal sees, with its present use.
func (s *Service) Lint(ctx context.Context, who auth.Principal, req apitypes.LintRequest) (*lint.Report, error) {
	v, err := s.newCheckRequest(ctx, who, req.Sweep)
	if err != nil {
		return nil, err
	}
	options := lint.Options{Options: v.options}
	for _, name := range req.Disable {
		if !slices.Contains(lint.RuleNames(), name) {
			return nil, apitypes.Invalid.Errorf("there is no rule %q%s", name, suggest.Hint(name, lint.RuleNames()))
		}
		options.Disable = append(options.Disable, lint.RuleID(name))
	}
	if options.InventoryFiles, err = s.commentedFiles(ctx, who, v.Revision.Number); err != nil {
		return nil, err
	}
	v.limitHints(who)
	return sweeping(ctx, s, func(ctx context.Context) (*lint.Report, error) {
		options.Snapshot = v.state.Snapshot()
		return lint.Run(ctx, v.Inventory, v.files, options)
	})
}

// commentedFiles returns the inventory's files whose comments may switch rules
// off. Findings about those comments could quote anything, so they are an administrator's.
func (s *Service) commentedFiles(ctx context.Context, who auth.Principal, revision int64) (files []source.File, _ error) {
	if !who.IsAdmin() {
		return nil, nil
	}
	_, stored, err := s.engine.Revision(ctx, revision)
	for _, file := range stored.Files {
		if text, err := source.Decode(file.Name, file.Data); err == nil && !text.IsJSONObject() {
			files = append(files, text)
		}
	}
	return files, err
}

// Impact says what another inventory, or removing or renaming tags, would do to
// templates. It stores nothing.
func (s *Service) Impact(ctx context.Context, who auth.Principal, req apitypes.ImpactRequest) (*impact.Report, error) {
	if req.To == nil && len(req.RemoveTags)+len(req.RenameTags) == 0 {
		return nil, apitypes.Invalid.Errorf("give another inventory, or tags to remove or rename")
	}
	v, err := s.newCheckRequest(ctx, who, req.Sweep)
	if err != nil {
		return nil, err
	}
	after := v.Inventory
	if req.To != nil {
		if err := needAdmin(who, "compare with another inventory"); err != nil {
			return nil, err
		}
		preview, err := s.engine.Preview(ctx, req.To.Bundle())
		if err != nil {
			return nil, err
		}
		after = preview.After.Inventory()
	}
	machines, err := s.ownMachines(ctx, who, v.state)
	if err != nil {
		return nil, err
	}
	return sweeping(ctx, s, func(ctx context.Context) (*impact.Report, error) {
		after, err := retagged(after, req)
		if err != nil {
			return nil, err
		}
		report, err := s.impact(ctx, v.Inventory, after, v.files, impact.Options{Options: v.options, Machines: machines})
		// It is said whether or not there are others, since that is not theirs to know.
		if err == nil && who.Projects() != nil && len(req.Projects) == 0 {
			report.NotChecked.Warningf(diag.Pos{}, "only the projects that you have a role in were tried: %s", words.Some(who.Projects(), 5))
		}
		return report, err
	})
}

// impact compares two inventories, each with all that is reserved now.
func (s *Service) impact(ctx context.Context, before, after *inventory.Inventory, files []*choices.File, options impact.Options) (*impact.Report, error) {
	held, err := reservations.All(ctx, s.store.Queries)
	if err != nil {
		return nil, err
	}
	options.Reserve = held.AddTo
	return impact.Run(ctx, before, after, files, options)
}

func retagged(inv *inventory.Inventory, req apitypes.ImpactRequest) (_ *inventory.Inventory, err error) {
	for _, text := range req.RemoveTags {
		if inv, err = impact.RemoveTag(inv, text); err != nil {
			return nil, err
		}
	}
	for _, rename := range req.RenameTags {
		if inv, err = impact.RenameTag(inv, rename.From, rename.To); err != nil {
			return nil, err
		}
	}
	return inv, nil
}

// TagUsage says who offers and who asks for each tag, among what a principal sees.
func (s *Service) TagUsage(ctx context.Context, who auth.Principal, req apitypes.Sweep) (*apitypes.TagUsage, error) {
	v, err := s.newCheckRequest(ctx, who, req)
	if err != nil {
		return nil, err
	}
	return sweeping(ctx, s, func(ctx context.Context) (*apitypes.TagUsage, error) {
		catalog, err := tagusage.Collect(ctx, v.Inventory, v.files, v.options)
		usage := &apitypes.TagUsage{Tags: append(tagusage.Catalog{}, catalog...), Taxonomy: v.Inventory.Taxonomy}
		for _, file := range v.files {
			usage.Warnings.Add(file.Problems...)
		}
		return usage, err
	})
}
