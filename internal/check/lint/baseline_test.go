package lint_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/check/choices/choicestest"
	"github.com/tagplane/tagplane/internal/check/lint"
	"github.com/tagplane/tagplane/internal/source"
)

const (
	oldEstate = `
accounts: [{name: vc, type: vsphere, regions: [dc]}]
computes: [{name: c, region: vc/dc, tags: ["env:dev", spare]}]
zones: [{name: z, region: vc/dc}]
projects: [{name: p, zones: [z]}]`
	oldTemplate = `
inputs: {env: {enum: [dev, qa]}, idle: {}}
resources:
  vm: {type: Cloud.Machine, properties: {name: '${input.gone}', constraints: ['env:${input.env}']}}`
)

func asItIs(file string) string { return file }

// The saved baseline has the findings of testdata/rules, and must keep excusing
// each of them in every later release, whatever becomes of their messages.
func TestVersion1StillExcusesItsFindings(t *testing.T) {
	saved, err := os.ReadFile("testdata/baseline-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	baseline, err := lint.ParseBaseline(source.File{Text: saved})
	if err != nil || string(baseline.JSON()) != string(saved) {
		t.Fatalf("the baseline does not read back: %v", err)
	}
	var all lint.Report
	paths, _ := filepath.Glob("testdata/rules/*.txtar")
	for _, path := range paths {
		for _, f := range lintArchive(t, readArchive(t, path)).Findings {
			f.File = filepath.Base(path) + "/" + f.File
			all.Findings = append(all.Findings, f)
		}
	}
	const nowChecked = 2 // inputs of free text
	today := lint.NewBaseline(all.Findings, asItIs).JSON()
	if all.ApplyBaseline(baseline, asItIs); all.Summary.StaleBaseline != nowChecked || all.Summary.Baselined == 0 {
		t.Errorf("%d entries match nothing (-saved +today):\n%s", all.Summary.StaleBaseline, cmp.Diff(string(saved), string(today)))
	}
}

func TestABaselineExcusesOnlyWhatItKnows(t *testing.T) {
	check := func(edit func(string) string) *lint.Report {
		return run(t, choicestest.Inventory(t, edit(oldEstate)), []*choices.File{choicestest.File("t.yaml", edit(oldTemplate))}, lint.Options{})
	}
	baseline := lint.NewBaseline(check(asItIs).Findings, asItIs)
	for name, test := range map[string]struct {
		from, to     string
		fresh, stale int
	}{
		"unchanged":            {},
		"lines moved":          {from: "\n", to: "\n\n# a comment\n"},
		"another dead choice":  {from: "qa]", to: "qa, uat]", fresh: 1},
		"another project":      {from: "[z]}]", to: "[z]}, {name: q, zones: [z]}]", fresh: 1},
		"the same slip, again": {from: "name: '${input.gone}'", to: "name: '${input.gone}', also: '${input.gone}'", fresh: 1},
		"a hint appears":       {from: "idle: {}", to: "idle: {}, gond: {}", fresh: 1}, // only that it is unused
		"mended":               {from: ", qa]", to: "]", stale: 1},
	} {
		report := check(func(text string) string { return strings.ReplaceAll(text, test.from, test.to) })
		if report.ApplyBaseline(baseline, asItIs); len(report.Findings) != test.fresh || report.Summary.StaleBaseline != test.stale {
			t.Errorf("%s: %d stale entries, and the new findings %+v", name, report.Summary.StaleBaseline, report.Findings)
		}
	}
}

func FuzzParseBaseline(f *testing.F) {
	f.Add(`{"version": 1, "findings": [{"file": "a", "rule": "b", "object": "c\n", "fact": 1.10, "when": "a=b"}]}`)
	f.Add(`{"version": 1, "findings": [1, null]}`)
	f.Add(`version: 2`)
	f.Fuzz(func(t *testing.T, text string) {
		first, err := lint.ParseBaseline(source.File{Text: []byte(strings.ToValidUTF8(text, ""))})
		if err != nil {
			return
		}
		if again, err := lint.ParseBaseline(source.File{Text: first.JSON()}); err != nil || string(again.JSON()) != string(first.JSON()) {
			t.Errorf("%s does not read back: %v", first.JSON(), err)
		}
	})
}

// No template stops the linter, however broken it is.
func FuzzLint(f *testing.F) {
	f.Add(oldTemplate)
	f.Add("resources:\n  a: {type: Cloud.Machine, properties: {storage: 1, constraints: ['${input.x}', a:soft], tags: [a, a:b]}}\ninputs: {x: {}}")
	inv := choicestest.Inventory(f, oldEstate)
	f.Fuzz(func(t *testing.T, text string) {
		file := choicestest.File("t.yaml", strings.ToValidUTF8(text, ""))
		if report := run(t, inv, []*choices.File{file}, lint.Options{Options: choices.Options{Limit: 8}}); file.Template == nil &&
			report.Summary.Errors+report.Summary.Suppressed == 0 {
			t.Error("a broken file gave no error")
		}
	})
}
