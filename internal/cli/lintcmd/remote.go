package lintcmd

import (
	"context"
	"errors"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/check/lint"
	"github.com/tagplane/tagplane/internal/check/tagusage"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/inventory"
)

// sweep returns the job for a server. With no template of its own, it is of the
// stored ones. A file that could not be read joins the job's problems.
func (j *job) sweep() (apitypes.Sweep, error) {
	inputs, err := j.options.Inputs.RevealJSON()
	req := apitypes.Sweep{Stored: len(j.Files) == 0, Projects: j.options.Projects, Inputs: inputs, MaxCombinations: j.options.Limit}
	for _, file := range j.Files {
		if file.Template == nil && file.Text == nil {
			j.Problems.Add(file.Problems...)
		} else {
			req.Templates = append(req.Templates, apitypes.File{Name: file.Name, Text: string(file.Text)})
		}
	}
	return req, err
}

func (l *lintCommand) report(ctx context.Context, j *job, inv *inventory.Inventory, options lint.Options) (*lint.Report, error) {
	if !l.sweep.remote {
		return lint.Run(ctx, inv, j.Files, options)
	}
	server, err := l.server.Client()
	req, inputsErr := j.sweep()
	if err := errors.Join(err, inputsErr); err != nil {
		return nil, err
	}
	return server.Lint(ctx, apitypes.LintRequest{Sweep: req, Disable: l.disable})
}

func (u *usageCommand) collect(ctx context.Context, j *job, inv *inventory.Inventory) (*apitypes.TagUsage, error) {
	if u.sweep.remote {
		server, err := u.server.Client()
		req, inputsErr := j.sweep()
		if err := errors.Join(err, inputsErr); err != nil {
			return nil, err
		}
		return server.TagUsage(ctx, req)
	}
	var warnings diag.List
	for _, file := range j.Files {
		warnings.Add(file.Problems...)
	}
	catalog, err := tagusage.Collect(ctx, inv, j.Files, j.options)
	usage := &apitypes.TagUsage{Tags: catalog, Warnings: warnings}
	if inv != nil {
		usage.Taxonomy = inv.Taxonomy
	}
	return usage, err
}
