package reporttext

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/report"
)

// cause leads a failure, in the form that editors and CI logs link from.
func (p *printer) cause(f *report.Failure) {
	p.gap()
	heading := p.Styles.Bad("error:") + " " + console.Safe(f.Resource) + " cannot be placed"
	if place := f.At.String(); place != "" {
		heading = p.Styles.Bold(console.Safe(place)+":") + " " + heading
	}
	p.paragraph("", heading)
	for _, line := range console.Wrap(console.Safe(f.Message), p.Width-2) {
		p.out.WriteString("  " + line + "\n")
	}
	line := strings.TrimLeft(f.Excerpt, " ")
	number := strconv.Itoa(f.At.Line)
	column := f.At.Column - 1 - (len(f.Excerpt) - len(line))
	if line == "" || column < 0 || console.Columns(line)+len(number)+len("   | ") > p.Width {
		return
	}
	fmt.Fprintf(&p.out, "\n  %s %s\n", p.Styles.Dim(number+" |"), console.Safe(line))
	fmt.Fprintf(&p.out, "  %s %s%s\n", p.Styles.Dim(strings.Repeat(" ", len(number))+" |"), strings.Repeat(" ", column), p.Styles.Bad("^"))
}

func (p *printer) fixes(f *report.Failure) {
	t := p.table("  ")
	count := 0
	for _, message := range p.doc.Suggestions(f.Group) {
		count++
		t.Row(strconv.Itoa(count)+".", console.Safe(message))
	}
	if count > 0 {
		p.gap()
		p.paragraph("", p.Styles.Bold("fixes")+", each proved by placing again")
		p.out.WriteString(t.String())
	}
	if f.Advice != "" {
		p.gap()
		p.paragraph("", p.Styles.Bold("help:")+" "+console.Safe(f.Advice))
	}
	if f.SearchStopped {
		p.paragraph("  ", p.Styles.Dim("The search for fixes ran out of attempts; there may be others."))
	}
}
