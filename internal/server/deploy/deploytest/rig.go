package deploytest

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/internal/server/auth"
	"github.com/tagplane/tagplane/internal/server/bundle"
	"github.com/tagplane/tagplane/internal/server/deploy"
	"github.com/tagplane/tagplane/internal/server/seal"
	"github.com/tagplane/tagplane/internal/server/store"
	"github.com/tagplane/tagplane/internal/server/store/storetest"
	"github.com/tagplane/tagplane/inventory"
)

// Day is the unit of leases.
const Day = 24 * time.Hour

// Clock moves only when it is told to. The zero value is at the start of 2030.
type Clock struct{ elapsed atomic.Int64 }

// Now returns the time.
func (c *Clock) Now() time.Time {
	return time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(c.elapsed.Load()))
}

// Advance moves the clock on.
func (c *Clock) Advance(d time.Duration) { c.elapsed.Add(int64(max(d, 0))) }

// Rig is an engine on a test's database, cloud and clock. Its methods fail the
// test on an error; those of Engine return it.
type Rig struct {
	Engine *deploy.Engine
	Store  *store.Store
	Cloud  *Cloud
	Clock  *Clock

	tb      testing.TB
	db      storetest.Database
	options []Option
}

// Option changes an engine's configuration.
type Option func(*deploy.Config)

// New returns a rig whose engine is not running.
func New(tb testing.TB, db storetest.Database, options ...Option) *Rig {
	return (&Rig{tb: tb, db: db, Cloud: NewCloud(), Clock: &Clock{}, options: options}).Replica()
}

// Replica returns another engine on the same database, cloud and clock.
func (r *Rig) Replica(options ...Option) *Rig {
	r.tb.Helper()
	key, err := seal.NewKey(strings.Repeat("test", 8))
	r.Must(err)
	replica := *r
	replica.Store = r.db.Open(r.tb)
	config := deploy.Config{Store: replica.Store, Key: key, Open: r.Cloud.Open, Now: r.Clock.Now, Poll: 100 * time.Millisecond}
	for _, option := range slices.Concat(r.options, options) {
		option(&config)
	}
	replica.Engine, err = deploy.New(config)
	r.Must(err)
	return &replica
}

// Must fails the test on an error.
func (r *Rig) Must(err error) {
	r.tb.Helper()
	if err != nil {
		r.tb.Fatal(err)
	}
}

// Start runs the engine's jobs until stop is called or the test ends.
func (r *Rig) Start() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() { done <- r.Engine.Run(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			r.tb.Error(err)
		}
	})
	r.tb.Cleanup(stop)
	return stop
}

// Files makes an inventory of some YAML files.
func Files(texts ...string) bundle.Bundle {
	var files bundle.Bundle
	for i, text := range texts {
		files.Files = append(files.Files, bundle.File{Name: string(rune('a'+i)) + ".yaml", Data: []byte(text)})
	}
	return files
}

// Apply applies an inventory of some YAML files.
func (r *Rig) Apply(texts ...string) {
	r.tb.Helper()
	_, err := r.Engine.Apply(r.tb.Context(), deploy.Application{Files: Files(texts...), By: auth.Principal{Name: "admin"}})
	r.Must(err)
}

// Request asks for a template in the only project.
func Request(name, template string) deploy.Request {
	return deploy.Request{Name: name, By: auth.Principal{Name: "ann"}, File: "shop.yaml", Template: []byte(template)}
}

// Deploy returns the id of a request that must be placed.
func (r *Rig) Deploy(request deploy.Request) string {
	r.tb.Helper()
	result, err := r.Engine.Deploy(r.tb.Context(), request)
	r.Must(err)
	if result.Deployment == nil {
		r.tb.Fatalf("%s was not placed: %+v", request.Name, result.Document.Failures)
	}
	return result.Deployment.ID
}

// Delete asks for a deployment's deletion.
func (r *Rig) Delete(id string) {
	r.tb.Helper()
	_, err := r.Engine.Delete(r.tb.Context(), id, deploy.Deletion{By: auth.Principal{Name: "ann"}})
	r.Must(err)
}

// Show returns a deployment.
func (r *Rig) Show(id string) *deploy.Detail {
	r.tb.Helper()
	detail, err := r.Engine.Show(r.tb.Context(), id)
	r.Must(err)
	return detail
}

// Step does what is due for a deployment, on an engine that need not be running,
// and checks the status that it leaves.
func (r *Rig) Step(id string, want store.Status) *deploy.Detail {
	r.tb.Helper()
	r.Must(r.Engine.Advance(r.tb.Context(), id))
	detail := r.Show(id)
	if detail.Status != want {
		r.tb.Fatalf("%s is %s, not %s: %s%s", detail.Name, detail.Status, want, detail.Cause, detail.Problem)
	}
	return detail
}

// Await waits for a running engine to bring a deployment to a status. It moves
// the clock past each pause between tries.
func (r *Rig) Await(id string, want store.Status) *deploy.Detail {
	r.tb.Helper()
	// The deadline only guards against a hang.
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(20 * time.Millisecond) {
		row, err := r.Store.Deployment(r.tb.Context(), id)
		r.Must(err)
		detail := r.Show(id)
		switch {
		case detail.Status == want:
			return detail
		case detail.Status == store.Failed || time.Now().After(deadline):
			r.tb.Fatalf("%s is %s, not %s: %s%s", detail.Name, detail.Status, want, detail.Cause, detail.Problem)
		case row.Worker == "" && detail.Problem != "" && row.UpdatedAt.Equal(detail.UpdatedAt):
			r.Clock.Advance(detail.RetryAt.Sub(r.Clock.Now()))
		}
	}
}

// Used returns all that is on the inventory's computes.
func (r *Rig) Used() (total inventory.Use) {
	r.tb.Helper()
	w, err := r.Engine.Current(r.tb.Context())
	r.Must(err)
	w.View(func(s engine.Snapshot) {
		for _, compute := range w.Inventory().Computes {
			use := s.Usage.OnCompute(compute.Region, compute.Name)
			total.Machines += use.Machines
			total.CPU += use.CPU
			total.MemoryMB += use.MemoryMB
		}
	})
	return total
}

// Refuses checks that err is of a kind, and mentions some words.
func (r *Rig) Refuses(err error, kind apitypes.Kind, words string) {
	r.tb.Helper()
	if apitypes.KindOf(err) != kind || !strings.Contains(err.Error(), words) {
		r.tb.Errorf("got %v (%s), want %s with %q", err, apitypes.KindOf(err), kind, words)
	}
}
