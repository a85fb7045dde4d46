package expr

import (
	"slices"
	"strings"
	"time"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/pace"
)

// The limits. Work is counted in steps: one for each part of an expression that
// is evaluated, and one for each few bytes that are read or made.
const (
	maxNesting = 100
	maxNodes   = 10_000
	maxItems   = 100_000
	maxDepth   = 200
	maxWeight  = 16 << 20
	maxWork    = 20_000_000

	itemWeight   = 16
	bytesPerStep = 16
	stepsPerItem = 4
)

func overLimit(format string, args ...any) error {
	return diag.Errorf(diag.Pos{}, format, args...).WithCode(OverLimit)
}

func tooLarge() error {
	return overLimit("the value would be over the limit of %d MiB", maxWeight>>20)
}

// Scope is what expressions see of the world around them.
type Scope interface {
	// Root returns the value of one of the roots.
	Root(name string) (Value, error)
	// Member returns root.name, which is how roots are mostly used.
	Member(root, name string) (Value, error)
	Now() time.Time
	// UUID returns a fresh id for a call of uuid at a place.
	UUID(site diag.Pos) string
}

// Evaluator runs programs against one budget of work. The zero value is ready.
// It is not safe for concurrent use.
//
// It remembers parts that cannot differ between instances, so one Evaluator
// must always see the same roots, except for self and count.
type Evaluator struct {
	// Traces are told of each operation.
	Traces []*Trace
	// Work, which may be nil, is told of the steps now and then.
	Work *pace.Work

	spent, told int
	shared      map[*node]Value
	patterns    map[string]*Pattern
}

// Spend takes steps from the budget, and fails once it is used up.
func (ev *Evaluator) Spend(steps int) error {
	if ev.spent += steps; ev.Exhausted() {
		return overLimit("evaluating takes more than the limit of 20,000,000 steps")
	}
	const stepsPerTelling = 50_000
	if ev.spent-ev.told > stepsPerTelling {
		return ev.Settle()
	}
	return nil
}

// Settle tells Work of the steps so far. If that stops, the budget is used up.
func (ev *Evaluator) Settle() error {
	err := ev.Work.Spend(ev.spent - ev.told)
	if ev.told = ev.spent; err != nil {
		ev.spent += maxWork + 1
		return overLimit("%v", err)
	}
	return nil
}

// Spent returns the steps taken.
func (ev *Evaluator) Spent() int { return ev.spent }

// Exhausted reports whether the budget is used up.
func (ev *Evaluator) Exhausted() bool { return ev.spent > maxWork }

// CheckSize refuses a value that is too large or too deep to work with.
func CheckSize(v Value) error {
	switch {
	case v.Size() > maxWeight:
		return tooLarge()
	case v.body != nil && v.body.depth > maxDepth:
		return overLimit("the value is nested over the limit of %d levels", maxDepth)
	}
	return nil
}

// Eval returns a program's value. A scalar that is exactly one expression keeps
// that value's type; any other is text. The error is a diag.Problem.
func (ev *Evaluator) Eval(program *Program, scope Scope) (Value, error) {
	if program.isWhole() {
		return ev.evalExpression(program.expressions[0], scope)
	}
	var text strings.Builder
	mix := blend{marks: program.marks()}
	for i, e := range program.expressions {
		v, err := ev.evalExpression(e, scope)
		if err != nil {
			return Value{}, err
		}
		if mix.add(v); mix.why != nil {
			continue
		}
		text.WriteString(program.texts[i])
		text.WriteString(v.Reveal())
		if err = ev.Spend((len(program.texts[i]) + v.Size()) / bytesPerStep); text.Len() > maxWeight {
			err = tooLarge()
		}
		if err != nil {
			return Value{}, e.problem(placed(err, 0))
		}
	}
	if mix.why != nil {
		return mix.unknown(), nil
	}
	last := program.texts[len(program.expressions)]
	ev.spent += len(last) / bytesPerStep
	text.WriteString(last)
	return Text(text.String()).With(mix.marks), nil
}

