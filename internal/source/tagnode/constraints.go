package tagnode

import (
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/tag"
)

// Constraints reads a list of constraints: strings, {tag: STRING}, {anyOf: [...]}
// and {exists: KEY}. Empty and null entries are no constraint; any other entry
// that it leaves out is reported.
func Constraints(n *source.Node, problems *diag.List) tag.Constraints {
	return AppendConstraints(nil, n, problems)
}

// AppendConstraints is Constraints for a caller that reuses a slice.
func AppendConstraints(list tag.Constraints, n *source.Node, problems *diag.List) tag.Constraints {
	return appendConstraints(list, n, false, problems)
}

// AppendMachineConstraints is AppendConstraints for the list that chooses a
// machine's compute, which may also hold {apart: {by: KEY, group: NAME}}.
func AppendMachineConstraints(list tag.Constraints, n *source.Node, problems *diag.List) tag.Constraints {
	return appendConstraints(list, n, true, problems)
}

func appendConstraints(list tag.Constraints, n *source.Node, ofMachine bool, problems *diag.List) tag.Constraints {
	for _, entry := range n.Entries() {
		var c tag.Constraint
		var ok bool
		switch {
		case entry.Kind != source.Map:
			c, ok = fromText(entry, problems)
		case entry.Get("apart") == nil:
			c, ok = fromMap(entry, problems)
		case ofMachine:
			c, ok = fromApart(entry, problems)
		default:
			problems.Errorf(entry.Pos, "apart separates machines, so it belongs in a machine's own constraints")
		}
		if ok {
			list = append(list, c)
		}
	}
	return list
}

func fromText(n *source.Node, problems *diag.List) (tag.Constraint, bool) {
	if n.IsNull() || strings.TrimSpace(n.Text) == "" && len(n.Items) == 0 && len(n.Fields) == 0 {
		return tag.Constraint{}, false
	}
	switch n.Kind {
	case source.List:
		problems.Errorf(n.Pos, "a constraint is one tag, not a list; give each its own entry, or use anyOf")
		return tag.Constraint{}, false
	case source.Map:
		problems.Errorf(n.Pos, "a constraint is text, not a map; quote it, or remove the space after the colon")
		return tag.Constraint{}, false
	}
	c, err := tag.ParseConstraint(n.Text)
	if err != nil {
		problems.Errorf(n.Pos, "%v", err)
	}
	c.Pos = n.Pos
	return c, err == nil
}

var entryKeys = []string{"tag", "anyOf", "exists", "soft", "not", "weight"}

func fromMap(n *source.Node, problems *diag.List) (c tag.Constraint, ok bool) {
	before := len(*problems)
	text := n.Get("tag")
	anyOf := n.Get("anyOf")
	exists := n.Get("exists")
	switch forms := count(text, anyOf, exists); {
	case len(n.Fields) == 0:
		return c, false
	case forms == 0:
		problems.Errorf(n.Pos, "a constraint needs tag, anyOf or exists%s", formHint(n.Fields[0]))
		return c, false
	case forms > 1:
		problems.Errorf(n.Pos, "a constraint has only one of tag, anyOf and exists; give each its own entry")
		return c, false
	case text != nil:
		if n.Get("soft") != nil || n.Get("not") != nil {
			problems.Errorf(n.Pos, `soft and not do not go beside tag; write them in the text, as in "!key:value:soft"`)
		}
		c, ok = fromText(text, problems)
	case anyOf != nil:
		c = tag.Constraint{Form: tag.AnyOf, Choices: choices(anyOf, problems), Pos: n.Pos}
		ok = !anyOf.IsNull()
	default:
		key := strings.TrimSpace(exists.Scalar())
		if strings.HasPrefix(key, "!") || strings.Contains(key, ":") || !exists.IsNull() && !exists.IsScalar() {
			problems.Errorf(exists.Pos, "exists takes one key alone; write not: true or soft: true beside it")
		}
		c = tag.Constraint{Form: tag.Exists, Tag: tag.Tag{Key: key}, Pos: n.Pos}
		ok = key != ""
	}
	n.CheckKeys(problems, "a constraint", entryKeys...)
	if text == nil {
		c.Not = flag(n, "not", problems)
		c.Soft = flag(n, "soft", problems)
	}
	c.Weight = weight(n.Get("weight"), problems)
	if !ok || len(*problems) > before {
		return c, false
	}
	if err := c.Validate(); err != nil {
		problems.Errorf(n.Pos, "%v", err)
		return c, false
	}
	return c, true
}

