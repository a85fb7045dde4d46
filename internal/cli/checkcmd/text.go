package checkcmd

import (
	"fmt"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/check/proof"
	"github.com/tagplane/tagplane/internal/cli/console"
)

// maxShown is the most of each kind that the text has for one expectation.
const maxShown = 5

type writer struct {
	strings.Builder
	style console.Styles
	width int
}

// text returns a report for people.
func text(c *console.Console, report *proof.Report) string {
	w := &writer{style: c.Styles(), width: c.Width()}
	for i := range report.Results {
		w.result(&report.Results[i])
	}
	w.paragraph("", "", report.Headline())
	return w.String()
}

func (w *writer) result(r *proof.Result) {
	paint := map[proof.Status]func(string) string{
		proof.Holds: w.style.Good, proof.Violated: w.style.Bad, proof.Unknown: w.style.Caution, proof.Empty: w.style.Caution,
	}[r.Status]
	place := diag.Pos{File: r.File, Line: r.Line}
	fmt.Fprintf(w, "%s %s %s\n", paint(string(r.Status)+":"), w.style.Bold(console.Safe(r.Name)), w.style.Dim("("+console.Safe(place.String())+")"))
	w.paragraph("  ", "  ", r.Verdict())
	var requests, machines []*proof.Story
	for _, story := range r.Stories() {
		if story.Machine == "" {
			requests = append(requests, story)
		} else {
			machines = append(machines, story)
		}
	}
	some(w, requests, w.story)
	some(w, machines, w.story)
	some(w, r.NotChecked, func(p diag.Problem) { w.paragraph("  ", "    ", "not checked: "+p.Error()) })
	some(w, r.Notes, func(p diag.Problem) { w.paragraph("  ", "    ", "note: "+p.Error()) })
	w.WriteByte('\n')
}

func some[T any](w *writer, items []T, write func(T)) {
	for _, item := range items[:min(len(items), maxShown)] {
		write(item)
	}
	if more := len(items) - maxShown; more > 0 {
		w.WriteString("  " + w.style.Dim("and "+words.Number(more)+" more; -o json and -o html have them all") + "\n")
	}
}

func (w *writer) story(s *proof.Story) {
	w.paragraph("  ", "    ", diag.Problem{Pos: s.Pos(), Message: s.String()}.Error())
	if s.Fix != nil {
		w.paragraph("    ", "    ", "fix: "+s.Fix.Message)
	}
	if command := s.Simulation(); command != "" {
		w.WriteString("    " + w.style.Dim("try: "+console.Safe(command)) + "\n")
	}
}

func (w *writer) paragraph(first, rest, text string) {
	w.WriteString(first + strings.Join(console.Wrap(console.Safe(text), w.width-len(rest)), "\n"+rest) + "\n")
}