// OnlyJoins reports whether the program does no more than put fields of the roots into text.
func (program *Program) OnlyJoins() bool {
	return !slices.ContainsFunc(program.expressions, func(e *Expression) bool {
		return e.root == nil || e.root.op != opField || e.root.args[0].op != opRoot
	})
}

func (program *Program) isWhole() bool {
	return len(program.expressions) == 1 && program.texts[0] == "" && program.texts[1] == ""
}

func (ev *Evaluator) evalExpression(e *Expression, scope Scope) (Value, error) {
	if e.misuse != nil {
		return Value{}, *e.misuse
	}
	r := run{Evaluator: ev, scope: scope, expression: e}
	v, err := r.evalPart(e.root, len(e.root.args) > 0 && e.root.op != opField)
	if err != nil {
		return Value{}, e.problem(placed(err, 0))
	}
	return v, nil
}

// run is the evaluation of one expression.
type run struct {
	*Evaluator
	scope      Scope
	expression *Expression
	variables  []Value
}

// evalPart is eval for a node that may be evaluated again and again. Keeping its
// lists and maps is what makes resource.x[*].id[count.index] take constant time.
func (r *run) evalPart(n *node, repeated bool) (Value, error) {
	if !repeated || n.varies || len(n.args) == 0 {
		return r.eval(n)
	}
	if v, found := r.shared[n]; found {
		return v, nil
	}
	const worthKeeping = 32
	before := r.spent
	v, err := r.eval(n)
	if err == nil && r.spent-before > worthKeeping {
		if r.shared == nil {
			r.shared = map[*node]Value{}
		}
		r.shared[n] = v
	}
	return v, err
}

func (r *run) arg(n *node, i int) (Value, error) { return r.evalPart(n.args[i], n.varies) }

func (r *run) args(n *node) ([]Value, error) {
	values := make([]Value, len(n.args))
	for i, arg := range n.args {
		if arg.op == opLambda {
			continue
		}
		var err error
		if values[i], err = r.arg(n, i); err != nil {
			return nil, err
		}
	}
	return values, nil
}

func (r *run) eval(n *node) (Value, error) {
	v, err := r.step(n)
	if err == nil {
		err = r.Spend(1)
	}
	if err == nil {
		err = CheckSize(v)
	}
	if err != nil {
		return Value{}, placed(err, n.at)
	}
	return v, nil
}

func (r *run) step(n *node) (Value, error) {
	switch n.op {
	case opLiteral:
		return n.value, nil
	case opRoot:
		return r.scope.Root(n.name)
	case opVariable:
		return r.variables[n.slot], nil
	case opList, opMap, opCall:
		args, err := r.args(n)
		if err != nil {
			return Value{}, err
		}
		v, err := r.combine(n, args)
		if n.op == opCall && len(args) > 0 {
			r.trace(n, v, args...)
		}
		return v, err
	}
	if (n.op == opField || n.op == opIndex) && n.args[0].op == opRoot {
		return r.member(n)
	}
	first, err := r.arg(n, 0)
	if err != nil {
		return Value{}, err
	}
	switch {
	case n.op == opField:
		return r.field(first, n.name)
	case n.op == opSplat:
		return splat(first), nil
	case n.op == opUnary:
		r.trace(n, Value{}, first)
		return unary(n.name, first)
	case n.op == opChoose, n.name == "&&", n.name == "||":
		r.trace(n, Value{}, first)
		return r.branch(n, first)
	}
	second, err := r.arg(n, 1)
	if err != nil {
		return Value{}, err
	}
	var v Value
	if n.op == opIndex {
		v, err = r.index(first, second)
	} else {
		v, err = r.binary(n.name, first, second)
	}
	r.trace(n, v, first, second)
	return v, err
}

func (r *run) combine(n *node, args []Value) (Value, error) {
	if n.op == opCall {
		return r.call(n, args)
	}
	r.spent += stepsPerItem * len(args)
	if n.op == opList {
		return List(args...), nil
	}
	return mapLiteral(args)
}
