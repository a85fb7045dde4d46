package expr

import (
	"encoding/json"
	"errors"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/source"
)

// secretMask is what is shown in place of a secret.
const secretMask = "(secret)"

// FromNode returns a file's value as it stands: ${...} in it stays text.
func FromNode(n *source.Node) Value { return fromNode(n, true) }

func fromNode(n *source.Node, placed bool) Value {
	if n == nil {
		return Value{}
	}
	var v Value
	switch n.Kind {
	case source.Bool:
		truth, _ := n.Bool()
		v = Bool(truth)
		v.text = n.Text
	case source.Number, source.String:
		v = Text(n.Text)
		if f, ok := n.Float(); ok && n.Kind == source.Number {
			v.kind = KindNumber
			v.number = f
		}
	case source.List:
		items := make([]Value, len(n.Items))
		for i, item := range n.Items {
			items[i] = fromNode(item, placed)
		}
		v = List(items...)
	case source.Map:
		keys := make([]string, len(n.Fields))
		values := make([]Value, len(n.Fields))
		for i, field := range n.Fields {
			keys[i] = field.Key
			values[i] = fromNode(field.Value, placed)
		}
		v = Map(keys, values)
	}
	if placed {
		v.pos = &n.Pos
	}
	return v
}

// FromJSON reads one JSON value. Its error never repeats the text, which may be secret.
func FromJSON(text string) (Value, error) {
	if data := []byte(text); utf8.Valid(data) && json.Valid(data) {
		var reader source.JSONReader
		if root, problems := reader.Parse(source.File{Text: data}); problems.Err() == nil {
			return fromNode(root, false), nil
		}
		return Value{}, errors.New("the JSON has a key twice, or is nested too deeply")
	}
	return Value{}, errors.New("the text is not JSON")
}

// FromYAML is FromJSON for one YAML document.
func FromYAML(text string) (Value, error) {
	root, problems := source.File{Text: []byte(text)}.Document("a value")
	if problems.Err() != nil {
		return Value{}, errors.New("the text is not one valid YAML document")
	}
	return fromNode(root, false), nil
}

// Node returns v for showing, with placeholders for what is secret or unknown.
// Entries that have no place of their own take their parent's.
func (v Value) Node() *source.Node { return v.node(false, diag.Pos{}) }

// RevealNode is Node with the secrets left in.
func (v Value) RevealNode() *source.Node { return v.node(true, diag.Pos{}) }

func (v Value) node(reveal bool, pos diag.Pos) *source.Node {
	if v.pos != nil {
		pos = *v.pos
	}
	n := &source.Node{Pos: pos}
	switch {
	case v.marks.Secret && !reveal:
		n.Kind = source.String
		n.Text = secretMask
	case v.kind == KindUnknown:
		n.Kind = source.String
		n.Text = v.Why().Placeholder()
	case v.kind == KindList:
		n.Kind = source.List
		n.Items = make([]*source.Node, len(v.Items()))
		for i, item := range v.Items() {
			n.Items[i] = item.node(reveal, pos)
		}
	case v.kind == KindMap:
		n.Kind = source.Map
		n.Fields = make([]source.Field, len(v.Items()))
		for i, item := range v.Items() {
			child := item.node(reveal, pos)
			n.Fields[i] = source.Field{Key: v.body.keys[i], Pos: child.Pos, Value: child}
		}
	case v.kind != KindNull:
		n.Kind = [...]source.Kind{KindBool: source.Bool, KindNumber: source.Number, KindText: source.String}[v.kind]
		n.Text = v.Spelling()
	}
	return n
}

// String returns v as it would stand in text, with placeholders for what is
// secret or unknown. It is always safe to show.
func (v Value) String() string { return v.asText(false) }

// GoString keeps secrets out of %#v too.
func (v Value) GoString() string { return v.String() }

// Reveal is String with the secrets left in.
func (v Value) Reveal() string { return v.asText(true) }

// MarshalJSON writes v with placeholders for what is secret or unknown.
func (v Value) MarshalJSON() ([]byte, error) { return v.appendJSON(nil, false), nil }

// Spelling is Reveal, except that a scalar from a file is as it was typed: 2.0, True.
func (v Value) Spelling() string {
	if v.text != "" {
		return v.text
	}
	return v.Reveal()
}

func (v Value) asText(reveal bool) string {
	switch {
	case v.marks.Secret && !reveal:
		return secretMask
	case v.kind == KindUnknown:
		return v.Why().Placeholder()
	case v.kind == KindNull, v.kind == KindText:
		return v.text
	case v.kind == KindBool:
		return strconv.FormatBool(v.number == 1)
	case v.kind != KindNumber:
		return string(v.appendJSON(nil, reveal))
	case v.text != "" && (v.number != math.Trunc(v.number) || !strings.ContainsAny(v.text, ".eE")):
		return v.text // 1.10 and 007 are more often names than amounts
	case v.number == 0:
		return "0"
	case math.Abs(v.number) >= 1e21 || math.Abs(v.number) < 1e-7:
		return strconv.FormatFloat(v.number, 'g', -1, 64)
	}
	return strconv.FormatFloat(v.number, 'f', -1, 64)
}

func (v Value) appendJSON(out []byte, reveal bool) []byte {
	switch {
	case v.marks.Secret && !reveal, v.kind == KindUnknown, v.kind == KindText:
		return source.AppendJSONString(out, v.asText(reveal))
	case v.kind == KindNull:
		return append(out, "null"...)
	case v.IsScalar():
		text := v.asText(reveal)
		if v.text != "" && !json.Valid([]byte(text)) {
			return source.AppendJSONString(out, text)
		}
		return append(out, text...)
	}
	brackets := "[]"
	if v.kind == KindMap {
		brackets = "{}"
	}
	out = append(out, brackets[0])
	for i, item := range v.Items() {
		if i > 0 {
			out = append(out, ',')
		}
		if v.kind == KindMap {
			out = append(source.AppendJSONString(out, v.body.keys[i]), ':')
		}
		out = item.appendJSON(out, reveal)
	}
	return append(out, brackets[1])
}

// Describe names v in a message: a short scalar as itself, anything else, and
// any secret, by its kind.
func (v Value) Describe() string {
	switch {
	case v.Marks().Secret:
		return "a secret value"
	case !v.IsScalar() || len(v.text) > 80:
		return v.kind.String()
	case v.kind == KindText:
		return strconv.Quote(v.text)
	}
	return v.String()
}

// MapBuilder collects a map's entries. Setting a key again keeps its first position.
type MapBuilder struct {
	keys   []string
	values []Value
	index  map[string]int
}

// Set adds or replaces an entry.
func (b *MapBuilder) Set(key string, value Value) {
	if i, found := b.index[key]; found {
		b.values[i] = value
		return
	}
	if b.index == nil {
		b.index = map[string]int{}
	}
	b.index[key] = len(b.keys)
	b.keys = append(b.keys, key)
	b.values = append(b.values, value)
}

// Map returns the result. The builder must not be used afterwards.
func (b *MapBuilder) Map() Value { return Map(b.keys, b.values) }
