package deploytest

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/server/deploy"
	"github.com/tagplane/tagplane/internal/server/provisioning"
	"github.com/tagplane/tagplane/internal/server/store"
)

// advanceUntilKilled works on a deployment with a replica that dies at its nth
// step, and reports whether it did. A step is a reading of the clock, which
// nearly every transaction makes, or either side of a cloud call. From then on
// nothing that it does reaches the database or the cloud.
func (r *Rig) advanceUntilKilled(t *testing.T, id string, n int64) (killed bool) {
	var victim *Rig
	var steps atomic.Int64
	step := func() error {
		if steps.Add(1) < n {
			return nil
		}
		return errors.Join(errors.New("killed"), victim.Store.Close())
	}
	victim = r.Replica(func(c *deploy.Config) {
		c.Open = r.Cloud.Through(step)
		c.Now = func() time.Time {
			_ = step()
			return r.Clock.Now()
		}
	})
	defer victim.Store.Close()
	if err := victim.Engine.Advance(t.Context(), id); steps.Load() < n {
		r.Must(err)
		return false
	}
	return true
}

// restartUntil does what a replica does when it starts a while later. The job
// that was queued has died, so the deployment's own row must call for another.
func (r *Rig) restartUntil(id string, want store.Status) *deploy.Detail {
	r.tb.Helper()
	r.Clock.Advance(provisioning.TakeoverAfter)
	var due []string
	r.Must(r.Store.Write(r.tb.Context(), func(tx *store.Tx) (err error) {
		due, err = tx.TakeDue(r.tb.Context(), r.Clock.Now(), r.Clock.Now(), 10)
		return err
	}))
	if status := r.Show(id).Status; status != want && !slices.Contains(due, id) {
		r.tb.Fatalf("nothing would wake the deployment, which is %s", status)
	}
	return r.Step(id, want)
}

// killedAtEveryStep plays a scenario with a death at its first step, its second
// and so on, until it runs to its end.
func killedAtEveryStep(scenario func(r *Rig, t *testing.T, id string, n int64) (killed bool)) func(*testing.T, []*Rig) {
	return func(t *testing.T, rigs []*Rig) {
		r := rigs[0]
		n := int64(1)
		r.Apply(Estate)
		for ; scenario(r, t, r.Deploy(Request(fmt.Sprint("shop-", n), Shop)), n); n++ {
			r.checkNothingIsLeft(t)
		}
		if t.Logf("killed at each of %d steps", n-1); n < 15 {
			t.Error("those are too few")
		}
	}
}

func (r *Rig) killWhileDeploying(t *testing.T, id string, n int64) bool {
	before := r.Cloud.Made()
	killed := r.advanceUntilKilled(t, id, n)
	detail := r.restartUntil(id, store.Ready)
	if made, used := r.Cloud.Made()-before, r.Used(); made != 4 || used.Machines != 3 {
		t.Fatalf("killed at step %d, it made %d things and reserved %+v", n, made, used)
	}
	if address := detail.Resources[2].Interfaces[0].Address.String(); address != "10.0.0.10" {
		t.Fatalf("at step %d the first free address is %s", n, address)
	}
	for _, thing := range r.Cloud.Things() {
		if thing.Spec != nil && (!thing.NSX.HasKey("cost-center") || thing.Tags.HasKey("role") != thing.Grouped) {
			t.Fatalf("killed at step %d, it left %s unfinished", n, thing.Name)
		}
	}
	r.Delete(id)
	r.Step(id, store.Deleted)
	return killed
}

// drain is Await for an engine that is not running.
func (r *Rig) drain(id string, want store.Status) {
	r.tb.Helper()
	for range 2 {
		r.Clock.Advance(10 * time.Minute)
		r.Must(r.Engine.Advance(r.tb.Context(), id))
	}
	r.Step(id, want)
}

func (r *Rig) killAndDelete(t *testing.T, id string, n int64) bool {
	killed := r.advanceUntilKilled(t, id, n)
	r.Delete(id)
	r.drain(id, store.Deleted)
	return killed
}

func (r *Rig) killWhileDeleting(t *testing.T, id string, n int64) bool {
	r.Step(id, store.Ready)
	r.Delete(id)
	killed := r.advanceUntilKilled(t, id, n)
	r.restartUntil(id, store.Deleted)
	return killed
}

func (r *Rig) killWhileRollingBack(t *testing.T, id string, n int64) bool {
	r.Cloud.Fail(func(call, _ string) error {
		if call == "ReplicateTags" {
			return provider.Refusef("no")
		}
		return nil
	})
	defer r.Cloud.Fail(nil)
	killed := r.advanceUntilKilled(t, id, n)
	r.drain(id, store.Failed)
	r.checkNothingIsLeft(t)
	r.Delete(id)
	return killed
}
