// Package yamlout writes YAML that reads back as the same values, here and in
// other tools.
package yamlout

import (
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/tagplane/tagplane/internal/source"
)

// Text returns a scalar that stays text.
func Text(text string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	// Other tools read yes and no as booleans, and << as a merge. A block that
	// starts with space does not always read back.
	_, isBool := source.ParseBool(text)
	if isBool || text == "<<" || strings.Contains(text, "\n") && strings.TrimLeft(text, " \t\n") != text {
		n.Style = yaml.DoubleQuotedStyle
	}
	return n
}

// Map returns a map of keys and values, which alternate.
func Map(content ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Content: content}
}

// List returns a list.
func List(items ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.SequenceNode, Content: items}
}

// Tree returns a value that was read, with its scalars spelt as they were.
func Tree(n *source.Node) *yaml.Node {
	var content []*yaml.Node
	switch n.Kind {
	case source.Null:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}
	case source.String:
		return Text(n.Text)
	case source.List:
		for _, item := range n.Items {
			content = append(content, Tree(item))
		}
		return List(content...)
	case source.Map:
		for _, field := range n.Fields {
			content = append(content, Text(field.Key), Tree(field.Value))
		}
		return Map(content...)
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Value: n.Text}
}

// Compact puts each list or map of a few short scalars on one line, and returns n.
func Compact(n *yaml.Node) *yaml.Node {
	const lineWidth = 68
	width := 0
	fits := n.Kind != yaml.ScalarNode
	for _, child := range n.Content {
		width += len(Compact(child).Value) + len(", ")
		fits = fits && child.Kind == yaml.ScalarNode && width <= lineWidth && !strings.Contains(child.Value, "\n")
	}
	if fits {
		n.Style = yaml.FlowStyle
	}
	return n
}

// Entry writes one key of a map with its value.
func Entry(key string, value *yaml.Node) ([]byte, error) {
	return yaml.Dump(Map(Text(key), value),
		yaml.WithIndent(2), yaml.WithCompactSeqIndent(false), yaml.WithLineWidth(-1), yaml.WithUnicode(true))
}
