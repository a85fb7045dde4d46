package rename

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/template/expr"
	"github.com/tagplane/tagplane/inventory"
)

// templateFile follows a template's constraints back to where their text is written.
type templateFile struct {
	*editor
	root   *source.Node
	groups []inventory.PropertyGroup
	names  expr.Names

	syntax            map[*source.Node]*expr.Syntax
	inputs, variables map[string]*value
	// followed has the references whose values go into constraints.
	followed map[*expr.Syntax]bool
	steps    int
	inGroup  bool

	respelling respelling
	// computed has the tags that no reading can follow. Whether they matter is for the proof.
	computed []Manual
}

func (e *editor) templateFile(groups []inventory.PropertyGroup) *templateFile {
	root := e.documents[0]
	t := &templateFile{
		editor: e, root: root, groups: groups,
		names:  expr.Names{Inputs: keySet(root.Get("inputs")), Variables: keySet(root.Get("variables")), Resources: keySet(root.Get("resources"))},
		syntax: map[*source.Node]*expr.Syntax{}, inputs: map[string]*value{}, variables: map[string]*value{}, followed: map[*expr.Syntax]bool{},
		respelling: respelling{renaming: e.renaming, options: map[string]map[string]string{}, slots: map[string][]slot{}},
	}
	for _, resource := range root.Get("resources").Fields {
		properties := resource.Value.Get("properties")
		t.findConstraints(properties)
		t.noteMetadata(properties.Get("tags"))
	}
	t.withholdShared()
	if len(t.spans)+len(t.respelling.slots) > 0 {
		t.keepOtherUses()
	}
	return t
}

func keySet(n *source.Node) map[string]bool {
	keys := map[string]bool{}
	for i := 0; n != nil && i < len(n.Fields); i++ {
		keys[n.Fields[i].Key] = true
	}
	return keys
}

// findConstraints reads each list of constraints below n, also where only Aria
// reads one, as in a namespace's storage.
func (t *templateFile) findConstraints(n *source.Node) {
	for _, entry := range n.Entries() {
		for _, field := range entry.Fields {
			for _, item := range field.Value.Entries() {
				switch {
				case field.Key == "constraints":
					t.readAll(t.evaluate(item), item.Pos)
				case !item.IsScalar():
					t.findConstraints(item)
				case field.Key == "storage", field.Key == "disks": // an expression makes it
					made := t.evaluate(item).entries()
					t.readAll(or(made.field("constraints"), made.field("disks").entries().field("constraints")), item.Pos)
				}
			}
		}
	}
}

func (t *templateFile) readAll(constraints *value, pos diag.Pos) {
	eachConstraint(constraints, func(p phrase, as role) { t.constraint(p, as, pos) })
}

func (t *templateFile) constraint(p phrase, as role, pos diag.Pos) {
	t.read(p, as, pos)
	for _, piece := range p {
		for _, reference := range piece.references {
			t.followed[reference] = true
		}
	}
	open := slices.IndexFunc(p, func(piece piece) bool { return piece.open })
	if open < 0 {
		return
	}
	before := p[:open].String()
	after := p[open+1:].String()
	switch input := p[open].input; {
	case input != "" && p[open].recase == nil && !strings.Contains(after, placeholder):
		if !p.mayBe(t.renaming, as) {
			return
		}
		t.tell(pos, "the input %s is typed or fetched, so whoever gives it must use the new spelling", input)
		if s := (slot{before, after, as}); !slices.Contains(t.respelling.slots[input], s) {
			t.respelling.slots[input] = append(t.respelling.slots[input], s)
		}
	case p.mayBe(t.renaming, as) || p.mayBe(t.renaming.inverse(), as):
		t.computed = append(t.computed, Manual{pos.File, pos.Line, "this tag is computed, so it may be the old one"})
	}
}

// reading is a use of an input or a variable, other than to carry it into a constraint.
type reading struct {
	path string
	// where names the part of the template, as in "the name of vm".
	where string
	// compared are the literals that it is held against. If there are none, the value itself is used.
	compared []piece
}

