package reconcilecmd

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
)

// page writes plans and runs for people. Flush reports any error in writing.
type page struct {
	*bufio.Writer
	console.Styles
	width int
}

func writePlan(w io.Writer, style console.Styles, width int, plan *reconcile.Plan) error {
	p := page{bufio.NewWriter(w), style, width}
	for _, step := range plan.Steps {
		p.resource(p.Caution("~"), step.Ref, "")
		p.changes(step.Changes, plan.Undoes != 0)
		p.line("")
	}
	p.findings("Conflicts, which are left as they are:", p.Bad("!"), plan.Conflicts)
	p.findings("Skipped:", p.Dim("="), plan.Skipped)
	p.paragraph("", planSummary(plan))
	return p.Flush()
}

func planSummary(plan *reconcile.Plan) string {
	summary := "No changes."
	if len(plan.Steps) > 0 {
		summary = fmt.Sprintf("Plan: %s to add, %s to change, %s to remove, on %s.",
			words.Number(plan.Count(reconcile.Add)),
			words.Number(plan.Count(reconcile.Update, reconcile.Overwrite, reconcile.Restore)),
			words.Number(plan.Count(reconcile.Remove)), words.Count(len(plan.Steps), "resource"))
	}
	var rest []string
	for _, part := range []struct {
		n    int
		text string
	}{
		{plan.Unchanged, words.Count(plan.Unchanged, "resource") + " in sync"},
		{len(plan.Conflicts), words.Count(len(plan.Conflicts), "conflict")},
		{len(plan.Skipped), words.Number(len(plan.Skipped)) + " skipped"},
		{len(plan.Failures), words.Count(len(plan.Failures), "failure") + " to read, so the plan is incomplete"},
	} {
		if part.n > 0 {
			rest = append(rest, part.text)
		}
	}
	if len(rest) == 0 {
		return summary + "\nOwner " + plan.Owner + "."
	}
	return summary + "\nOwner " + plan.Owner + ": " + strings.Join(rest, ", ") + "."
}

// writeOutcome ends an apply. The failures are left to the command's error.
func writeOutcome(w io.Writer, style console.Styles, width int, result *reconcile.Result) error {
	p := page{bufio.NewWriter(w), style, width}
	p.line("")
	var stale []reconcile.Finding
	for _, record := range result.With(reconcile.Stale) {
		stale = append(stale, reconcile.Finding{Ref: record.Ref, Reason: record.Reason})
	}
	p.findings("Changed after planning, and left as they are:", p.Bad("!"), stale)
	run := result.Run
	p.line(p.Graded(run.Grade(), fmt.Sprintf("Run %d %s:", run.ID, run.Ending())), " ", tally(run.Outcomes), ".")
	if run.Outcomes[reconcile.Applied] > 0 {
		p.line("To reverse it: tagplane tags undo ", fmt.Sprint(run.ID))
	}
	return p.Flush()
}

func writeRun(w io.Writer, style console.Styles, width int, result *reconcile.Result) error {
	p := page{bufio.NewWriter(w), style, width}
	run := result.Run
	for _, record := range result.WorstFirst() {
		mark := p.Dim("=")
		switch record.Outcome {
		case reconcile.Applied:
			mark = p.Caution("~")
		case reconcile.Failed, reconcile.Stale, reconcile.Intended:
			mark = p.Bad("!")
		}
		p.resource(mark, record.Ref, ": "+string(record.Outcome))
		if record.Reason != "" {
			p.paragraph("    ", record.Reason)
		}
		if record.Unsettled {
			p.paragraph("    ", "These may have been written; the next apply finds out:")
		}
		p.changes(record.Changes, run.Undoes != 0)
		p.line("")
	}
	about := fmt.Sprintf("Run %d for %s, started %s UTC", run.ID, run.Owner, run.Started.Format(time.DateTime))
	if run.Actor != "" {
		about += " by " + run.Actor
	}
	if run.Undoes != 0 {
		about += fmt.Sprintf(" to undo run %d", run.Undoes)
	}
	p.paragraph("", fmt.Sprintf("%s, %s: %s.", about, run.Ending(), tally(run.Outcomes)))
	return p.Flush()
}

func (p page) line(parts ...string) {
	for _, part := range parts {
		_, _ = p.WriteString(part)
	}
	_ = p.WriteByte('\n')
}

func (p page) paragraph(indent, text string) {
	for line := range strings.SplitSeq(text, "\n") {
		for _, wrapped := range console.Wrap(console.Safe(line), p.width-len(indent)) {
			p.line(indent, wrapped)
		}
	}
}

// resource heads a block. Names need not be unique, so the id follows.
func (p page) resource(mark string, ref reconcile.Ref, suffix string) {
	p.line(mark, " ", p.Bold(console.Safe(ref.String())), suffix)
	if ref.ID != cmp.Or(ref.Name, ref.ID) {
		p.line("  ", p.Dim(console.Safe(ref.ID)))
	}
}

func (p page) findings(title, mark string, findings []reconcile.Finding) {
	if len(findings) == 0 {
		return
	}
	p.line(title)
	for i, finding := range findings {
		if i == 0 || finding.Ref != findings[i-1].Ref {
			p.resource(mark, finding.Ref, "")
		}
		text := finding.Reason
		if finding.Rule != "" {
			text = finding.Key + " (" + finding.Rule + "): " + text
		} else if finding.Key != "" {
			text = finding.Key + ": " + text
		}
		p.paragraph("    ", text)
	}
	p.line("")
}
