package template

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/secret"
	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/internal/template/expr"
)

// slot is a place in the inputs that is being given its value.
type slot struct {
	*Input
	path string
	// supplied is the value from the enclosing object or array, or null.
	supplied  expr.Value
	isDefault bool
	// optional makes a slot without a value null, not unknown: its whole object was supplied.
	optional bool
	// inner is set inside a value that counts as one input, such as an array.
	inner bool
}

func (e *evaluator) input(i int) (expr.Value, error) {
	in := e.template.inputs[i]
	return e.force(&e.inputs[i], label{owner: expr.RootInput, name: in.Name}, func() expr.Value {
		return e.fill(slot{Input: e.options.Groups.fill(in), path: in.Name})
	})
}

// fill returns a slot's value: the given one, else the default, else unknown.
func (e *evaluator) fill(s slot) expr.Value {
	v := s.supplied
	if given := e.options.Inputs[s.path]; !given.IsNull() && !s.inner {
		v = given
		s.isDefault = false
	}
	if v.IsNull() && s.fallback != nil {
		v = e.eval(s.fallback, nil)
		s.isDefault = true
	}
	var marks expr.Marks
	if !s.inner {
		marks = expr.FromInput(s.path)
	}
	marks.Secret = s.Encrypted
	if v.Kind() == expr.KindUnknown {
		return v.With(marks)
	}
	if !v.IsNull() && !slices.ContainsFunc(e.options.traces, func(t tracedInput) bool { return t.path == s.path }) {
		var fits bool
		if v, fits = e.conform(s, v.With(expr.Marks{Secret: s.Encrypted})); !fits {
			return v.With(marks)
		}
	}
	switch {
	case v.IsNull() && (s.optional && !s.hasInnerDefault() || s.nullable && s.Type == ""):
	case s.Type == Object && len(s.Options) > 0 && !v.IsNull():
		s.inner = true
		v = e.fillObject(s, v)
	case s.Type == Object && len(s.Options) == 0, v.Kind() == expr.KindMap:
		return e.fillObject(s, v).With(expr.Marks{Secret: s.Encrypted})
	case v.IsNull():
		v = e.missing(s.path, s.Pos)
	case s.Items != nil:
		v = e.fillArray(s, v)
	}
	return v.With(marks)
}

func (in *Input) hasInnerDefault() bool {
	return slices.ContainsFunc(in.Properties, func(p *Input) bool { return p.HasDefault || p.hasInnerDefault() })
}

func (e *evaluator) missing(path string, pos diag.Pos) expr.Value {
	why := expr.Why{Cause: expr.NoInput, Name: path}
	if e.options.RequireInputs {
		e.lack(&why)
		return e.fail(about(path, errorf(MissingInput, pos, "a deployment needs %s", why)))
	}
	return expr.Unknown(why)
}

func about(input string, problem diag.Problem) diag.Problem {
	problem.Input = input
	return problem
}

// needs reports that a value is unknown.
func needs(why *expr.Why, pos diag.Pos, what, owner string) diag.Problem {
	problem := errorf(unknownCode(why), pos, "%s of %s needs %s", what, owner, why)
	if why.Cause == expr.NoInput {
		problem.Input = why.Name
	}
	return problem
}

// conform converts and checks a value, and reports whether it has the slot's type.
// A default that fails is only a warning, and is used as it is.
func (e *evaluator) conform(s slot, v expr.Value) (expr.Value, bool) {
	pos := cmp.Or(v.Pos(), s.Pos)
	converted, mustBe := s.convert(v, s.isDefault)
	var violation string
	if mustBe == "" {
		violation = s.violation(converted, &e.engine)
		e.report(s.badPattern()...)
	} else {
		violation = fmt.Sprintf("must be %s, not %s", mustBe, s.hideEncrypted(v).Describe())
	}
	switch {
	case violation == "":
	case e.engine.Exhausted():
		return e.fail(errorf(expr.OverLimit, pos, "the input %s %s", s.path, violation)), false
	case s.isDefault:
		e.report(warningf(BadDefault, pos, "the default of the input %s %s", s.path, violation))
	default:
		return e.fail(about(s.path, errorf(BadInput, pos, "the input %s %s", s.path, violation))), false
	}
	if mustBe != "" {
		converted = s.hideEncrypted(converted)
	}
	return converted, mustBe == ""
}

