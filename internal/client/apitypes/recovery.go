package apitypes

import (
	"time"

	"github.com/tagplane/tagplane/internal/server/auth"
)

// PausedNotice says why a restored server does nothing.
const PausedNotice = "the server was restored from a backup, and is paused until an administrator runs `tagplane resume`"

// Recovery is what a restored server would do if it were resumed.
type Recovery struct {
	PausedAt    time.Time        `json:"pausedAt,omitzero" doc:"Left out, with all else, if the server is not paused."`
	Digest      string           `json:"digest,omitempty" doc:"Resuming needs it. It changes with the deployments and the rules."`
	Deployments []PendingWork    `json:"deployments,omitempty"`
	Rules       []string         `json:"rules,omitempty" doc:"The tag rules that would be enforced."`
	Tokens      []auth.Token     `json:"tokens,omitempty" doc:"Those of the backup. Resuming revokes all that it is not told to keep."`
	Unknown     []UnknownMachine `json:"unknown,omitempty" doc:"Machines with a tagplane.id that the backup does not know."`
	NotChecked  []string         `json:"notChecked,omitempty" doc:"The accounts that could not be searched for those, and why."`
}

// PendingWork is what would be done to one deployment.
type PendingWork struct {
	ID         string `json:"id"`
	Deployment string `json:"deployment"`
	Project    string `json:"project"`
	Action     string `json:"action"`
}

// UnknownMachine was made after the backup, or by another server.
type UnknownMachine struct {
	Account    string `json:"account"`
	ID         string `json:"id"`
	Name       string `json:"name"`
	Deployment string `json:"deployment,omitempty"`
}

// Resumption ends the pause after a restore.
type Resumption struct {
	Digest     string   `json:"digest" doc:"That of the recovery which was looked at."`
	KeepTokens []string `json:"keepTokens,omitempty" doc:"The ids of the backup's tokens that are to work again."`
}
