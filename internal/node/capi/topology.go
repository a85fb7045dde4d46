package capi

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tagplane/tagplane/internal/node/catalog"
	"github.com/tagplane/tagplane/internal/node/manifest"
	"github.com/tagplane/tagplane/internal/source"
)

// topologyName labels a deployment with its name in the Cluster's topology.
const topologyName = "topology.cluster.x-k8s.io/deployment-name"

// ClusterPatch puts the marker in a Cluster's topology, from which a
// ClusterClass makes the deployment. It is a JSON patch, because a merge patch
// would replace the whole list of deployments.
type ClusterPatch struct {
	Namespace  string      `json:"namespace"`
	Name       string      `json:"name"`
	Operations []Operation `json:"patch"`
}

// Operation is one step of a JSON patch.
type Operation struct {
	Op    string          `json:"op"`
	Path  string          `json:"path"`
	Value json.RawMessage `json:"value"`
}

// clusterPatch returns nil if no ClusterClass manages the deployment, or if its topology has the marker.
func clusterPatch(objects map[catalog.Kind][]manifest.Object, deployment manifest.Object, marker catalog.Key) (*ClusterPatch, error) {
	name, managed := deployment.Labels[topologyName]
	if !managed {
		return nil, nil
	}
	cluster, err := find(objects, catalog.Cluster, deployment.At("spec", "clusterName").Scalar())
	if err != nil {
		return nil, err
	}
	for i, entry := range cluster.At("spec", "topology", "workers", "machineDeployments").Entries() {
		if entry.Get("name").Scalar() != name {
			continue
		}
		if entry.Get("metadata").Get("annotations").Get(marker.Name).Scalar() == catalog.True {
			return nil, nil
		}
		at := fmt.Sprintf("/spec/topology/workers/machineDeployments/%d", i)
		return &ClusterPatch{cluster.Namespace, cluster.Name, []Operation{
			{"test", at + "/name", source.AppendJSONString(nil, name)}, // the list may have changed
			add(entry, at, []string{"metadata", "annotations", marker.Name}, catalog.True),
		}}, nil
	}
	return nil, fmt.Errorf("the topology of %s has no deployment %q", cluster.Title(), name)
}

// add sets a value at a path below node, with those of its parents that are missing.
func add(node *source.Node, pointer string, path []string, text string) Operation {
	pointer += "/" + strings.ReplaceAll(path[0], "/", "~1")
	if child := node.Get(path[0]); len(path) > 1 && !child.IsNull() {
		return add(child, pointer, path[1:], text)
	}
	value := &source.Node{Kind: source.String, Text: text}
	for i := len(path) - 1; i > 0; i-- {
		value = &source.Node{Kind: source.Map, Fields: []source.Field{{Key: path[i], Value: value}}}
	}
	return Operation{"add", pointer, value.JSON()}
}
