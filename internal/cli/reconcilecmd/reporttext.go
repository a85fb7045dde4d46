package reconcilecmd

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/tagsync/compliance"
)

// maxListed bounds each list of the text, which is a summary.
const maxListed = 20

func writeReport(w io.Writer, style console.Styles, width int, report *compliance.Report) error {
	p := page{bufio.NewWriter(w), style, width}
	p.line(p.Bold(console.Safe(report.Headline())))
	if len(report.NotCovered) > 0 {
		p.line("\nNot covered:")
	}
	for _, gap := range report.NotCovered {
		p.paragraph("  ", fmt.Sprintf("%s: %s: %s", gap.Account, gap.What, gap.Reason))
	}
	if len(report.Keys) > 0 {
		p.totals(report.Totals)
	}
	p.faults(report)
	p.exemptions(report.Exemptions)
	p.spellings(report.Spellings)
	return p.Flush()
}

func (p page) table(title string, table *console.Table, left int, where string) {
	table.Indent = "  "
	table.Width = p.width
	p.line("\n", title, "\n", strings.TrimSuffix(table.String(), "\n"))
	if left > 0 {
		p.line(p.Dim(fmt.Sprintf("  and %s more; see %s", words.Number(left), where)))
	}
}

func (p page) totals(totals compliance.Totals) {
	const barWidth = 20
	for _, breakdown := range totals.Breakdowns() {
		if len(breakdown.Groups) == 0 {
			continue
		}
		var table console.Table
		shown := breakdown.Groups[:min(len(breakdown.Groups), maxListed)]
		for _, g := range shown {
			percent, _ := g.Percent()
			filled := int(percent * barWidth / 100)
			counts := fmt.Sprintf("%s of %s", words.Number(g.Compliant), words.Number(g.Resources-g.Exempt))
			if g.Exempt > 0 {
				counts += fmt.Sprintf(", and %s exempt", words.Number(g.Exempt))
			}
			bar := p.Good(strings.Repeat("█", filled)) + p.Dim(strings.Repeat("░", barWidth-filled))
			table.Row(console.Safe(g.Label()), bar, fmt.Sprintf("%5s", g.Share()), counts)
		}
		p.table("By "+breakdown.By+":", &table, len(breakdown.Groups)-len(shown), "-o json")
	}
}

func (p page) faults(report *compliance.Report) {
	faulty := report.Faulty(maxListed)
	if len(faulty) == 0 {
		return
	}
	var table console.Table
	for _, r := range faulty {
		var faults []string
		if len(r.Missing) > 0 {
			faults = append(faults, "lacks "+strings.Join(r.Missing, ", "))
		}
		if len(r.Invalid) > 0 {
			faults = append(faults, "not allowed: "+strings.Join(r.Invalid.Strings(), ", "))
		}
		table.Row(console.Safe(r.Account), console.Safe(r.Type), console.Safe(cmp.Or(r.Name, r.ID)), console.Safe(strings.Join(faults, "; ")))
	}
	p.table("Not compliant:", &table, report.Totals.NonCompliant-len(faulty), "-o csv")
}

func (p page) exemptions(exemptions []compliance.Exemption) {
	if len(exemptions) == 0 {
		return
	}
	var table console.Table
	for _, e := range exemptions {
		term := "until " + e.Until
		if e.Ended {
			term = p.Bad("ended " + e.Until)
		}
		table.Row(console.Safe(e.Key), term, words.Count(e.Resources, "resource"), console.Safe(e.Reason))
	}
	p.table("Exemptions:", &table, 0, "")
}

func (p page) spellings(spellings []compliance.Spelling) {
	if len(spellings) == 0 {
		return
	}
	uses := func(s compliance.Spelling) (n int) {
		for _, v := range s.Variants {
			n += v.Count
		}
		return n
	}
	shown := slices.SortedStableFunc(slices.Values(spellings), func(a, b compliance.Spelling) int { return uses(b) - uses(a) })
	shown = shown[:min(len(shown), maxListed)]
	var table console.Table
	for _, s := range shown {
		var variants []string
		for _, v := range s.Variants {
			note := words.Number(v.Count)
			if v.Places {
				note += ", places requests"
			}
			variants = append(variants, fmt.Sprintf("%s (%s)", v.Tag, note))
		}
		table.Row(console.Safe(s.Suggested), console.Safe(strings.Join(variants, ", ")))
	}
	p.table("Spellings, which -o rules mends:", &table, len(spellings)-len(shown), "-o json")
}
