// Package fleet reads what the agents have published on a cluster's Nodes.
package fleet

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tagplane/tagplane/internal/kube"
	"github.com/tagplane/tagplane/internal/node/catalog"
	"github.com/tagplane/tagplane/internal/node/guard"
	"github.com/tagplane/tagplane/internal/node/health"
	"github.com/tagplane/tagplane/internal/node/nodeinfo"
)

// Read returns the Nodes that match a label selector, which may be empty, by name.
func Read(ctx context.Context, client *kube.Client, keys *catalog.Catalog, selector string, now time.Time) ([]nodeinfo.Node, error) {
	nodes := []nodeinfo.Node{}
	err := kube.Each(ctx, client, kube.NodesPath, kube.Query{Labels: selector}, func(object *kube.Node) {
		nodes = append(nodes, describe(*object, keys, now))
	})
	if err != nil {
		return nil, fmt.Errorf("listing Nodes: %w", err)
	}
	return byName(nodes), nil
}

// Describe is Read for Nodes that are at hand.
func Describe(objects []kube.Node, keys *catalog.Catalog, now time.Time) []nodeinfo.Node {
	nodes := make([]nodeinfo.Node, len(objects))
	for i, object := range objects {
		nodes[i] = describe(object, keys, now)
	}
	return byName(nodes)
}

func byName(nodes []nodeinfo.Node) []nodeinfo.Node {
	slices.SortStableFunc(nodes, func(a, b nodeinfo.Node) int { return cmp.Compare(a.Name, b.Name) })
	return nodes
}

func describe(object kube.Node, keys *catalog.Catalog, now time.Time) nodeinfo.Node {
	labels := object.Labels
	node := nodeinfo.Node{
		Name:        object.Name,
		Role:        keys.RoleOf(labels),
		Ready:       object.Condition(kube.Ready).Status == metav1.ConditionTrue,
		Zone:        labels[keys.Zone.Name],
		Region:      labels[keys.Region.Name],
		MachineType: catalog.MachineType(labels[keys.MachineType.Name]),
		RootServer:  labels[keys.RootServer.Name] == catalog.True,
		GPU:         labels[keys.GPU.Name] == catalog.True,
		KVM:         labels[keys.Virtualization.Name] == catalog.KVM,
		TPM:         labels[keys.TPM.Name] == catalog.True,
		Kubelet:     judgeKubelet(object),
		Health:      map[catalog.Domain]nodeinfo.Report{},
		TaintedFor:  guard.TaintedFor(object.Spec.Taints),
	}
	for _, domain := range keys.DomainsIn(object.Annotations) {
		node.Health[domain] = report(object.Annotations[keys.Annotation(domain)], now)
	}
	node.Judge()
	return node
}

// judgeKubelet takes a Ready that is Unknown for failing, as Kubernetes does: the kubelet has fallen silent.
func judgeKubelet(node kube.Node) health.Verdict {
	verdict := health.Fine()
	note := func(status health.Status, what string, c kube.Condition) {
		verdict.Note(status, "%s", strings.TrimSuffix(what+": "+cmp.Or(strings.TrimSpace(c.Message), c.Reason), ": "))
	}
	ready := node.Condition(kube.Ready)
	switch {
	case ready.Type == "":
		verdict.Note(health.Unknown, "the Node has no Ready condition")
	case ready.Status != metav1.ConditionTrue:
		note(health.Failing, "NotReady", ready)
	}
	for _, conditionType := range kube.KubeletConditions() {
		switch c := node.Condition(conditionType); {
		case c.Type == "", c.Type == kube.Ready, c.Status == metav1.ConditionFalse:
		case c.Status == metav1.ConditionTrue:
			note(health.Failing, c.Type, c)
		case ready.Status != metav1.ConditionUnknown: // else all are, for the one reason
			note(health.Unknown, c.Type+" is not known", c)
		}
	}
	return verdict
}

func report(annotation string, now time.Time) nodeinfo.Report {
	doc, err := health.Decode(annotation)
	if err != nil {
		return nodeinfo.Report{Document: health.Document{Version: health.Version, Verdict: health.Unchecked(err)}}
	}
	if !doc.Stale(now) {
		return nodeinfo.Report{Document: doc}
	}
	cause := fmt.Sprintf("not checked since %s, when it was %s", doc.CheckedAt.UTC().Format(time.RFC3339), doc.Status)
	doc.Reasons = append([]string{cause}, doc.Reasons...)
	if doc.Status != health.Failing {
		doc.Status = health.Unknown
	}
	return nodeinfo.Report{Document: doc, Stale: true}
}
