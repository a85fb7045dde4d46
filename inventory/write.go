package inventory

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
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
	out := bytes.NewBufferString("version: " + strconv.Itoa(Version) + "\n")
	var w writer
	for _, f := range shapeOf(reflect.TypeFor[Inventory]()).fields {
		switch value := reflect.ValueOf(sorted).FieldByIndex(f.index); {
		case isBlank(value):
		case value.Kind() == reflect.Slice && isObject(value.Type().Elem()):
			w.list(out, f.key, value)
		default:
			out.Write(w.entry(f.key, yamlout.Compact(w.node(value))))
		}
	}
	if w.err != nil {
		return nil, w.err
	}
	return out.Bytes(), nil
}

// list writes a few objects at a time, as their nodes take a hundred times the room of their text.
func (w *writer) list(out *bytes.Buffer, key string, objects reflect.Value) {
	const atOnce = 64
	out.WriteString("\n" + key + ":\n")
	for from := 0; from < objects.Len(); from += atOnce {
		part := yamlout.Compact(w.node(objects.Slice(from, min(from+atOnce, objects.Len()))))
		part.Style = 0
		_, items, _ := bytes.Cut(w.entry(key, part), []byte("\n"))
		out.Write(items)
	}
}

func (w *writer) entry(key string, value *yaml.Node) []byte {
	text, err := yamlout.Entry(key, value)
	w.err = cmp.Or(w.err, err)
	return text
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
