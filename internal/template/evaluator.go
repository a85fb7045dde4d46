package template

import (
	"iter"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/template/expr"
	"github.com/tagplane/tagplane/placement"
)

const (
	maxProblems = 200
	// maxChain is the longest chain of values that each wait for the next.
	maxChain = 500
)

// evaluator is the state of one evaluation. Each value is worked out when it is
// first asked for, so the order of a template's parts never matters.
//
// An error is reported where it arises and its value becomes a failed unknown,
// which spreads like any unknown but is never reported again.
type evaluator struct {
	template *Template
	options  *Options
	engine   expr.Evaluator

	inputs, variables []cell
	groups            map[string]*cell
	resources         []resourceState
	instances         int
	env               expr.Value
	uuids             map[uuidSite]int

	pending  []label
	problems diag.List
	reported map[diag.Problem]bool
	stopped  bool

	// helperLog is where the scalar that is being evaluated notes the helpers it reads.
	helperLog *[]placement.ID

	askedProject, askedProperty bool
	// reached went into placement, and amounts only into how much room is taken.
	// Of those, counting are the counts.
	reached, amounts, counting expr.Marks
	// watched went into a watched tag, and addressing into an address.
	watched, addressing expr.Marks
	// naming went into a constraint, a flavor or an image.
	naming expr.Marks
	// refusable went into an address or the keys of tags, which can fail a request that has a place.
	refusable expr.Marks
	tagValues expr.Marks
	// mixed is set if one value depended on both the project and an input.
	mixed bool
	// computed is set if an operator or a function was given something of the project.
	computed bool
	lacking  map[string]*expr.Why
}

// cell holds a value that is worked out at most once.
type cell struct {
	busy, done bool
	value      expr.Value
}

// label names a value that is being worked out.
type label struct {
	owner, name string
	cell        *cell
	// Parts of a property that is itself being worked out have no cell.
	tree     *tree
	instance *instanceState
}

func newEvaluator(t *Template, options *Options) *evaluator {
	e := &evaluator{template: t, options: options}
	e.engine.Work = options.Work
	e.inputs = make([]cell, len(t.inputs))
	e.variables = make([]cell, len(t.variables.trees))
	e.resources = make([]resourceState, len(t.resources))
	for i, r := range t.resources {
		e.resources[i].resource = r
	}
	for _, traced := range options.traces {
		e.engine.Traces = append(e.engine.Traces, traced.Trace)
	}
	return e
}

func (e *evaluator) report(problems ...diag.Problem) {
	for _, problem := range problems {
		// Past the limit, only an error that would otherwise be lost is kept.
		if e.stopped || e.reported[problem] || len(e.problems) >= maxProblems && (problem.Severity != diag.Error || e.failing()) {
			continue
		}
		if e.reported == nil {
			e.reported = map[diag.Problem]bool{}
		}
		e.reported[problem] = true
		e.problems.Add(problem)
		e.stopped = problem.Code == expr.OverLimit && e.engine.Exhausted()
	}
}

func (e *evaluator) failing() bool {
	return slices.ContainsFunc(e.problems, func(p diag.Problem) bool { return p.Severity == diag.Error })
}

// lack notes an unknown that was needed.
func (e *evaluator) lack(why *expr.Why) {
	if e.lacking == nil {
		e.lacking = map[string]*expr.Why{}
	}
	e.lacking[why.Placeholder()] = why
}

func failed() expr.Value { return expr.Unknown(expr.Why{Cause: expr.Failed}) }

func hasFailed(v expr.Value) bool { return v.Why() != nil && v.Why().Cause == expr.Failed }

func (e *evaluator) fail(problem diag.Problem) expr.Value {
	e.report(problem)
	return failed()
}

// within reports whether a limit was kept, and if not says so at pos.
func (e *evaluator) within(limit error, pos diag.Pos) bool {
	if limit != nil {
		e.report(errorf(expr.OverLimit, pos, "%v", limit))
	}
	return limit == nil
}

