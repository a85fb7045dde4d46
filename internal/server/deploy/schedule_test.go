package deploy_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tagplane/tagplane/internal/server/deploy"
	"github.com/tagplane/tagplane/internal/server/deploy/deploytest"
	"github.com/tagplane/tagplane/internal/server/provisioning"
	"github.com/tagplane/tagplane/internal/server/store"
	"github.com/tagplane/tagplane/internal/server/store/storetest"
	"github.com/tagplane/tagplane/internal/testkit/process"
)

func TestALongWaitForTheDatabaseRepeatsNoJob(t *testing.T) {
	const poll, often = 10 * time.Millisecond, 20 * time.Minute
	var oftenRuns, hourlyRuns atomic.Int64
	r := deploytest.New(t, storetest.SQLite(t))
	replica := r.Replica(func(c *deploy.Config) {
		c.Poll = poll
		c.Periodic = []provisioning.Periodic{
			{Name: "often", Every: often, Run: func(context.Context) error { oftenRuns.Add(1); return nil }},
			{Name: "hourly", Every: time.Hour, Run: func(context.Context) error { hourlyRuns.Add(1); return nil }},
		}
	})
	replica.Start()
	awaitHourly := func(want int64) {
		process.Await(t, "the jobs", func() error {
			if hourlyRuns.Load() != want || oftenRuns.Load() == 0 {
				return fmt.Errorf("they ran %d and %d times", oftenRuns.Load(), hourlyRuns.Load())
			}
			return nil
		})
	}
	awaitHourly(1)

	// While the replica waits to write, an hour passes and another takes the turn.
	err := r.Store.Write(t.Context(), func(tx *store.Tx) error {
		time.Sleep(10 * poll)
		r.Clock.Advance(time.Hour)
		_, err := tx.TakeTurn(t.Context(), "often", r.Clock.Now(), often)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	awaitHourly(2)
	if runs := oftenRuns.Load(); runs != 1 {
		t.Errorf("the job ran %d times, though its second turn was taken", runs)
	}
}
