package apitypes

import (
	"encoding/json"
	"time"

	"github.com/tagplane/tagplane/internal/base/grade"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile/livetags"
)

// RulesSpec is a rules file or a Shoot to store.
type RulesSpec struct {
	Text        string                `json:"text,omitempty" doc:"Left out in lists."`
	Shoot       livetags.ShootOptions `json:"shoot,omitzero"`
	Enforce     bool                  `json:"enforce,omitempty" doc:"Apply the rules on the server's schedule."`
	MaxRemovals int                   `json:"maxRemovals,omitempty" doc:"The most tags that a scheduled run may remove or overwrite."`
}

// Rules are stored tag rules.
type Rules struct {
	Name string `json:"name"`
	RulesSpec
	UpdatedBy string    `json:"updatedBy"`
	UpdatedAt time.Time `json:"updatedAt"`
	// CheckedAt, Outcome and Grade tell of the last scheduled run.
	CheckedAt time.Time   `json:"checkedAt,omitzero"`
	Outcome   string      `json:"outcome,omitempty"`
	Grade     grade.Grade `json:"grade,omitempty"`
	// LastOutcome is that run's, if Outcome says instead that the schedule has missed it.
	LastOutcome string `json:"lastOutcome,omitempty"`
}

// PlanRequest asks for a tag plan: of exactly one of a file, stored rules, or an undo.
type PlanRequest struct {
	File  *File                 `json:"file,omitempty"`
	Shoot livetags.ShootOptions `json:"shoot,omitzero"`
	Rules string                `json:"rules,omitempty" doc:"The name of stored rules."`
	Undo  reconcile.RunID       `json:"undo,omitempty" doc:"The run to reverse."`
}

// Plan is a tag plan that the server keeps for a day.
type Plan struct {
	ID        string    `json:"id"`
	CreatedBy string    `json:"createdBy"`
	CreatedAt time.Time `json:"createdAt"`
	livetags.Planned
}

// RunRequest asks to carry out exactly one of a kept plan and a saved one.
type RunRequest struct {
	Plan        string          `json:"plan,omitempty" doc:"A plan's id."`
	Saved       json.RawMessage `json:"saved,omitempty" doc:"A plan as tagplane tags plan saves it."`
	MaxRemovals *int            `json:"maxRemovals,omitempty" doc:"Refuse a plan with more removals and overwrites; 100 if left out."`
	SkipStale   bool            `json:"skipStale,omitempty" doc:"Pass over resources that have changed, and do not refuse the whole plan."`
}

// ReportRequest asks how far resources follow the taxonomy.
type ReportRequest struct {
	livetags.ReportRequest
	Templates []File `json:"templates,omitempty" doc:"Read for their spellings of tags."`
	Stored    bool   `json:"stored,omitempty" doc:"Also read the stored templates that the caller sees."`
}
