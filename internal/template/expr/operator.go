package expr

import (
	"cmp"
	"fmt"
	"slices"
)

// condition reads a known value as true or false. Null is false.
func condition(v Value) (bool, error) {
	truth, ok := v.truth()
	if !ok && !v.IsNull() {
		return false, fmt.Errorf("a condition is true or false, not %s; compare it with something", v.Describe())
	}
	return truth, nil
}

// branch evaluates the lazy operators. The result carries the marks of the
// condition, which chose it.
func (r *run) branch(n *node, first Value) (Value, error) {
	if first.kind == KindUnknown {
		first.handle = nil
		return first, nil
	}
	truth, err := condition(first)
	if err != nil {
		return Value{}, err
	}
	taken := 1
	switch {
	case n.op == opChoose && !truth:
		taken = 2
	case n.op != opChoose && truth == (n.name == "||"):
		return Bool(truth).With(first.marks), nil
	}
	v, err := r.arg(n, taken)
	if err != nil || n.op == opChoose || v.kind == KindUnknown {
		return v.With(first.marks), err
	}
	truth, err = condition(v)
	return Bool(truth).With(first.marks).With(v.marks), err
}

func unary(operator string, v Value) (Value, error) {
	switch {
	case v.kind == KindUnknown:
		v.handle = nil
		return v, nil
	case operator == "!":
		truth, err := condition(v)
		return Bool(!truth).With(v.marks), err
	}
	number, numeric := v.Numeric()
	if !numeric {
		return Value{}, fmt.Errorf("- needs a number, not %s", v.Describe())
	}
	number, err := negated(number)
	return number.With(v.marks), err
}

func (r *run) binary(operator string, a, b Value) (Value, error) {
	if operator == "+" && (a.kind == KindList && b.Link() != nil || a.Link() != nil && b.kind == KindList) {
		a = splat(a)
		b = splat(b)
	}
	var mix blend
	equality := operator == "==" || operator == "!="
	// Joining lists reads no entry, and neither does a comparison with null.
	if operator == "+" && a.kind == KindList && b.kind == KindList || equality && (a.IsNull() || b.IsNull()) {
		mix.addShape(a)
		mix.addShape(b)
		if a.Link() != nil || b.Link() != nil {
			mix.why = nil // a resource is there, though its id is not known yet
		}
	} else {
		mix.add(a)
		mix.add(b)
	}
	if mix.why != nil {
		return mix.unknown(), nil
	}
	if equality {
		return Bool(a.Equal(b) == (operator == "==")).With(mix.marks), r.Spend(min(a.Size(), b.Size()) / bytesPerStep)
	}
	v, err := calculate(operator, a, b)
	if err != nil {
		return Value{}, err
	}
	return v.With(mix.marks), r.Spend(cost(v))
}

// cost is the work of making v from parts that exist.
func cost(v Value) int { return len(v.text)/bytesPerStep + stepsPerItem*len(v.Items()) }

func calculate(operator string, a, b Value) (Value, error) {
	ordering := operator[0] == '<' || operator[0] == '>'
	switch {
	case a.kind == KindText && b.kind == KindText && ordering:
		return ordered(operator, cmp.Compare(a.text, b.text)), nil
	case operator == "+" && (a.kind == KindText || b.kind == KindText):
		return Text(a.Reveal() + b.Reveal()), nil
	case operator == "+" && a.kind == KindList && b.kind == KindList:
		return List(slices.Concat(a.Items(), b.Items())...), nil
	}
	// Templates often quote their numbers, so text is one wherever it cannot be meant as text.
	x, firstIsNumber := a.Numeric()
	y, secondIsNumber := b.Numeric()
	switch {
	case !firstIsNumber || !secondIsNumber:
		return Value{}, fmt.Errorf("%s does not work on %s and %s", operator, a.Describe(), b.Describe())
	case ordering:
		return ordered(operator, compareNumbers(x, y)), nil
	}
	return arithmetic(operator, x, y)
}

func ordered(operator string, order int) Value {
	if order == 0 {
		return Bool(len(operator) == 2)
	}
	return Bool(order < 0 == (operator[0] == '<'))
}
