package expr

import (
	"errors"
	"fmt"
	"slices"
)

var errSecretName = errors.New("a secret value cannot be used as a name")

// member returns root.name or root[name].
func (r *run) member(n *node) (Value, error) {
	root := n.args[0].name
	if n.op == opField {
		return r.scope.Member(root, n.name)
	}
	key, err := r.arg(n, 1)
	switch {
	case err != nil:
		return Value{}, err
	case key.marks.Secret:
		return Value{}, errSecretName
	case key.kind == KindUnknown:
		key.handle = nil
		return key, nil
	case !key.IsScalar():
		return Value{}, fmt.Errorf("a name is text, not %s", key.kind)
	}
	r.trace(n, Value{}, key)
	v, err := r.scope.Member(root, key.Reveal())
	return v.With(key.marks), err
}

// field returns v.name. On a list it is the list of each entry's field.
func (r *run) field(v Value, name string) (Value, error) {
	switch {
	case v.handle != nil && v.handle.object != nil:
		value, err := v.handle.object.Field(name)
		return value.With(v.marks), err
	case v.kind == KindUnknown:
		v.handle = nil
		return v, nil
	case v.kind != KindList:
		return v.Get(name), nil
	}
	if err := r.Spend(stepsPerItem * len(v.Items())); err != nil {
		return Value{}, err
	}
	// A position is often text, as the choices of an input are.
	hasKey := func(item Value) bool { _, found := item.Lookup(name); return found }
	if name != "" && isDigit(name[0]) && !slices.ContainsFunc(v.Items(), hasKey) {
		if position, whole := Text(name).Int(); whole {
			return entry(v, position), nil
		}
	}
	fields := make([]Value, len(v.Items()))
	for i, item := range v.Items() {
		var err error
		if fields[i], err = r.field(item, name); err != nil {
			return Value{}, err
		}
	}
	return List(fields...).With(v.marks), nil
}

// splat returns v as a list. A resource without a count is a list of one, so
// that adding or removing its count breaks no reference.
func splat(v Value) Value {
	switch {
	case v.kind == KindList, v.kind == KindUnknown && v.Link() == nil:
		return v
	case v.kind == KindNull:
		return List().With(v.marks)
	}
	return List(v).With(v.marks)
}

func (r *run) index(v, key Value) (Value, error) {
	if key.kind == KindUnknown {
		mix := blend{}
		mix.addShape(v)
		mix.add(key)
		return mix.unknown(), nil
	}
	v = v.With(key.Marks())
	if key.kind == KindNumber && v.Link() != nil {
		v = splat(v)
	}
	switch {
	case key.kind == KindNull:
		return Value{marks: v.marks}, nil
	case !key.IsScalar():
		return Value{}, fmt.Errorf("an index is a number or text, not %s", key.kind)
	case key.marks.Secret && v.handle != nil:
		// An object may repeat the name in an error or a placeholder.
		return Value{}, errSecretName
	case v.kind != KindList || key.kind != KindNumber:
		return r.field(v, key.Reveal())
	}
	i, whole := key.Int()
	if !whole {
		return Value{}, fmt.Errorf("an index is a whole number, not %s", key.Describe())
	}
	return entry(v, i), nil
}

func entry(list Value, i int64) Value {
	if i < 0 || i >= int64(len(list.Items())) {
		return Value{marks: list.marks}
	}
	return list.Item(int(i))
}

func mapLiteral(entries []Value) (Value, error) {
	var keys blend
	var built MapBuilder
	for i := 0; i < len(entries); i += 2 {
		key := entries[i]
		if !key.IsScalar() && key.kind != KindUnknown {
			return Value{}, fmt.Errorf("a map's key is text, not %s", key.kind)
		}
		keys.add(key)
		built.Set(key.Reveal(), entries[i+1])
	}
	if keys.why != nil {
		return keys.unknown(), nil
	}
	return built.Map().With(keys.marks), nil
}
