// Package hook runs the scripts that may change a machine's metadata tags, custom
// properties and name, as Aria runs its subscriptions.
//
// JavaScript runs in a child process, which is this executable started again: its
// main must begin with sandbox.RunIfChild. Python and PowerShell run on the user's own.
package hook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/internal/hook/protocol"
	"github.com/tagplane/tagplane/inventory"
)

const scriptTimeout = 2 * time.Second

// Edit sets or deletes one key.
type Edit = protocol.Edit

// LogLine is one line that a script logged.
type LogLine = protocol.LogLine

// Outcome is what one run of a hook did.
type Outcome struct {
	Changes
	// Log is kept after a failure too.
	Log []LogLine
	// Skipped is set for a hook that the Options do not allow.
	Skipped bool
}

// Remote posts a payload to an integration's URL.
type Remote interface {
	// Call returns the integration's outputs, as JSON. An error that is no fault of
	// the hook wraps ErrUnavailable.
	Call(ctx context.Context, hook engine.Subscription, payload Payload) ([]byte, error)
}

// Options say which hooks may reach the outside world. The zero value allows none.
type Options struct {
	// Remote is nil to skip the hooks of integrations that have a URL.
	Remote Remote
	// Programs allows Python and PowerShell, which no sandbox holds.
	Programs bool
}

func (o Options) skips(hook engine.Subscription) bool {
	if hook.Remote != nil {
		return o.Remote == nil
	}
	return hook.Language() != inventory.JavaScript && !o.Programs
}

// ErrUnavailable marks an error that is not a hook's own answer: a process
// would not start, or an integration could not be reached.
var ErrUnavailable = errors.New("could not run")

// Failure is a hook's own fault, which fails the request.
type Failure struct {
	Hook   string
	Pos    diag.Pos
	Reason string
	// Machine, if the caller sets it, names the instance that the hook ran for.
	Machine string
}

func (f *Failure) Error() string { return f.Problem().Error() }

// Problem returns the failure with its place.
func (f *Failure) Problem() diag.Problem {
	if f.Machine != "" {
		return diag.Errorf(f.Pos, "the hook %q failed for %s: %s", f.Hook, f.Machine, f.Reason)
	}
	return diag.Errorf(f.Pos, "the hook %q failed: %s", f.Hook, f.Reason)
}

// Runner runs the hooks of one request, one at a time. It starts a child for each
// language's first script, and must be closed promptly: only a few Runners have
// children at once, and the others wait.
type Runner struct {
	Options

	timeout  time.Duration // 0 for scriptTimeout
	children map[inventory.Language]*child
}

// Close ends the children, and returns once they are gone.
func (r *Runner) Close() {
	if r.children == nil {
		return
	}
	for _, c := range r.children {
		c.stop()
	}
	r.children = nil
	<-seats
}

// Run runs one hook for one event. The error is a *Failure, or wraps
// ErrUnavailable, or is that of ctx.
func (r *Runner) Run(ctx context.Context, hook engine.Subscription, payload Payload) (Outcome, error) {
	var outcome Outcome
	payload.Metadata.EventTopicID = hook.Topic
	err := r.run(ctx, hook, payload, &outcome)
	_, isFailure := errors.AsType[*Failure](err)
	switch {
	case ctx.Err() != nil:
		return Outcome{Log: outcome.Log}, ctx.Err()
	case errors.Is(err, ErrUnavailable):
		err = fmt.Errorf("the hook %q %w", hook.Name, err)
	case err != nil && !isFailure:
		err = &Failure{Hook: hook.Name, Pos: placeOf(hook.Hook, 0), Reason: err.Error()}
	}
	switch {
	case err != nil && hook.NonBlocking:
		outcome.warn("it is nonBlocking, so the request goes on: " + err.Error())
		return Outcome{Log: outcome.Log}, nil
	case err != nil:
		return Outcome{Log: outcome.Log}, err
	case hook.NonBlocking && !outcome.IsZero():
		outcome.Changes = Changes{}
		outcome.warn("its outputs are not used: it is nonBlocking")
	}
	return outcome, nil
}

func (o *Outcome) warn(message string) {
	o.Log = appendLine(o.Log, LogLine{Level: "warn", Message: message})
}

func (r *Runner) run(ctx context.Context, hook engine.Subscription, payload Payload, outcome *Outcome) (err error) {
	inputs := payload.inputs(hook)
	var done protocol.Done
	if hook.Criteria != "" {
		done, _, err = r.runJob(ctx, hook.Hook, inventory.JavaScript, protocol.Job{Script: hook.Criteria, IsCriteria: true, Input: inputs.JSON()})
		if err != nil || !done.Met {
			return err
		}
	}
	switch {
	case r.skips(hook):
		outcome.Skipped = true
		return nil
	case hook.Remote != nil:
		r.Close() // a slow integration must not keep a seat
		var answer []byte
		answer, err = r.Remote.Call(ctx, hook, payload)
		done.Returned = string(answer)
	case hook.Script == "" && hook.File != "" && hook.ScriptPos.File == "":
		return fmt.Errorf("its file %s was not loaded", hook.File)
	default:
		job := protocol.Job{Script: hook.Script, Entrypoint: cmp.Or(hook.Entrypoint, "handler"), Input: inputs.JSON()}
		if own := parseJSON(hook.Inputs); own != nil {
			for _, field := range own.Fields {
				job.Attributes = append(job.Attributes, field.Key)
			}
		}
		done, outcome.Log, err = r.runJob(ctx, hook.Hook, hook.Language(), job)
	}
	if err != nil {
		return err
	}
	var unused []string
	outcome.Changes, unused, err = readOutputs(done, inputs, hook.Topic)
	for _, line := range unused {
		outcome.warn(line)
	}
	return err
}

// placeOf returns the place of a script's line, or of the script if line is 0.
func placeOf(hook inventory.Hook, line int) diag.Pos {
	start := hook.ScriptPos
	switch {
	case start.File == "" && line == 0:
		return hook.Pos
	case start.File == "":
		return diag.Pos{File: hook.Name, Line: line}
	case line > 0:
		return diag.Pos{File: start.File, Line: max(start.Line, 1) + line - 1}
	case start.Line <= 1:
		return diag.Pos{File: start.File} // line 1 would pass for the line at fault
	}
	return start
}
