// Package edit applies a fix to a template's text, and leaves its comments and
// layout alone. An edit is offered only if the result reads as the same
// document with just that change.
package edit

import (
	"bytes"
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/source"
)

// Drop returns the file without the constraints that are written at the places.
// It reports false unless each is an entry of a list of constraints.
func Drop(file source.File, places ...diag.Pos) (source.File, bool) {
	// From the end, so that the earlier places stay true.
	for _, at := range slices.Backward(slices.Compact(slices.SortedFunc(slices.Values(places), diag.Pos.Compare))) {
		var ok bool
		if file, ok = drop(file, at); !ok {
			return source.File{}, false
		}
	}
	return file, len(places) > 0
}

func drop(file source.File, at diag.Pos) (source.File, bool) {
	root, _ := file.Document("a template")
	list, i := entryAt(root, at)
	if list == nil {
		return file, false
	}
	entry := list.Items[i]
	want := outline(root, func(n *source.Node) *source.Node {
		if n.Pos == entry.Pos && n.Kind == entry.Kind {
			return nil
		}
		return n
	})
	text := file.Text
	start := offset(text, entry.Pos)
	for _, cut := range [...]func([]byte, int) []byte{cutLines, cutFlow} {
		if edited := (source.File{Name: file.Name, Text: cut(text, start)}); readsAs(edited, want) {
			return edited, true
		}
	}
	return file, false
}

// entryAt finds the entry of a list of constraints that holds a place.
func entryAt(n *source.Node, at diag.Pos) (list *source.Node, index int) {
	if n == nil {
		return nil, 0
	}
	for _, field := range n.Fields {
		if field.Key == "constraints" && field.Value != nil {
			if i := slices.IndexFunc(field.Value.Items, func(item *source.Node) bool { return holds(item, at) }); i >= 0 {
				return field.Value, i
			}
		}
	}
	for _, child := range children(n) {
		if list, index = entryAt(child, at); list != nil {
			break
		}
	}
	return list, index
}

func holds(n *source.Node, at diag.Pos) bool {
	return n != nil && (n.Pos == at || slices.ContainsFunc(children(n), func(child *source.Node) bool { return holds(child, at) }))
}

func children(n *source.Node) []*source.Node {
	all := slices.Clone(n.Items)
	for _, field := range n.Fields {
		all = append(all, field.Value)
	}
	return all
}

// outline returns a document's content after a change to its nodes, in which
// nil removes a list's entry. A list that is empty reads as null.
func outline(root *source.Node, change func(*source.Node) *source.Node) []byte {
	var rebuild func(n *source.Node) *source.Node
	rebuild = func(n *source.Node) *source.Node {
		if n == nil {
			return &source.Node{}
		}
		if n = change(n); n == nil {
			return nil
		}
		rebuilt := &source.Node{Kind: n.Kind, Text: n.Text}
		for _, item := range n.Items {
			if item = rebuild(item); item != nil {
				rebuilt.Items = append(rebuilt.Items, item)
			}
		}
		for _, field := range n.Fields {
			rebuilt.Fields = append(rebuilt.Fields, source.Field{Key: field.Key, Value: rebuild(field.Value)})
		}
		if n.Kind == source.List && rebuilt.Items == nil {
			return &source.Node{}
		}
		return rebuilt
	}
	return rebuild(root).JSON()
}

func readsAs(file source.File, want []byte) bool {
	root, _ := file.Document("a template")
	return root != nil && bytes.Equal(outline(root, func(n *source.Node) *source.Node { return n }), want)
}