// fromApart reads an entry that has the key apart. True is short for {}, and
// false, which an expression may give, is no constraint.
func fromApart(n *source.Node, problems *diag.List) (tag.Constraint, bool) {
	before := len(*problems)
	if len(n.Fields) > 1 {
		problems.Errorf(n.Pos, "apart is always hard and stands alone in its entry, as in {apart: {by: rack, group: db}}")
	}
	c := tag.Constraint{Form: tag.Apart, Pos: n.Pos}
	apart := n.Get("apart")
	switch wanted, isFlag := apart.Bool(); {
	case apart.Kind == source.Map:
		apart.CheckKeys(problems, "apart", "by", "group")
		c.Tag.Key = word(apart, "by", problems)
		c.Group = word(apart, "group", problems)
	case !isFlag:
		problems.Errorf(n.Pos, "apart takes a map: {by: KEY} for computes that differ in that tag, or {} for different computes")
	case !wanted:
		return c, false
	}
	if strings.HasPrefix(c.Tag.Key, "!") || strings.Contains(c.Tag.Key, ":") {
		problems.Errorf(apart.Get("by").Pos, "by takes one key alone, such as rack")
	} else if err := c.Validate(); err != nil {
		problems.Errorf(n.Pos, "%v", err)
	}
	return c, len(*problems) == before
}

func word(entry *source.Node, key string, problems *diag.List) string {
	n := entry.Get(key)
	if !n.IsNull() && !n.IsScalar() {
		problems.Errorf(n.Pos, "%s must be text, not %s", key, n.Kind)
	}
	return strings.TrimSpace(n.Scalar())
}

func count(nodes ...*source.Node) (present int) {
	for _, n := range nodes {
		if n != nil {
			present++
		}
	}
	return present
}

// formHint tells a misspelt keyword from `- env: prod`, which YAML reads as a map.
func formHint(field source.Field) string {
	if hint := suggest.Hint(field.Key, []string{"tag", "anyOf", "exists", "apart"}); hint != "" || !field.Value.IsScalar() {
		return hint
	}
	return "; if " + field.Key + " is the tag's key, remove the space after its colon"
}

func choices(n *source.Node, problems *diag.List) tag.Set {
	var tags []tag.Tag
	for _, entry := range n.Entries() {
		if !entry.IsNull() && !entry.IsScalar() {
			problems.Errorf(entry.Pos, "anyOf lists tags as text, not %s; quote it, or remove the space after the colon", entry.Kind)
		}
		if strings.TrimSpace(entry.Scalar()) == "" {
			continue
		}
		t, err := tag.ParseChoice(entry.Text)
		if err != nil {
			problems.Errorf(entry.Pos, "%v", err)
		}
		tags = append(tags, t)
	}
	return tag.NewSet(tags...)
}

func flag(entry *source.Node, key string, problems *diag.List) bool {
	n := entry.Get(key)
	value, ok := n.Bool()
	if !ok && !n.IsNull() {
		problems.Errorf(n.Pos, "%s must be true or false", key)
	}
	return value
}

func weight(n *source.Node, problems *diag.List) int {
	if n.IsNull() {
		return 0
	}
	value, ok := n.Int()
	if !ok || value < 1 || value > tag.MaxWeight {
		problems.Errorf(n.Pos, "a weight is a whole number from 1 to %d", tag.MaxWeight)
		return 0
	}
	return int(value)
}
