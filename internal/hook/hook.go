// Package hook runs the scripts that may change a machine's metadata tags.
//
// Scripts run in a child process, which is this executable started again: its
// main must begin with sandbox.RunIfChild.
package hook

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/internal/hook/protocol"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

const (
	scriptTimeout = 2 * time.Second
	maxEdits      = 1000
)

// Payload is all that a hook learns about a machine.
type Payload struct {
	// Tags are the metadata tags in written order. A key with several values shows its last.
	Tags             []tag.Tag         `json:"tags"`
	CustomProperties map[string]string `json:"customProperties"`
	ResourceNames    []string          `json:"resourceNames"`
	ProjectName      string            `json:"projectName"`
	DeploymentName   string            `json:"deploymentName"`
	ComponentID      string            `json:"componentId"`
}

// Edit sets or deletes one key.
type Edit = protocol.Edit

// LogLine is one line that a script logged.
type LogLine = protocol.LogLine

// Outcome is what one run of a hook did.
type Outcome struct {
	// Edits has each key that the hook really changed, once.
	Edits []Edit
	// Log is kept after a failure too.
	Log []LogLine
	// Skipped is set for a remote hook when the Runner has no Remote.
	Skipped bool
}

// Remote posts a payload to an integration's URL.
type Remote interface {
	// Call returns the edits that the integration answers with. An error that
	// is no fault of the hook wraps ErrUnavailable.
	Call(ctx context.Context, hook engine.Subscription, payload Payload) ([]Edit, error)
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

// Runner runs the hooks of one request, one at a time. It starts its child for
// the first script, and must be closed promptly: only a few children live at once,
// and other Runners wait. The zero Runner is ready for a simulation.
type Runner struct {
	// Remote is nil to skip the hooks of integrations that have a URL.
	Remote Remote

	timeout time.Duration // 0 for scriptTimeout
	child   *child
}

// Close ends the child, and returns once it is gone.
func (r *Runner) Close() {
	if r.child != nil {
		r.child.stop()
		r.child = nil
		<-seats
	}
}

// Run runs one hook for one machine. The error is a *Failure, or wraps
// ErrUnavailable, or is that of ctx.
func (r *Runner) Run(ctx context.Context, hook engine.Subscription, payload Payload) (outcome Outcome, err error) {
	var edits []Edit
	switch {
	case hook.Remote == nil:
		edits, outcome.Log, err = r.runScript(ctx, hook.Hook, payload)
	case r.Remote == nil:
		return Outcome{Skipped: true}, nil
	default:
		r.Close() // a slow integration must not keep a seat
		edits, err = r.Remote.Call(ctx, hook, payload)
	}
	if err == nil {
		edits = effective(edits, payload.ShownTags())
		err = checkEdits(edits)
	}
	_, isFailure := errors.AsType[*Failure](err)
	switch {
	case ctx.Err() != nil:
		err = ctx.Err()
	case err == nil:
		outcome.Edits = edits
	case errors.Is(err, ErrUnavailable):
		err = fmt.Errorf("the hook %q %w", hook.Name, err)
	case !isFailure:
		err = &Failure{Hook: hook.Name, Pos: placeOf(hook.Hook, 0), Reason: err.Error()}
	}
	return outcome, err
}

func checkEdits(edits []Edit) error {
	if len(edits) > maxEdits {
		return fmt.Errorf("it changed %d tags, and the limit is %d", len(edits), maxEdits)
	}
	for _, edit := range edits {
		switch {
		case strings.TrimSpace(edit.Key) == "":
			return errors.New("it left a tag with no key")
		case tag.IsStandard(edit.Key):
			return fmt.Errorf("it cannot set the tag %q: keys that start with %q are tagplane's own", edit.Key, tag.StandardPrefix)
		}
	}
	return nil
}

// effective keeps the last edit of each key, unless it leaves the key as it was shown.
func effective(edits []Edit, shown []tag.Tag) []Edit {
	before := map[string]string{}
	for _, t := range shown {
		before[t.Key] = t.Value
	}
	var kept []Edit
	seen := map[string]bool{}
	for _, edit := range slices.Backward(edits) {
		value, had := before[edit.Key]
		same := edit.Delete && !had || !edit.Delete && had && value == edit.Value
		if !seen[edit.Key] && !same {
			kept = append(kept, edit)
		}
		seen[edit.Key] = true
	}
	slices.Reverse(kept)
	return kept
}

// ShownTags returns each key once, with its last value.
func (p Payload) ShownTags() []tag.Tag {
	var shown []tag.Tag
	at := map[string]int{}
	for _, t := range p.Tags {
		if i, ok := at[t.Key]; ok {
			shown[i] = t
			continue
		}
		at[t.Key], shown = len(shown), append(shown, t)
	}
	return shown
}

func (p Payload) input() protocol.Input {
	input := protocol.Input{
		Tags: p.ShownTags(), ResourceNames: p.ResourceNames,
		ProjectName: p.ProjectName, DeploymentName: p.DeploymentName, ComponentID: p.ComponentID,
	}
	for _, key := range slices.Sorted(maps.Keys(p.CustomProperties)) {
		input.CustomProperties = append(input.CustomProperties, tag.Tag{Key: key, Value: p.CustomProperties[key]})
	}
	return input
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
