// Package expr is the expression language of cloud templates: what stands
// between ${ and }.
//
// Besides its content, a Value may be unknown, may be secret, and remembers the
// inputs that it came from. All three pass through every operator, function and
// branch, so that a caller can tell what to ask for, what to hide and what to vary.
package expr

import (
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/secret"
)

// Kind is the type of a Value.
type Kind uint8

// The kinds.
const (
	KindNull Kind = iota
	KindBool
	KindNumber
	KindText
	KindList
	KindMap
	KindUnknown
)

// String names the kind as a message would: "a list".
func (k Kind) String() string {
	return [...]string{"null", "true or false", "a number", "text", "a list", "a map", "an unknown value"}[k]
}

// Value is an immutable value of the language. The zero Value is null.
type Value struct {
	kind   Kind
	marks  Marks
	number float64 // also a boolean, as 0 or 1
	text   string  // also the spelling that a number was typed in, or the digits of a long one
	body   *body
	handle *handle
	pos    *diag.Pos
}

// body is the content of a list or a map, or the reason for an unknown. It sums
// up what is inside, so that no question about a large value has to walk it.
type body struct {
	items []Value
	keys  []string
	index map[string]int // only for large maps

	why           *Why // of the most pressing unknown inside
	marks         Marks
	weight, depth int
}

type handle struct {
	link   *Link
	object Object
}

// Link names the instance of a resource that a value stands for.
type Link struct {
	Resource string
	Index    int
}

// Object answers for the fields of a value that are worked out on demand.
type Object interface {
	// Field may return a diag.Problem without a place, to give its error a code.
	Field(name string) (Value, error)
}

// Bool returns true or false.
func Bool(b bool) Value {
	if b {
		return Value{kind: KindBool, number: 1}
	}
	return Value{kind: KindBool}
}

// Number returns a number, which must be finite.
func Number(f float64) Value { return Value{kind: KindNumber, number: f} }

// Text returns a string.
func Text(s string) Value { return Value{kind: KindText, text: s} }

// List returns a list, which keeps items.
func List(items ...Value) Value { return Value{kind: KindList, body: newBody(nil, items)} }

// Map returns a map in the order of keys, which must differ. It keeps both
// slices. The value of a password's key becomes secret.
func Map(keys []string, values []Value) Value {
	copied := false
	for i, key := range keys {
		if v := values[i]; secret.IsName(key) && v.kind > KindBool && !v.marks.Secret {
			if !copied {
				values = slices.Clone(values)
				copied = true
			}
			values[i].marks.Secret = true
		}
	}
	return Value{kind: KindMap, body: newBody(keys, values)}
}

// Unknown returns a value that is not known yet.
func Unknown(why Why) Value { return Value{kind: KindUnknown, body: &body{why: &why}} }

func newBody(keys []string, items []Value) *body {
	b := &body{keys: keys, items: items, marks: marksOf(items), weight: itemWeight, depth: 1}
	for i := range items {
		item := &items[i]
		b.why = pressing(b.why, item.Why())
		b.weight = min(b.weight+item.Size(), maxWeight+1)
		if item.body != nil {
			b.depth = max(b.depth, item.body.depth+1)
		}
	}
	for _, key := range keys {
		b.weight += len(key)
	}
	if len(keys) > 16 {
		b.index = make(map[string]int, len(keys))
		for i, key := range keys {
			b.index[key] = i
		}
	}
	return b
}

// Size is roughly the number of bytes that v takes when it is written out.
func (v Value) Size() int {
	if v.kind == KindList || v.kind == KindMap {
		return v.body.weight
	}
	return itemWeight + len(v.text)
}

// Kind returns the type of v.
func (v Value) Kind() Kind { return v.kind }

// IsNull reports whether v is null.
func (v Value) IsNull() bool { return v.kind == KindNull }

// IsScalar reports whether v is text, a number or a boolean.
func (v Value) IsScalar() bool { return v.kind >= KindBool && v.kind <= KindText }

// Items returns the entries of a list or the values of a map.
func (v Value) Items() []Value {
	if v.body == nil {
		return nil
	}
	return v.body.items
}

// Keys returns the keys of a map, in written order.
func (v Value) Keys() []string {
	if v.body == nil {
		return nil
	}
	return v.body.keys
}

// Lookup returns a map's value for key. Either way the result has the marks
// that chose the map.
func (v Value) Lookup(key string) (Value, bool) {
	var i int
	var found bool
	if v.kind == KindMap && v.body.index != nil {
		i, found = v.body.index[key]
	} else {
		i = slices.Index(v.Keys(), key)
		found = i >= 0
	}
	if !found {
		return v.Outline(), false
	}
	return v.Item(i), true
}

// Get is Lookup with null for a missing key.
func (v Value) Get(key string) Value {
	value, _ := v.Lookup(key)
	return value
}

// Item returns entry i of a list or a map, with the marks that chose the whole,
// and with its place if the entry has none.
func (v Value) Item(i int) Value {
	item := v.body.items[i].With(v.marks)
	if item.pos == nil {
		item.pos = v.pos
	}
	return item
}

// Pos returns where v was written, if that is known.
func (v Value) Pos() diag.Pos {
	if v.pos == nil {
		return diag.Pos{}
	}
	return *v.pos
}

// At returns v as written at pos.
func (v Value) At(pos *diag.Pos) Value {
	v.pos = pos
	return v
}

// Link returns the instance that v stands for, or nil.
func (v Value) Link() *Link {
	if v.handle == nil {
		return nil
	}
	return v.handle.link
}

// Linked returns v standing for an instance. Choosing v, or putting it in a
// list or a map, keeps the link; computing with it does not.
func (v Value) Linked(link *Link) Value {
	v.handle = &handle{link: link}
	return v
}

// Backed returns v with its fields answered by object.
func (v Value) Backed(object Object) Value {
	v.handle = &handle{link: v.Link(), object: object}
	return v
}

// Equal compares known values deeply. Values of different kinds are unequal,
// and the order of a map's keys does not count.
func (v Value) Equal(w Value) bool {
	switch {
	case v.kind != w.kind || v.kind == KindUnknown:
		return false
	case v.kind == KindText:
		return v.text == w.text
	case v.kind == KindList:
		return slices.EqualFunc(v.Items(), w.Items(), Value.Equal)
	case v.kind != KindMap:
		return compareNumbers(v, w) == 0
	}
	for i, key := range v.Keys() {
		if other, found := w.Lookup(key); !found || !v.body.items[i].Equal(other) {
			return false
		}
	}
	return len(v.Keys()) == len(w.Keys())
}
