// Package capacitycmd has the commands that plan for capacity: drain and fit.
package capacitycmd

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/check/margin"
	"github.com/tagplane/tagplane/internal/cli/console"
)

// addMarginFlags adds --overcommit and --spare-hosts.
func addMarginFlags(cmd *cobra.Command) *margin.Margins {
	margins := new(margin.Margins)
	cmd.Flags().Var(overcommitFlag{margins}, "overcommit",
		"plan with `cpu=N,memory=N` where a zone enforces none (4 and 1), or allows more")
	cmd.Flags().Int64Var(&margins.SpareHosts, "spare-hosts", 0, "keep `N` hosts of each cluster free")
	return margins
}

type overcommitFlag struct{ *margin.Margins }

func (overcommitFlag) String() string { return "" }
func (overcommitFlag) Type() string   { return "string" }

func (f overcommitFlag) Set(text string) error {
	for part := range strings.SplitSeq(text, ",") {
		name, number, _ := strings.Cut(part, "=")
		factor, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
		target := map[string]*float64{"cpu": &f.CPU, "memory": &f.Memory, "memorymb": &f.Memory}[strings.ToLower(strings.TrimSpace(name))]
		if target == nil || err != nil || factor <= 0 {
			return fmt.Errorf("%q is not cpu=N or memory=N, with N above 0", part)
		}
		*target = factor
	}
	return f.Validate()
}

// page collects the text of an answer.
type page struct {
	console.Styles
	width int
	out   strings.Builder
}

func newPage(c *console.Console) *page { return &page{Styles: c.Styles(), width: c.Width()} }

// paragraph writes a label and users' text.
func (p *page) paragraph(label, text string) {
	p.out.WriteString(strings.Join(console.Wrap(label+" "+console.Safe(text), p.width-2), "\n  ") + "\n")
}

// table writes rows of users' text under a heading, unless there are none.
func (p *page) table(heading string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	t := console.Table{Indent: "  ", Width: p.width}
	for _, row := range rows {
		for i, cell := range row {
			row[i] = console.Safe(cell)
		}
		t.Row(row...)
	}
	p.out.WriteString("\n" + p.Bold(heading) + "\n" + t.String())
}

// finish adds what qualifies the answer, and prints the page.
func (p *page) finish(c *console.Console, notes, notChecked []string) error {
	if len(notes)+len(notChecked) > 0 {
		p.out.WriteByte('\n')
	}
	for _, text := range notChecked {
		p.paragraph(p.Caution("not checked:"), text)
	}
	for _, note := range notes {
		p.paragraph(p.Dim("note:"), note)
	}
	_, err := fmt.Fprint(c.Stdout, p.out.String())
	return err
}

// answer turns a no into its exit code, once it has been printed.
func answer(yes bool, printErr error) error {
	if printErr == nil && !yes {
		return console.ErrNo
	}
	return printErr
}
