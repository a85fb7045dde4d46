// Package reporttext prints a placement report for people to read.
package reporttext

import (
	"fmt"
	"io"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/report"
	"github.com/tagplane/tagplane/internal/words"
	"github.com/tagplane/tagplane/placement"
)

// Options say how to print.
type Options struct {
	Styles console.Styles
	Width  int
	// AllZones lists each zone, however many there are.
	AllZones bool
}

// Write prints doc: failures first, each with its cause, then what was placed.
func Write(w io.Writer, doc *report.Document, options Options) error {
	p := &printer{Options: options, doc: doc}
	if doc.Status == placement.Placed {
		p.summary()
	}
	all := sections(doc)
	for _, status := range []placement.Status{placement.Failed, placement.Placed} {
		for _, s := range all {
			if s.status() == status {
				p.section(s)
			}
		}
	}
	p.skipped()
	p.tags()
	p.lease()
	if doc.Status != placement.Placed {
		p.gap()
		p.summary()
	}
	_, err := io.WriteString(w, p.out.String())
	return err
}

type printer struct {
	Options
	doc *report.Document
	out strings.Builder
}

func (p *printer) gap() {
	if p.out.Len() > 0 {
		p.out.WriteByte('\n')
	}
}

// paragraph wraps text, indenting the lines after the first a little more.
func (p *printer) paragraph(indent, text string) {
	lines := console.Wrap(text, p.Width-len(indent)-2)
	p.out.WriteString(indent + strings.Join(lines, "\n  "+indent) + "\n")
}

func (p *printer) table(indent string) *console.Table {
	return &console.Table{Indent: indent, Width: p.Width}
}

func (p *printer) summary() {
	counts := map[placement.Status]int{}
	for _, r := range p.doc.Resources {
		counts[r.Status]++
	}
	subject := console.Safe(filepath.Base(p.doc.Template) + " in the project " + p.doc.Project)
	if p.doc.Status == placement.Placed {
		p.paragraph("", fmt.Sprintf("%s %s, %s", p.Styles.Good("placed:"), subject, words.Count(counts[placement.Placed], "resource")))
	} else if failed := counts[placement.Failed]; failed > 0 {
		p.paragraph("", fmt.Sprintf("%s %s, %s of %s not placed", p.Styles.Bad("failed:"), subject,
			words.Number(failed), words.Count(failed+counts[placement.Placed], "resource")))
	} else {
		p.paragraph("", p.Styles.Bad("failed:")+" "+subject+" has a place, but could not be tagged")
	}
}

// section is a group, or a run of one resource's instances that are groups of
// their own with the same verdicts.
type section []*report.Resource

func (s section) status() placement.Status { return s[0].Status }

func sections(doc *report.Document) []section {
	var groups []section
	for i := range doc.Resources {
		r := &doc.Resources[i]
		for len(groups) <= r.Group {
			groups = append(groups, nil)
		}
		groups[r.Group] = append(groups[r.Group], r)
	}
	var merged []section
	for _, g := range groups {
		switch last := len(merged) - 1; {
		case len(g) == 0:
		case last >= 0 && len(g) == 1 && merged[last].names() == baseName(g[0]) && slices.Equal(merged[last][0].Zones, g[0].Zones):
			merged[last] = append(merged[last], g...)
		default:
			merged = append(merged, g)
		}
	}
	return merged
}

func baseName(r *report.Resource) string {
	if at := strings.LastIndexByte(r.Name, '['); at > 0 && strings.HasSuffix(r.Name, "]") {
		return r.Name[:at]
	}
	return r.Name
}

func (s section) names() string {
	if baseName(s[0]) == baseName(s[len(s)-1]) {
		return baseName(s[0])
	}
	names := make([]string, len(s))
	for i, r := range s {
		names[i] = baseName(r)
	}
	return words.Some(slices.Compact(names), 5)
}

// runs splits a section into instances that have the same to say.
func (s section) runs() []section {
	var runs []section
	for _, r := range s {
		if last := len(runs) - 1; last >= 0 && alike(runs[last][0], r) {
			runs[last] = append(runs[last], r)
		} else {
			runs = append(runs, section{r})
		}
	}
	return runs
}

func alike(a, b *report.Resource) bool {
	return baseName(a) == baseName(b) && reflect.DeepEqual(facts(a), facts(b)) && slices.Equal(a.Constraints, b.Constraints)
}

// label names a run: "app", "app[0], app[1]" or "app[0] to app[7]".
func (s section) label() string {
	first, last := s[0].Name, s[len(s)-1].Name
	switch len(s) {
	case 1:
		return console.Safe(first)
	case 2:
		return console.Safe(first + ", " + last)
	}
	return console.Safe(first + " to " + last)
}

func (p *printer) section(s section) {
	at := slices.IndexFunc(p.doc.Failures, func(f report.Failure) bool { return f.Group == s[0].Group })
	if at >= 0 {
		p.cause(&p.doc.Failures[at])
	}
	for _, run := range s.runs() {
		// In a failed group, a resource that asks for nothing has nothing to show.
		if at < 0 || len(run[0].Constraints) > 0 {
			p.resource(run)
		}
	}
	p.zones(s)
	if at >= 0 {
		p.fixes(&p.doc.Failures[at])
	}
}

func (p *printer) skipped() {
	var skipped section
	for i := range p.doc.Resources {
		if r := &p.doc.Resources[i]; r.Status == placement.Skipped {
			skipped = append(skipped, r)
		}
	}
	if len(skipped) == 0 {
		return
	}
	p.gap()
	p.paragraph("", p.Styles.Bold("skipped")+p.Styles.Dim(" (evaluated, but not placed)"))
	t := p.table("  ")
	for _, run := range skipped.runs() {
		t.Row(run.label(), console.Safe(string(run[0].Type)))
	}
	p.out.WriteString(t.String())
}

func (p *printer) lease() {
	l := p.doc.Lease
	if l == nil || p.doc.Status != placement.Placed {
		return
	}
	var terms []string
	add := func(days *int64, format string) {
		if days != nil {
			terms = append(terms, fmt.Sprintf(format, words.Count(*days, "day")))
		}
	}
	add(l.MaxDays, "%s at a time")
	add(l.MaxTotalDays, "%s in all")
	add(l.GraceDays, "%s of grace")
	if terms == nil {
		terms = []string{"no bounds"}
	}
	p.gap()
	p.paragraph("", p.Styles.Bold("lease")+"  "+strings.Join(terms, ", ")+" ("+console.Safe(strings.Join(l.Policies, ", "))+")")
}
