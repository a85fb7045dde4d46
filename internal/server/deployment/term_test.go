package deployment

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/tagplane/tagplane/internal/engine/lease"
	"github.com/tagplane/tagplane/internal/testkit"
)

func TestNoSeriesOfExtensionsPassesTheLease(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		days := rapid.Ptr(rapid.Int64Range(1, 60), true)
		l := &lease.Lease{MaxDays: days.Draw(t, "max"), MaxTotalDays: days.Draw(t, "total"), GraceDays: days.Draw(t, "grace")}
		created := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
		now, term := created, LongestTerm(l, created, created)
		for range 10 {
			now = now.Add(time.Duration(rapid.IntRange(0, 400).Draw(t, "hours")) * time.Hour)
			next, err := term.Extended(l, created, now, rapid.Int64Range(0, 40).Draw(t, "days"))
			if err != nil {
				continue
			}
			passes := func(limit time.Time) bool { return !limit.IsZero() && next.ExpiresAt.After(limit) }
			if passes(daysAfter(now, l.MaxDays)) || passes(daysAfter(created, l.MaxTotalDays)) ||
				!next.ExpiresAt.After(now) || !next.ExpiresAt.After(term.ExpiresAt) ||
				!next.DeleteAt.Equal(daysAfter(next.ExpiresAt, l.GraceDays)) {
				t.Fatalf("at %v, %+v became %+v", now, term, next)
			}
			term = next
		}
	})
}
