// Package fleet reads what the agents have published on a cluster's Nodes.
package fleet

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tagplane/tagplane/internal/kube"
	"github.com/tagplane/tagplane/internal/node/catalog"
	"github.com/tagplane/tagplane/internal/node/health"
	"github.com/tagplane/tagplane/internal/node/nodeinfo"
)

// Read returns the Nodes that match a label selector, which may be empty, by name.
func Read(ctx context.Context, client *kube.Client, keys *catalog.Catalog, selector string, now time.Time) ([]nodeinfo.Node, error) {
	var objects []kube.Node
	err := kube.Each(ctx, client, kube.NodesPath, kube.Query{Labels: selector}, func(node *kube.Node) { objects = append(objects, *node) })
	if err != nil {
		return nil, fmt.Errorf("listing Nodes: %w", err)
	}
	return Describe(objects, keys, now), nil
}

// Describe is Read for Nodes that are at hand.
func Describe(objects []kube.Node, keys *catalog.Catalog, now time.Time) []nodeinfo.Node {
	nodes := make([]nodeinfo.Node, len(objects))
	for i, object := range objects {
		nodes[i] = describe(object, keys, now)
	}
	slices.SortStableFunc(nodes, func(a, b nodeinfo.Node) int { return cmp.Compare(a.Name, b.Name) })
	return nodes
}

func describe(object kube.Node, keys *catalog.Catalog, now time.Time) nodeinfo.Node {
	labels := object.Labels
	node := nodeinfo.Node{
		Name:        object.Name,
		Role:        keys.RoleOf(labels),
		Ready:       object.Condition("Ready").Status == metav1.ConditionTrue,
		Zone:        labels[keys.Zone.Name],
		Region:      labels[keys.Region.Name],
		MachineType: catalog.MachineType(labels[keys.MachineType.Name]),
		RootServer:  labels[keys.RootServer.Name] == catalog.True,
		GPU:         labels[keys.GPU.Name] == catalog.True,
		KVM:         labels[keys.Virtualization.Name] == catalog.KVM,
		TPM:         labels[keys.TPM.Name] == catalog.True,
		Health:      map[catalog.Domain]nodeinfo.Report{},
	}
	for domain, key := range keys.Health {
		if annotation, ok := object.Annotations[key.Name]; ok {
			node.Health[domain] = report(annotation, now)
		}
	}
	return node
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
