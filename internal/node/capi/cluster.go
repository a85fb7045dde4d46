// Package capi marks Cluster API's objects so that bare-metal hosts keep their
// names through a rollout. The objects are in the management cluster.
package capi

import (
	"context"
	"fmt"
	"path"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tagplane/tagplane/internal/kube"
	"github.com/tagplane/tagplane/internal/node/catalog"
	"github.com/tagplane/tagplane/internal/node/manifest"
)

const fieldManager = "tagplane-keep-hostnames"

// Kinds returns the kinds of object that Read lists.
func Kinds() []catalog.Kind {
	return []catalog.Kind{catalog.Cluster, catalog.MachineDeployment, catalog.MachineSet, catalog.Machine, catalog.BareMetalMachine}
}

// Objects are those of a management cluster.
type Objects struct {
	ByKind map[catalog.Kind][]manifest.Object
	// versions holds, for each kind that the cluster serves, "GROUP/VERSION".
	versions map[catalog.Kind]string
	client   *kube.Client
}

// Read lists the objects of one namespace, or with "" of all. A kind that the
// cluster does not serve has none.
func Read(ctx context.Context, client *kube.Client, namespace string) (*Objects, error) {
	o := &Objects{ByKind: map[catalog.Kind][]manifest.Object{}, versions: map[catalog.Kind]string{}, client: client}
	for _, kind := range Kinds() {
		if err := o.list(ctx, kind, namespace); err != nil {
			return nil, err
		}
	}
	return o, nil
}

// list tries each version of the kind's group, the preferred one first: every
// provider adds its own versions to the infrastructure group.
func (o *Objects) list(ctx context.Context, kind catalog.Kind, namespace string) error {
	group, err := kube.Get[metav1.APIGroup](ctx, o.client, "/apis/"+kind.Group())
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("looking for %s: %w", kind.Group(), err)
	}
	for _, version := range group.Versions {
		objects, err := manifest.List(ctx, o.client, kind, collection(version.GroupVersion, namespace, kind))
		if !apierrors.IsNotFound(err) {
			o.ByKind[kind] = objects
			o.versions[kind] = version.GroupVersion
			return err
		}
	}
	return nil
}

func collection(version, namespace string, kind catalog.Kind) string {
	if namespace != "" {
		namespace = "namespaces/" + namespace
	}
	return path.Join("/apis", version, namespace, strings.ToLower(string(kind))+"s")
}

// Serves reports whether the cluster knows a kind.
func (o *Objects) Serves(kind catalog.Kind) bool { return o.versions[kind] != "" }

// Mark writes the marker to a target, and touches nothing else of it.
func (o *Objects) Mark(ctx context.Context, target Target, marker catalog.Key) error {
	annotations := map[string]*string{marker.Name: new(catalog.True)}
	patch := kube.Patch{Metadata: kube.MetadataPatch{UID: target.uid, Annotations: annotations}}
	if target.Kind == catalog.MachineDeployment {
		patch.Spec = &kube.SpecPatch{Template: kube.Patch{Metadata: kube.MetadataPatch{Annotations: annotations}}}
	}
	at := collection(o.versions[target.Kind], target.Namespace, target.Kind) + "/" + target.Name
	if _, err := kube.Merge[struct{}](ctx, o.client, at, fieldManager, patch); err != nil {
		return fmt.Errorf("marking the %s %s: %w", target.Kind, target.Name, err)
	}
	return nil
}
