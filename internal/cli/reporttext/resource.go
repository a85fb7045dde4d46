package reporttext

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/report"
	"github.com/tagplane/tagplane/placement"
)

// labelWidth lines up what follows the label of every row under a resource.
const labelWidth = len(placement.Overridden)

func pad(label string) string {
	return label + strings.Repeat(" ", max(labelWidth-console.Columns(label), 0))
}

func (p *printer) resource(run report.Section) {
	r := run[0]
	p.gap()
	p.paragraph("", p.Styles.Bold(console.Safe(run.Label()))+"  "+p.Styles.Dim(console.Safe(string(r.Type))))
	t := p.table("  ")
	for _, f := range r.Facts() {
		value := console.Safe(f.Value)
		if f.Aside != "" {
			value += " (" + console.Safe(f.Aside) + ")"
		}
		t.Row(pad(p.Styles.Dim(f.Name)), value)
	}
	p.out.WriteString(t.String())
	p.constraints(r)
}

func (p *printer) constraints(r *report.Resource) {
	t := p.table("  ")
	var hints []string
	for _, c := range r.Constraints {
		strength := "hard"
		if !c.Hard {
			strength = "soft"
		}
		if c.Weight > 1 {
			strength += fmt.Sprintf(" x%d", c.Weight)
		}
		origin := strength + ", " + string(c.Source)
		// A machine also asks for things of its disks and its network.
		if r.Type.Kind() == placement.Machine && c.Class != placement.OnCompute.String() {
			origin += ", " + c.Class
		}
		if c.Detail != "" {
			origin += ": " + console.Safe(c.Detail)
		}
		t.Row(pad(p.standing(c)), console.Safe(c.Tag), origin)
		saidAbove := slices.ContainsFunc(p.doc.Failures, func(f report.Failure) bool { return strings.HasSuffix(f.Message, c.Hint) })
		if c.Hint != "" && !saidAbove {
			hints = append(hints, c.Hint)
		}
	}
	p.out.WriteString(t.String())
	t = p.table("  ")
	for _, hint := range hints {
		t.Row(pad(p.Styles.Caution("note")), console.Safe(hint))
	}
	p.out.WriteString(t.String())
}

func (p *printer) standing(c report.Constraint) string {
	switch text := string(c.Status); {
	case c.Status == placement.Met:
		return p.Styles.Good(text)
	case c.Status == placement.Unmet && c.Hard:
		return p.Styles.Bad(text)
	default:
		return p.Styles.Caution(text)
	}
}
