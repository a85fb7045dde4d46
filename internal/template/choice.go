package template

import (
	"math"
	"slices"

	"github.com/tagplane/tagplane/internal/template/expr"
)

// Choice is what there is to try for one input, or for one field of an object.
type Choice struct {
	// Path is the key to give it by in Values.
	Path  string
	Input *Input
	// Values all pass the input's checks, and the default comes first. They are
	// the options, true and false, or the ends of a range; for an array, the
	// shortest and longest lists and each such choice of its items. There are
	// none for free text without a default, or for a secret.
	Values []expr.Value
	// Complete is set if the input can have no other value.
	Complete bool
}

// maxTried bounds the arrays that are made up.
const maxTried = 32

// Choices returns a Choice for each input, and for each field in place of an object.
func (t *Template) Choices(groups *Groups) []Choice {
	var choices []Choice
	budget := new(expr.Evaluator)
	var add func(in *Input, path string, inherited expr.Value)
	add = func(in *Input, path string, inherited expr.Value) {
		if inherited.IsNull() {
			inherited = in.Default
		}
		if len(in.Properties) > 0 && len(in.Options) == 0 {
			for _, property := range in.Properties {
				add(property, path+"."+property.Name, inherited.Get(property.Name))
			}
			return
		}
		values, complete := in.choices(inherited, budget)
		choices = append(choices, Choice{Path: path, Input: in, Values: values, Complete: complete})
	}
	for _, in := range t.Inputs(groups) {
		add(in, in.Name, expr.Value{})
	}
	return choices
}

func (in *Input) choices(fallback expr.Value, budget *expr.Evaluator) (values []expr.Value, complete bool) {
	if in.Encrypted {
		return nil, false
	}
	seen := map[string]bool{}
	offer := func(candidates ...expr.Value) {
		for _, v := range candidates {
			v, _ = in.convert(v, true)
			key := v.Kind().String() + v.Reveal()
			if !v.IsNull() && !v.Marks().Secret && !seen[key] && in.acceptsAll(v, budget) {
				seen[key] = true
				values = append(values, v.At(nil))
			}
		}
	}
	if !fallback.IsNull() {
		offer(fallback)
	}
	switch {
	case len(in.Options) > 0:
		for _, option := range in.Options {
			offer(option.Value)
		}
		return values, !budget.Exhausted()
	case in.Type == Boolean:
		offer(expr.Bool(false), expr.Bool(true))
		return values, true
	case in.Type == Array:
		offer(in.arrays(budget)...)
	case in.Type == Object:
		offer(in.objects(budget)...)
	case in.Type != String:
		least, most := in.ends()
		offer(slices.Concat(least, most)...)
		return values, in.Type == Integer && least != nil && most != nil && float64(len(values)) > math.Floor(*in.Maximum)-math.Ceil(*in.Minimum)
	}
	return values, false
}

// acceptsAll is Accepts for the fields and items too.
func (in *Input) acceptsAll(v expr.Value, budget *expr.Evaluator) bool {
	if v.IsNull() {
		return true
	}
	for _, property := range in.Properties {
		if !property.acceptsAll(v.Get(property.Name), budget) {
			return false
		}
	}
	rejected := func(item expr.Value) bool { return !in.Items.acceptsAll(item, budget) }
	return in.accepts(v, budget) && (in.Items == nil || !slices.ContainsFunc(v.Items(), rejected))
}

func (in *Input) ends() (least, most []expr.Value) {
	end := func(bound *float64, inwards func(float64) float64) []expr.Value {
		if bound == nil {
			return nil
		}
		if in.Type == Integer {
			return []expr.Value{expr.Number(inwards(*bound))}
		}
		return []expr.Value{expr.Number(*bound)}
	}
	return end(in.Minimum, math.Ceil), end(in.Maximum, math.Floor)
}

// arrays makes up lists only of items that have choices, so that nothing in them is invented.
func (in *Input) arrays(budget *expr.Evaluator) []expr.Value {
	lists := []expr.Value{expr.List()}
	if in.Items == nil {
		return lists
	}
	items, _ := in.Items.choices(in.Items.Default, budget)
	if len(items) == 0 {
		return lists
	}
	shortest := 1
	longest := min(len(items), maxTried)
	if in.MinItems != nil {
		shortest = int(min(max(*in.MinItems, 1), maxTried))
	}
	if in.MaxItems != nil {
		longest = int(min(max(*in.MaxItems, 0), maxTried))
	}
	for _, item := range items {
		lists = append(lists, expr.List(slices.Repeat([]expr.Value{item}, shortest)...))
	}
	// Mixed items may contradict each other, so the longest list repeats the first.
	return append(lists, expr.List(slices.Repeat(items[:1], longest)...))
}

// objects varies one field at a time, and leaves out the fields without choices.
func (in *Input) objects(budget *expr.Evaluator) []expr.Value {
	var keys []string
	var first []expr.Value
	var others [][]expr.Value
	for _, property := range in.Properties {
		if values, _ := property.choices(property.Default, budget); len(values) > 0 {
			keys = append(keys, property.Name)
			first = append(first, values[0])
			others = append(others, values[1:])
		}
	}
	if len(keys) == 0 {
		return nil
	}
	objects := []expr.Value{expr.Map(keys, first)}
	for i, values := range others {
		for _, v := range values {
			fields := slices.Clone(first)
			fields[i] = v
			objects = append(objects, expr.Map(keys, fields))
		}
	}
	return objects
}
