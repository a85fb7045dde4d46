package source

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/suggest"
)

// Kind is the type of a Node.
type Kind uint8

// The kinds. Dates, and words such as yes and no, are strings.
const (
	Null Kind = iota
	Bool
	Number
	String
	List
	Map
)

// String names the kind as a message would: "a list".
func (k Kind) String() string {
	return [...]string{"nothing", "true or false", "a number", "text", "a list", "a map"}[k]
}

// Style is the way a scalar was written.
type Style uint8

// The styles. A Block's text starts on the line after its Pos.
const (
	Plain Style = iota
	Quoted
	Block
)

// Node is a YAML or JSON value, with aliases and merge keys resolved. Aliases
// share nodes, so a Node must not be changed. A nil *Node reads as null.
type Node struct {
	Kind  Kind
	Style Style
	// Anchored is set if aliases can repeat the value.
	Anchored bool
	// Text is a scalar as it was typed: 1.10 and 007 keep their spelling.
	Text   string
	Items  []*Node
	Fields []Field // in written order
	Pos    diag.Pos
}

// Field is one entry of a map. Pos is the place of its key.
type Field struct {
	Key   string
	Pos   diag.Pos
	Value *Node
}

// IsNull reports whether n is absent or null.
func (n *Node) IsNull() bool { return n == nil || n.Kind == Null }

// IsScalar reports whether n is text, a number or a boolean.
func (n *Node) IsScalar() bool { return !n.IsNull() && n.Kind != List && n.Kind != Map }

// Get returns the value of a map's key, or nil.
func (n *Node) Get(key string) *Node {
	if n != nil {
		for i := range n.Fields {
			if n.Fields[i].Key == key {
				return n.Fields[i].Value
			}
		}
	}
	return nil
}

// Scalar returns a scalar's text, and "" for anything else.
func (n *Node) Scalar() string {
	if !n.IsScalar() {
		return ""
	}
	return n.Text
}

// Entries returns a list's items. A lone value counts as a list of one, and
// null as an empty one.
func (n *Node) Entries() []*Node {
	switch {
	case n.IsNull():
		return nil
	case n.Kind == List:
		return n.Items
	}
	return []*Node{n}
}

// Bool is ParseBool for a scalar, quoted or not.
func (n *Node) Bool() (value, ok bool) { return ParseBool(n.Scalar()) }

// ParseBool reads true, yes or on and their opposites, in any letter case.
func ParseBool(text string) (value, ok bool) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "true", "yes", "on":
		return true, true
	case "false", "no", "off":
		return false, true
	}
	return false, false
}

// Float reads a finite number, quoted or not. Leading zeros do not make it octal.
func (n *Node) Float() (value float64, ok bool) {
	text := strings.TrimSpace(n.Scalar())
	if n != nil && n.Kind == Number {
		text = strings.ReplaceAll(text, "_", "")
	}
	if value, err := strconv.ParseFloat(text, 64); err == nil {
		return value, !math.IsInf(value, 0) && !math.IsNaN(value)
	}
	whole, err := strconv.ParseInt(text, 0, 64)
	return float64(whole), err == nil
}

// Int reads a whole number, quoted or not; 4.0 is one.
func (n *Node) Int() (value int64, ok bool) {
	if value, err := strconv.ParseInt(n.Scalar(), 10, 64); err == nil {
		return value, true
	}
	f, ok := n.Float()
	if !ok || f != math.Trunc(f) || math.Abs(f) >= 1<<53 {
		return 0, false
	}
	return int64(f), true
}

// CheckKeys adds an error for each key of n that is not known. What names the
// map, as in "a rule".
func (n *Node) CheckKeys(problems *diag.List, what string, known ...string) {
	if n == nil {
		return
	}
	for _, field := range n.Fields {
		if !slices.Contains(known, field.Key) {
			problems.Errorf(field.Pos, "%s has no field %q%s", what, field.Key, suggest.HintOrList(field.Key, known))
		}
	}
}

// JSON returns n as compact JSON, with maps in written order. A number that
// JSON cannot spell the same way, such as 007, becomes a string.
func (n *Node) JSON() json.RawMessage { return n.appendJSON(nil) }

func (n *Node) appendJSON(out []byte) []byte {
	switch {
	case n.IsNull():
		return append(out, "null"...)
	case n.Kind == Bool:
		value, _ := n.Bool()
		return strconv.AppendBool(out, value)
	case n.Kind == Number && json.Valid([]byte(n.Text)):
		return append(out, n.Text...)
	case n.Kind == List:
		out = append(out, '[')
		for i, item := range n.Items {
			out = item.appendJSON(appendComma(out, i))
		}
		return append(out, ']')
	case n.Kind == Map:
		out = append(out, '{')
		for i, field := range n.Fields {
			out = field.Value.appendJSON(append(AppendJSONString(appendComma(out, i), field.Key), ':'))
		}
		return append(out, '}')
	}
	return AppendJSONString(out, n.Text)
}

func appendComma(out []byte, index int) []byte {
	if index > 0 {
		return append(out, ',')
	}
	return out
}

// AppendJSONString appends text, which must be UTF-8, as a JSON string. Unlike
// encoding/json it leaves <, > and & as they are.
func AppendJSONString(out []byte, text string) []byte {
	const hex = "0123456789abcdef"
	out = append(out, '"')
	for i := range len(text) {
		switch c := text[i]; {
		case c == '"', c == '\\':
			out = append(out, '\\', c)
		case c == '\n':
			out = append(out, '\\', 'n')
		case c < ' ':
			out = append(out, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		default:
			out = append(out, c)
		}
	}
	return append(out, '"')
}
