package publish

import (
	"cmp"
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tagplane/tagplane/internal/kube"
)

const (
	// eventsPath is where the Events of objects without a namespace go.
	eventsPath = "/api/v1/namespaces/default/events"
	// maxUntold bounds what is remembered while Events are refused.
	maxUntold = 10
)

// Change is something that happened to a node, as an Event tells it.
type Change struct {
	Reason, Message string
	Warning         bool
	rank            int // how grave it is
}

type event struct {
	Metadata       metav1.ObjectMeta `json:"metadata"`
	InvolvedObject reference         `json:"involvedObject"`
	Type           string            `json:"type"`
	Reason         string            `json:"reason"`
	Message        string            `json:"message"`
	Source         eventSource       `json:"source"`
	Count          int               `json:"count"`
	FirstTimestamp metav1.Time       `json:"firstTimestamp"`
	LastTimestamp  metav1.Time       `json:"lastTimestamp"`
}

type reference struct {
	APIVersion string    `json:"apiVersion"`
	Kind       string    `json:"kind"`
	Name       string    `json:"name"`
	UID        types.UID `json:"uid"`
}

type eventSource struct {
	Component string `json:"component"`
	Host      string `json:"host"`
}

// writeEvents spends the writes that are left. With none, the changes wait for the next cycle.
func (p *Publisher) writeEvents(ctx context.Context, node kube.Node, now time.Time, outcome *Outcome) error {
	p.untold = append(p.untold, outcome.Changes...)
	p.untold = p.untold[max(len(p.untold)-maxUntold, 0):]
	for len(p.untold) > 0 && outcome.Writes < MaxWrites {
		outcome.Writes++
		told := 1
		if outcome.Writes == MaxWrites {
			told = len(p.untold)
		}
		if _, err := kube.Create(ctx, p.client, eventsPath, eventsManager, newEvent(node, p.untold[:told], now)); err != nil {
			return err
		}
		p.untold = p.untold[told:]
	}
	return nil
}

// newEvent tells of several changes under the reason of the gravest.
func newEvent(node kube.Node, changes []Change, now time.Time) event {
	e := event{
		Metadata:       metav1.ObjectMeta{GenerateName: "tagplane-agent-"},
		InvolvedObject: reference{APIVersion: "v1", Kind: "Node", Name: node.Name, UID: node.UID},
		Type:           "Normal",
		Reason:         slices.MaxFunc(changes, func(a, b Change) int { return cmp.Compare(a.rank, b.rank) }).Reason,
		Source:         eventSource{Component: eventsManager, Host: node.Name},
		Count:          1, FirstTimestamp: metav1.NewTime(now), LastTimestamp: metav1.NewTime(now),
	}
	for i, change := range changes {
		if i > 0 {
			e.Message += "; "
		}
		if e.Message += change.Message; change.Warning {
			e.Type = "Warning"
		}
	}
	return e
}
