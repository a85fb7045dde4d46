// Package livetags is what the commands and the API ask of reconciling: from a
// user's file to a plan, and from a plan to a run.
package livetags

import (
	"context"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/grade"
	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/tagsync/compliance"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
)

// Service works on the clouds of one inventory, with one ledger: in this
// process, or through a server.
type Service interface {
	List(ctx context.Context, search Search) (*Listing, error)
	// Report holds resources against the taxonomy. templates are only read for their spellings.
	Report(ctx context.Context, request ReportRequest, templates []*choices.File) (*compliance.Report, error)
	// Plan returns a diag.List if the file or an account is wrong.
	Plan(ctx context.Context, request Request) (*Planned, error)
	PlanUndo(ctx context.Context, run reconcile.RunID) (*reconcile.Plan, error)
	// Apply is as reconcile.Engine.Apply.
	Apply(ctx context.Context, plan *reconcile.Plan, options reconcile.Options) (*reconcile.Result, error)
	// Runs is as reconcile.Ledger.Runs.
	Runs(ctx context.Context, before reconcile.RunID, limit int) ([]reconcile.Run, error)
	Run(ctx context.Context, run reconcile.RunID) (*reconcile.Result, error)
}

// Search asks for live resources.
type Search struct {
	// Accounts is empty for all of them.
	Accounts []string        `json:"accounts,omitempty"`
	Types    []provider.Type `json:"types,omitempty"`
	Scope    string          `json:"scope,omitempty"`
	// Tags are "[!]key[:value]", and Keys are "[!]key" with any value.
	Tags []string `json:"tags,omitempty"`
	Keys []string `json:"keys,omitempty"`
}

// Listing is what a search found, and the accounts that it could not read.
type Listing struct {
	Resources []reconcile.Found   `json:"resources"`
	Failures  []reconcile.Finding `json:"failures"`
	// Warnings are of what the search may have missed, and Notes of what no search can find.
	Warnings []string `json:"warnings,omitempty"`
	Notes    []string `json:"notes,omitempty"`
}

// Limit is the greatest size of a Request's file.
var Limit = source.Limit{Kind: "a rules file or a Shoot", MiB: 8}

// Request asks for the plan of a rules file or a Shoot.
type Request struct {
	File  source.File
	Shoot ShootOptions
}

// ShootOptions are what a Shoot's manifest does not say.
type ShootOptions struct {
	Account       string `json:"account,omitempty"`
	Bastion       string `json:"bastion,omitempty"`
	TechnicalID   string `json:"technicalID,omitempty"`
	ResourceGroup string `json:"resourceGroup,omitempty"`
}

// Planned is a plan, with what there is to say about its file.
type Planned struct {
	Plan     *reconcile.Plan `json:"plan"`
	Warnings diag.List       `json:"warnings,omitempty"`
	// Notes say what a cloud does in its own way, such as spelling a key.
	Notes []string `json:"notes,omitempty"`
	// Idle are those of the warnings that say that a part of the file found nothing.
	Idle []string `json:"-"`
}

// Grade is good only for a plan that read everything, found something, and has nothing to do or to warn of.
func (p *Planned) Grade() grade.Grade {
	plan := p.Plan
	return grade.Of(len(plan.Failures) > 0, !plan.InSync() || plan.Unchanged == 0 || len(p.Warnings)+len(plan.Warnings) > 0)
}
