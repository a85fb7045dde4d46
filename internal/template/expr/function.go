package expr

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
)

// parameter is what a function takes in one position.
type parameter uint8

const (
	anyValue  parameter = iota
	aText               // numbers and booleans are taken as their text
	aNumber             // text that reads as one will do
	anInteger           // likewise
	aList               // null is taken as an empty one
	aMap                // likewise
	aLambda
)

type function struct {
	usage      string
	parameters []parameter
	optional   int  // how many of the last parameters may be left out
	variadic   bool // the last parameter repeats
	// shallow functions only move or count entries, which keep their own marks and may be unknown.
	shallow bool
	apply   func(c call) (Value, error)
}

// call is one call of a function, with arguments that are known and of the right kinds.
type call struct {
	*run
	node *node
	args []Value
}

func (c call) text(i int) string { return c.args[i].Reveal() }

var functions = sync.OnceValue(func() map[string]*function {
	deep := func(usage string, apply func(call) (Value, error), parameters ...parameter) *function {
		return &function{usage: usage, apply: apply, parameters: parameters}
	}
	shallow := func(usage string, apply func(call) (Value, error), parameters ...parameter) *function {
		return &function{usage: usage, apply: apply, parameters: parameters, shallow: true}
	}
	table := map[string]*function{
		"abs":   deep("number", absolute, aNumber),
		"ceil":  deep("number", roundWith(math.Ceil), aNumber),
		"floor": deep("number", roundWith(math.Floor), aNumber),
		"avg":   deep("list", aggregate, aList),
		"max":   deep("list", aggregate, aList),
		"min":   deep("list", aggregate, aList),
		"sum":   deep("list", aggregate, aList),

		"to_lower":    deep("text", onText(strings.ToLower), aText),
		"to_upper":    deep("text", onText(strings.ToUpper), aText),
		"trim":        deep("text", onText(strings.TrimSpace), aText),
		"starts_with": deep("text, prefix", testText(strings.HasPrefix), aText, aText),
		"ends_with":   deep("text, suffix", testText(strings.HasSuffix), aText, aText),
		"split":       deep("text, separator", split, aText, aText),
		"join":        deep("list, separator", join, aList, aText),
		"replace":     deep("text, old, new", replace, aText, aText, aText),
		"substring":   deep("text, from, to", substring, aText, anInteger, anInteger),
		"matches":     deep("text, pattern", matches, aText, aText),
		"to_k8s_name": deep("text, length", toKubernetesName, aText, anInteger),
		"format":      deep("format, value...", format, aText, anyValue),

		"contains":      deep("list or text, value", contains, anyValue, anyValue),
		"length":        shallow("list, map or text", length, anyValue),
		"reverse":       shallow("list", reverse, aList),
		"keys":          shallow("map", keys, aMap),
		"values":        shallow("map", values, aMap),
		"slice":         shallow("list, from, to", slice, aList, anInteger, anInteger),
		"range":         deep("from, to", numberRange, anInteger, anInteger),
		"filter_by":     shallow("list or map, x => condition", filterBy, anyValue, aLambda),
		"map_by":        shallow("list or map, x => value", mapBy, anyValue, aLambda),
		"map_to_object": shallow("list, key", mapToObject, aList, aText),
		"merge":         shallow("map, map", merge, aMap, aMap),
		"not_null":      shallow("list", notNull, aList),

		"to_string":     deep("value", onText(func(text string) string { return text }), anyValue),
		"to_number":     deep("text", toNumber, anyValue),
		"to_json":       deep("value", toJSON, anyValue),
		"from_json":     deep("text", fromJSON, aText),
		"json_path":     deep("value, '$.path'", jsonPath, anyValue, aText),
		"base64_encode": deep("text", base64Encode, aText),
		"base64_decode": deep("text", base64Decode, aText),
		"url_encode":    deep("text", urlEncode, aText),
		"digest":        deep("text, kind", digest, aText, aText),
		"now":           deep("", now),
		"uuid":          deep("", uuid),
	}
	table["substring"].optional = 1
	table["slice"].optional = 1
	table["to_k8s_name"].optional = 1
	table["format"].optional = 1
	table["format"].variadic = true
	table["merge"].variadic = true
	return table
})

