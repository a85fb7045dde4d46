package kube

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
)

// NodesPath is the collection of Nodes.
const NodesPath = "/api/v1/nodes"

// NodePath returns the API path of a Node.
func NodePath(name string) string { return NodesPath + "/" + url.PathEscape(name) }

// CheckName refuses a name that no object can have, before it goes into a path.
func CheckName(name string) error {
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return fmt.Errorf("%q is not a Kubernetes name: use lower-case letters, digits, '-' and '.'", name)
	}
	return nil
}

// Node is a Node's metadata, taints and conditions.
type Node struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              NodeSpec   `json:"spec,omitzero"`
	Status            NodeStatus `json:"status,omitzero"`
}

// NodeSpec is the part of a Node's spec that keeps Pods away.
type NodeSpec struct {
	Taints []Taint `json:"taints,omitempty"`
}

// Taint has every field of a taint, since a Node's list of them is only ever written whole.
type Taint struct {
	Key       string       `json:"key"`
	Value     string       `json:"value,omitempty"`
	Effect    string       `json:"effect"`
	TimeAdded *metav1.Time `json:"timeAdded,omitempty"`
}

// NodeStatus is the part of a Node's status that the agent shares with others.
type NodeStatus struct {
	Conditions []Condition `json:"conditions,omitempty"`
}

// Ready is the type of the condition that is True while a Node can run Pods.
const Ready = "Ready"

// KubeletConditions returns the types that Kubernetes itself keeps on a Node. All but Ready are True when something is wrong.
func KubeletConditions() []string {
	return []string{Ready, "MemoryPressure", "DiskPressure", "PIDPressure", "NetworkUnavailable"}
}

// CheckOwnCondition refuses a type of condition that is malformed or is Kubernetes'.
func CheckOwnCondition(conditionType string) error {
	for _, reserved := range KubeletConditions() {
		if strings.EqualFold(conditionType, reserved) {
			return fmt.Errorf("%s is one of the kubelet's own conditions", reserved)
		}
	}
	if len(validation.IsCIdentifier(conditionType)) > 0 || len(validation.IsQualifiedName(conditionType)) > 0 {
		return fmt.Errorf("%q is not a condition such as NTPProblem: use at most 63 letters and digits", conditionType)
	}
	return nil
}

// Condition is one condition of a Node.
type Condition struct {
	Type               string                 `json:"type"`
	Status             metav1.ConditionStatus `json:"status"`
	Reason             string                 `json:"reason,omitempty"`
	Message            string                 `json:"message,omitempty"`
	LastHeartbeatTime  metav1.Time            `json:"lastHeartbeatTime,omitzero"`
	LastTransitionTime metav1.Time            `json:"lastTransitionTime,omitzero"`
}

// Condition returns the condition of a type, or the zero value.
func (n Node) Condition(conditionType string) Condition {
	for _, condition := range n.Status.Conditions {
		if condition.Type == conditionType {
			return condition
		}
	}
	return Condition{}
}

// Intent returns an empty object to apply to n. It carries n's UID, so that the
// apply fails if n is gone, where it would otherwise create a Node.
func (n Node) Intent() Node {
	return Node{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Node"},
		ObjectMeta: metav1.ObjectMeta{Name: n.Name, UID: n.UID},
	}
}

// Owner is a field manager, and when it last changed one of its fields.
type Owner struct {
	Manager string
	Since   time.Time
}

// LabelOwners returns the field managers of each label.
func LabelOwners(object metav1.ObjectMeta) map[string][]Owner {
	owners := map[string][]Owner{}
	for _, entry := range object.ManagedFields {
		var fields struct {
			Metadata struct {
				Labels map[string]struct{} `json:"f:labels"`
			} `json:"f:metadata"`
		}
		if raw, err := json.Marshal(entry.FieldsV1); err != nil || json.Unmarshal(raw, &fields) != nil {
			continue
		}
		owner := Owner{Manager: entry.Manager}
		if entry.Time != nil {
			owner.Since = entry.Time.Time
		}
		for field := range fields.Metadata.Labels {
			if name, ok := strings.CutPrefix(field, "f:"); ok {
				owners[name] = append(owners[name], owner)
			}
		}
	}
	return owners
}

// Patch is a merge patch.
type Patch struct {
	Metadata MetadataPatch `json:"metadata"`
	Spec     *SpecPatch    `json:"spec,omitempty"`
	Status   *StatusPatch  `json:"status,omitempty"`
}

// StatusPatch removes conditions. It is only for StrategicMerge.
type StatusPatch struct {
	Conditions []conditionRemoval `json:"conditions"`
}

type conditionRemoval struct {
	Type      string `json:"type"`
	Directive string `json:"$patch"`
}

// Remove adds a type of condition to those that the patch removes.
func (p *StatusPatch) Remove(conditionType string) {
	p.Conditions = append(p.Conditions, conditionRemoval{conditionType, "delete"})
}

// SpecPatch changes an object's template, or replaces a Node's taints unless they are nil.
type SpecPatch struct {
	Template Patch   `json:"template,omitzero"`
	Taints   []Taint `json:"taints,omitzero"`
}

// MetadataPatch sets keys, and removes those whose value is nil. A UID or a
// ResourceVersion makes the patch fail unless the object still has it.
type MetadataPatch struct {
	UID             types.UID          `json:"uid,omitempty"`
	ResourceVersion string             `json:"resourceVersion,omitempty"`
	Labels          map[string]*string `json:"labels,omitempty"`
	Annotations     map[string]*string `json:"annotations,omitempty"`
}
