package expr

import (
	"slices"
	"strings"
)

// Trace records what expressions do with a stand-in for a value that could be any.
// Unless it ends Opaque, the stand-in was only carried into other text, or compared
// as Comparisons say; so all values that equal none of those behave alike.
type Trace struct {
	// StandIn is digits, which a change of case or a conversion leaves whole.
	StandIn     string
	Comparisons []Comparison
	// Cased is set if its case was changed.
	Cased  bool
	Opaque bool
}

// Comparison is of a text that holds the stand-in with another.
type Comparison struct {
	Pattern, With string
	// Ordered is set for < and the like, where the neighbours of With matter too.
	Ordered bool
}

// In reports whether the stand-in is anywhere in v.
func (t *Trace) In(v Value) bool {
	if v.IsScalar() {
		return strings.Contains(v.Reveal(), t.StandIn)
	}
	return slices.ContainsFunc(v.Items(), t.In)
}

func (r *run) trace(n *node, result Value, operands ...Value) {
	for _, t := range r.Traces {
		if slices.ContainsFunc(operands, t.In) && !t.follow(n, result, operands) {
			t.Opaque = true
		}
	}
}

// follow reports whether an operation on the stand-in is understood.
func (t *Trace) follow(n *node, result Value, operands []Value) bool {
	first := operands[0]
	last := operands[len(operands)-1]
	if n.op == opIndex {
		return !t.In(last) || first.kind == KindMap && first.handle == nil && t.compareWithTexts(last, first.Keys())
	}
	switch n.name {
	case "==", "!=":
		return t.compare(first, last, false)
	case "<", "<=", ">", ">=":
		return t.compare(first, last, true) && first.kind == KindNumber && last.kind == KindNumber
	case "contains":
		if first.kind == KindList {
			return !slices.ContainsFunc(first.Items(), func(item Value) bool { return !t.compare(item, last, false) })
		}
		fallthrough
	case "starts_with", "ends_with":
		t.compare(first, last, false) // one value that passes, of many
		return false
	case "to_lower", "to_upper":
		t.Cased = true
		return true
	case "+":
		return result.kind != KindNumber
	case "trim", "to_string", "to_number", "join":
		return true
	case "format":
		return !t.In(first) && t.In(result)
	}
	return n.op == opCall && n.function.shallow && !slices.ContainsFunc(operands, func(v Value) bool { return v.IsScalar() && t.In(v) })
}

func (t *Trace) compare(a, b Value, ordered bool) bool {
	if t.In(b) {
		a, b = b, a
	}
	switch {
	case !t.In(a), b.IsNull():
		return true
	case t.In(b) || !a.IsScalar() || !b.IsScalar():
		return false
	}
	return t.add(Comparison{a.Reveal(), b.Reveal(), ordered})
}

func (t *Trace) compareWithTexts(v Value, texts []string) bool {
	return !slices.ContainsFunc(texts, func(text string) bool { return !t.compare(v, Text(text), false) })
}

// add reports false once there are too many to try.
func (t *Trace) add(c Comparison) bool {
	const maxComparisons = 1000
	if len(t.Comparisons) < maxComparisons && !slices.Contains(t.Comparisons, c) {
		t.Comparisons = append(t.Comparisons, c)
	}
	return len(t.Comparisons) < maxComparisons
}
