// Package schema has the JSON Schemas for editors. The inventory's is derived from its model.
//
// It takes every shape that the reader does, so that an editor never marks a
// file that loads. What needs more than one value to judge, such as a
// reference, is left to the reader.
package schema

import (
	"encoding/json"
	"net/netip"
	"reflect"
	"regexp"
	"strings"

	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// Schema is the part of JSON Schema, draft 7, that an inventory needs. Editors
// support that draft best.
type Schema struct {
	Dialect           string             `json:"$schema,omitempty"`
	Ref               string             `json:"$ref,omitempty"`
	Title             string             `json:"title,omitempty"`
	Description       string             `json:"description,omitempty"`
	Type              []string           `json:"type,omitempty"`
	Enum              []string           `json:"enum,omitempty"`
	Pattern           string             `json:"pattern,omitempty"`
	Minimum           *int64             `json:"minimum,omitempty"`
	Maximum           *int64             `json:"maximum,omitempty"`
	Required          []string           `json:"required,omitempty"`
	Properties        map[string]*Schema `json:"properties,omitempty"`
	PatternProperties map[string]*Schema `json:"patternProperties,omitempty"`
	Additional        *Schema            `json:"-"`
	// Closed refuses keys that are not named.
	Closed      bool               `json:"-"`
	Items       *Schema            `json:"items,omitempty"`
	AnyOf       []*Schema          `json:"anyOf,omitempty"`
	Definitions map[string]*Schema `json:"definitions,omitempty"`
}

// MarshalJSON writes Additional and Closed, which share a keyword.
func (s Schema) MarshalJSON() ([]byte, error) {
	type plain Schema
	if s.Closed {
		return json.Marshal(struct {
			plain
			Additional bool `json:"additionalProperties"`
		}{plain: plain(s)})
	}
	return json.Marshal(struct {
		plain
		Additional *Schema `json:"additionalProperties,omitempty"`
	}{plain(s), s.Additional})
}

const draft7 = "http://json-schema.org/draft-07/schema#"

func anchors() map[string]*Schema {
	return map[string]*Schema{"^x-": {Description: "Ignored; a place for YAML anchors."}}
}

// Inventory returns the schema of one inventory document.
func Inventory() *Schema {
	b := builder{definitions: sharedShapes()}
	root := b.object(reflect.TypeFor[inventory.Inventory]())
	root.Dialect = draft7
	root.Title = "tagplane inventory"
	root.Properties["version"] = number("integer", inventory.Version, inventory.Version)
	root.Properties["$schema"] = &Schema{}
	root.PatternProperties = anchors()
	root.Definitions = b.definitions
	return root
}

type builder struct{ definitions map[string]*Schema }

func (b builder) of(t reflect.Type) *Schema {
	switch t {
	case reflect.TypeFor[tag.Set](), reflect.TypeFor[[]tag.Tag]():
		return oneOrMany(ref("tag"))
	case reflect.TypeFor[tag.Constraints]():
		return oneOrMany(ref("constraint"))
	case reflect.TypeFor[json.RawMessage]():
		return types("object", "null")
	case reflect.TypeFor[netip.Addr](), reflect.TypeFor[netip.Prefix]():
		return types("string", "null")
	}
	switch t.Kind() {
	case reflect.Pointer:
		return b.of(t.Elem())
	case reflect.Slice:
		return oneOrMany(b.of(t.Elem()))
	case reflect.Map:
		return &Schema{Type: []string{"object", "null"}, Additional: b.of(t.Elem())}
	case reflect.Struct:
		if b.definitions[t.Name()] == nil {
			b.definitions[t.Name()] = b.object(t)
		}
		return ref(t.Name())
	case reflect.String:
		return word(t)
	case reflect.Bool:
		return ref("boolean")
	case reflect.Float64:
		return number("number", 0, inventory.MaxAmount)
	default:
		return number("integer", 0, inventory.MaxAmount)
	}
}

func (b builder) object(t reflect.Type) *Schema {
	s := &Schema{Type: []string{"object", "null"}, Properties: map[string]*Schema{}, Closed: true}
	_, listed := t.FieldByName("Meta")
	for _, field := range reflect.VisibleFields(t) {
		key, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if key == "" || key == "-" {
			continue
		}
		s.Properties[key] = described(b.of(field.Type), t.Name(), key)
		// Another file may supply the rest of an object of the inventory's own lists.
		if options == "" && (!listed || key == "name") {
			s.Required = append(s.Required, key)
		}
	}
	if !listed && s.Properties["name"] != nil {
		s.Type = append(s.Type, "string", "number", "boolean") // a bare name
	}
	return s
}

// word is any scalar, or one of a type's choices in any letter case.
func word(t reflect.Type) *Schema {
	method := reflect.Zero(t).MethodByName("Choices")
	if !method.IsValid() {
		return scalar()
	}
	var choices []string
	for _, choice := range method.Call(nil)[0].Seq2() {
		choices = append(choices, choice.String())
	}
	pattern := "^$|" + anyCase(choices...)
	if t == reflect.TypeFor[inventory.TagTarget]() {
		pattern += "|[:/]" // a cloud's own name for a type
	}
	return &Schema{AnyOf: []*Schema{{Enum: choices}, {Type: []string{"string", "null"}, Pattern: pattern}}}
}

// anyCase returns a pattern for the words; JSON Schema has no flag for case.
func anyCase(words ...string) string {
	var pattern strings.Builder
	for i, word := range words {
		if i > 0 {
			pattern.WriteByte('|')
		}
		for _, letter := range strings.Split(word, "") {
			if lower, upper := strings.ToLower(letter), strings.ToUpper(letter); lower != upper {
				pattern.WriteString("[" + lower + upper + "]")
			} else {
				pattern.WriteString(regexp.QuoteMeta(letter))
			}
		}
	}
	return `^\s*(` + pattern.String() + `)\s*$`
}
