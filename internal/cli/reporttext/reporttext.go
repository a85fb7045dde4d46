// Package reporttext prints a placement report for people to read.
package reporttext

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/report"
	"github.com/tagplane/tagplane/placement"
)

// Options say how to print.
type Options struct {
	Styles console.Styles
	Width  int
	// AllZones lists each zone, however many there are.
	AllZones bool
}

// Write prints doc: lost requirements and failures first, each with its cause, then what was placed.
func Write(w io.Writer, doc *report.Document, options Options) error {
	p := &printer{Options: options, doc: doc}
	if doc.Status == placement.Placed {
		p.summary()
	}
	for _, slip := range doc.Slips() {
		p.paragraph("", p.Styles.Bad("lost:")+" "+console.Safe(slip.Error()))
	}
	all := doc.Sections()
	for _, status := range []placement.Status{placement.Failed, placement.Placed} {
		for _, s := range all {
			if s[0].Status == status {
				p.section(s)
			}
		}
	}
	if note := doc.SearchNote(); note != "" {
		p.gap()
		p.paragraph("", p.Styles.Caution("note:")+" "+console.Safe(note))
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
		answer := "placed:"
		if caveat := p.doc.Caveat(); caveat != "" {
			answer = "placed, but " + caveat + ":"
		}
		p.paragraph("", fmt.Sprintf("%s %s, %s", p.Styles.Graded(p.doc.Grade(), answer), subject, words.Count(counts[placement.Placed], "resource")))
	} else if failed := counts[placement.Failed]; failed > 0 {
		p.paragraph("", fmt.Sprintf("%s %s, %s of %s not placed", p.Styles.Bad("failed:"), subject,
			words.Number(failed), words.Count(failed+counts[placement.Placed], "resource")))
	} else {
		p.paragraph("", p.Styles.Bad("failed:")+" "+subject+" has a place, but "+p.doc.RefusedPart())
	}
}

func (p *printer) section(s report.Section) {
	at := slices.IndexFunc(p.doc.Failures, func(f report.Failure) bool { return f.Group == s[0].Group })
	if at >= 0 {
		p.cause(&p.doc.Failures[at])
	}
	for _, run := range s.Runs() {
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
	var skipped report.Section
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
	for _, run := range skipped.Runs() {
		t.Row(console.Safe(run.Label()), console.Safe(string(run[0].Type)))
	}
	p.out.WriteString(t.String())
}

func (p *printer) lease() {
	l := p.doc.Lease
	if l == nil || p.doc.Status != placement.Placed {
		return
	}
	p.gap()
	p.paragraph("", p.Styles.Bold("lease")+"  "+l.Terms()+" ("+console.Safe(strings.Join(l.Policies, ", "))+")")
}