func (in *Input) badPattern() diag.List {
	if in.pattern != nil {
		if _, err := in.pattern(); err != nil {
			return diag.List{warningf(BadDefinition, in.Pos, "the pattern of this input is not checked: %v", err)}
		}
	}
	return nil
}

func (e *evaluator) fillArray(s slot, list expr.Value) expr.Value {
	items := make([]expr.Value, len(list.Items()))
	for i := range items {
		path := fmt.Sprintf("%s[%d]", s.path, i)
		items[i] = e.fill(slot{Input: s.Items, path: path, supplied: list.Item(i), isDefault: s.isDefault, optional: true, inner: true})
	}
	return expr.List(items...).With(list.OwnMarks())
}

// fillObject gives each field its value. The fields, not the object, are marked
// as inputs, so that reading one does not seem to depend on the others.
func (e *evaluator) fillObject(s slot, supplied expr.Value) expr.Value {
	optional := s.optional || !supplied.IsNull() && s.Group == ""
	var fields expr.MapBuilder
	object := inputObject{path: s.path, open: len(s.Properties) == 0 && !optional, inner: s.inner}
	add := func(in *Input) {
		field := slot{in, s.path + "." + in.Name, supplied.Get(in.Name), s.isDefault, optional, s.inner}
		if v := e.fill(field); !v.IsNull() {
			fields.Set(in.Name, v)
		}
	}
	for _, property := range s.Properties {
		add(property)
	}
	for _, name := range slices.Concat(supplied.Keys(), e.givenFields(s)) {
		if s.Property(name) != nil {
			continue
		}
		if len(s.Properties) > 0 && !s.isDefault {
			pos := cmp.Or(supplied.Get(name).Pos(), s.Pos)
			e.report(warningf(BadInput, pos, "the input %s has no field %q%s", s.path, name, suggest.HintOrList(name, inputNames(s.Properties))))
		}
		in := &Input{Name: name, Pos: s.Pos, Encrypted: s.Encrypted || secret.IsName(name)}
		if len(e.givenFields(slot{path: s.path + "." + name})) > 0 {
			in.Type = Object
		}
		add(in)
	}
	if object.fields = fields.Map(); object.open && supplied.IsNull() && len(object.fields.Keys()) == 0 {
		return e.missing(s.path, s.Pos).Backed(object)
	}
	return object.fields.With(supplied.OwnMarks()).Backed(object)
}

// givenFields returns the fields of a slot that were given by their paths.
func (e *evaluator) givenFields(s slot) []string {
	var names []string
	for path := range e.options.Inputs {
		if rest, found := strings.CutPrefix(path, s.path+"."); found && !s.inner && !e.template.names.Inputs[path] {
			name, _, _ := strings.Cut(rest, ".")
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// inputObject answers for an object's fields, including those that it lacks.
type inputObject struct {
	path   string
	fields expr.Value
	// open is set if nothing says which fields there are, so any may yet be given.
	open, inner bool
}

func (o inputObject) Field(name string) (expr.Value, error) {
	v, found := o.fields.Lookup(name)
	if found || o.inner {
		return v, nil
	}
	path := o.path + "." + name
	if o.open {
		v = expr.Unknown(expr.Why{Cause: expr.NoInput, Name: path})
	}
	return v.With(expr.FromInput(path)), nil
}

// checkGiven checks the given values, whether or not anything reads them.
func (e *evaluator) checkGiven() {
	for _, path := range slices.Sorted(maps.Keys(e.options.Inputs)) {
		if i, declared := e.template.inputFor(path, e.options.Groups); declared {
			_, _ = e.input(i) // only a cycle fails, and nothing is being evaluated yet
			continue
		}
		known := e.template.inputPaths(e.options.Groups, strings.Contains(path, "."))
		pos := cmp.Or(e.options.Inputs[path].Pos(), diag.Pos{File: e.template.File})
		e.report(errorf(BadInput, pos, "the template has no input %q%s", path, suggest.HintOrList(path, known)))
	}
}
