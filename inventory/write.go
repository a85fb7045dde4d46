package inventory

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v4"

	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/source/yamlout"
	"github.com/tagplane/tagplane/tag"
)

// YAML writes the inventory for people to read, in one order whatever the order
// of its lists, so that two versions diff well. Parse reads it back unchanged.
// The script of a hook that names a file is left out.
func (inv *Inventory) YAML() ([]byte, error) {
	sorted := *inv
	sorted.sort()
	for i := range sorted.Hooks {
		if sorted.Hooks[i].File != "" {
			sorted.Hooks[i].Script = ""
		}
	}
	var w writer
	root := yamlout.Compact(w.node(reflect.ValueOf(sorted)))
	if w.err != nil {
		return nil, w.err
	}
	out := bytes.NewBufferString("version: " + strconv.Itoa(Version) + "\n")
	for pair := range slices.Chunk(root.Content, 2) {
		if key := pair[0].Value; isKind(key) || key == "imports" || key == "caveats" {
			out.WriteByte('\n')
			pair[1].Style = 0
		}
		text, err := yamlout.Entry(pair[0].Value, pair[1])
		if err != nil {
			return nil, err
		}
		out.Write(text)
	}
	return out.Bytes(), nil
}

type writer struct{ err error }

func (w *writer) node(v reflect.Value) *yaml.Node {
	var content []*yaml.Node
	switch t := v.Type(); {
	case t == tagSetType:
		return tagsNode(tag.NewSet(v.Interface().(tag.Set)...))
	case t == tagListType:
		return tagsNode(v.Interface().([]tag.Tag))
	case t.Kind() == reflect.String:
		return yamlout.Text(v.String())
	case isObject(t):
		for _, f := range shapeOf(t).fields {
			if value := v.FieldByIndex(f.index); !isBlank(value) {
				content = append(content, yamlout.Text(f.key), w.node(value))
			}
		}
		if len(content) == 2 && content[0].Value == "name" && !reflect.PointerTo(t).Implements(reflect.TypeFor[named]()) {
			return content[1]
		}
		return yamlout.Map(content...)
	case t.Kind() == reflect.Slice && t != rawType && t != constraintsType:
		for _, item := range v.Seq2() {
			content = append(content, w.node(item))
		}
		return yamlout.List(content...)
	}
	// The rest are written as they are in JSON.
	data, err := json.Marshal(v.Interface())
	if err != nil {
		w.err = fmt.Errorf("writing the inventory: %w", err)
		return yamlout.Text("")
	}
	var reader source.JSONReader
	root, _ := reader.Parse(source.File{Text: data})
	return yamlout.Tree(root)
}

func isBlank(v reflect.Value) bool {
	return v.IsZero() || (v.Kind() == reflect.Slice || v.Kind() == reflect.Map) && v.Len() == 0
}

func tagsNode(tags []tag.Tag) *yaml.Node {
	content := make([]*yaml.Node, len(tags))
	for i, t := range tags {
		if back, _ := tag.Parse(t.String()); back == t {
			content[i] = yamlout.Text(t.String())
		} else {
			content[i] = yamlout.Map(yamlout.Text("key"), yamlout.Text(t.Key), yamlout.Text("value"), yamlout.Text(t.Value))
		}
	}
	return yamlout.List(content...)
}
