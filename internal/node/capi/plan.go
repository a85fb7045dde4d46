package capi

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/internal/node/catalog"
	"github.com/tagplane/tagplane/internal/node/manifest"
)

// Target is an object that should have the marker.
type Target struct {
	Kind      catalog.Kind `json:"kind"`
	Namespace string       `json:"namespace"`
	Name      string       `json:"name"`
	// Marked says that it had the marker before.
	Marked bool `json:"alreadyMarked"`
	uid    types.UID
}

// Plan is what it takes for one MachineDeployment's hosts to keep their names.
type Plan struct {
	// Targets begin with the deployment, so that a Machine made meanwhile inherits the marker.
	Targets []Target `json:"objects"`
	// ClusterPatch is set where a ClusterClass manages the deployment.
	ClusterPatch *ClusterPatch `json:"clusterPatch,omitempty"`
	Warnings     []string      `json:"warnings"`
}

// NewPlan finds a deployment, and what it owns, among the objects of one namespace.
func NewPlan(objects map[catalog.Kind][]manifest.Object, name string, marker catalog.Key) (Plan, error) {
	deployment, err := find(objects, catalog.MachineDeployment, name)
	if err != nil {
		return Plan{}, err
	}
	if kind := deployment.At("spec", "template", "spec", "infrastructureRef", "kind").Scalar(); catalog.Kind(kind) != catalog.BareMetalTemplate {
		return Plan{}, fmt.Errorf("%s makes its machines from %q; only those of a %s can keep their names",
			deployment.Title(), kind, catalog.BareMetalTemplate)
	}
	sets := ownedBy(objects[catalog.MachineSet], deployment)
	machines := ownedBy(objects[catalog.Machine], sets...)
	plan := Plan{Warnings: []string{}}
	for _, object := range slices.Concat([]manifest.Object{deployment}, sets, machines, hostsOf(objects, machines)) {
		marked := object.Annotations[marker.Name] == catalog.True &&
			(object.Kind != catalog.MachineDeployment || TemplateMarked(object, marker))
		plan.Targets = append(plan.Targets, Target{object.Kind, object.Namespace, object.Name, marked, object.UID})
	}
	if problem := SurgeProblem(deployment); problem != "" {
		plan.Warnings = append(plan.Warnings, deployment.Title()+": "+problem)
	}
	if plan.ClusterPatch, err = clusterPatch(objects, deployment, marker); err != nil {
		plan.Warnings = append(plan.Warnings, fmt.Sprintf("a ClusterClass manages %s, but %v", deployment.Title(), err))
	}
	return plan, nil
}

func find(objects map[catalog.Kind][]manifest.Object, kind catalog.Kind, name string) (manifest.Object, error) {
	var names []string
	for _, object := range objects[kind] {
		if object.Name == name {
			return object, nil
		}
		names = append(names, object.Name)
	}
	return manifest.Object{}, fmt.Errorf("there is no %s %q%s", kind, name, suggest.HintOrList(name, names))
}

// ownedBy goes by UID: names and labels are reused.
func ownedBy(candidates []manifest.Object, owners ...manifest.Object) []manifest.Object {
	isOwner := func(reference metav1.OwnerReference) bool {
		return slices.ContainsFunc(owners, func(owner manifest.Object) bool { return owner.UID == reference.UID })
	}
	return slices.DeleteFunc(slices.Clone(candidates), func(candidate manifest.Object) bool {
		return !slices.ContainsFunc(candidate.OwnerReferences, isOwner)
	})
}

// hostsOf follows each Machine's reference, which is set before the owner is.
func hostsOf(objects map[catalog.Kind][]manifest.Object, machines []manifest.Object) []manifest.Object {
	var hosts []manifest.Object
	for _, machine := range machines {
		reference := machine.At("spec", "infrastructureRef")
		host, err := find(objects, catalog.BareMetalMachine, reference.Get("name").Scalar())
		if err == nil && catalog.Kind(reference.Get("kind").Scalar()) == catalog.BareMetalMachine {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

// TemplateMarked reports whether a deployment's new Machines will have the marker.
func TemplateMarked(deployment manifest.Object, marker catalog.Key) bool {
	return deployment.At("spec", "template", "metadata", "annotations", marker.Name).Scalar() == catalog.True
}

// SurgeProblem returns "" if a deployment's maxSurge is 0, and otherwise what to do.
func SurgeProblem(deployment manifest.Object) string {
	surge := deployment.At("spec", "rollout", "strategy", "rollingUpdate", "maxSurge").Scalar() // v1beta2
	if surge == "" {
		surge = deployment.At("spec", "strategy", "rollingUpdate", "maxSurge").Scalar()
	}
	switch surge {
	case "0", "0%":
		return ""
	case "":
		surge = "1 by default"
	}
	return fmt.Sprintf("maxSurge is %s, so a rollout takes another server before it frees the old one; "+
		"set maxSurge to 0 and maxUnavailable to 1", surge)
}
