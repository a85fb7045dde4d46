package kube

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Event is something that happened to a Node.
type Event struct {
	Reason, Message string
	Warning         bool
}

// Record creates an Event, in the namespace that those of Nodes go to.
func (e Event) Record(ctx context.Context, c *Client, component, node string, uid types.UID, now time.Time) error {
	type reference struct {
		APIVersion string    `json:"apiVersion"`
		Kind       string    `json:"kind"`
		Name       string    `json:"name"`
		UID        types.UID `json:"uid"`
	}
	type source struct {
		Component string `json:"component"`
		Host      string `json:"host"`
	}
	object := struct {
		Metadata       metav1.ObjectMeta `json:"metadata"`
		InvolvedObject reference         `json:"involvedObject"`
		Type           string            `json:"type"`
		Reason         string            `json:"reason"`
		Message        string            `json:"message"`
		Source         source            `json:"source"`
		Count          int               `json:"count"`
		FirstTimestamp metav1.Time       `json:"firstTimestamp"`
		LastTimestamp  metav1.Time       `json:"lastTimestamp"`
	}{
		Metadata:       metav1.ObjectMeta{GenerateName: component + "-"},
		InvolvedObject: reference{"v1", "Node", node, uid},
		Type:           "Normal", Reason: e.Reason, Message: e.Message,
		Source: source{component, node},
		Count:  1, FirstTimestamp: metav1.NewTime(now), LastTimestamp: metav1.NewTime(now),
	}
	if e.Warning {
		object.Type = "Warning"
	}
	request := c.rest.Post().AbsPath("/api/v1/namespaces/default/events").SetHeader("Content-Type", "application/json")
	_, err := write[struct{}](ctx, c, request, component, object)
	return err
}
