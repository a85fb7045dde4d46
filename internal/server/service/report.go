package service

import (
	"context"
	"slices"

	"github.com/tagplane/tagplane/internal/check/tagusage"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server/auth"
	"github.com/tagplane/tagplane/internal/tagsync/compliance"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile/livetags"
	"github.com/tagplane/tagplane/inventory"
)

// ReportTags holds resources against the taxonomy. To anyone but an administrator
// it shows only those of their projects, in the accounts that those are placed on.
func (s *Service) ReportTags(ctx context.Context, who auth.Principal, req apitypes.ReportRequest) (*compliance.Report, error) {
	v, err := s.newCheckRequest(ctx, who, apitypes.Sweep{Templates: req.Templates, Stored: req.Stored})
	if err != nil {
		return nil, err
	}
	request := req.ReportRequest
	if err := request.Check(v.Inventory); err != nil {
		return nil, apitypes.Invalid.Wrap(err)
	}
	// The clouds are reached, and exemptions judged, with the whole inventory.
	inv := *v.state.Inventory()
	if !who.IsAdmin() {
		inv.Accounts = keep(inv.Accounts, func(a *inventory.Account) bool { return v.Inventory.Account(a.Name) != nil })
		if len(request.Projects) == 0 {
			for _, project := range v.Inventory.Projects {
				request.Projects = append(request.Projects, project.Name)
			}
		}
	}
	catalog, err := sweeping(ctx, s, func(ctx context.Context) (tagusage.Catalog, error) {
		return tagusage.Collect(ctx, v.Inventory, v.files, v.options)
	})
	if err != nil {
		return nil, err
	}
	if !who.IsAdmin() {
		// Listing uses up the clouds' rate limits, which deployments need too.
		select {
		case s.reports <- struct{}{}:
			defer func() { <-s.reports }()
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	local := livetags.NewLocal(&inv, reconcile.Engine{Open: s.open, Env: s.config.Engine.Env, Now: s.Now, Progress: progressOf(ctx)})
	report, err := local.ReportWith(ctx, request, catalog)
	if err == nil && !who.IsAdmin() {
		hideOthers(report)
	}
	return report, taggingError(err)
}

// hideOthers takes out of a report what tells of other projects, or of how accounts are reached.
func hideOthers(report *compliance.Report) {
	report.Exemptions = slices.DeleteFunc(report.Exemptions, func(e compliance.Exemption) bool { return e.Resources == 0 })
	report.Warnings = nil
	for i, gap := range report.NotCovered {
		if !gap.Inherent {
			report.NotCovered[i].Reason = "it could not be listed; an administrator's report says why"
		}
	}
}
