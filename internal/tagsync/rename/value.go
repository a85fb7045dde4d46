package rename

import (
	"cmp"
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/tag"
)

// value is all that something can be, whatever the inputs: any of its texts, a
// list of any of its items, or a map.
type value struct {
	texts  []phrase
	items  *value
	fields map[string]*value
}

func textValue(p piece) *value { return &value{texts: []phrase{{p}}} }

// computed is a value of which nothing is known, be it text, a list or a map.
func computed() *value { return textValue(piece{text: placeholder, open: true}) }

// or returns all that any of the values can be. They may be nil.
func or(values ...*value) *value {
	if values = slices.DeleteFunc(slices.Clone(values), func(v *value) bool { return v == nil }); len(values) <= 1 {
		return append(values, nil)[0]
	}
	all := &value{fields: map[string]*value{}}
	var items []*value
	fields := map[string][]*value{}
	for _, v := range values {
		all.texts = append(all.texts, v.texts...)
		items = append(items, v.items)
		for key, field := range v.fields {
			fields[key] = append(fields[key], field)
		}
	}
	all.items = or(items...)
	for key, alternatives := range fields {
		all.fields[key] = or(alternatives...)
	}
	return all
}

// unknown returns what is left of v's parts that are not known: they may have any shape.
func (v *value) unknown() *value {
	if v != nil && slices.ContainsFunc(v.texts, func(p phrase) bool { return len(p) == 1 && p[0].open }) {
		return computed()
	}
	return nil
}

func (v *value) field(key string) *value {
	if v == nil {
		return nil
	}
	return or(v.fields[key], v.unknown())
}

// entries takes a lone value for a list of one, as every reader of tags does.
func (v *value) entries() *value {
	if v == nil {
		return nil
	}
	return or(&value{texts: v.texts, fields: v.fields}, v.items.entries())
}

func (v *value) phrases() []phrase {
	if v == nil {
		return nil
	}
	return v.texts
}

// mapped returns a copy of v with each piece changed.
func (v *value) mapped(change func(*piece)) *value {
	if v == nil {
		return nil
	}
	changed := &value{items: v.items.mapped(change), fields: map[string]*value{}}
	for _, text := range v.texts {
		text = slices.Clone(text)
		for i := range text {
			change(&text[i])
		}
		changed.texts = append(changed.texts, text)
	}
	for key, field := range v.fields {
		changed.fields[key] = field.mapped(change)
	}
	return changed
}

// maxPhrases bounds the texts of one value. A template offers far fewer choices.
const maxPhrases = 20_000

// joined returns the texts that the parts make together.
func joined(parts ...*value) *value {
	texts := []phrase{nil}
	for _, part := range parts {
		endings := part.phrases()
		if len(texts)*len(endings) > maxPhrases {
			endings = computed().texts
		}
		var longer []phrase
		for _, start := range texts {
			for _, ending := range endings {
				longer = append(longer, slices.Concat(start, ending))
			}
		}
		texts = longer
	}
	return &value{texts: texts}
}

// valueOf returns a node's value, given that of a scalar and the keys that lead to it.
func valueOf(n *source.Node, path string, scalar func(n *source.Node, path string) *value) *value {
	switch {
	case n.IsNull():
		return nil
	case n.IsScalar():
		return scalar(n, path)
	}
	v := &value{fields: map[string]*value{}}
	items := make([]*value, len(n.Items))
	for i, item := range n.Items {
		items[i] = valueOf(item, path, scalar)
	}
	v.items = or(items...)
	for _, field := range n.Fields {
		v.fields[field.Key] = valueOf(field.Value, path+"."+field.Key, scalar)
	}
	return v
}

// eachConstraint calls visit for each phrase of a list of constraints, in any of their forms.
func eachConstraint(list *value, visit func(phrase, role)) {
	entry := list.entries()
	if entry == nil {
		return
	}
	for _, form := range []struct {
		*value
		as role
	}{
		{entry, asConstraint},
		{entry.fields["tag"], asConstraint},
		{entry.fields["anyOf"].entries(), asTag},
		{entry.fields["exists"], asKey},
		{entry.fields["apart"].field("by"), asKey},
	} {
		for _, p := range form.phrases() {
			visit(p, form.as)
		}
	}
}

// literal returns the value of a node that has no expressions.
func (e *editor) literal(n *source.Node) *value {
	return valueOf(n, "", func(n *source.Node, _ string) *value { return textValue(e.whole(scalarOf(n))) })
}

// constraints reads a list that has no expressions.
func (e *editor) constraints(n *source.Node) {
	eachConstraint(e.literal(n), func(p phrase, as role) { e.read(p, as, p[0].span.Pos) })
}

// eachTag calls visit for each tag of a node, in the shapes that tagnode.Tags reads.
func (e *editor) eachTag(n *source.Node, visit func(p phrase, pos diag.Pos)) {
	pair := func(key piece, values *source.Node) {
		if len(values.Entries()) == 0 {
			if e.renaming.Tag(tag.Tag{Key: key.text}).Value != "" {
				key = piece{text: key.text, fixed: "is written as a key, which has no room for the new value"}
			}
			visit(phrase{key}, values.Pos)
		}
		for _, v := range values.Entries() {
			visit(phrase{key, {text: ":", fixed: "is written as a key and a value"}, e.whole(scalarOf(v))}, v.Pos)
		}
	}
	for _, entry := range n.Entries() {
		key := entry.Get("key")
		value := entry.Get("value")
		if len(entry.Fields) == 2 && entry.Get("Key") != nil && entry.Get("Value") != nil {
			key = entry.Get("Key")
			value = entry.Get("Value")
		}
		switch {
		case entry.IsScalar():
			visit(phrase{e.whole(scalarOf(entry))}, entry.Pos)
		case key != nil && (entry != n || value != nil):
			pair(e.whole(scalarOf(key)), cmp.Or(value, &source.Node{Pos: key.Pos}))
		default:
			for _, field := range entry.Fields {
				pair(e.whole(keyOf(field)), field.Value)
			}
		}
	}
}

// noteMetadata names the old tags among those that go on what is deployed.
func (e *editor) noteMetadata(n *source.Node) {
	other := &editor{renaming: e.renaming} // what it reads is not renamed, so it must not count as such
	other.eachTag(n, func(p phrase, pos diag.Pos) {
		if t, _, ok := asTag.locate(p.String()); ok && e.renaming.Tag(t) != t {
			e.notes.Warningf(pos, "the key %q is also a metadata tag's here, which places nothing and stays; change it too, if you apply the rule for live resources", t.Key)
		}
	})
}
