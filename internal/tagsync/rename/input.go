package rename

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/template/expr"
	"github.com/tagplane/tagplane/inventory"
)

// input returns all that an input can be.
func (t *templateFile) input(name string) *value {
	if _, known := t.inputs[name]; !known {
		t.inputs[name] = computed() // for a default that uses its own input
		t.inputs[name] = t.defined(t.root.Get("inputs").Get(name), name)
	}
	return t.inputs[name]
}

// defined returns the values of a definition: its options and its default, and
// where it has no options, anything.
func (t *templateFile) defined(definition *source.Node, path string) *value {
	written := func(n *source.Node) *value {
		return valueOf(n, path, func(n *source.Node, path string) *value {
			return t.scalar(n).mapped(func(p *piece) { p.input = cmp.Or(p.input, path) })
		})
	}
	var options []*value
	for _, entry := range definition.Get("enum").Entries() {
		options = append(options, written(entry))
	}
	for _, entry := range definition.Get("oneOf").Entries() {
		options = append(options, written(entry.Get("const")))
	}
	offered := or(options...)
	fetched := definition.Get("$data") != nil || definition.Get("$dynamicEnum") != nil
	switch kind, properties := definition.Get("type").Scalar(), definition.Get("properties"); {
	case definition.Get("$ref") != nil:
		offered = t.groupInputs(definition.Get("$ref").Scalar(), path)
	case kind == "boolean":
		const fixed = "comes from an input that is true or false"
		return or(textValue(piece{text: "true", fixed: fixed}), textValue(piece{text: "false", fixed: fixed}))
	case offered != nil && !fetched:
	case definition == nil:
		return textValue(piece{fixed: "comes from an input that is not declared"})
	case kind == "array":
		offered = &value{items: t.defined(cmp.Or(definition.Get("items"), &source.Node{}), path)}
	case !properties.IsNull():
		offered = &value{fields: map[string]*value{}}
		for _, field := range properties.Fields {
			offered.fields[field.Key] = t.defined(field.Value, path+"."+field.Key)
		}
	default:
		offered = or(offered, textValue(piece{text: placeholder, open: true, input: path}))
	}
	return or(offered, written(definition.Get("default")))
}

func (t *templateFile) group(name string, part func(inventory.PropertyGroup) []byte) *source.Node {
	at := slices.IndexFunc(t.groups, func(g inventory.PropertyGroup) bool { return g.Name == name })
	if at < 0 {
		return nil
	}
	root, _ := new(source.JSONReader).Parse(source.File{Text: part(t.groups[at])})
	return root
}

// fromGroup makes a value's pieces fixed: other templates use the group too.
func fromGroup(v *value, name string) *value {
	return v.mapped(func(p *piece) {
		p.span = span{}
		p.fixed = "comes from the property group " + name + ", which other templates may use for other things"
	})
}

func (t *templateFile) groupValues(name string) *value {
	values := t.group(name, func(g inventory.PropertyGroup) []byte { return g.Values })
	if values == nil {
		return computed()
	}
	return fromGroup(t.evaluate(values), name)
}

// groupInputs does not follow a group's own references, and neither does a request.
func (t *templateFile) groupInputs(ref, path string) *value {
	name := ref[strings.LastIndexByte(ref, '/')+1:]
	inputs := t.group(name, func(g inventory.PropertyGroup) []byte { return g.Inputs })
	if inputs == nil || t.inGroup {
		return computed()
	}
	t.inGroup = true
	defer func() { t.inGroup = false }()
	return fromGroup(t.defined(&source.Node{Kind: source.Map, Fields: []source.Field{{Key: "properties", Value: inputs}}}, path), name)
}

// respelling says what a requester chooses after the rename, in place of each value before it.
type respelling struct {
	renaming Renaming
	// options are by an input's path, then the old value.
	options map[string]map[string]string
	// slots are where each input's free text goes.
	slots map[string][]slot
}

// slot is the text around free text.
type slot struct {
	before, after string
	as            role
}

func (r *respelling) text(path, old string) string {
	if renamed, ok := r.options[path][old]; ok {
		return renamed
	}
	// The new tag meant nothing before, as the old one does afterwards.
	for _, renaming := range []Renaming{r.renaming, r.renaming.inverse()} {
		for _, s := range r.slots[path] {
			rest, keepsStart := strings.CutPrefix(s.as.respell(renaming, s.before+old+s.after), s.before)
			if renamed, keepsEnd := strings.CutSuffix(rest, s.after); keepsStart && keepsEnd && renamed != old {
				return renamed
			}
		}
	}
	return old
}

// value respells each text in the value of an input.
func (r *respelling) value(path string, v expr.Value) expr.Value {
	if v.IsScalar() {
		if renamed := r.text(path, v.Reveal()); renamed != v.Reveal() {
			return expr.Text(renamed)
		}
		return v
	}
	items := slices.Clone(v.Items())
	for i, item := range items {
		if v.Kind() == expr.KindMap {
			items[i] = r.value(path+"."+v.Keys()[i], item)
		} else {
			items[i] = r.value(path, item)
		}
	}
	switch {
	case len(items) == 0:
		return v
	case v.Kind() == expr.KindMap:
		return expr.Map(v.Keys(), items)
	}
	return expr.List(items...)
}
