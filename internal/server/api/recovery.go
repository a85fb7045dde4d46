package api

import (
	"context"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server/auth"
)

func (a *api) recoveryRoutes() {
	answer(a, route{pattern: "GET /v1/recovery", id: "getRecovery", summary: "Show what a restored server would do"},
		func(ctx context.Context, who auth.Principal, _ struct{}) (*apitypes.Recovery, error) {
			return a.Recovery(ctx, who)
		})
	exchange(a, route{pattern: "POST /v1/recovery/resume", id: "resume", summary: "Resume a restored server"}, a.Resume)
}
