package kubernetes

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tagplane/tagplane/internal/kube"
	"github.com/tagplane/tagplane/internal/provider"
)

// fieldManager is the name that a node's managedFields show for our labels.
const fieldManager = "tagplane-tags"

func resourceOf(node metav1.PartialObjectMetadata) provider.Resource {
	return provider.Resource{
		ID: node.Name, Name: node.Name, Type: provider.Node, NativeType: "Node",
		Region: regionOf(node.Labels), Scope: node.Labels[corev1.LabelTopologyZone],
		Tags: provider.FromMap(node.Labels), Version: node.ResourceVersion, Incarnation: string(node.UID),
	}
}

// List implements provider.Tagger.
func (c *Cluster) List(ctx context.Context, q provider.Query) provider.Listing {
	if !q.Wants(provider.Node) {
		return provider.Chain()
	}
	return provider.Resources(func(yield func([]metav1.PartialObjectMetadata, error) bool) {
		for page, err := range kube.Pages[metav1.PartialObjectMetadata](ctx, c.client, kube.NodesPath, kube.Query{OnlyMetadata: true}) {
			if !yield(page, mark(err)) {
				return
			}
		}
	}, func(node metav1.PartialObjectMetadata) (provider.Resource, bool) { return resourceOf(node), true })
}

// Read implements provider.Tagger.
func (c *Cluster) Read(ctx context.Context, id string) (provider.Resource, error) {
	node, err := kube.Get[metav1.PartialObjectMetadata](ctx, c.client, kube.NodePath(id))
	return resourceOf(node), mark(err)
}

// Write implements provider.Tagger, with a merge patch under the node's version.
// Server-side apply cannot remove another manager's label, and would delete every
// label of ours that one request leaves out.
func (c *Cluster) Write(ctx context.Context, current provider.Resource, change provider.Change) error {
	patch := kube.Patch{Metadata: kube.MetadataPatch{ResourceVersion: current.Version, Labels: map[string]*string{}}}
	for _, t := range change.Remove {
		patch.Metadata.Labels[t.Key] = nil
	}
	for _, t := range change.Add {
		patch.Metadata.Labels[t.Key] = &t.Value
	}
	_, err := kube.Merge[struct{}](ctx, c.client, kube.NodePath(current.ID), fieldManager, patch)
	if apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) {
		return provider.Mark(provider.ErrRefused, mark(err)) // it can never land
	}
	return mark(err)
}
