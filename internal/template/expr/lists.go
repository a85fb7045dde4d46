package expr

import (
	"slices"
	"strings"
	"unicode/utf8"
)

func contains(c call) (Value, error) {
	switch within, wanted := c.args[0], c.args[1]; {
	case within.kind == KindList, within.IsNull():
		return Bool(slices.ContainsFunc(within.Items(), wanted.Equal)), nil
	case !within.IsScalar():
		return Value{}, c.wrong(0, "a list or text")
	case !wanted.IsScalar():
		return Value{}, c.wrong(1, "text")
	}
	return Bool(strings.Contains(c.text(0), c.text(1))), nil
}

func length(c call) (Value, error) {
	switch v := c.args[0]; v.kind {
	case KindText:
		return Number(float64(utf8.RuneCountInString(v.text))), c.Spend(cost(v))
	case KindList, KindMap, KindNull:
		return Number(float64(len(v.Items()))), nil
	}
	return Value{}, c.wrong(0, "a list, a map or text")
}

func reverse(c call) (Value, error) {
	items := slices.Clone(c.args[0].Items())
	slices.Reverse(items)
	return List(items...), nil
}

func keys(c call) (Value, error) { return texts(c.args[0].Keys()), nil }

func values(c call) (Value, error) { return List(c.args[0].Items()...), nil }

func texts(list []string) Value {
	items := make([]Value, len(list))
	for i, text := range list {
		items[i] = Text(text)
	}
	return List(items...)
}

// bounds clamps the arguments from and to into a sequence of some length.
func (c call) bounds(length int) (from, to int) {
	clamp := func(v Value, least int) int { return int(min(max(v.number, float64(least)), float64(length))) }
	from = clamp(c.args[1], 0)
	to = length
	if len(c.args) > 2 {
		to = clamp(c.args[2], from)
	}
	return from, to
}

func slice(c call) (Value, error) {
	items := c.args[0].Items()
	from, to := c.bounds(len(items))
	return List(items[from:to]...), nil
}

func tooManyItems() error { return overLimit("the list would be over the limit of 100,000 entries") }

func numberRange(c call) (Value, error) {
	from := c.args[0].number
	to := c.args[1].number
	if to-from > maxItems {
		return Value{}, tooManyItems()
	}
	items := make([]Value, int(max(to-from, 0)))
	for i := range items {
		items[i] = Number(from + float64(i))
	}
	return List(items...), nil
}

// each calls the lambda for each entry of a list or a map, and gives visit the
// entry's position and the result.
func (c call) each(visit func(i int, result Value) error) error {
	over := c.args[0]
	lambda := c.node.args[1]
	switch {
	case over.IsScalar():
		return c.wrong(0, "a list or a map")
	case over.kind == KindList && lambda.slot != 1:
		return faultf(lambda.at, "over a list, write x => ...")
	case over.kind == KindMap && lambda.slot != 2:
		return faultf(lambda.at, "over a map, write (key, value) => ...")
	}
	outer := len(c.variables)
	defer func() { c.variables = c.variables[:outer] }()
	for i := range over.Items() {
		c.variables = c.variables[:outer]
		if over.kind == KindMap {
			c.variables = append(c.variables, Text(over.Keys()[i]).With(over.marks))
		}
		c.variables = append(c.variables, over.Item(i))
		result, err := c.evalPart(lambda.args[0], true)
		if err == nil {
			err = visit(i, result)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func mapBy(c call) (Value, error) {
	results := make([]Value, len(c.args[0].Items()))
	err := c.each(func(i int, result Value) error {
		results[i] = result
		return nil
	})
	return List(results...), err
}

func filterBy(c call) (Value, error) {
	over := c.args[0]
	var kept []Value
	var conditions blend
	err := c.each(func(i int, result Value) error {
		if conditions.add(result); result.kind == KindUnknown {
			return nil
		}
		keep, err := condition(result)
		if keep && over.kind == KindMap {
			kept = append(kept, Map(over.Keys()[i:i+1], over.Items()[i:i+1]))
		} else if keep {
			kept = append(kept, over.Items()[i])
		}
		return err
	})
	if conditions.why != nil {
		return conditions.unknown(), err
	}
	return List(kept...).With(conditions.marks), err
}

func mapToObject(c call) (Value, error) {
	key := []string{c.text(1)}
	items := c.args[0].Items()
	objects := make([]Value, len(items))
	for i := range items {
		objects[i] = Map(key, items[i:i+1])
	}
	return List(objects...), c.Spend(stepsPerItem * len(items))
}

func merge(c call) (Value, error) {
	var merged MapBuilder
	for _, arg := range c.args {
		if err := c.Spend(stepsPerItem * len(arg.Keys())); err != nil {
			return Value{}, err
		}
		for i, key := range arg.Keys() {
			merged.Set(key, arg.Item(i))
		}
	}
	return merged.Map(), nil
}

func notNull(c call) (Value, error) {
	var passed Marks
	for i, item := range c.args[0].Items() {
		if !item.IsNull() {
			return item.With(passed), c.Spend(i)
		}
		passed = passed.Union(item.marks)
	}
	return Value{marks: passed}, c.Spend(len(c.args[0].Items()))
}
