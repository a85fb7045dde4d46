package lintcmd

import (
	"context"
	"errors"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/check/lint"
	"github.com/tagplane/tagplane/internal/check/tagusage"
	"github.com/tagplane/tagplane/internal/cli/sweepflags"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/inventory"
)

func (l *lintCommand) report(ctx context.Context, j *sweepflags.Job, inv *inventory.Inventory, options lint.Options) (*lint.Report, error) {
	if !l.sweep.Remote {
		return lint.Run(ctx, inv, j.Files, options)
	}
	server, err := l.server.Client()
	req, inputsErr := j.Sweep()
	if err := errors.Join(err, inputsErr); err != nil {
		return nil, err
	}
	return server.Lint(ctx, apitypes.LintRequest{Sweep: req, Disable: l.disable})
}

func (u *usageCommand) collect(ctx context.Context, j *sweepflags.Job, inv *inventory.Inventory) (*apitypes.TagUsage, error) {
	if u.sweep.Remote {
		server, err := u.server.Client()
		req, inputsErr := j.Sweep()
		if err := errors.Join(err, inputsErr); err != nil {
			return nil, err
		}
		return server.TagUsage(ctx, req)
	}
	var warnings diag.List
	for _, file := range j.Files {
		warnings.Add(file.Problems...)
	}
	catalog, err := tagusage.Collect(ctx, inv, j.Files, j.Options)
	usage := &apitypes.TagUsage{Tags: catalog, Warnings: warnings}
	if inv != nil {
		usage.Taxonomy = inv.Taxonomy
	}
	return usage, err
}
