package service

import (
	"testing"
	"time"

	"github.com/tagplane/tagplane/internal/client/apitypes"
)

func TestAnOldOutcomeIsNotShownAsTodays(t *testing.T) {
	now := time.Date(2030, 1, 2, 12, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		every, age time.Duration
		current    bool
	}{{time.Hour, time.Hour, true}, {time.Hour, 4 * time.Hour, false}, {time.Hour, -2 * time.Hour, false}, {0, 4 * time.Hour, false}} {
		s := &Service{config: Config{ReconcileEvery: c.every}}
		s.config.Engine.Now = func() time.Time { return now }
		rules := apitypes.Rules{RulesSpec: apitypes.RulesSpec{Enforce: true}, CheckedAt: now.Add(-c.age), Outcome: "in sync"}
		if got := s.dated(rules).Outcome; (got == "in sync") != c.current {
			t.Errorf("checked %s ago, every %s: %q", c.age, c.every, got)
		}
	}
}
