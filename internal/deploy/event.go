package deploy

import (
	"context"
	"time"

	"github.com/tagplane/tagplane/internal/store"
)

// Action is a kind of change.
type Action string

// What people ask for.
const (
	InventoryApplied Action = "inventory.apply"
	Created          Action = "deployment.create"
	Tagged           Action = "deployment.tag"
	Extended         Action = "deployment.extend"
	DeletionAsked    Action = "deployment.delete"
)

// StatusChanged is what the engine does by itself. It has no Actor.
const StatusChanged Action = "deployment.status"

// Event is one change, for the audit log. It holds no secret.
type Event struct {
	At     time.Time
	Actor  string
	Action Action
	// Revision is the inventory that was applied, or that a deployment was placed on.
	Revision                          int64
	Project, Deployment, DeploymentID string
	// Status is the deployment's after the change.
	Status store.Status
	Detail string
}

func (e *Engine) audit(ctx context.Context, tx *store.Tx, event Event) error {
	if e.config.Audit == nil {
		return nil
	}
	event.At = e.now()
	return e.config.Audit(ctx, tx, event)
}

func (r *record) event(action Action, actor, detail string) Event {
	return Event{
		Actor: actor, Action: action, Revision: r.Revision, Detail: detail,
		Project: r.Project, Deployment: r.Name, DeploymentID: r.ID, Status: r.Status,
	}
}
