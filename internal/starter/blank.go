package starter

import (
	"maps"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/expr"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/internal/words"
	"github.com/tagplane/tagplane/inventory"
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
	}
}

// add adds a blank, unless there is one at or below its path, and reports whether it did.
func (s *survey) add(sub *subject, kind blankKind, path []string) bool {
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
	s.blanks = append(s.blanks, b)
	return true
}

// blankGroupInputs adds the fields of input groups that are read or given.
func (s *survey) blankGroupInputs(sub *subject) {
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
func (s *survey) blankGroupValues(sub *subject) {
	for _, ref := range sub.references {
		if ref.Root == expr.RootGroup && len(ref.Path) > 0 {
			s.add(sub, groupValue, ref.Path)
		}
	}
}

// blankWhatIsMissing adds what placement asks for, and reports whether any of it is new.
// Evaluating finds the keys that are computed, as in propgroup.sites[input.site].
func (s *survey) blankWhatIsMissing(sub *subject) (added bool) {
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

// fit gives each of a template's placeholders the sort of value that causes the fewest errors.
func (s *survey) fit(sub *subject) {
	own := slices.DeleteFunc(slices.Clone(s.blanks), func(b *blank) bool { return b.subject != sub })
	if len(own) == 0 {
		return
	}
	trouble := s.trouble(sub)
	for _, b := range own {
		for _, candidate := range b.candidates() {
			if trouble == 0 {
				return
			}
			before := b.value
			b.value = candidate
			if after := s.trouble(sub); after < trouble {
				trouble = after
			} else {
				b.value = before
			}
		}
	}
}

// trouble counts errors and ignored values, and the placeholders that they quote:
// mending one side of a * b leaves as many errors, but is a step forward.
func (s *survey) trouble(sub *subject) (count int) {
	weigh := func(evaluation *template.Evaluation, err error) {
		for _, problem := range slices.Concat(diag.From(err), evaluation.Warnings) {
			if problem.Severity == diag.Error && !isLack(problem) {
				count += 2
			}
			count += strings.Count(problem.Message, `"placeholder-`)
		}
	}
	weigh(sub.Evaluate(s.optionsFor(sub)))
	s.explore(sub, 1, func(trial template.Trial, _ bool) { weigh(trial.Evaluation, trial.Err) })
	return count
}

func (s *survey) propertyGroups() []inventory.PropertyGroup {
	byGroup := map[string][]*blank{}
	for _, b := range s.blanks {
		if b.kind != freeInput {
			byGroup[b.path[0]] = append(byGroup[b.path[0]], b)
		}
	}
	var groups []inventory.PropertyGroup
	for _, name := range slices.Sorted(maps.Keys(byGroup)) {
		group := inventory.PropertyGroup{Meta: inventory.Meta{Name: name, Description: "Placeholders for the fields that are read"}}
		for kind, field := range map[blankKind]*[]byte{groupValue: (*[]byte)(&group.Values), groupInput: (*[]byte)(&group.Inputs)} {
			if own := slices.DeleteFunc(slices.Clone(byGroup[name]), func(b *blank) bool { return b.kind != kind }); len(own) > 0 {
				*field = []byte(nest(own, 1).Reveal())
			}
		}
		groups = append(groups, group)
	}
	return groups
}

// nest builds the map of blanks whose paths agree before depth.
func nest(blanks []*blank, depth int) expr.Value {
	byKey := map[string][]*blank{}
	for _, b := range blanks {
		if len(b.path) > depth {
			byKey[b.path[depth]] = append(byKey[b.path[depth]], b)
		}
	}
	var fields expr.MapBuilder
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		first := byKey[key][0]
		value, keyword := first.value, "default"
		if len(first.path) > depth+1 {
			value, keyword = nest(byKey[key], depth+1), "properties"
		}
		if first.kind == groupInput {
			value = expr.Map([]string{keyword}, []expr.Value{value})
		}
		fields.Set(key, value)
	}
	return fields.Map()
}

func (s *survey) notes() []string {
	var notes, groups []string
	for _, group := range s.propertyGroups() {
		groups = append(groups, group.Name)
	}
	if len(groups) > 0 {
		notes = append(notes, "Each field of propertyGroups ("+words.All(groups)+") holds a placeholder. Put in the real values, and the tags that they lead to.")
	}
	for _, sub := range s.subjects {
		invented := template.Values{}
		for _, b := range s.blanks {
			if b.kind == freeInput && b.subject == sub {
				invented[b.name()] = b.value
			}
		}
		if len(invented) > 0 {
			notes = append(notes, "Placing "+sub.File+" needs inputs that offer no choices. It places with the placeholders "+invented.Flags()+"; for other values, give them to init.")
		}
	}
	return notes
}
