package expectations

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v4"

	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/source/yamlout"
	"github.com/tagplane/tagplane/tag"
)

// Marshal returns a file that Parse reads as the same expectations.
func Marshal(list []Expectation) ([]byte, error) {
	entries := yamlout.List()
	for i := range list {
		entries.Content = append(entries.Content, list[i].node())
	}
	text, err := yamlout.Entry("expectations", entries)
	return append(fmt.Appendf(nil, "version: %d\n", Version), text...), err
}

func (e *Expectation) node() *yaml.Node {
	n := yamlout.Map()
	put(n, "name", yamlout.Text(e.Name))
	if e.Description != "" {
		put(n, "description", yamlout.Text(e.Description))
	}
	if selector := e.For.node(); len(selector.Content) > 0 {
		put(n, "for", selector)
	}
	if !e.Always.IsZero() {
		always := flowMap()
		putList(always, "compute", e.Always.Compute, constraintNode)
		putList(always, "storage", e.Always.Storage, constraintNode)
		putList(always, "network", e.Always.Network, constraintNode)
		put(n, "always", always)
	}
	if e.Apart != nil {
		apart := flowMap()
		if e.Apart.By != "" {
			put(apart, "by", yamlout.Text(e.Apart.By))
		}
		put(n, "apart", apart)
	}
	if e.Placed != nil {
		put(n, "placed", &yaml.Node{Kind: yaml.ScalarNode, Value: strconv.FormatBool(*e.Placed)})
	}
	return n
}

func (s *Selector) node() *yaml.Node {
	n := flowMap()
	inputs := flowMap()
	nameNode := func(name Name) *yaml.Node { return yamlout.Text(name.Text) }
	putList(n, "templates", s.Templates, nameNode)
	putList(n, "projects", s.Projects, nameNode)
	putList(n, "resources", s.Resources, nameNode)
	for _, path := range slices.Sorted(maps.Keys(s.Inputs)) {
		put(inputs, path, yamlout.Tree(s.Inputs[path].Node()))
	}
	if len(s.Inputs) > 0 {
		put(n, "inputs", inputs)
	}
	putList(n, "tags", s.Tags, constraintNode)
	putList(n, "asks", s.Asks, constraintNode)
	return n
}

func constraintNode(c tag.Constraint) *yaml.Node {
	text, _ := json.Marshal(c) // it holds only text, flags and a number
	list, _ := source.File{Text: fmt.Appendf(nil, "[%s]", text)}.Document("a constraint")
	return yamlout.Tree(list.Items[0])
}

func flowMap() *yaml.Node { return &yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle} }

func put(m *yaml.Node, key string, value *yaml.Node) {
	m.Content = append(m.Content, yamlout.Text(key), value)
}

func putList[T any](m *yaml.Node, key string, items []T, node func(T) *yaml.Node) {
	list := yamlout.List()
	for _, item := range items {
		list.Content = append(list.Content, node(item))
	}
	if len(items) > 0 {
		put(m, key, list)
	}
}
