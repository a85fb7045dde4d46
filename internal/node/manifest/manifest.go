// Package manifest reads Kubernetes objects of any kind, from files or from a
// cluster, and remembers where each key was written.
package manifest

import (
	"encoding/json"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/kube"
	"github.com/tagplane/tagplane/internal/node/catalog"
	"github.com/tagplane/tagplane/internal/source"
)

// Object is one Kubernetes object.
type Object struct {
	Kind catalog.Kind
	metav1.ObjectMeta
	// Tree is all of it.
	Tree *source.Node
}

// Title names the object as a message would: "Machine prod/workers-abc".
func (o Object) Title() string {
	return string(o.Kind) + " " + strings.TrimPrefix(o.Namespace+"/"+o.Name, "/")
}

// At returns the value at a path of keys, or nil.
func (o Object) At(path ...string) *source.Node {
	node := o.Tree
	for _, key := range path {
		node = node.Get(key)
	}
	return node
}

// AsNode returns the object with its taints and conditions.
func (o Object) AsNode() kube.Node {
	node := kube.Node{ObjectMeta: o.ObjectMeta}
	for _, entry := range o.At("spec", "taints").Entries() {
		node.Spec.Taints = append(node.Spec.Taints, kube.Taint{Key: entry.Get("key").Scalar(), Effect: entry.Get("effect").Scalar()})
	}
	for _, entry := range o.At("status", "conditions").Entries() {
		status := metav1.ConditionUnknown
		if holds, ok := entry.Get("status").Bool(); ok { // also where the quotes of "True" were lost
			status = map[bool]metav1.ConditionStatus{true: metav1.ConditionTrue, false: metav1.ConditionFalse}[holds]
		}
		node.Status.Conditions = append(node.Status.Conditions, kube.Condition{
			Type: entry.Get("type").Scalar(), Status: status, Reason: entry.Get("reason").Scalar(), Message: entry.Get("message").Scalar(),
		})
	}
	return node
}

// parse returns the objects in a file, those in its lists too. With amongOthers it
// passes over what is no manifest at all, such as a chart's values.
func parse(file source.File, amongOthers bool) ([]Object, diag.List) {
	documents, problems := file.Documents()
	if problems.Err() != nil {
		return nil, problems
	}
	c := collector{problems: problems, amongOthers: amongOthers}
	for _, document := range documents {
		c.collect(document, "", "")
	}
	return c.objects, c.problems
}

type collector struct {
	objects     []Object
	problems    diag.List
	amongOthers bool
}

// collect gives the items of a NodeList, which name no version or kind, those of their list.
func (c *collector) collect(tree *source.Node, version, kind string) {
	if own := strings.TrimSpace(tree.Get("kind").Scalar()); own != "" {
		version = tree.Get("apiVersion").Scalar()
		kind = own
	}
	items := tree.Get("items")
	isList := strings.HasSuffix(strings.ToLower(kind), "list")
	switch {
	case tree.Kind == source.List:
		for _, item := range tree.Items {
			c.collect(item, version, kind)
		}
	case isList && items != nil:
		for _, item := range items.Entries() {
			c.collect(item, version, kind[:len(kind)-len("list")])
		}
	case kind != "":
		c.objects = append(c.objects, newObject(catalog.KindOf(version, kind), tree, &c.problems))
	case !c.amongOthers || tree.Get("metadata") != nil:
		c.problems.Errorf(tree.Pos, "this is not a Kubernetes object: it has no kind")
	}
}

func newObject(kind catalog.Kind, tree *source.Node, problems *diag.List) Object {
	metadata := tree.Get("metadata")
	o := Object{Kind: kind, Tree: tree}
	o.Name = metadata.Get("name").Scalar()
	o.Namespace = metadata.Get("namespace").Scalar()
	o.Labels = texts(metadata, "labels", problems)
	o.Annotations = texts(metadata, "annotations", problems)
	decode(metadata, "uid", "text", &o.UID, problems)
	decode(metadata, "creationTimestamp", "a time such as 2026-01-31T12:00:00Z", &o.CreationTimestamp, problems)
	decode(metadata, "ownerReferences", "a list as Kubernetes writes it", &o.OwnerReferences, problems)
	decode(metadata, "managedFields", "a list as Kubernetes writes it", &o.ManagedFields, problems)
	return o
}

func decode[T any](metadata *source.Node, name, form string, into *T, problems *diag.List) {
	if node := metadata.Get(name); !node.IsNull() && json.Unmarshal(node.JSON(), into) != nil {
		problems.Errorf(node.Pos, "metadata.%s must be %s", name, form)
	}
}

func texts(metadata *source.Node, name string, problems *diag.List) map[string]string {
	node := metadata.Get(name)
	values := map[string]string{}
	if node.IsNull() {
		return values
	}
	if node.Kind != source.Map {
		problems.Errorf(node.Pos, "metadata.%s must be a map, not %s", name, node.Kind)
	}
	for _, field := range node.Fields {
		if !field.Value.IsNull() && !field.Value.IsScalar() {
			problems.Errorf(field.Pos, "the value of %s must be text, not %s", field.Key, field.Value.Kind)
		}
		values[field.Key] = field.Value.Scalar()
	}
	return values
}