// force returns a cell's value. Its error, a cycle, is for the reference to report.
func (e *evaluator) force(c *cell, what label, compute func() expr.Value) (expr.Value, error) {
	if c.done {
		return c.value, nil
	}
	what.cell = c
	if c.busy {
		return expr.Value{}, e.cycle(what)
	}
	if len(e.pending) >= maxChain {
		return expr.Value{}, errorf(expr.OverLimit, diag.Pos{}, "references are chained over the limit of %d", maxChain)
	}
	c.busy = true
	e.pending = append(e.pending, what)
	c.value = compute()
	c.busy = false
	c.done = true
	e.pending = e.pending[:len(e.pending)-1]
	return c.value, nil
}

func (e *evaluator) cycle(again label) error {
	var names []string
	for _, step := range append(e.pending[max(slices.Index(e.pending, again), 0):len(e.pending):len(e.pending)], again) {
		names = append(names, step.owner+"."+step.name)
	}
	return errorf(Cycle, diag.Pos{}, "these values depend on each other in a cycle: %s", strings.Join(names, " -> "))
}

// eval returns a tree's value for an instance, or for none if self is nil.
func (e *evaluator) eval(t *tree, self *instanceState) expr.Value {
	switch {
	case t == nil:
		return expr.Value{}
	case t.constant:
		return t.value
	case e.stopped:
		return failed()
	case t.program != nil:
		return t.finish(e.evalScalar(t, self))
	}
	const stepsPerChild = 4
	if !e.within(e.engine.Spend(stepsPerChild*len(t.children)), *t.pos) {
		return failed()
	}
	children := make([]expr.Value, len(t.children))
	for i, child := range t.children {
		children[i] = e.eval(child, self)
	}
	return e.sized(t.assemble(children), *t.pos)
}

// sized refuses a list or a map that is too large as a whole, though none of its parts is.
func (e *evaluator) sized(v expr.Value, pos diag.Pos) expr.Value {
	err := expr.CheckSize(v)
	if err == nil {
		return v
	}
	if !hasFailed(v) {
		e.within(err, pos)
	}
	return failed()
}

func (e *evaluator) evalScalar(t *tree, self *instanceState) expr.Value {
	outer := e.helperLog
	e.helperLog = helperLog(t, self)
	v, err := e.engine.Eval(t.program, scope{e, self})
	e.helperLog = outer
	if why := v.Why(); err == nil && why != nil && why.Cause == expr.Circular {
		err = errorf(Cycle, *t.pos, "%s depends on itself", why.Name)
	}
	if err == nil {
		if marks := v.Marks(); marks.Project {
			e.askedProject = true
			e.computed = e.computed || !t.program.OnlyJoins()
			e.mixed = e.mixed || len(marks.Inputs()) > 0
		}
		return v
	}
	if slices.ContainsFunc(t.references, func(ref expr.Reference) bool { return ref.Root == expr.RootEnv }) {
		e.askedProject = true
		e.computed = true
	}
	// The inputs that the expression reads decide whether it fails.
	v = e.fail(t.discreet(diag.From(err)[0]))
	for _, ref := range t.references {
		if i, found := e.template.inputAt[ref.Name()]; found && ref.Root == expr.RootInput {
			v = v.With(e.inputs[i].value.Marks())
		} else if i, found := e.template.variables.index[ref.Name()]; found && ref.Root == expr.RootVariable {
			v = v.With(e.variables[i].value.Marks())
		}
	}
	return v
}

// leaves yields the innermost values that have a property, given a test that is
// true of a value whenever it is true of something inside it.
func leaves(v expr.Value, has func(expr.Value) bool) iter.Seq[expr.Value] {
	return func(yield func(expr.Value) bool) {
		var walk func(v expr.Value) bool
		walk = func(v expr.Value) bool {
			if !has(v) {
				return true
			}
			for i := range v.Items() {
				if !walk(v.Item(i)) {
					return false
				}
			}
			return len(v.Items()) > 0 || yield(v)
		}
		walk(v)
	}
}

func unknownCode(why *expr.Why) diag.Code {
	switch why.Cause {
	case expr.NoInput:
		return MissingInput
	case expr.NoGroup:
		return MissingGroup
	case expr.NoRequest:
		return DependsOnRequest
	}
	return UnknownValue
}

// IsUnknown reports whether a problem is a value that nobody has given, and not a mistake.
func IsUnknown(p diag.Problem) bool {
	return p.Code == MissingInput || p.Code == MissingGroup || p.Code == UnknownValue || p.Code == DependsOnRequest
}
