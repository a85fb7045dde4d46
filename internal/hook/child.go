package hook

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/tagplane/tagplane/internal/hook/protocol"
	"github.com/tagplane/tagplane/inventory"
)

const (
	startTimeout = 30 * time.Second
	// killAfter is how long past a script's time the child has to say so itself.
	killAfter = 2 * time.Second
	// maxJobBytes is more than a job's log and outputs can take, however they are escaped.
	maxJobBytes = 64 << 20
)

// seats has an entry for each Runner with children. Without it a burst of requests to a
// server would take 256 MiB each, and make sound scripts miss their time.
var seats = make(chan struct{}, max(4, runtime.GOMAXPROCS(0)))

// child is a running process that serves jobs.
type child struct {
	cmd      *exec.Cmd
	jobs     *json.Encoder
	unread   *io.LimitedReader // what the child may still send for this job
	messages *json.Decoder
	stderr   head
}

// runJob runs a job of a hook's in the child for a language.
func (r *Runner) runJob(ctx context.Context, hook inventory.Hook, language inventory.Language, job protocol.Job) (protocol.Done, []LogLine, error) {
	c, err := r.childFor(ctx, language)
	if err != nil {
		return protocol.Done{}, nil, err
	}
	job.Timeout = cmp.Or(r.timeout, scriptTimeout)
	done, log := c.run(ctx, job)
	if done.Spent || ctx.Err() != nil {
		r.Close()
	}
	switch done.Limit {
	case protocol.Time:
		done.Failure = protocol.TooSlow(job.Timeout)
	case protocol.Memory:
		done.Failure = protocol.TooBig
	}
	switch {
	case done.Failure == "":
		return done, log, nil
	case job.IsCriteria:
		return done, log, &Failure{Hook: hook.Name, Pos: hook.Pos, Reason: "its criteria: " + done.Failure}
	}
	return done, log, &Failure{Hook: hook.Name, Pos: placeOf(hook, done.Line), Reason: protocol.Clip(done.Failure)}
}

func (r *Runner) childFor(ctx context.Context, language inventory.Language) (*child, error) {
	if c := r.children[language]; c != nil {
		return c, nil
	}
	if r.children == nil {
		select {
		case seats <- struct{}{}:
			r.children = map[inventory.Language]*child{}
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	c, err := startChild(ctx, language)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	r.children[language] = c
	return c, nil
}

func startChild(ctx context.Context, language inventory.Language) (*child, error) {
	cmd, err := command(language)
	if err != nil {
		return nil, err
	}
	c := &child{cmd: cmd}
	cmd.Stderr = &c.stderr
	cmd.WaitDelay = time.Second // for a process that has left the group with stderr open
	leadGroup(cmd)
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	c.jobs = json.NewEncoder(stdin)
	c.unread = &io.LimitedReader{R: stdout, N: maxJobBytes}
	c.messages = json.NewDecoder(c.unread)

	defer c.killIfLate(ctx, startTimeout)()
	var greeting protocol.Message
	if err := c.messages.Decode(&greeting); err != nil || !greeting.Ready {
		c.stop()
		return nil, fmt.Errorf("the process for %s did not start: %s", language, c.lastWords())
	}
	return c, nil
}

// killIfLate kills the child when ctx ends or time runs out, unless the
// returned function is called first. That reports whether it was in time.
func (c *child) killIfLate(ctx context.Context, limit time.Duration) (disarm func() bool) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	stop := context.AfterFunc(ctx, func() { kill(c.cmd) })
	return func() bool {
		defer cancel()
		return stop()
	}
}

func (c *child) run(ctx context.Context, job protocol.Job) (protocol.Done, []LogLine) {
	var log []LogLine
	c.unread.N = maxJobBytes
	disarm := c.killIfLate(ctx, job.Timeout+killAfter)
	for err := c.jobs.Encode(job); err == nil; {
		var message protocol.Message
		switch err = c.messages.Decode(&message); {
		case message.Log != nil:
			log = appendLine(log, *message.Log)
		case message.Done != nil && err == nil:
			message.Done.Spent = !disarm() || message.Done.Spent
			return *message.Done, log
		}
	}
	inTime := disarm()
	c.stop()
	switch {
	case !inTime:
		return protocol.Done{Limit: protocol.Time, Spent: true}, log
	case c.unread.N == 0:
		return protocol.Done{Failure: protocol.TooMuchOutput, Spent: true}, log
	}
	return protocol.Done{Failure: c.causeOfDeath(), Spent: true}, log
}

func appendLine(log []LogLine, line LogLine) []LogLine {
	switch {
	case len(log) < protocol.MaxLogLines:
		return append(log, LogLine{Level: line.Level, Message: protocol.Clip(line.Message)})
	case len(log) == protocol.MaxLogLines:
		return append(log, LogLine{Level: "warn", Message: fmt.Sprintf("(the lines after the first %d are left out)", protocol.MaxLogLines)})
	}
	return log
}

// stop may be called more than once.
func (c *child) stop() {
	if c.cmd.ProcessState == nil {
		kill(c.cmd)
		_ = c.cmd.Wait()
	}
}

// causeOfDeath reads the Go runtime's words for the limits that it dies of.
func (c *child) causeOfDeath() string {
	switch said := string(c.stderr); {
	case strings.Contains(said, "stack overflow"):
		return protocol.TooDeep
	case strings.Contains(said, "out of memory"), strings.Contains(said, "cannot allocate memory"):
		return protocol.TooBig
	case strings.HasPrefix(said, "SIGSEGV") && strings.Contains(said, "addr=0x0\n"):
		// The collector does not check every allocation of its own. Any other nil
		// pointer would have been a panic.
		return protocol.TooBig
	}
	return "its process ended: " + c.lastWords()
}

func (c *child) lastWords() string {
	line, _, _ := strings.Cut(strings.TrimSpace(string(c.stderr)), "\n")
	return cmp.Or(line, c.cmd.ProcessState.String())
}

// head keeps the start of what is written to it.
type head []byte

func (h *head) Write(data []byte) (int, error) {
	const size = 4096
	*h = append(*h, data[:min(len(data), size-len(*h))]...)
	return len(data), nil
}
