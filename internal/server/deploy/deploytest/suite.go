package deploytest

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server/deploy"
	"github.com/tagplane/tagplane/internal/server/provisioning"
	"github.com/tagplane/tagplane/internal/server/store"
	"github.com/tagplane/tagplane/internal/server/store/storetest"
	"github.com/tagplane/tagplane/internal/testkit/process"
)

// Run runs the tests that depend on the database, each on an empty one. The
// races are run across that many replicas.
func Run(t *testing.T, empty func(testing.TB) storetest.Database, replicas int) {
	for name, test := range map[string]func(*testing.T, []*Rig){
		"1000 race for 100 places":       raceForPlaces,
		"a race for limits or addresses": raceForLimitsAndAddresses,
		"a race with one key":            raceWithOneKey,
		"a race for one name":            raceForOneName,
		"one failure fails no other":     oneFailsNoOther,
		"a burst is spread":              burstIsSpread,
		"a lease expires":                leaseExpires,
		"a deletion is forgotten":        deletionIsForgotten,
		"periodic jobs take turns":       periodicJobsTakeTurns,
		"killed while deploying":         killedAtEveryStep((*Rig).killWhileDeploying),
		"killed, then deleted":           killedAtEveryStep((*Rig).killAndDelete),
		"killed while deleting":          killedAtEveryStep((*Rig).killWhileDeleting),
		"killed while rolling back":      killedAtEveryStep((*Rig).killWhileRollingBack),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rigs := []*Rig{New(t, empty(t))}
			for len(rigs) < replicas {
				rigs = append(rigs, rigs[0].Replica())
			}
			test(t, rigs)
		})
	}
}

func leaseExpires(t *testing.T, rigs []*Rig) {
	r := rigs[0]
	r.Apply(Estate, Leases)
	for _, rig := range rigs {
		rig.Start()
	}
	id := r.Deploy(Request("shop", Shop))
	if ready := r.Await(id, store.Ready); !ready.ExpiresAt.Equal(r.Clock.Now().Add(30 * Day)) {
		t.Errorf("it expires at %v", ready.ExpiresAt)
	}
	r.Clock.Advance(30 * Day)
	r.Await(id, store.Expired)
	for _, thing := range r.Cloud.Things() {
		if thing.On {
			t.Errorf("%s is still on", thing.Name)
		}
	}
	if made, used := len(r.Cloud.Things()), r.Used(); made != 4 || used.Machines != 3 {
		t.Errorf("in the grace period there are %d things, and %+v is used", made, used)
	}
	r.Clock.Advance(7 * Day)
	r.Await(id, store.Deleted)
	r.checkNothingIsLeft(t)
}

func deletionIsForgotten(t *testing.T, rigs []*Rig) {
	r := rigs[0]
	idle := rigs[0].Replica()
	r.Apply(Estate)
	reserve := reservations(Machine)
	old := r.Deploy(reserve(1))
	recent := r.Deploy(reserve(2))
	live := r.Deploy(reserve(3))
	idle.Used()
	r.Delete(old)
	r.Clock.Advance(Day)
	r.Delete(recent)
	r.Must(r.Store.Write(t.Context(), func(tx *store.Tx) error {
		_, err := tx.ForgetDeleted(t.Context(), r.Clock.Now())
		return err
	}))
	_, err := r.Engine.Get(t.Context(), old)
	r.Refuses(err, apitypes.NotFound, "")
	r.Step(recent, store.Deleted)
	r.Step(live, store.Reserved)
	if used := idle.Used(); used.Machines != 1 {
		t.Errorf("a replica that never saw the release counts %+v", used)
	}
}

func (r *Rig) checkNothingIsLeft(t *testing.T) {
	t.Helper()
	if things, used := r.Cloud.Things(), r.Used(); len(things) > 0 || used.Machines != 0 {
		t.Fatalf("%d things are left, and %+v is still reserved", len(things), used)
	}
}

func periodicJobsTakeTurns(t *testing.T, rigs []*Rig) {
	var hourly, often atomic.Int64
	counting := func(runs *atomic.Int64) func(context.Context) error {
		return func(context.Context) error {
			runs.Add(1)
			return nil
		}
	}
	scheduled := func(c *deploy.Config) {
		c.Periodic = []provisioning.Periodic{
			{Name: "hourly", Every: time.Hour, Run: counting(&hourly)},
			{Name: "often", Every: 20 * time.Minute, Run: counting(&often)},
		}
	}
	rigs[0].Replica(scheduled).Start()
	rigs[0].Replica(scheduled).Start()
	for step, want := range []int64{1, 1, 1, 2} {
		process.Await(t, "the jobs", func() error {
			if often.Load() != int64(step+1) || hourly.Load() != want {
				return fmt.Errorf("after %d minutes they ran %d and %d times", 20*step, often.Load(), hourly.Load())
			}
			return nil
		})
		rigs[0].Clock.Advance(20 * time.Minute)
	}
}
