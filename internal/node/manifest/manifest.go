// Package manifest reads Kubernetes objects of any kind, from files or from a
// cluster, and remembers where each key was written.
package manifest

import (
	"encoding/json"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/node/catalog"
	"github.com/tagplane/tagplane/internal/node/kubeapi"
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

// AsNode returns the object with its conditions.
func (o Object) AsNode() kubeapi.Node {
	node := kubeapi.Node{ObjectMeta: o.ObjectMeta}
	for _, entry := range o.At("status", "conditions").Entries() {
		node.Status.Conditions = append(node.Status.Conditions, kubeapi.Condition{
			Type: entry.Get("type").Scalar(), Status: metav1.ConditionStatus(entry.Get("status").Scalar()),
		})
	}
	return node
}

// Parse returns the objects in a file, those in its lists too.
func Parse(file source.File) ([]Object, diag.List) {
	documents, problems := file.Documents()
	if problems.Err() != nil {
		return nil, problems
	}
	var objects []Object
	for _, document := range documents {
		objects = collect(objects, document, "", &problems)
	}
	return objects, problems
}

// collect gives impliedKind to the items of a NodeList, which name none.
func collect(objects []Object, tree *source.Node, impliedKind string, problems *diag.List) []Object {
	kind, items := tree.Get("kind").Scalar(), tree.Get("items")
	if kind == "" {
		kind = impliedKind
	}
	switch {
	case tree.Kind == source.List:
		items = tree
	case kind == "":
		problems.Errorf(tree.Pos, "this is not a Kubernetes object: it has no kind")
		return objects
	case !strings.HasSuffix(kind, "List") || items == nil:
		return append(objects, newObject(catalog.Kind(kind), tree, problems))
	}
	for _, item := range items.Entries() {
		objects = collect(objects, item, strings.TrimSuffix(kind, "List"), problems)
	}
	return objects
}

func newObject(kind catalog.Kind, tree *source.Node, problems *diag.List) Object {
	metadata := tree.Get("metadata")
	o := Object{Kind: kind, Tree: tree}
	o.Name, o.Namespace = metadata.Get("name").Scalar(), metadata.Get("namespace").Scalar()
	o.Labels, o.Annotations = texts(metadata, "labels", problems), texts(metadata, "annotations", problems)
	decode(metadata.Get("uid"), "uid", &o.UID, problems)
	decode(metadata.Get("creationTimestamp"), "creationTimestamp", &o.CreationTimestamp, problems)
	decode(metadata.Get("ownerReferences"), "ownerReferences", &o.OwnerReferences, problems)
	decode(metadata.Get("managedFields"), "managedFields", &o.ManagedFields, problems)
	return o
}

func decode[T any](node *source.Node, name string, into *T, problems *diag.List) {
	if !node.IsNull() && json.Unmarshal(node.JSON(), into) != nil {
		problems.Errorf(node.Pos, "metadata.%s is not as Kubernetes writes it", name)
	}
}

func texts(metadata *source.Node, name string, problems *diag.List) map[string]string {
	node, values := metadata.Get(name), map[string]string{}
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
