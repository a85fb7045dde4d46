// Package choicestest makes estates for the tests and benchmarks of lint and impact.
package choicestest

import (
	"encoding/json"
	"fmt"
	"strings"

	"pgregory.net/rapid"

	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
)

// Failer is a test, a benchmark or a property.
type Failer interface {
	Helper()
	Fatal(...any)
}

// Inventory parses one.
func Inventory(t Failer, text string) *inventory.Inventory {
	t.Helper()
	inv, err := inventory.Parse(inventory.File{Name: "inventory.yaml", Data: []byte(text)})
	if err != nil {
		t.Fatal(err)
	}
	return inv
}

// File parses a template, which may be broken.
func File(name, text string) *choices.File {
	return choices.Parse(source.File{Name: name, Text: []byte(text)})
}

func some(t *rapid.T, label string, items ...string) string {
	return "[" + strings.Join(rapid.SliceOfNDistinct(rapid.SampledFrom(items), 0, len(items), rapid.ID).Draw(t, label), ", ") + "]"
}

// RandomInventory draws a small inventory with the projects p and q.
func RandomInventory(t *rapid.T) *inventory.Inventory {
	tags := func() string { return some(t, "tags", "'env:a'", "'env:b'", "'env:c'", "ssd") }
	return Inventory(t, fmt.Sprintf(`
accounts: [{name: vc, type: vsphere, regions: [dc]}]
computes: [{name: c1, region: vc/dc, tags: %s}, {name: c2, region: vc/dc, tags: %s}, {name: c3, region: vc/dc, tags: %s}]
zones: [{name: y, region: vc/dc, computes: [c1]}, {name: z, region: vc/dc, tags: %s}]
flavors: %s
projects: [{name: p, zones: [y, z]}, {name: q, zones: [{name: z, limits: {machines: 2}}], constraints: {compute: %s}}]`,
		tags(), tags(), tags(), tags(), some(t, "flavors", "{name: s, region: vc/dc}", "{name: l, region: vc/dc}"), some(t, "imposed", "'env:a'")))
}

// RandomTemplate draws a template that reads some of the inputs in Combinations.
func RandomTemplate(t *rapid.T) *choices.File {
	machine := func() string {
		return fmt.Sprintf("{type: Cloud.Machine, properties: {count: %s, flavor: %s, constraints: %s}}",
			rapid.SampledFrom([]string{"1", "'${input.size}'", "'${input.fast ? 1 : 0}'"}).Draw(t, "count"),
			rapid.SampledFrom([]string{"null", "s", "'${input.flavor}'"}).Draw(t, "flavor"),
			some(t, "constraints", "'env:${input.env}'", `'${input.fast ? "ssd" : ""}'`, `'${input.fast ? "env:" + input.env : "env:b"}'`))
	}
	return File("t.yaml", `
inputs:
  env: {type: string, enum: [a, b, c], default: b}
  fast: {type: boolean}
  flavor: {type: string, oneOf: [{const: s}, {const: l}]}
  size: {type: integer, minimum: 1, maximum: 2}
resources:
  app: `+machine()+"\n  db: "+machine())
}

// Combinations returns every way to fill in a RandomTemplate.
func Combinations() (all []choices.Inputs) {
	for i := range 24 {
		pick := func(n int, values ...string) json.RawMessage { return json.RawMessage(values[n%len(values)]) }
		all = append(all, choices.Inputs{
			"env": pick(i, `"a"`, `"b"`, `"c"`), "fast": pick(i/3, "false", "true"), "flavor": pick(i/6, `"s"`, `"l"`), "size": pick(i/12, "1", "2"),
		})
	}
	return all
}

// Fits reports whether inputs meet a condition.
func Fits(when choices.Condition, inputs choices.Inputs) bool {
	for _, alternative := range when {
		fits := true
		for path, value := range alternative {
			fits = fits && string(inputs[path]) == string(value)
		}
		if fits {
			return true
		}
	}
	return when.Always()
}

// Place is the plain way: one evaluation and one placement, with nothing skipped.
func Place(t Failer, inv *inventory.Inventory, f *choices.File, project string, inputs choices.Inputs) *placement.Result {
	t.Helper()
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	data, err := json.Marshal(inputs)
	must(err)
	values, err := template.ValuesFromJSON(data)
	must(err)
	evaluation, err := f.Template.Evaluate(template.Options{Inputs: values})
	must(err)
	result, err := placement.NewIndex(inv).NewUsage().Place(placement.Request{Project: project, Resources: evaluation.Resources()})
	must(err)
	return result
}
