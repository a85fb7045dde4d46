package expr

import (
	"slices"

	"github.com/tagplane/tagplane/diag"
)

// Marks say what went into a value.
type Marks struct {
	Secret bool
	// Project is set if it depends on which project asks.
	Project  bool
	inputs   *[]string // sorted; shared, so never changed
	unparsed *diag.Problem
}

// FromInput returns the mark of an input, or of a field of one: "disk.size".
func FromInput(path string) Marks { return Marks{inputs: &[]string{path}} }

// Inputs returns the paths of the inputs, sorted. The caller must not change them.
func (m Marks) Inputs() []string {
	if m.inputs == nil {
		return nil
	}
	return *m.inputs
}

// Unparsed returns what is wrong with a ${...} that was left in the value as
// text, or nil. That is harmless in a script, and a mistake in a constraint.
func (m Marks) Unparsed() *diag.Problem { return m.unparsed }

// Union returns the marks of a value made from both.
func (m Marks) Union(other Marks) Marks {
	m.Secret = m.Secret || other.Secret
	m.Project = m.Project || other.Project
	if m.unparsed == nil {
		m.unparsed = other.unparsed
	}
	switch {
	case other.inputs == nil || other.inputs == m.inputs:
	case m.inputs == nil:
		m.inputs = other.inputs
	default:
		m.inputs = unite(m.inputs, other.inputs)
	}
	return m
}

func unite(a, b *[]string) *[]string {
	if len(*a) < len(*b) {
		a, b = b, a
	}
	lacks := func(path string) bool {
		_, found := slices.BinarySearch(*a, path)
		return !found
	}
	if !slices.ContainsFunc(*b, lacks) {
		return a
	}
	both := slices.Concat(*a, *b)
	slices.Sort(both)
	both = slices.Compact(both)
	return &both
}

// marksOf unites by halves: one at a time is quadratic where each value has an input of its own.
func marksOf(values []Value) (marks Marks) {
	if half := len(values) / 2; half > 8 {
		return marksOf(values[:half]).Union(marksOf(values[half:]))
	}
	for i := range values {
		marks = marks.Union(values[i].Marks())
	}
	return marks
}

// Marks returns the marks of v and of everything inside it.
func (v Value) Marks() Marks {
	if v.body == nil {
		return v.marks
	}
	return v.marks.Union(v.body.marks)
}

// OwnMarks returns the marks that chose v and its shape, without those of its entries.
func (v Value) OwnMarks() Marks { return v.marks }

// Outline returns a null with v's place and own marks.
func (v Value) Outline() Value { return Value{marks: v.marks, pos: v.pos} }

// With returns v with more marks.
func (v Value) With(marks Marks) Value {
	v.marks = v.marks.Union(marks)
	return v
}

// Cause is the reason that a value is unknown. The greater is the more pressing.
type Cause uint8

// The causes.
const (
	NotProvisioned Cause = iota
	// NoRequest is for the requester and the deployment, where the question is about any.
	NoRequest
	NoSecret
	NoGroup
	NoInput
	// Circular stands in for a value that is still being evaluated.
	Circular
	// Failed stands in for a value whose error has already been reported.
	Failed
)

// Why says what would make an unknown value known.
type Why struct {
	Cause Cause
	// Name is the input's path, the group, the secret or the attribute.
	Name string
	// Path is set for NoGroup: the parts of Name, which may themselves hold dots.
	Path []string
}

// String words the reason so that it can follow "it needs".
func (w Why) String() string {
	switch w.Cause {
	case NoInput:
		return "the input " + w.Name + ", which has no value and no default; give --input " + w.Name + "=VALUE"
	case NoGroup:
		return "propgroup." + w.Name + ", which the inventory's propertyGroups lack"
	case NoSecret:
		return "the secret " + w.Name + ", which has not been given"
	case NoRequest:
		return w.Name + ", which differs from request to request"
	case NotProvisioned:
		return w.Name + ", which is known only after provisioning"
	}
	return "a value that has an error"
}

// Placeholder is what is shown in place of the value.
func (w Why) Placeholder() string {
	switch w.Cause {
	case NotProvisioned:
		return "(known after provisioning)"
	case NoInput:
		return "(unknown: needs the input " + w.Name + ")"
	case NoGroup:
		return "(unknown: needs propgroup." + w.Name + ")"
	}
	return "(unknown)"
}

// Why returns the reason that v, or something inside it, is unknown. It is nil
// if all of v is known.
func (v Value) Why() *Why {
	if v.body == nil {
		return nil
	}
	return v.body.why
}

func pressing(a, b *Why) *Why {
	if a == nil || b != nil && b.Cause > a.Cause {
		return b
	}
	return a
}

// blend gathers what the operands of one operation pass on to its result.
type blend struct {
	marks Marks
	why   *Why
}

// add takes in an operand that is read whole.
func (b *blend) add(v Value) {
	b.marks = b.marks.Union(v.Marks())
	b.why = pressing(b.why, v.Why())
}

// addShape takes in an operand whose entries are only moved or counted.
func (b *blend) addShape(v Value) {
	b.marks = b.marks.Union(v.marks)
	if v.kind == KindUnknown {
		b.why = pressing(b.why, v.Why())
	}
}

func (b *blend) unknown() Value {
	return Value{kind: KindUnknown, marks: b.marks, body: &body{why: b.why}}
}
