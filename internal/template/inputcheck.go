package template

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/template/expr"
)

// all yields the definition and all those inside it.
func (in *Input) all() iter.Seq[*Input] {
	return func(yield func(*Input) bool) {
		for pending := []*Input{in}; len(pending) > 0 && yield(pending[0]); pending = pending[1:] {
			if pending = append(pending, pending[0].Properties...); pending[0].Items != nil {
				pending = append(pending, pending[0].Items)
			}
		}
	}
}

// convert returns a known value as the input's type. If it is not one, it returns
// the value as it was, and what it must be.
func (in *Input) convert(v expr.Value, isDefault bool) (result expr.Value, mustBe string) {
	converted, mustBe := in.toType(v, isDefault)
	if mustBe != "" {
		return v, mustBe
	}
	return converted.With(v.OwnMarks()), ""
}

func (in *Input) toType(v expr.Value, isDefault bool) (expr.Value, string) {
	unless := func(ok bool, mustBe string) string {
		if ok {
			return ""
		}
		return mustBe
	}
	switch in.Type {
	case String:
		if !v.IsScalar() {
			return v, "text"
		}
		return expr.Text(v.Spelling()), ""
	case Integer:
		number, _ := v.Numeric()
		return number, unless(v.IsWhole(), "a whole number")
	case Number:
		number, ok := v.Numeric()
		return number, unless(ok, "a number")
	case Boolean:
		truth, ok := source.ParseBool(v.Spelling())
		return expr.Bool(truth), unless(ok, "true or false")
	case Array:
		if v = unpack(v); isDefault && v.IsScalar() && v.Reveal() != "" {
			v = expr.List(v)
		}
		return v, unless(v.Kind() == expr.KindList, `a list, in JSON such as ["a", "b"]`)
	case Object:
		v = unpack(v)
		return v, unless(v.Kind() == expr.KindMap, `a map, in JSON such as {"a": "b"}`)
	}
	// Without a type, text from a command line takes the type of the choice or the default that it spells.
	if v.Kind() == expr.KindText && !isDefault && !in.texts[v.Reveal()] {
		if i := slices.IndexFunc(in.Options, func(o Option) bool { return o.Value.Spelling() == v.Reveal() }); i >= 0 {
			return in.Options[i].Value, ""
		}
		if read, err := expr.FromJSON(v.Reveal()); err == nil && !read.IsNull() && read.Kind() == in.Default.Kind() {
			return read, ""
		}
	}
	return v, ""
}

// unpack reads text that holds a JSON list or map.
func unpack(v expr.Value) expr.Value {
	if v.Kind() == expr.KindText {
		if read, err := expr.FromJSON(v.Reveal()); err == nil && !read.IsScalar() && !read.IsNull() {
			return read
		}
	}
	return v
}

func (in *Input) offers(v expr.Value) bool {
	if v.Kind() == expr.KindText {
		return in.texts[v.Reveal()]
	}
	return findOption(in.Options, v) >= 0
}

func findOption(options []Option, v expr.Value) int {
	return slices.IndexFunc(options, func(o Option) bool { return o.Value.Equal(v) })
}

// Accepts reports whether v, leaving aside its fields and items, passes the checks.
func (in *Input) Accepts(v expr.Value) bool { return in.accepts(v, new(expr.Evaluator)) }

func (in *Input) accepts(v expr.Value, budget *expr.Evaluator) bool {
	v, mustBe := in.convert(v, false)
	return mustBe == "" && in.violation(v, budget) == ""
}

// violation words the first check that a converted value fails, to follow the
// input's name. It returns "" if there is none.
func (in *Input) violation(v expr.Value, budget *expr.Evaluator) string {
	if len(in.Options) > 0 && v.Why() == nil && !in.offers(v) {
		return in.notAnOption(v)
	}
	switch v.Kind() {
	case expr.KindNumber:
		f, _ := v.Float()
		if allowed := outside(f, in.Minimum, in.Maximum); allowed != "" {
			return fmt.Sprintf("must be %s, not %s", allowed, v.Describe())
		}
	case expr.KindList:
		if allowed := outside(float64(len(v.Items())), in.MinItems, in.MaxItems); allowed != "" {
			return "must have " + allowed + " items"
		}
	case expr.KindText:
		if allowed := outside(float64(utf8.RuneCountInString(v.Reveal())), in.MinLength, in.MaxLength); allowed != "" {
			return "must be " + allowed + " characters long"
		}
		return in.patternViolation(v, budget)
	}
	return ""
}

func (in *Input) patternViolation(v expr.Value, budget *expr.Evaluator) string {
	if in.pattern == nil {
		return ""
	}
	pattern, err := in.pattern()
	if err != nil {
		return "" // see badPattern
	}
	found, err := budget.Match(pattern, v.Reveal())
	switch {
	case err != nil:
		return "cannot be checked: " + err.Error()
	case !found:
		return fmt.Sprintf("must match the pattern %s, which %s does not", in.Pattern, v.Describe())
	}
	return ""
}

func (in *Input) notAnOption(v expr.Value) string {
	if in.Encrypted {
		return "must be one of the values that the template lists"
	}
	const most = 30
	values := make([]string, len(in.Options))
	for i, option := range in.Options {
		values[i] = option.Value.String()
	}
	hint := suggest.Hint(v.String(), values)
	for i, option := range in.Options {
		if option.Title != "" && strings.EqualFold(option.Title, v.String()) {
			hint = fmt.Sprintf("; that is the title of %q", values[i])
		}
		if values[i] == "" {
			values[i] = `""`
		}
	}
	if len(values) > most {
		values = append(values[:most], fmt.Sprintf("and %d more", len(values)-most))
	}
	return fmt.Sprintf("must be one of %s, not %s%s", strings.Join(values, ", "), v.Describe(), hint)
}

// outside words the allowed range if f is not in it.
func outside(f float64, least, most *float64) string {
	text := func(bound *float64) string { return strconv.FormatFloat(*bound, 'f', -1, 64) }
	switch {
	case (least == nil || f >= *least) && (most == nil || f <= *most):
		return ""
	case most == nil:
		return "at least " + text(least)
	case least == nil:
		return "at most " + text(most)
	}
	return "from " + text(least) + " to " + text(most)
}
