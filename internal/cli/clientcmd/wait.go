package clientcmd

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/client/apitypes"
)

const firstPoll, slowestPoll = 50 * time.Millisecond, 2 * time.Second

type waiting struct {
	skip    bool
	timeout time.Duration
}

func addWait(cmd *cobra.Command) *waiting {
	w := new(waiting)
	cmd.Flags().BoolVar(&w.skip, "no-wait", false, "return once the server has taken the request")
	cmd.Flags().DurationVar(&w.timeout, "timeout", time.Hour, "the longest to wait for the clouds")
	return w
}

// until follows a deployment until no work is under way, and tells what holds it up.
func (w *waiting) until(ctx context.Context, s session, d *apitypes.Deployment) (*apitypes.Deployment, error) {
	deadline := time.After(w.timeout)
	told := ""
	for pause := firstPoll; !d.Settled && !w.skip; pause = min(pause*3/2, slowestPoll) {
		if d.Blocked {
			return nil, console.Unavailable(fmt.Errorf("%s is still %s, and goes on once this is mended: %s", d.Name, d.Status, d.Problem))
		}
		news := fmt.Sprintf("%s is %s", d.Name, d.Status)
		if d.Problem != "" {
			news += ", and will try again: " + d.Problem
		}
		if news != told {
			told = news
			s.Notef("%s", news)
		}
		select {
		case <-time.After(pause):
		case <-deadline:
			return nil, console.Unavailable(fmt.Errorf("%s is still %s after %v; the server goes on with it", d.Name, d.Status, w.timeout))
		case <-ctx.Done():
			s.Notef("the server goes on with %s", d.Name)
			return nil, ctx.Err()
		}
		switch next, err := s.server.Deployment(ctx, d.ID); {
		case apitypes.KindOf(err) == apitypes.Unavailable: // The work outlasts a restart, so the wait does too.
			d.Problem = err.Error()
		case err != nil:
			return nil, err
		default:
			d = next
		}
	}
	return d, nil
}

// finish waits, and then says where the deployment stands, and which of its
// resources fared otherwise. It returns them all, unless work is still under way.
func (w *waiting) finish(ctx context.Context, s session, d *apitypes.Deployment) ([]apitypes.Resource, error) {
	d, err := w.until(ctx, s, d)
	if err != nil {
		return nil, err
	}
	if !d.Settled || d.ReserveOnly {
		return nil, show(s, d, state(d))
	}
	detail, err := s.server.Show(ctx, d.ID)
	if err != nil {
		return nil, err
	}
	text := state(d)
	for _, r := range detail.Resources {
		if exception := exception(r); exception != "" {
			text += sentence("%s (%s) %s.", r.Name, r.CloudName, exception)
		}
	}
	return detail.Resources, show(s, d, text)
}

// exception says how a resource differs from what its deployment's status suggests.
func exception(r apitypes.Resource) string {
	switch {
	case r.Stage == "abandoned":
		return "was not removed, and may still exist"
	case r.Stage == "kept":
		return "is persistent, and stays"
	case r.Gone:
		return "was already gone from its cloud"
	}
	return ""
}

func state(d *apitypes.Deployment) string {
	if d.ExpiresAt.IsZero() || d.Status == apitypes.Deleted || d.Status == apitypes.Failed {
		return sentence("The deployment %s is %s.", d.Name, d.Status)
	}
	return sentence("The deployment %s is %s, with a lease until %s.", d.Name, d.Status, apitypes.Minute(d.ExpiresAt))
}
