package rename

import (
	"maps"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/template/expr"
)

// syntaxOf returns nil for a scalar that has no expression.
func (t *templateFile) syntaxOf(n *source.Node) *expr.Syntax {
	if t.syntax[n] == nil && strings.Contains(n.Text, "${") {
		t.syntax[n] = expr.CompileText(n.Text, expr.Origin{Pos: n.Pos}, t.names).Syntax(n.Text)
	}
	return t.syntax[n]
}

// evaluate returns all that a part of the template can be.
func (t *templateFile) evaluate(n *source.Node) *value {
	return valueOf(n, "", func(n *source.Node, _ string) *value { return t.scalar(n) })
}

func (t *templateFile) scalar(n *source.Node) *value {
	whole := t.whole(scalarOf(n))
	if s := t.syntaxOf(n); s != nil {
		return t.expression(n, s)
	}
	return textValue(whole)
}

func literalPiece(in *source.Node, s *expr.Syntax) piece {
	if !strings.HasPrefix(in.Text[s.Offset:], s.Text) {
		return piece{text: s.Text, fixed: "is written with an escape"}
	}
	return piece{text: s.Text, span: span{scalarOf(in), s.Offset, s.Offset + len(s.Text)}}
}

// maxSteps bounds the work on variables that use each other over and over, or in a cycle.
const maxSteps = 10_000

func (t *templateFile) expression(in *source.Node, s *expr.Syntax) *value {
	if t.steps++; t.steps > maxSteps {
		return computed()
	}
	if path, ok := referenceOf(s); ok {
		return t.reference(path).mapped(func(p *piece) { p.references = append(slices.Clip(p.references), s) })
	}
	each := func(args ...*expr.Syntax) (values []*value) {
		for _, arg := range args {
			values = append(values, t.expression(in, arg))
		}
		return values
	}
	switch s.Form {
	case expr.FormLiteral:
		return textValue(literalPiece(in, s))
	case expr.FormText:
		if last := len(s.Args) - 1; last == 1 && s.Args[1].Form == expr.FormLiteral && strings.TrimSpace(s.Args[1].Text) == "" {
			return t.expression(in, s.Args[0]) // a block's last line break
		}
		return joined(each(s.Args...)...)
	case expr.FormChoice:
		return or(each(s.Args[1:]...)...)
	case expr.FormList:
		return &value{items: or(each(s.Args...)...)}
	case expr.FormMap:
		if literalKeys(s) == nil {
			break
		}
		v := &value{fields: map[string]*value{}}
		for pair := range slices.Chunk(s.Args, 2) {
			v.fields[pair[0].Text] = t.expression(in, pair[1])
		}
		return v
	case expr.FormField:
		return t.expression(in, s.Args[0]).field(s.Text)
	case expr.FormIndex:
		if of := t.expression(in, s.Args[0]); of != nil {
			members := []*value{of.items, of.unknown()}
			for _, key := range slices.Sorted(maps.Keys(of.fields)) {
				members = append(members, of.fields[key])
			}
			return or(members...)
		}
	case expr.FormCall:
		return t.call(in, s, each)
	case expr.FormRoot, expr.FormOther:
	}
	return computed()
}

// call knows the functions that carry text through whole.
func (t *templateFile) call(in *source.Node, s *expr.Syntax, each func(...*expr.Syntax) []*value) *value {
	switch args := s.Args; {
	case s.Text == "+":
		sides := each(args...)
		if slices.ContainsFunc(sides, func(v *value) bool { return v != nil && v.items != nil }) {
			return or(sides...)
		}
		return joined(sides...)
	case len(args) == 1 && (s.Text == "to_string" || s.Text == "trim"):
		return each(args[0])[0]
	case len(args) == 1 && (s.Text == "to_lower" || s.Text == "to_upper"):
		recase := map[string]func(string) string{"to_lower": strings.ToLower, "to_upper": strings.ToUpper}[s.Text]
		return each(args[0])[0].mapped(func(p *piece) {
			p.text = recase(p.text)
			p.recase = recase
		})
	case len(args) == 2 && s.Text == "map_to_object" && args[1].Form == expr.FormLiteral:
		return &value{items: &value{fields: map[string]*value{args[1].Text: each(args[0])[0].entries()}}}
	case len(args) == 2 && s.Text == "join" && args[0].Form == expr.FormList:
		var parts []*value
		for _, item := range args[0].Args {
			parts = append(parts, each(item, args[1])...)
		}
		return joined(parts[:max(len(parts)-1, 0)]...)
	case len(args) > 0 && s.Text == "format" && args[0].Form == expr.FormLiteral &&
		strings.Count(args[0].Text, "%") == len(args)-1 && strings.Count(args[0].Text, "%s") == len(args)-1:
		var parts []*value
		offset := args[0].Offset
		for i, text := range strings.Split(args[0].Text, "%s") {
			parts = append(parts, textValue(literalPiece(in, &expr.Syntax{Text: text, Offset: offset})))
			parts = append(parts, each(args[i+1:min(i+2, len(args))]...)...)
			offset += len(text) + len("%s")
		}
		return joined(parts...)
	}
	return computed()
}

// literalKeys returns a map's keys, or nil if one is computed.
func literalKeys(s *expr.Syntax) (keys []*expr.Syntax) {
	for pair := range slices.Chunk(s.Args, 2) {
		if pair[0].Form != expr.FormLiteral {
			return nil
		}
		keys = append(keys, pair[0])
	}
	return keys
}

// referenceOf returns a root and the names after it.
func referenceOf(s *expr.Syntax) (path []string, ok bool) {
	for ; s.Form == expr.FormField; s = s.Args[0] {
		path = append(path, s.Text)
	}
	path = append(path, s.Text)
	slices.Reverse(path)
	return path, s.Form == expr.FormRoot
}

func (t *templateFile) reference(path []string) *value {
	if len(path) < 2 {
		return computed()
	}
	var v *value
	switch name := path[1]; path[0] {
	case expr.RootInput:
		v = t.input(name)
	case expr.RootVariable:
		v = t.variable(path)
	case expr.RootGroup:
		v = t.groupValues(name)
	default:
		return computed()
	}
	for _, key := range path[2:] {
		v = v.field(key)
	}
	return v
}

// variable returns the whole of one, though path may go on into it.
func (t *templateFile) variable(path []string) *value {
	name := path[1]
	if _, known := t.variables[name]; !known {
		t.variables[name] = computed() // for a cycle
		t.variables[name] = t.evaluate(t.root.Get("variables").Get(name))
	}
	return t.variables[name].mapped(func(p *piece) {
		if holder := strings.Join(path, "."); !slices.Contains(p.variables, holder) {
			p.variables = append(slices.Clip(p.variables), holder)
		}
	})
}
