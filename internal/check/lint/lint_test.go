package lint_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
	"pgregory.net/rapid"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/check/choices/choicestest"
	"github.com/tagplane/tagplane/internal/check/lint"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/testkit"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
)

func run(t choicestest.Failer, inv *inventory.Inventory, files []*choices.File, options lint.Options) *lint.Report {
	t.Helper()
	report, err := lint.Run(context.Background(), inv, files, options)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// lintArchive lints an inventory.yaml, if there is one, and the other YAML files.
func lintArchive(t *testing.T, archive *txtar.Archive) *lint.Report {
	var inv *inventory.Inventory
	var files []*choices.File
	options := lint.Options{Options: choices.Options{Limit: 12}}
	// The samples leave out what they are not about, such as images.
	if !strings.Contains(string(archive.Files[0].Data), "target: aria") {
		options.Disable = []lint.RuleID{lint.AriaSchema}
	}
	for _, file := range archive.Files {
		if file.Name == "inventory.yaml" {
			inv, options.InventoryFiles = choicestest.Inventory(t, string(file.Data)), []source.File{{Name: file.Name, Text: file.Data}}
		} else if file.Name != "want" {
			files = append(files, choicestest.File(file.Name, string(file.Data)))
		}
	}
	return run(t, inv, files, options)
}

func readArchive(t *testing.T, path string) *txtar.Archive {
	archive, err := txtar.ParseFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return archive
}

func inBrief(report *lint.Report) string {
	var text strings.Builder
	for _, f := range report.Findings {
		fmt.Fprintf(&text, "%s:%d %s: %s\n", f.File, f.Line, f.Rule, f.Message)
	}
	for _, row := range report.Grid {
		for _, cell := range row.Cells {
			fmt.Fprintf(&text, "%s in %s: %s, %d of %d fail %v\n", row.File, cell.Project, cell.Status, cell.Failed, cell.Tried, cell.Inputs.Settings())
		}
	}
	return text.String()
}

// Each archive ends in the file "want". UPDATE_SCRIPTS=1 rewrites it.
func TestRules(t *testing.T) {
	paths, _ := filepath.Glob("testdata/rules/*.txtar")
	var all string
	for _, path := range paths {
		archive := readArchive(t, path)
		got, want := inBrief(lintArchive(t, archive)), &archive.Files[len(archive.Files)-1]
		if all += got; os.Getenv("UPDATE_SCRIPTS") != "" {
			want.Data = []byte(got)
			if err := os.WriteFile(path, txtar.Format(archive), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if diff := cmp.Diff(string(want.Data), got); diff != "" {
			t.Errorf("%s:\n%s", path, diff)
		}
	}
	for _, name := range lint.RuleNames() {
		if !strings.Contains(all, " "+name+": ") {
			t.Errorf("no sample shows the rule %s", name)
		}
	}
}

func TestTheManualHasEveryRuleAndNoOther(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/lint.md")
	if err != nil {
		t.Fatal(err)
	}
	var got, want []string
	for line := range strings.Lines(string(manual)) {
		if cells := strings.Split(line, " | "); len(cells) > 2 && (cells[1] == string(diag.Error) || cells[1] == string(diag.Warning)) {
			got = append(got, strings.Trim(cells[0], "| `")+" "+cells[1])
		}
	}
	for _, rule := range lint.Rules() {
		want = append(want, fmt.Sprint(rule.ID, " ", rule.Severity))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// Against placing every combination the plain way: a finding's inputs reproduce
// it, and the findings' conditions fit exactly the combinations that fail.
func TestUnplaceableAgreesWithTryingEverything(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		inv, file := choicestest.RandomInventory(t), choicestest.RandomTemplate(t)
		project := rapid.SampledFrom([]string{"p", "q"}).Draw(t, "project")
		report := run(t, inv, []*choices.File{file}, lint.Options{Options: choices.Options{Projects: []string{project}}})
		findings := slices.DeleteFunc(report.Findings, func(f lint.Finding) bool { return f.Rule != lint.Unplaceable })
		for _, f := range findings {
			if !slices.ContainsFunc(choicestest.Place(t, inv, file, f.Project, f.Inputs).Resources, func(p placement.Placement) bool {
				return p.ID.Name == f.Resource && p.Status == placement.Failed
			}) {
				t.Fatalf("%v does not reproduce: %s", f.Inputs, f.Message)
			}
		}
		for _, inputs := range choicestest.Combinations() {
			reported := slices.ContainsFunc(findings, func(f lint.Finding) bool { return choicestest.Fits(f.When, inputs) })
			if placed := choicestest.Place(t, inv, file, project, inputs).Placed; placed == reported {
				t.Fatalf("with %v placed is %v, but the findings are %v", inputs, placed, findings)
			}
		}
		if failed := report.Grid[0].Cells[0].Status == lint.Failed; failed != (len(findings) > 0) {
			t.Fatalf("the cell is %+v with %d findings", report.Grid[0].Cells[0], len(findings))
		}
	})
}

func TestPublicTemplatesHaveNoErrors(t *testing.T) {
	found := choices.Find(nil, testkit.PublicData(t, "templates"))
	report := run(t, nil, found.Files, lint.Options{Options: choices.Options{Limit: 200}})
	if len(found.Files) < 60 || found.Problems != nil {
		t.Fatalf("read %d templates: %v", len(found.Files), found.Problems)
	}
	for _, f := range report.Findings {
		if f.Severity == diag.Error {
			t.Errorf("%s: %s", f.Pos, f.Message)
		}
	}
}

// BenchmarkLint includes parsing the inventory and the templates.
func BenchmarkLint(b *testing.B) {
	estate := choicestest.LargeInventory()
	for _, n := range []int{50, 500} {
		b.Run(fmt.Sprint("templates=", n), func(b *testing.B) {
			texts := choicestest.LargeTemplates(n)
			for b.Loop() {
				files := make([]*choices.File, n)
				for i, text := range texts {
					files[i] = choices.Parse(text)
				}
				summary := run(b, choicestest.Inventory(b, estate), files, lint.Options{}).Summary
				b.ReportMetric(float64(summary.Placements), "placements")
				b.ReportMetric(float64(summary.Errors), "errors")
			}
		})
	}
}

// BenchmarkFailingChoices has a cause for each choice.
func BenchmarkFailingChoices(b *testing.B) {
	inv := choicestest.Inventory(b, choicestest.Hosts(100, "machine"))
	for _, n := range []int{400, 4000} {
		b.Run(fmt.Sprint("choices=", n), func(b *testing.B) {
			files := []*choices.File{choices.Parse(choicestest.ByHost(n))}
			for b.Loop() {
				b.ReportMetric(float64(run(b, inv, files, lint.Options{}).Summary.Errors), "errors")
			}
		})
	}
}
