package rules

import (
	"slices"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/source/tagnode"
	"github.com/tagplane/tagplane/tag"
)

// verbs reads what a rule does.
func (r *reader) verbs(n *source.Node, out *rule) {
	before := len(r.List)
	out.set = r.tags(n.Get("set"))
	out.defaults = r.tags(n.Get("default"))
	out.remove = r.keys(n, "remove")
	out.inherit = r.inheritance(n.Get("inherit"))
	for _, entry := range n.Get("rename").Entries() {
		if next, ok := r.rename(entry); ok {
			out.renames = append(out.renames, next)
		}
	}
	switch count := len(out.written()) + len(out.removed()); {
	case count == 0 && before == len(r.List):
		r.Errorf(n.Pos, "a rule needs set, remove, rename, inherit or default")
	case count > maxTags:
		r.Errorf(n.Pos, "a rule names at most %d tags, and this one has %d", maxTags, count)
		*out = rule{name: out.name, pos: out.pos}
	}
}

// claimed returns the tags and keys that the rule's owner takes back when it goes.
func (r rule) claimed() []located { return slices.Concat(r.set, r.defaults, r.inherit.keys) }

func (r rule) written() []located {
	all := r.claimed()
	for _, entry := range r.renames {
		all = append(all, entry.to)
	}
	return all
}

func (r rule) removed() []located {
	all := slices.Clone(r.remove)
	for _, entry := range r.renames {
		all = append(all, entry.from...)
	}
	return all
}

func (r *reader) tags(n *source.Node) (tags []located) {
	tagnode.Tags(n, &r.List, func(t tag.Tag, pos diag.Pos) {
		r.checkLiteral(t.Value, pos)
		tags = append(tags, located{t, pos})
	})
	return tags
}

func (r *reader) checkLiteral(value string, pos diag.Pos) {
	if _, rest, found := strings.Cut(value, "${"); found && strings.Contains(rest, "}") {
		r.Errorf(pos, "%q would be written as it stands, since rules have no expressions; to copy a value use inherit or rename", value)
	}
}

func (r *reader) keys(parent *source.Node, field string) (keys []located) {
	for _, key := range r.texts(parent, field) {
		keys = append(keys, located{tag.Tag{Key: key.Text}, key.Pos})
	}
	return keys
}

func (r *reader) inheritance(n *source.Node) (out inheritance) {
	const shape = "inherit is a map with from (parent, project or both) and keys"
	if n == nil {
		return out
	}
	if n.Kind != source.Map {
		r.Errorf(n.Pos, shape)
		return out
	}
	n.CheckKeys(&r.List, "inherit", "from", "keys")
	known := []string{string(fromParent), string(fromProject)}
	for _, name := range r.texts(n, "from") {
		if !slices.Contains(known, name.Text) {
			r.Errorf(name.Pos, "nothing is inherited from %q%s", name.Text, suggest.HintOrList(name.Text, known))
		}
		out.from = append(out.from, origin(name.Text))
	}
	if out.keys = r.keys(n, "keys"); len(out.from) == 0 || len(out.keys) == 0 {
		r.Errorf(n.Pos, shape)
	}
	return out
}

func (r *reader) rename(n *source.Node) (out rename, ok bool) {
	const shape = "a rename is a map with from (the old keys), to (the new key) and, to change values too, values"
	if n.IsNull() || n.Kind != source.Map {
		r.Errorf(n.Pos, shape)
		return out, false
	}
	n.CheckKeys(&r.List, "a rename", "from", "to", "values")
	out.from = r.keys(n, "from")
	out.values = r.valueMap(n.Get("values"))
	if r.text(n, "to") == "" || len(out.from)+len(out.values) == 0 {
		r.Errorf(n.Pos, shape)
		return out, false
	}
	out.to = located{tag.Tag{Key: n.Get("to").Text}, n.Get("to").Pos}
	return out, true
}

func (r *reader) valueMap(n *source.Node) map[string]string {
	if n.IsNull() {
		return nil
	}
	if n.Kind != source.Map {
		r.Errorf(n.Pos, "values is a map from each old value to its new one, not %s", n.Kind)
	}
	values := map[string]string{}
	for _, field := range n.Fields {
		if !field.Value.IsScalar() {
			r.Errorf(field.Pos, "the new value for %q must be text; write \"\" for none", field.Key)
		}
		r.checkLiteral(field.Value.Scalar(), field.Pos)
		values[field.Key] = field.Value.Scalar()
	}
	for _, field := range n.Fields {
		to := values[field.Key]
		if again, chained := values[to]; chained && again != to {
			r.Errorf(field.Pos, "%q becomes %q, which the next apply would change to %q; give the final value", field.Key, to, again)
		}
	}
	return values
}
