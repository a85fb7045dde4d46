package deploy

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/tagplane/tagplane/internal/engine/lease"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/internal/testkit"
	"github.com/tagplane/tagplane/placement"
)

func TestNoSeriesOfExtensionsPassesTheLease(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		days := rapid.Ptr(rapid.Int64Range(1, 60), true)
		l := &lease.Lease{MaxDays: days.Draw(t, "max"), MaxTotalDays: days.Draw(t, "total"), GraceDays: days.Draw(t, "grace")}
		created := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
		now, term := created, longestTerm(l, created, created)
		for range 10 {
			now = now.Add(time.Duration(rapid.IntRange(0, 400).Draw(t, "hours")) * time.Hour)
			next, err := term.extended(l, created, now, rapid.Int64Range(0, 40).Draw(t, "days"))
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

func TestWavesFollowDependencies(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		names, acyclic := rapid.Permutation([]string{"a", "b", "c", "d", "e"}).Draw(t, "names"), rapid.Bool().Draw(t, "acyclic")
		instances, volumes := make([]template.Instance, len(names)), map[string]bool{}
		for i, name := range names {
			instances[i].ID.Name, instances[i].Type = name, "Cloud.Machine"
			if volumes[name] = rapid.Bool().Draw(t, "volume"); volumes[name] {
				instances[i].Type = "Cloud.Volume"
			}
			for j, other := range names {
				if (j > i || j < i && !acyclic) && rapid.Bool().Draw(t, "needs") {
					instances[i].DependsOn = append(instances[i].DependsOn, other)
				}
			}
		}
		waves := wavesOf(instances)
		for _, in := range instances {
			for _, needed := range in.DependsOn {
				binding := acyclic || in.Type.Kind() == placement.Machine && volumes[needed]
				if binding && waves[in.ID.Name] <= waves[needed] {
					t.Fatalf("%s does not follow %s in %v", in.ID.Name, needed, waves)
				}
			}
		}
	})
}
