package template

import (
	"fmt"
	"time"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/internal/template/expr"
)

// scope gives expressions their roots. Self is nil outside an instance.
type scope struct {
	e    *evaluator
	self *instanceState
}

// fields is an expr.Object made of a function.
type fields func(name string) (expr.Value, error)

func (f fields) Field(name string) (expr.Value, error) { return f(name) }

var countKeys = []string{"index"}

func (s scope) Root(name string) (expr.Value, error) {
	switch name {
	case expr.RootEnv:
		return s.e.environment(), nil
	case expr.RootSelf, expr.RootCount:
		if s.self == nil {
			return expr.Value{}, fmt.Errorf("%s can be used only in a resource's properties, and not in its count", name)
		}
		if name == expr.RootSelf {
			return s.self.whole(), nil
		}
		return expr.Map(countKeys, []expr.Value{expr.Number(float64(s.self.id.Index))}), nil
	case expr.RootInput:
		return s.e.allInputs(), nil
	}
	return expr.Value{}, fmt.Errorf("%s needs a name after it, as in %[1]s.NAME", name)
}

// Member answers root.name without working out the rest of the root.
func (s scope) Member(root, name string) (expr.Value, error) {
	e := s.e
	switch root {
	case expr.RootInput:
		if i, found := e.template.inputAt[name]; found {
			return e.input(i)
		}
		return expr.Value{}, nil
	case expr.RootVariable:
		return e.variable(name)
	case expr.RootResource:
		return s.resource(name)
	case expr.RootGroup:
		return e.group(name)
	case expr.RootSecret:
		return e.secret(name), nil
	case expr.RootEnv:
		return e.environment().Get(name), nil
	}
	whole, err := s.Root(root)
	if err != nil || root != expr.RootSelf {
		return whole.Get(name), err
	}
	return s.self.Field(name)
}

func (s scope) Now() time.Time { return s.e.options.Now }

func (s scope) UUID(pos diag.Pos) string {
	site := uuidSite{line: pos.Line, column: pos.Column}
	if s.self != nil {
		site.instance = s.self.id
	}
	if s.e.uuids == nil {
		s.e.uuids = map[uuidSite]int{}
	}
	s.e.uuids[site]++
	return site.uuid(s.e.options.Seed, s.e.uuids[site])
}

func (e *evaluator) environment() expr.Value {
	if e.env.IsNull() {
		e.env = e.options.env(e.template)
	}
	return e.env
}

func (e *evaluator) allInputs() expr.Value {
	values := make([]expr.Value, len(e.inputs))
	if len(values) > 0 && !e.within(e.engine.Spend(len(values)), e.template.inputs[0].Pos) {
		return failed()
	}
	for i, in := range e.template.inputs {
		var err error
		if values[i], err = e.input(i); err != nil {
			values[i] = e.fail(errorf(Cycle, in.Pos, "%v", err))
		}
	}
	return e.sized(expr.Map(inputNames(e.template.inputs), values), diag.Pos{File: e.template.File})
}

func (e *evaluator) variable(name string) (expr.Value, error) {
	variables := &e.template.variables
	i, found := variables.index[name]
	if !found {
		return expr.Value{}, e.template.noVariable(name)
	}
	return e.force(&e.variables[i], label{owner: expr.RootVariable, name: name}, func() expr.Value {
		return e.eval(variables.trees[i], nil)
	})
}

func (t *Template) noVariable(name string) diag.Problem {
	return errorf(UnknownName, diag.Pos{}, "the template has no variable %q%s", name, suggest.HintOrList(name, t.variables.names))
}

func (t *Template) noResource(name string) diag.Problem {
	names := make([]string, min(len(t.resources), 1000))
	for i := range names {
		names[i] = t.resources[i].Name
	}
	return errorf(UnknownResource, diag.Pos{}, "the template has no resource %q%s", name, suggest.HintOrList(name, names))
}

func (s scope) resource(name string) (expr.Value, error) {
	i, found := s.e.template.indexOf[name]
	if !found {
		return expr.Value{}, s.e.template.noResource(name)
	}
	if s.self != nil && !s.e.options.PlacementOnly {
		s.self.of.mention(i)
	}
	return s.e.expand(&s.e.resources[i])
}

func (e *evaluator) secret(name string) expr.Value {
	v := expr.Unknown(expr.Why{Cause: expr.NoSecret, Name: name})
	if e.options.Secrets != nil {
		if text, found := e.options.Secrets(name); found {
			v = expr.Text(text)
		}
	}
	return v.With(expr.Marks{Secret: true})
}

// Eval returns the value of one expression, written without ${ }, whose input.*
// are the given values as they are. Messages call it name.
func Eval(name, expression string, options Options) (expr.Value, diag.List, error) {
	t := &Template{File: name, Name: name, inputAt: map[string]int{}, names: expr.Names{Inputs: map[string]bool{}}}
	t.declareGiven(options.Inputs)
	pos := diag.Pos{File: name, Line: 1, Column: 1}
	program, err := expr.Compile(expression, expr.Origin{Pos: pos, Raw: expression}, t.names)
	if err != nil {
		return expr.Value{}, nil, err
	}
	t.outputs.add("value", &tree{pos: &pos, program: program, references: program.References()})
	t.warnings = t.danglingWarnings()
	result, err := t.Evaluate(options)
	return result.outputs.Get("value"), result.Warnings, err
}
