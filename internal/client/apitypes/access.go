package apitypes

import "github.com/tagplane/tagplane/internal/server/auth"

// TokenRequest asks for a token.
type TokenRequest struct {
	Name            string      `json:"name" doc:"Who will use it. It becomes the requester of their deployments."`
	Grants          auth.Grants `json:"grants"`
	LifetimeSeconds int64       `json:"lifetimeSeconds,omitempty" doc:"30 days if left out; 366 days at most."`
}

// NewToken is the only answer that holds a token's secret.
type NewToken struct {
	auth.Token
	Secret string `json:"token"`
}

// AuditQuery chooses entries of the audit log.
type AuditQuery struct {
	Paging
	Project  string `query:"project"`
	Actor    string `query:"actor"`
	Action   string `query:"action"`
	TargetID string `query:"targetId" doc:"The id of a deployment or a token."`
}
