package gcp

import (
	"context"

	"github.com/tagplane/tagplane/internal/provider"
)

// Identify implements provider.Identifier. It needs no request: every call names
// the project, and Google never gives a project's id to another.
func (p *Project) Identify(context.Context) (provider.Identity, error) {
	return provider.NewIdentity("Google Cloud project", p.account.Project, p.account.Endpoint), nil
}
