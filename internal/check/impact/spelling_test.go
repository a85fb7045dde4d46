package impact

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/check/choices/choicestest"
	"github.com/tagplane/tagplane/internal/testkit"
)

// Ways to make a constraint from the inputs s, which is free text, and n, a number.
var (
	solvable = []string{
		`env:${input.s}`, `${"env:" + input.s}`, `${"env:" + to_lower(input.s)}`, `${to_lower("ENV:" + trim(input.s))}`,
		`${format("env:%s", input.s)}`, `${join(["env", input.s], ":")}`, `${input.s}`, `${variable.tag}`, `${self.wanted}`,
		`${input.s == "b" ? "env:b" : "env:a"}`, `${{"a": "env:a", "c": "env:c"}[input.s]}`, `${contains(["b", "c"], input.s) ? "ssd" : ""}`,
		`${input.n > 2 ? "env:c" : "env:a"}`, `${input.n == 700 ? "ssd" : ""}`, `${input.n < 500 ? "" : "env:" + input.s}`,
		`${input.s != "a" ? (input.n >= 9 ? "ssd" : "") : "env:" + input.s}`, `${map_by([input.s], x => "env:" + x)}`,
	}
	unsolvable = []string{`env:${substring(input.s + "-", 0, 1)}`, `env:${split(input.s, "-")[0]}`, `${input.n % 2 == 0 ? "env:b" : "env:c"}`, `${replace(input.s, "-", ":")}`}
)

// However a constraint is spelt, impact fails if a simulation of some values does.
func TestNoSpellingOfAConstraintHidesABreak(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		spellings := rapid.SliceOfN(rapid.SampledFrom(slices.Concat(solvable, unsolvable)), 1, 2).Draw(t, "spellings")
		written, _ := json.Marshal(spellings)
		file := choicestest.File("t.yaml", fmt.Sprintf(`
inputs: {s: {type: string%s}, n: {type: integer, minimum: 1, maximum: 1000, default: 1}}
variables: {tag: 'env:${input.s}'}
resources: {vm: {type: Cloud.Machine, properties: {wanted: 'env:${input.s}', constraints: %s}}}`,
			rapid.SampledFrom([]string{"", ", default: a"}).Draw(t, "default"), written))
		before, after := choicestest.RandomInventory(t), choicestest.RandomInventory(t)
		report := run(t, before, after, []*choices.File{file}, "p")
		isSolvable := !slices.ContainsFunc(spellings, func(s string) bool { return slices.Contains(unsolvable, s) })
		if isSolvable && report.Summary.NotChecked > 0 {
			t.Fatalf("not checked: %v", report.NotChecked)
		}
		breaks := func(inputs choices.Inputs) bool {
			return choicestest.Place(t, before, file, "p", inputs).Placed && !choicestest.Place(t, after, file, "p", inputs).Placed
		}
		for _, s := range strings.Fields("a b c B ssd env:b env-c c-1 none") {
			for _, n := range []string{"1", "2", "9", "700"} {
				inputs := choices.Inputs{"s": []byte(`"` + s + `"`), "n": []byte(n)}
				if breaks(inputs) && (!report.Fails() || isSolvable && report.Summary.Broken == 0) {
					t.Fatalf("%v breaks, but: %s", inputs, report.Headline())
				}
			}
		}
		for _, change := range report.Changes {
			if change.Kind == Broken && !breaks(change.Inputs) {
				t.Fatalf("%v does not break", change.Inputs)
			}
		}
	})
}
