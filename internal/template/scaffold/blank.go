package scaffold

import (
	"encoding/base64"
	"slices"
	"strconv"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/internal/template/expr"
)

type blankKind uint8

const (
	groupValue blankKind = iota // propgroup.GROUP.FIELD
	groupInput                  // a field of an input that refers to a group
	freeInput                   // an input that placement needs, with no choices and no value
)

const maxBlanks = 1000

// blank is a value that a template reads and nobody has given, with its placeholder.
type blank struct {
	kind blankKind
	// path starts with the name of the group, or of the input.
	path    []string
	subject *subject // the first to read it
	value   expr.Value
}

func (b *blank) name() string { return strings.Join(b.path, ".") }

func (b *blank) text() string { return "placeholder-" + slug(b.path[len(b.path)-1]) }

// candidates are a value of each sort that a template may expect.
func (b *blank) candidates() []expr.Value {
	text := expr.Text(b.text())
	return []expr.Value{
		text, expr.Number(1), expr.Bool(true), expr.List(text), expr.Text("existing"), expr.List(), expr.Map(nil, nil),
		expr.Text("1"), expr.Text("x"), expr.List(expr.Number(1)), expr.List(expr.Map(nil, nil)),
		expr.Text(base64.StdEncoding.EncodeToString([]byte(b.text()))),
	}
}

// add adds a blank, unless there is one at or below its path, and reports whether it did.
func (s *analysis) add(sub *subject, kind blankKind, path []string) bool {
	for i, b := range s.blanks {
		shared := min(len(b.path), len(path))
		if b.kind != kind || kind == freeInput && b.subject != sub || !slices.Equal(b.path[:shared], path[:shared]) {
			continue
		}
		if len(b.path) >= len(path) {
			return false
		}
		s.blanks = slices.Delete(s.blanks, i, i+1) // it turns out to be a map
		break
	}
	if len(s.blanks) >= maxBlanks {
		return false
	}
	b := &blank{kind: kind, path: path, subject: sub}
	if b.value = b.candidates()[0]; kind != freeInput && len(path) == 1 {
		b.value = expr.Map(nil, nil)
	}
	if kind == freeInput && !b.passChecks() {
		return false // the error then asks for the input
	}
	s.blanks = append(s.blanks, b)
	return true
}

// passChecks gives an input's blank a value that the input accepts, if there is one.
func (b *blank) passChecks() bool {
	for _, choice := range b.subject.Choices(nil) {
		if choice.Path == b.name() {
			i := slices.IndexFunc(b.candidates(), choice.Input.Accepts)
			b.value = b.candidates()[max(i, 0)]
			return i >= 0
		}
	}
	return true
}

// blankGroupInputs adds the fields of input groups that are read or given.
func (s *analysis) blankGroupInputs(sub *subject) {
	for _, in := range sub.Inputs(nil) {
		if in.Group == "" {
			continue
		}
		s.add(sub, groupInput, []string{in.Group})
		for _, ref := range sub.references {
			if ref.Root == expr.RootInput && ref.Name() == in.Name {
				s.add(sub, groupInput, append([]string{in.Group}, ref.Path[1:]...))
			}
		}
		for _, field := range slices.Concat(sub.given.Fields(in.Name), in.Default.Keys()) {
			s.add(sub, groupInput, []string{in.Group, field})
		}
	}
}

// blankGroupValues adds the values that are read, though perhaps not by placement.
func (s *analysis) blankGroupValues(sub *subject) {
	for _, ref := range sub.references {
		if ref.Root == expr.RootGroup && len(ref.Path) > 0 {
			s.add(sub, groupValue, ref.Path)
		}
	}
}

// blankWhatIsMissing adds what placement asks for, and reports whether any of it is new.
// Evaluating finds the keys that are computed, as in propgroup.sites[input.site].
func (s *analysis) blankWhatIsMissing(sub *subject) (added bool) {
	s.explore(sub, maxTrials/10, func(trial template.Trial, _ bool) {
		for _, path := range trial.Evaluation.MissingGroupValues {
			added = s.add(sub, groupValue, path) || added
		}
		for _, path := range trial.Evaluation.MissingInputs {
			added = s.add(sub, freeInput, strings.Split(path, ".")) || added
		}
	})
	return added
}

// fit changes each placeholder that an error quotes to a sort of value that ends the error.
func (s *analysis) fit(sub *subject) {
	for changed := len(s.blanks) > 0; changed; {
		changed = false
		problems := s.errors(sub)
		for _, b := range s.blanks {
			blamed := slices.DeleteFunc(slices.Clone(problems), func(p diag.Problem) bool { return !s.blames(p, b) })
			if len(blamed) > 0 && b.value.Equal(b.candidates()[0]) {
				s.refit(sub, b, blamed)
				changed = true
				problems = s.errors(sub)
			}
		}
	}
}

// blames reports whether a problem quotes b's placeholder, alone or joined to
// other text as by a + that was meant to add.
func (s *analysis) blames(p diag.Problem, b *blank) bool {
	if strings.Contains(p.Message, strconv.Quote(b.text())) {
		return true
	}
	quoted := func(b *blank) bool { return strings.Contains(p.Message, b.text()) }
	longer := func(other *blank) bool {
		return other.text() != b.text() && strings.HasPrefix(other.text(), b.text()) && quoted(other)
	}
	return p.Code == template.BadValue && quoted(b) && !slices.ContainsFunc(s.blanks, longer)
}

func (s *analysis) refit(sub *subject, b *blank, blamed diag.List) {
	remains := func(p diag.Problem) bool {
		return s.blames(p, b) || slices.ContainsFunc(blamed, func(old diag.Problem) bool { return old.Pos == p.Pos })
	}
	for _, b.value = range b.candidates()[1:] {
		if !slices.ContainsFunc(s.errors(sub), remains) {
			return
		}
	}
	// No value mends a * b while the other side is text too.
	b.value = expr.Number(1)
}

func (s *analysis) errors(sub *subject) diag.List {
	_, err := sub.Evaluate(s.optionsFor(sub))
	problems := diag.From(err)
	s.explore(sub, 1, func(trial template.Trial, _ bool) { problems.Add(diag.From(trial.Err)...) })
	return problems.Sorted()
}