// FunctionNames returns the names of the functions, sorted.
func FunctionNames() []string { return slices.Sorted(maps.Keys(functions())) }

func (f *function) parameter(i int) parameter { return f.parameters[min(i, len(f.parameters)-1)] }

func (f *function) accepts(args []*node) bool {
	if len(args) < len(f.parameters)-f.optional || len(args) > len(f.parameters) && !f.variadic {
		return false
	}
	for i, arg := range args {
		if (arg.op == opLambda) != (f.parameter(i) == aLambda) || arg.op == opLambda && arg.slot > 2 {
			return false
		}
	}
	return true
}

// convert returns v as the parameter's kind, where v is only another way to write one.
func (p parameter) convert(v Value, first bool) Value {
	switch {
	case p == aText && first && v.IsNull():
		// A part may be missing only from a stand-in, as a domain is from a simulation's requester.
		return Text("").With(v.marks)
	case (p == aNumber || p == anInteger) && v.kind == KindText:
		if number, ok := v.Numeric(); ok {
			return number.With(v.marks)
		}
	}
	return v
}

// mismatch returns what the parameter needs, or "" if v will do.
func (p parameter) mismatch(v Value) string {
	_, whole := v.Int()
	switch {
	case p == aText && !v.IsScalar():
		return "text"
	case p == aNumber && v.kind != KindNumber:
		return "a number"
	case p == anInteger && (v.kind != KindNumber || !whole):
		return "a whole number"
	case p == aList && v.kind != KindList && !v.IsNull():
		return "a list"
	case p == aMap && v.kind != KindMap && !v.IsNull():
		return "a map"
	}
	return ""
}

func (r *run) call(n *node, args []Value) (Value, error) {
	f := n.function
	if f.shallow && f.parameter(0) == aList && args[0].Link() != nil {
		args[0] = splat(args[0])
	}
	var mix blend
	work := 0
	for _, arg := range args {
		if f.shallow {
			mix.addShape(arg)
		} else {
			mix.add(arg)
			work += arg.Size() / bytesPerStep
		}
	}
	if mix.why != nil {
		return mix.unknown(), nil
	}
	c := call{run: r, node: n, args: args}
	for i, arg := range args {
		args[i] = f.parameter(i).convert(arg, i == 0)
		if need := f.parameter(i).mismatch(args[i]); need != "" {
			return Value{}, c.wrong(i, need)
		}
	}
	v, err := f.apply(c)
	if err != nil {
		return Value{}, err
	}
	return v.With(mix.marks), r.Spend(work + cost(v))
}

// wrong reports that argument i is not what the function needs.
func (c call) wrong(i int, need string) error {
	start := c.node.args[i]
	for start.op == opField || start.op == opIndex || start.op == opSplat || start.op == opBinary || start.op == opChoose {
		start = start.args[0]
	}
	return faultf(start.at, "%s needs %s here, not %s", c.node.name, need, c.args[i].Describe())
}

func absolute(c call) (Value, error) {
	number, _ := c.args[0].Numeric()
	if number.number < 0 {
		return negated(number)
	}
	return number, nil
}

func roundWith(round func(float64) float64) func(call) (Value, error) {
	return func(c call) (Value, error) {
		number, _ := c.args[0].Numeric()
		number.number = round(number.number)
		return number, nil
	}
}

func aggregate(c call) (Value, error) {
	name := c.node.name
	list := c.args[0]
	if len(list.Items()) == 0 && name != "sum" {
		return Value{}, fmt.Errorf("%s needs at least one number, but the list is empty", name)
	}
	numbers := make([]Value, len(list.Items()))
	for i, item := range list.Items() {
		var numeric bool
		if numbers[i], numeric = item.Numeric(); !numeric {
			return Value{}, fmt.Errorf("%s needs numbers, but the list holds %s", name, list.Item(i).Describe())
		}
	}
	switch name {
	case "min":
		return slices.MinFunc(numbers, compareNumbers), nil
	case "max":
		return slices.MaxFunc(numbers, compareNumbers), nil
	case "avg":
		return average(numbers)
	}
	return sum(numbers)
}
