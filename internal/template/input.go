package template

import (
	"slices"
	"strings"
	"sync"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/secret"
	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/template/expr"
)

// InputType is the declared type of an input. It is empty if any value will do.
type InputType string

// The types of input.
const (
	String  InputType = "string"
	Integer InputType = "integer"
	Number  InputType = "number"
	Boolean InputType = "boolean"
	Array   InputType = "array"
	Object  InputType = "object"
)

var inputTypes = []string{"string", "integer", "number", "boolean", "array", "object"}

// inputKeys are the keywords that decide an input's value, or who sees it.
var inputKeys = []string{
	"type", "default", "encrypted", "writeOnly", "enum", "oneOf", "minimum", "maximum",
	"minLength", "maxLength", "pattern", "minItems", "maxItems", "items", "properties", "$ref",
}

// Input is the definition of an input, of a field of one, or of an array's
// items. It is shared, and must not be changed.
type Input struct {
	Name               string
	Title, Description string
	Type               InputType
	Pos                diag.Pos
	// Encrypted is also set for an input that is plainly a secret.
	Encrypted bool
	ReadOnly  bool
	// Dynamic is set if Aria would ask an outside action for the choices or the default.
	Dynamic bool

	// HasDefault says that the input need not be given. Default is null if the
	// default is an expression, and prints as hidden if it is secret.
	HasDefault bool
	Default    expr.Value

	// Options are the allowed values, from enum or oneOf.
	Options []Option
	// The bounds are nil when absent.
	Minimum, Maximum     *float64
	MinLength, MaxLength *float64
	MinItems, MaxItems   *float64
	Pattern              string

	Items      *Input
	Properties []*Input
	// Group names the property group that Properties come from. They are nil if
	// the inventory lacks it.
	Group string

	nullable bool // null is a value, not the lack of one
	fallback *tree
	texts    map[string]bool // the Options that are text, of which there may be thousands
	pattern  func() (*expr.Pattern, error)
}

// Option is one allowed value. Its Title may be empty.
type Option struct {
	Value expr.Value
	Title string
}

// Inputs returns the inputs in written order, with property groups filled in.
func (t *Template) Inputs(groups *Groups) []*Input {
	inputs := make([]*Input, len(t.inputs))
	for i, in := range t.inputs {
		inputs[i] = groups.fill(in)
	}
	return inputs
}

// Property returns the definition of one of an object's fields, or nil.
func (in *Input) Property(name string) *Input {
	if i := slices.IndexFunc(in.Properties, func(p *Input) bool { return p.Name == name }); i >= 0 {
		return in.Properties[i]
	}
	return nil
}

// input reads a definition. Passwords holds the paths that feed password properties.
func (p *parser) input(field source.Field, path string, inherited bool, passwords map[string]bool) *Input {
	n := field.Value
	in := &Input{Name: field.Key, Pos: field.Pos, Title: n.Get("title").Scalar(), Description: n.Get("description").Scalar()}
	if !n.IsNull() && n.Kind != source.Map {
		p.badDefinition(n, "the input %s is defined by a map, as in {type: string, default: ...}; this is ignored", path)
	}
	if !n.IsNull() {
		p.problems.Add(misspelt(n.Fields, inputKeys)...)
	}
	in.Type = p.inputType(n)
	in.ReadOnly, _ = n.Get("readOnly").Bool()
	in.Dynamic = !n.Get("$data").IsNull() || !n.Get("$dynamicEnum").IsNull() || !n.Get("$dynamicDefault").IsNull()
	if ref := n.Get("$ref").Scalar(); ref != "" {
		in.Type = Object
		in.Group = ref[strings.LastIndexByte(ref, '/')+1:]
	}
	encrypted, _ := n.Get("encrypted").Bool()
	masked, _ := n.Get("writeOnly").Bool()
	freeText := (in.Type == String || in.Type == "") && n.Get("enum").IsNull() && n.Get("oneOf").IsNull()
	declared := encrypted || masked || secret.IsDeclared(n.Get("format").Scalar())
	in.Encrypted = declared || inherited || passwords[path] && in.Type != Boolean || freeText && secret.IsName(in.Name)

	if items := n.Get("items"); in.Type == Array && !items.IsNull() {
		in.Items = p.input(source.Field{Pos: items.Pos, Value: items}, path+"[]", in.Encrypted, nil)
	}
	if properties := n.Get("properties"); in.Type == Object && !properties.IsNull() {
		for _, property := range properties.Fields {
			in.Properties = append(in.Properties, p.input(property, path+"."+property.Key, in.Encrypted, passwords))
		}
	}
	p.bounds(in, n)
	p.options(in, n)
	if fallback := n.Get("default"); !fallback.IsNull() {
		in.HasDefault = true
		in.fallback = p.compile(fallback, in.Encrypted)
		if in.fallback.constant {
			in.Default, _ = in.convert(in.fallback.value, true)
			in.Default = in.hideEncrypted(in.Default)
		}
	}
	return in
}

