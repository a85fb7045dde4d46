package scaffold

import (
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/internal/template/expr"
)

// widen adds to each choice the values that it is likely to have besides.
func (sub *subject) widen(choices []template.Choice) []template.Choice {
	sub.guesses = map[string][]expr.Value{}
	for i := range choices {
		choice := &choices[i]
		in := choice.Input
		if in.Encrypted {
			continue
		}
		// Null gives nothing, which tries a default that is computed or fails its checks.
		if in.HasDefault && !slices.ContainsFunc(choice.Values, in.Default.Equal) {
			choice.Values = append([]expr.Value{{}}, choice.Values...)
		}
		if choice.Complete {
			continue
		}
		for _, v := range sub.guess(*choice) {
			if in.Accepts(v) && !slices.ContainsFunc(choice.Values, v.Equal) {
				choice.Values = append(choice.Values, v)
				sub.guesses[choice.Path] = append(sub.guesses[choice.Path], v)
			}
		}
	}
	return choices
}

// guess proposes values for an open choice: what expressions compare it with, all
// of a short range, and values that switch on a resource whose count is 0 by default.
func (sub *subject) guess(choice template.Choice) []expr.Value {
	const shortRange = 32
	in := choice.Input
	values := sub.comparands(choice.Path)
	switch in.Type {
	case template.String:
		if len(values) > 0 && len(choice.Values) == 0 {
			values = append(values, expr.Text("other"))
		}
	case template.Integer, template.Number:
		if in.Minimum != nil && in.Maximum != nil && *in.Maximum-*in.Minimum <= shortRange {
			for step := range shortRange {
				values = append(values, expr.Number(*in.Minimum+float64(step)))
			}
		}
		if !slices.ContainsFunc(choice.Values, func(v expr.Value) bool { f, _ := v.Float(); return f > 0 }) {
			values = append(values, expr.Number(1))
		}
	case template.Array:
		values = append(values, guessLists(choice)...)
	}
	return values
}

func guessLists(choice template.Choice) []expr.Value {
	items := choice.Input.Items
	if items == nil {
		return nil
	}
	if len(items.Options) > 0 {
		all := make([]expr.Value, len(items.Options))
		for i, option := range items.Options {
			all[i] = option.Value
		}
		return []expr.Value{expr.List(all...)}
	}
	if slices.ContainsFunc(choice.Values, func(v expr.Value) bool { return len(v.Items()) > 0 }) {
		return nil
	}
	// An item with no content counts, but brings no invented tag with it.
	blank := map[template.InputType]expr.Value{
		template.Object: expr.Map(nil, nil), template.Integer: expr.Number(1), template.Number: expr.Number(1),
	}
	return []expr.Value{expr.List(blank[items.Type])}
}

func (sub *subject) comparands(path string) []expr.Value {
	var values []expr.Value
	for _, ref := range sub.references {
		if ref.Placement && ref.Root == expr.RootInput && strings.Join(ref.Path, ".") == path {
			values = append(values, ref.Comparands()...)
		}
	}
	return values
}

// isGuess reports whether an error with these values may be the fault of a guess.
func (sub *subject) isGuess(chosen template.Values) bool {
	for path, value := range chosen {
		if slices.ContainsFunc(sub.guesses[path], value.Equal) {
			return true
		}
	}
	return false
}
