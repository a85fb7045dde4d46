package template

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tagplane/tagplane/internal/template/expr"
	"github.com/tagplane/tagplane/tag"
)

// Vocabulary is what constraints, flavors and images can name in an inventory.
// Each list is sorted.
type Vocabulary struct{ Tags, Flavors, Images []string }

const (
	// standInPrefix and two more digits stand in for an input while it is traced.
	standInPrefix = "739155"
	// maxRange is the most whole numbers that are each tried without tracing.
	maxRange = 256
)

var anyStandIn = regexp.MustCompile(standInPrefix + `\d\d`)

// derivation works out which values of an input without a list can make a
// difference: those that make a name of the vocabulary, those that an expression
// compares it with, and one that is neither.
type derivation struct {
	expr.Trace
	input      *Input
	vocabulary *Vocabulary
	budget     *expr.Evaluator // for the input's checks
	// patterns are the names that held the stand-in, each once.
	patterns map[pattern]bool
	texts    map[string]bool
}

type pattern struct {
	text  string
	names *[]string
}

func newDerivation(in *Input, vocabulary *Vocabulary, budget *expr.Evaluator, depth int) *derivation {
	return &derivation{
		Trace: expr.Trace{StandIn: standInPrefix + strconv.Itoa(10+depth)},
		input: in, vocabulary: vocabulary, budget: budget, patterns: map[pattern]bool{}, texts: map[string]bool{},
	}
}

func (d *derivation) standIn() expr.Value {
	v := expr.Text(d.StandIn)
	if d.input.isNumber() {
		v, _ = v.Numeric()
	}
	return v
}

// observe takes in an evaluation with the stand-in.
func (d *derivation) observe(evaluation *Evaluation) {
	for i := range evaluation.Instances {
		in := &evaluation.Instances[i]
		d.match(in.Flavor, &d.vocabulary.Flavors)
		d.match(in.Image, &d.vocabulary.Images)
		for c := range in.AllConstraints() {
			for _, t := range append(tag.Set{c.Tag}, c.Choices...) {
				d.match(t.String(), &d.vocabulary.Tags)
			}
		}
	}
}

func (d *derivation) match(text string, names *[]string) {
	key := pattern{text, names}
	if !strings.Contains(text, d.StandIn) || d.patterns[key] {
		return
	}
	d.patterns[key] = true
	prefix := text[:anyStandIn.FindStringIndex(text)[0]]
	from, _ := slices.BinarySearch(*names, prefix)
	solve := d.solver(text)
	for _, name := range (*names)[from:] {
		if !strings.HasPrefix(name, prefix) {
			break
		}
		solve(name)
	}
}

// solver returns a function that notes what the input must be for a text with
// stand-ins to equal another. Those of other inputs match anything.
func (d *derivation) solver(text string) func(other string) {
	quoted := strings.Replace(regexp.QuoteMeta(text), d.StandIn, "(.*)", 1)
	quoted = anyStandIn.ReplaceAllLiteralString(quoted, ".*")
	// Where nothing parts two stand-ins, there are more ways to split a name than are tried.
	d.Opaque = d.Opaque || strings.Contains(quoted, ".*(.*)") || strings.Contains(quoted, "(.*).*")
	matcher, err := regexp.Compile("(?s)^" + quoted + "$")
	d.Opaque = d.Opaque || err != nil
	return func(other string) {
		if err != nil {
			return
		}
		if found := matcher.FindStringSubmatch(other); found != nil {
			d.texts[found[1]] = true
		}
	}
}

// values returns what to try beside known, and then one value that makes no name,
// which is null if the input takes none.
func (d *derivation) values(known []expr.Value) (values []expr.Value, arbitrary expr.Value) {
	for _, c := range d.Comparisons {
		d.solver(c.Pattern)(c.With)
		if bound, err := strconv.ParseFloat(c.With, 64); c.Ordered && err == nil {
			for _, near := range []float64{math.Ceil(bound - 1), math.Floor(bound + 1)} {
				d.texts[strconv.FormatFloat(near, 'f', -1, 64)] = true
			}
		}
	}
	var texts []string
	for text := range d.texts {
		if texts = append(texts, text); d.Cased {
			texts = append(texts, strings.ToLower(text), strings.ToUpper(text))
		}
	}
	slices.Sort(texts)
	seen := map[string]bool{}
	for _, v := range known {
		seen[v.Reveal()] = true
	}
	fresh := func(text string) (expr.Value, bool) {
		v, _ := d.input.convert(expr.Text(text), false)
		isNew := !seen[v.Reveal()] && !anyStandIn.MatchString(text) && d.input.accepts(v, d.budget)
		seen[v.Reveal()] = true
		return v, isNew
	}
	for _, text := range texts {
		if v, ok := fresh(text); ok {
			values = append(values, v)
		}
	}
	for _, text := range d.others(slices.Concat(known, values)) {
		if v, ok := fresh(text); ok {
			return values, v
		}
	}
	return values, expr.Value{}
}

// others returns texts that are likely to pass the input's checks, as they are close to ones that do.
func (d *derivation) others(accepted []expr.Value) []string {
	texts := []string{"other"}
	for _, v := range accepted {
		if number, ok := v.Int(); ok {
			texts = append(texts, strconv.FormatInt(number+1, 10), strconv.FormatInt(number-1, 10))
		}
		if text := v.Reveal(); text != "" && !d.input.isNumber() {
			for _, last := range []string{"x", "X", "0"} {
				texts = append(texts, text+last, strings.ToValidUTF8(text[:len(text)-1], "")+last)
			}
		}
	}
	return append(texts, "0", "1")
}

func (in *Input) isNumber() bool { return in.Type == Integer || in.Type == Number }

// IsRange reports whether the input offers each number between two ends.
func (in *Input) IsRange() bool { return in.isNumber() && in.Minimum != nil && in.Maximum != nil }

// wholeRange returns the numbers of a short range that known lacks.
func (in *Input) wholeRange(known []expr.Value) (values []expr.Value, ok bool) {
	if in.Type != Integer || !in.IsRange() || *in.Maximum-*in.Minimum > maxRange || math.Abs(*in.Maximum) > 1<<52 {
		return nil, false
	}
	for n := math.Ceil(*in.Minimum); n <= *in.Maximum; n++ {
		if v := expr.Number(n); !slices.ContainsFunc(known, v.Equal) {
			values = append(values, v)
		}
	}
	return values, true
}
