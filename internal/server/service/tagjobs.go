package service

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server/auth"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile/sqlledger"
)

// maxEndedJobs is how many refusals a replica remembers.
const maxEndedJobs = 256

// tagJobs are the plans that this replica applies with no request waiting for them. The
// ledger has all that lasts: a job that dies leaves an interrupted run, which can be undone.
type tagJobs struct {
	running sync.WaitGroup

	mu     sync.Mutex
	byPlan map[string]*tagJob
	// refused has the errors of the jobs that never began a run, by plan.
	refused *lru.Cache[string, error]
	closed  bool
}

type tagJob struct {
	stop context.CancelFunc
	// begun is closed once the ledger has the run, or the job has ended without one.
	begun chan struct{}
}

func newTagJobs() *tagJobs {
	return &tagJobs{byPlan: map[string]*tagJob{}, refused: newCache[string, error](maxEndedJobs)}
}

// start returns the plan's job if it has one already, so that a second press starts nothing.
func (js *tagJobs) start(plan string, work func(_ context.Context, begun func()) (*reconcile.Result, error)) (*tagJob, error) {
	js.mu.Lock()
	defer js.mu.Unlock()
	if js.closed {
		return nil, apitypes.Unavailable.Errorf("the server is stopping; try again")
	}
	if job := js.byPlan[plan]; job != nil {
		return job, nil
	}
	ctx, stop := context.WithCancel(context.Background())
	job := &tagJob{stop, make(chan struct{})}
	js.byPlan[plan] = job
	js.refused.Remove(plan)
	begun := sync.OnceFunc(func() { close(job.begun) })
	js.running.Go(func() {
		defer begun()
		defer stop()
		result, err := work(ctx, begun)
		js.mu.Lock()
		defer js.mu.Unlock()
		delete(js.byPlan, plan)
		if result == nil {
			js.refused.Add(plan, err)
		}
	})
	return job, nil
}

// close interrupts the jobs, and waits until the ledger says so.
func (js *tagJobs) close() {
	js.mu.Lock()
	js.closed = true
	for _, job := range js.byPlan {
		job.stop()
	}
	js.mu.Unlock()
	js.running.Wait()
}

// StartTags is ApplyTags for a kept plan, as a job that outlasts its request. The channel
// is closed when the run has begun or was refused; TagPlanState says which.
func (s *Service) StartTags(ctx context.Context, who auth.Principal, req apitypes.RunRequest) (begun <-chan struct{}, _ error) {
	if _, err := s.TagPlan(ctx, who, req.Plan); err != nil {
		return nil, err
	}
	logger := s.config.Engine.Logger
	job, err := s.tagJobs.start(req.Plan, func(ctx context.Context, begun func()) (result *reconcile.Result, err error) {
		defer func() {
			// No request stands above this goroutine to catch a panic.
			if cause := recover(); cause != nil {
				err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
			}
			if err != nil && Explain(err).Kind == apitypes.Internal {
				logger.Error("applying a tag plan failed", "plan", req.Plan, "error", err)
			}
		}()
		return s.applyRequest(ctx, who, req, begun)
	})
	if err != nil {
		return nil, err
	}
	return job.begun, nil
}

// PlanState is what has become of a kept plan.
type PlanState struct {
	// Kept is false once the plan has expired.
	Kept bool
	// Run is the latest that carried it out, or 0.
	Run reconcile.RunID
	// Applying is set while this replica has a job for it, and Checking until that has begun its run.
	Applying, Checking bool
	// Refusal is why the last job on this replica began no run.
	Refusal error
}

// TagPlanState says whether a plan is being applied, or has been.
func (s *Service) TagPlanState(ctx context.Context, who auth.Principal, plan string) (state PlanState, err error) {
	if err := needAdmin(who, toReconcile); err != nil {
		return state, err
	}
	s.tagJobs.mu.Lock()
	if job := s.tagJobs.byPlan[plan]; job != nil {
		state.Applying = true
		select {
		case <-job.begun:
		default:
			state.Checking = true
		}
	}
	state.Refusal, _ = s.tagJobs.refused.Peek(plan)
	s.tagJobs.mu.Unlock()
	if state.Kept, err = s.read.HasPlan(ctx, plan, s.Now()); err != nil {
		return state, err
	}
	state.Run, err = sqlledger.New(s.store.DB()).RunOf(ctx, plan)
	return state, err
}

// StopTags interrupts this replica's job for a plan. What it has written stays.
func (s *Service) StopTags(who auth.Principal, plan string) error {
	if err := needAdmin(who, toReconcile); err != nil {
		return err
	}
	s.tagJobs.mu.Lock()
	defer s.tagJobs.mu.Unlock()
	job := s.tagJobs.byPlan[plan]
	if job == nil {
		return apitypes.Conflict.Errorf("the run has ended, or another replica has it")
	}
	job.stop()
	return nil
}
