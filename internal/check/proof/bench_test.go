//go:build unix

package proof_test

import (
	"bytes"
	"flag"
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/check/choices/choicestest"
	"github.com/tagplane/tagplane/internal/check/lint"
	"github.com/tagplane/tagplane/internal/check/proof"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

var templates = flag.Int("templates", 500, "how many templates the benchmark has")

// largeExpectations has each claim and each way of choosing. About half are violated, in most templates.
func largeExpectations() string {
	entries := []string{
		"for: {resources: [db]}, always: {compute: ['!gpu']}",
		"for: {tags: ['data:card']}, always: {compute: ['tier:gold'], storage: ['disk:fast']}",
		"for: {tags: ['!data:card']}, always: {compute: ['!gpu']}",
		"for: {tags: ['backup:daily']}, always: {compute: ['env:prod']}",
		"for: {asks: [gpu]}, always: {compute: [gpu]}",
		"for: {asks: ['tier:gold']}, always: {compute: ['tier:gold']}",
		"for: {inputs: {env: prod}}, always: {compute: ['env:prod']}",
		"for: {inputs: {env: dev}}, always: {compute: ['!env:prod']}",
		"always: {network: ['net:app']}",
		"always: {compute: [{exists: rack}]}",
		"for: {resources: [db]}, always: {storage: ['disk:fast']}",
		"for: {resources: [db]}, apart: {by: rack}",
		"for: {templates: ['t1*.yaml']}, apart: {}",
		"for: {projects: [p1], templates: ['t*1.yaml']}, placed: false",
		"for: {tags: ['data:card']}, placed: true",
		"for: {projects: [p2]}, placed: true",
	}
	for p := range 4 {
		entries = append(entries, fmt.Sprintf("for: {tags: ['team:t%d']}, always: {compute: ['!pod:%[1]d']}", p))
	}
	var text strings.Builder
	text.WriteString("expectations:")
	for i, entry := range entries {
		fmt.Fprintf(&text, "\n  - {name: e%d, %s}", i, entry)
	}
	return text.String()
}

// large returns n templates, of which one in ten has card data, and 40 machines for each.
// Unless they are alike, no two of them make the same request.
func large(b *testing.B, n int, alike bool) (*inventory.Inventory, []*choices.File) {
	inv := choicestest.Inventory(b, choicestest.LargeInventory())
	var files []*choices.File
	for i, file := range choicestest.LargeTemplates(n) {
		if i%10 == 3 {
			file.Text = bytes.Replace(file.Text, []byte("      flavor: large\n"), []byte("      flavor: large\n      tags: [{key: data, value: card}]\n"), 1)
		}
		if !alike {
			file.Text = bytes.ReplaceAll(file.Text, []byte("{tag: '!gpu'}"), fmt.Appendf(nil, "{tag: '!gpu'}, {tag: '!rack:r%d'}", i))
		}
		files = append(files, choices.Parse(file))
	}
	for i := range 40 * n {
		compute := &inv.Computes[i*7%len(inv.Computes)]
		inv.Machines = append(inv.Machines, inventory.Machine{
			Meta: inventory.Meta{Name: fmt.Sprint("m", i)}, Region: compute.Region, Compute: compute.Name, Project: fmt.Sprint("p", i/4%20),
			Deployment: fmt.Sprint("d", i/4), Template: fmt.Sprintf("t%d.yaml", i/4%n), Resource: []string{"web", "db"}[i%2],
			Networks: []string{"app"}, StorageProfiles: []string{"fast"}, Tags: tag.Set{{Key: "data", Value: []string{"card", "open", "open"}[i/4%3]}},
		})
	}
	return inv, files
}

// BenchmarkCheckAgainstLint has 20 expectations over 500 templates in 20 projects, with
// 2,000 computes and 20,000 machines, and over a tenth of the templates and machines.
func BenchmarkCheckAgainstLint(b *testing.B) {
	b.Run("alike", func(b *testing.B) { againstLint(b, true) })
	b.Run("distinct", func(b *testing.B) { againstLint(b, false) })
}

// cpuTime is steadier than the clock on a busy machine. Lint and check both use every processor.
func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func againstLint(b *testing.B, alike bool) {
	list := parse(b, largeExpectations())
	inv, files := large(b, *templates, alike)
	smallInv, smallFiles := large(b, *templates/10, alike)
	var linting, checking, checkingSmall time.Duration
	timed := func(total *time.Duration, work func() error) {
		start := cpuTime(b)
		if err := work(); err != nil {
			b.Fatal(err)
		}
		*total += cpuTime(b) - start
	}
	prove := func(inv *inventory.Inventory, files []*choices.File) func() error {
		return func() error {
			_, err := proof.Run(b.Context(), inv, list, files, proof.Options{})
			return err
		}
	}
	for b.Loop() {
		timed(&checkingSmall, prove(smallInv, smallFiles))
		timed(&checking, prove(inv, files))
		timed(&linting, func() error {
			_, err := lint.Run(b.Context(), inv, files, lint.Options{})
			return err
		})
	}
	b.ReportMetric(checking.Seconds()/float64(b.N), "cpu-s")
	b.ReportMetric(checking.Seconds()/linting.Seconds(), "x-lint")
	b.ReportMetric(checking.Seconds()/checkingSmall.Seconds(), "x-tenth")
}