// keepOtherUses withholds the changes that would reach more than constraints, and
// renames what the inputs that do change are compared with.
func (t *templateFile) keepOtherUses() {
	var readings []reading
	for _, section := range t.root.Fields {
		for _, field := range section.Value.Fields {
			if properties := field.Value.Get("properties"); section.Key == "resources" && !properties.IsNull() {
				for _, property := range properties.Fields {
					readings = t.appendReadings(readings, property.Value, "the "+property.Key+" of "+field.Key)
				}
			}
			readings = t.appendReadings(readings, field.Value, section.Key+"."+field.Key)
		}
	}
	t.withhold(func(_ span, n *need) string {
		for _, p := range n.pieces {
			for _, r := range readings {
				reason := func(holder string) string {
					return fmt.Sprintf("%q would have to become %q, but %s also feeds %s", p.span.text(), n.text, holder, r.where)
				}
				if input := expr.RootInput + "." + p.input; p.input != "" && overlap(input, r.path) && (input != r.path || !r.isRespellable()) {
					delete(t.respelling.slots, p.input)
					return reason(input)
				}
				if at := slices.IndexFunc(p.variables, func(v string) bool { return overlap(v, r.path) }); at >= 0 {
					return reason(p.variables[at])
				}
			}
		}
		return ""
	})
	t.respellOptions()
	for _, r := range readings {
		path, isInput := strings.CutPrefix(r.path, expr.RootInput+".")
		for _, literal := range r.compared {
			if renamed := t.respelling.text(path, literal.text); isInput && renamed != literal.text && r.isRespellable() {
				t.want(literal, renamed)
			}
		}
	}
}

func (r reading) isRespellable() bool {
	return len(r.compared) > 0 && !slices.ContainsFunc(r.compared, func(p piece) bool { return p.span == span{} })
}

func overlap(a, b string) bool {
	return strings.HasPrefix(a+".", b+".") || strings.HasPrefix(b+".", a+".")
}

func (t *templateFile) respellOptions() {
	for _, s := range t.spans {
		for _, p := range t.needs[s].pieces {
			if p.input == "" || s.text() != s.Text {
				continue
			}
			if t.respelling.options[p.input] == nil {
				t.respelling.options[p.input] = map[string]string{}
			}
			t.respelling.options[p.input][s.Text] = t.needs[s].text
		}
	}
}

// appendReadings takes each scalar once, under the first name that it is given.
func (t *templateFile) appendReadings(readings []reading, n *source.Node, where string) []reading {
	for _, item := range n.Items {
		readings = t.appendReadings(readings, item, where)
	}
	for _, field := range n.Fields {
		readings = t.appendReadings(readings, field.Value, where)
	}
	var visit func(s *expr.Syntax, compared []*expr.Syntax)
	visit = func(s *expr.Syntax, compared []*expr.Syntax) {
		path, isReference := referenceOf(s)
		if !isReference {
			for i, arg := range s.Args {
				visit(arg, comparedWith(s, i))
			}
		} else if !t.followed[s] || t.hasOtherUse(scalarOf(n)) {
			t.followed[s] = true
			r := reading{path: strings.Join(path, "."), where: where}
			for _, literal := range compared {
				r.compared = append(r.compared, literalPiece(n, literal))
			}
			readings = append(readings, r)
		}
	}
	if s := t.syntaxOf(n); s != nil {
		visit(s, nil)
	}
	return readings
}

// comparedWith returns the literals that an argument is only compared with, or nil.
func comparedWith(s *expr.Syntax, arg int) (literals []*expr.Syntax) {
	if len(s.Args) != 2 {
		return nil
	}
	switch other := s.Args[1-arg]; {
	case s.Form == expr.FormCall && (s.Text == "==" || s.Text == "!="):
		literals = []*expr.Syntax{other}
	case s.Form == expr.FormCall && s.Text == "contains" && arg == 1 && other.Form == expr.FormList:
		literals = other.Args
	case s.Form == expr.FormIndex && arg == 1 && other.Form == expr.FormMap:
		literals = literalKeys(other)
	}
	if slices.ContainsFunc(literals, func(literal *expr.Syntax) bool { return literal.Form != expr.FormLiteral }) {
		return nil
	}
	return literals
}
