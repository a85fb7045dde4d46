package publish

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/tagplane/tagplane/internal/kube"
)

// maxPending bounds what is remembered while Events are refused.
const maxPending = 10

// Change is something that happened to a node.
type Change struct {
	kube.Event
	rank int // how grave it is
}

// writeEvents spends the writes that are left. With none, the changes wait for the next cycle.
func (p *Publisher) writeEvents(ctx context.Context, node kube.Node, now time.Time, outcome *Outcome) error {
	p.pending = append(p.pending, outcome.Changes...)
	p.pending = p.pending[max(len(p.pending)-maxPending, 0):]
	for len(p.pending) > 0 && outcome.Writes < MaxWrites {
		outcome.Writes++
		count := 1
		if outcome.Writes == MaxWrites {
			count = len(p.pending)
		}
		if err := newEvent(p.pending[:count]).Record(ctx, p.client, eventsManager, node.Name, node.UID, now); err != nil {
			return err
		}
		p.pending = p.pending[count:]
	}
	return nil
}

// newEvent tells of several changes under the reason of the gravest.
func newEvent(changes []Change) kube.Event {
	e := kube.Event{Reason: slices.MaxFunc(changes, func(a, b Change) int { return cmp.Compare(a.rank, b.rank) }).Reason}
	for i, change := range changes {
		if i > 0 {
			e.Message += "; "
		}
		e.Message += change.Message
		e.Warning = e.Warning || change.Warning
	}
	return e
}
