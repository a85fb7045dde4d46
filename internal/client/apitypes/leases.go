package apitypes

import (
	"strings"
	"time"
)

// Term is when a lease takes effect. A time that is left out means never.
type Term struct {
	ExpiresAt time.Time `json:"expiresAt,omitzero"`
	DeleteAt  time.Time `json:"deleteAt,omitzero"`
}

// LeaseChange is what an inventory's lease policies do to one deployment.
type LeaseChange struct {
	ID           string `json:"id"`
	Deployment   string `json:"deployment"`
	Project      string `json:"project"`
	Before       Term   `json:"before"`
	After        Term   `json:"after"`
	Revived      bool   `json:"revived,omitempty" doc:"It had expired, and is powered on again."`
	BeyondPolicy bool   `json:"beyondPolicy,omitempty" doc:"It keeps dates that the new policy would not give."`
}

// Moves reports whether a date changes.
func (c LeaseChange) Moves() bool {
	return !c.Before.ExpiresAt.Equal(c.After.ExpiresAt) || !c.Before.DeleteAt.Equal(c.After.DeleteAt)
}

// Summary words the change.
func (c LeaseChange) Summary() string {
	date := func(verb string, before, after time.Time) string {
		if before.Equal(after) {
			return verb + " " + Minute(after)
		}
		return verb + " " + Minute(after) + " (was " + Minute(before) + ")"
	}
	parts := []string{date("expires", c.Before.ExpiresAt, c.After.ExpiresAt), date("is deleted", c.Before.DeleteAt, c.After.DeleteAt)}
	if c.Revived {
		parts = append(parts, "is powered on again")
	}
	if c.BeyondPolicy {
		parts = append(parts, "which is longer than the policy now gives")
	}
	return strings.Join(parts, ", ")
}

// Minute words a time, of which zero is never.
func Minute(t time.Time) string {
	if t.IsZero() {
		return "never"
	}
	return t.UTC().Format("2006-01-02 15:04Z")
}