// hideEncrypted makes all of a value secret if any part of its definition is.
func (in *Input) hideEncrypted(v expr.Value) expr.Value {
	for inner := range in.all() {
		if inner.Encrypted {
			return v.With(expr.Marks{Secret: true})
		}
	}
	return v
}

func (p *parser) badDefinition(n *source.Node, format string, args ...any) {
	p.problems.Add(warningf(BadDefinition, n.Pos, format, args...))
}

func (p *parser) inputType(n *source.Node) InputType {
	written := n.Get("type")
	switch name := strings.ToLower(written.Scalar()); {
	case slices.Contains(inputTypes, name):
		return InputType(name)
	case !written.IsNull():
		p.badDefinition(written, "%q is not a type of input, so none is checked%s", written.Scalar(), suggest.HintOrList(name, inputTypes))
	case !n.Get("properties").IsNull():
		return Object
	case !n.Get("items").IsNull():
		return Array
	}
	return ""
}

func (p *parser) bounds(in *Input, n *source.Node) {
	bound := func(key string) *float64 {
		value, ok := n.Get(key).Float()
		if ok {
			return &value
		}
		if !n.Get(key).IsNull() {
			p.badDefinition(n.Get(key), "%s must be a number; it is not checked", key)
		}
		return nil
	}
	in.Minimum = bound("minimum")
	in.Maximum = bound("maximum")
	in.MinLength = bound("minLength")
	in.MaxLength = bound("maxLength")
	in.MinItems = bound("minItems")
	in.MaxItems = bound("maxItems")
	if in.Pattern = n.Get("pattern").Scalar(); in.Pattern != "" {
		in.pattern = sync.OnceValues(func() (*expr.Pattern, error) { return expr.CompilePattern(in.Pattern) })
	}
}

func (p *parser) options(in *Input, n *source.Node) {
	target := in
	// Choices on an array of plain values are the choices for each of them.
	first := slices.Concat(n.Get("enum").Entries(), constants(n.Get("oneOf")))
	if in.Type == Array && len(first) > 0 && first[0].IsScalar() {
		if in.Items == nil {
			in.Items = &Input{Pos: in.Pos, Encrypted: in.Encrypted}
		}
		target = in.Items
	}
	read := func(value *source.Node, title string) Option {
		converted, _ := target.convert(expr.FromNode(value).At(nil), true)
		return Option{Value: target.hideEncrypted(converted), Title: title}
	}
	var enum, oneOf []Option
	for _, entry := range n.Get("enum").Entries() {
		if !entry.IsNull() {
			enum = append(enum, read(entry, ""))
		}
	}
	for _, entry := range n.Get("oneOf").Entries() {
		for _, value := range constants(entry) {
			oneOf = append(oneOf, read(value, entry.Get("title").Scalar()))
		}
	}
	if len(enum) > 0 && len(oneOf) > 0 {
		oneOf = slices.DeleteFunc(oneOf, func(o Option) bool { return findOption(enum, o.Value) < 0 })
	}
	if len(oneOf) > 0 {
		target.Options = oneOf
	} else if len(enum) > 0 {
		target.Options = enum
	}
	target.texts = make(map[string]bool, len(target.Options))
	for _, option := range target.Options {
		if option.Value.Kind() == expr.KindText {
			target.texts[option.Value.Reveal()] = true
		}
	}
}

// constants returns the values that entries of oneOf allow.
func constants(oneOf *source.Node) []*source.Node {
	var values []*source.Node
	for _, entry := range oneOf.Entries() {
		if value := entry.Get("const"); !value.IsNull() {
			values = append(values, value)
		}
	}
	return values
}
