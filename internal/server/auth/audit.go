package auth

import (
	"time"

	"github.com/tagplane/tagplane/internal/base/grade"
)

// Action is a kind of change, as NOUN.VERB.
type Action string

// The actions.
const (
	InventoryApplied   Action = "inventory.apply"
	DeploymentCreated  Action = "deployment.create"
	DeploymentTagged   Action = "deployment.tag"
	DeploymentExtended Action = "deployment.extend"
	DeploymentDeleted  Action = "deployment.delete"
	StatusChanged      Action = "deployment.status"
	LeaseMoved         Action = "deployment.lease"
	ServerPaused       Action = "server.pause"
	ServerResumed      Action = "server.resume"
	HistoryPruned      Action = "history.prune"
	TokenCreated       Action = "token.create"
	TokenRevoked       Action = "token.revoke"
	SignedIn           Action = "session.begin"
	SignInRefused      Action = "session.refuse"
	SignedOut          Action = "session.end"
	TemplateStored     Action = "template.store"
	TemplateDeleted    Action = "template.delete"
	RulesStored        Action = "rules.store"
	RulesDeleted       Action = "rules.delete"
	TagsApplying       Action = "tags.apply"
	TagsApplied        Action = "tags.result"

	ExpectationsStored  Action = "expectations.store"
	ExpectationsDeleted Action = "expectations.delete"
	TagsFailed          Action = "tags.failure"
)

// Entry is one line of the audit log. It holds no secret.
type Entry struct {
	// ID sorts by time.
	ID string    `json:"id"`
	At time.Time `json:"at"`
	// Actor and Subject are the principal's. Both are empty for the server's own work.
	Actor   string `json:"actor,omitempty"`
	Subject string `json:"subject,omitempty"`
	Action  Action `json:"action"`
	// Project is empty for what only administrators see.
	Project string `json:"project,omitempty"`
	// Target names what was changed, and TargetID is its id if it has one.
	Target   string `json:"target,omitempty"`
	TargetID string `json:"targetId,omitempty"`
	Detail   string `json:"detail,omitempty"`
	// Grade is set on an entry that tells how something ended.
	Grade grade.Grade `json:"grade,omitempty"`
}

// Did returns the entry as the principal's doing.
func (p Principal) Did(at time.Time, entry Entry) Entry {
	entry.At = at
	entry.Actor = p.Name
	entry.Subject = p.Subject
	return entry
}
