package web

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tagplane/tagplane/internal/server/service"
)

const (
	maxBackgroundJobs = 32
	// maxUnwatched is twice the pause of a page without scripts.
	maxUnwatched = 10 * time.Second
)

// backgroundJobs is work that may take longer than a page should, such as a sweep of
// every template. It goes on for as long as some page asks for it, and its result is
// kept a while, so that paging and filtering do not repeat it.
type backgroundJobs struct {
	// unwatched is how long a job goes on after a page last asked for it.
	unwatched time.Duration

	mu sync.Mutex
	// all is in order of last use.
	all []*backgroundJob
}

// topic names a background job.
type topic struct {
	subject string
	// version is that of what the work reads. A result is dropped once another
	// version is asked for, since a large estate's takes much memory.
	version string
	// keep is the least time that the result is kept; a slow one is kept longer.
	keep time.Duration
}

// progress is how far slow work has come. Total is 0 while that is not known.
type progress struct{ Done, Total int }

type backgroundJob struct {
	topic
	done     chan struct{}
	cancel   context.CancelFunc
	progress atomic.Pointer[progress]

	// watchers and abandoned are under the lock of backgroundJobs. idle runs while there is no watcher.
	watchers  int
	abandoned bool
	idle      *time.Timer

	// These are set before done is closed.
	result any
	err    error
	stale  time.Time
}

func (job *backgroundJob) hasEnded() bool {
	select {
	case <-job.done:
		return true
	default:
		return false
	}
}

// isSpent reports whether a job is of no more use.
func (job *backgroundJob) isSpent(asked topic) bool {
	superseded := job.subject == asked.subject && job.version != asked.version
	return job.abandoned || job.hasEnded() && (superseded || time.Now().After(job.stale))
}

// await returns the result of some work, or reports that it is not ready and notes its
// progress for the page. Only visitors with the same roles share one.
func await[T any](v *visit, t topic, work func(context.Context) (T, error)) (result T, ready bool, _ error) {
	t.subject = fmt.Sprintf("%q %s", v.who.Grants, t.subject)
	job := v.backgroundJobs.watch(v.ctx, t, func(ctx context.Context) (any, error) { return work(ctx) })
	defer v.backgroundJobs.leave(job)
	select {
	case <-job.done:
	case <-time.After(v.Patience):
		v.progress = *job.progress.Load()
		return result, false, nil
	case <-v.ctx.Done():
		return result, false, v.ctx.Err()
	}
	if job.err != nil {
		v.backgroundJobs.forget(job)
		return result, false, job.err
	}
	return job.result.(T), true, nil
}

func (jobs *backgroundJobs) watch(ctx context.Context, t topic, work func(context.Context) (any, error)) *backgroundJob {
	jobs.mu.Lock()
	defer jobs.mu.Unlock()
	jobs.all = slices.DeleteFunc(jobs.all, func(job *backgroundJob) bool { return job.isSpent(t) })
	if i := slices.IndexFunc(jobs.all, func(job *backgroundJob) bool { return job.topic == t }); i >= 0 {
		job := jobs.all[i]
		jobs.all = append(slices.Delete(jobs.all, i, i+1), job)
		job.watchers++
		if job.idle != nil {
			job.idle.Stop()
		}
		return job
	}
	if len(jobs.all) == maxBackgroundJobs {
		jobs.all[0].cancel()
		jobs.all = slices.Delete(jobs.all, 0, 1)
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	job := &backgroundJob{topic: t, done: make(chan struct{}), cancel: cancel, watchers: 1}
	job.progress.Store(&progress{})
	jobs.all = append(jobs.all, job)
	go job.run(service.WithProgress(ctx, func(done, total int) { job.progress.Store(&progress{done, total}) }), work)
	return job
}

func (jobs *backgroundJobs) leave(job *backgroundJob) {
	jobs.mu.Lock()
	defer jobs.mu.Unlock()
	if job.watchers--; job.watchers > 0 || job.hasEnded() {
		return
	}
	job.idle = time.AfterFunc(jobs.unwatched, func() {
		jobs.mu.Lock()
		defer jobs.mu.Unlock()
		if job.watchers == 0 && !job.hasEnded() {
			job.abandoned = true
			job.cancel()
		}
	})
}

func (job *backgroundJob) run(ctx context.Context, work func(context.Context) (any, error)) {
	began := time.Now()
	defer func() {
		// No request stands above this goroutine to catch a panic.
		if cause := recover(); cause != nil {
			job.err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
		job.stale = time.Now().Add(max(job.keep, min(10*time.Since(began), 5*time.Minute)))
		job.cancel()
		close(job.done)
	}()
	job.result, job.err = work(ctx)
}

func (jobs *backgroundJobs) forget(job *backgroundJob) {
	jobs.mu.Lock()
	defer jobs.mu.Unlock()
	jobs.all = slices.DeleteFunc(jobs.all, func(other *backgroundJob) bool { return other == job })
}

// working is what the template of that name draws.
type working struct {
	What string
	progress
}

// workingUnless returns nil if the answer is ready.
func (v *visit) workingUnless(ready bool, what string) *working {
	if ready {
		return nil
	}
	return &working{what, v.progress}
}

// refreshUnless returns a page's Refresh.
func refreshUnless(ready bool) int {
	if ready {
		return 0
	}
	return 1
}
