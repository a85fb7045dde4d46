package ariacmd

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/check/explain"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/cli/reporttext"
	"github.com/tagplane/tagplane/internal/report"
)

const timeLayout = "2006-01-02 15:04 MST"

type explainText struct {
	console  *console.Console
	allZones bool
	out      strings.Builder
}

func (t *explainText) flush() error {
	_, err := io.WriteString(t.console.Stdout, t.out.String())
	return err
}

func (t *explainText) table(indent string) *console.Table {
	return &console.Table{Indent: indent, Width: t.console.Width()}
}

func (t *explainText) verdict(v explain.Verdict) string {
	style := t.console.Styles()
	if v == explain.Explained {
		return style.Good(string(v))
	}
	return style.Caution(string(v))
}

// answers leads with what a ticket needs, and shows the whole simulation below.
func (t *explainText) answers(r *explain.Report) error {
	c := t.console
	style := c.Styles()
	for i, a := range r.Requests {
		if i > 0 {
			t.out.WriteByte('\n')
		}
		t.out.WriteString(t.verdict(a.Verdict) + ": " + style.Bold(console.Safe(a.Deployment)) + console.Safe(" in the project "+a.Project) + "\n")
		rows := t.table("  ")
		row := func(label, text string) {
			if text != "" {
				rows.Row(style.Dim(label), console.Safe(text))
			}
		}
		row("request", strings.TrimSpace(templateOf(a)+" "+prefixed("with ", inputsOf(a))))
		row("made", strings.TrimPrefix(when(a.At, c.Now())+prefixed(", by ", a.Requester), ", "))
		row("Aria says", cmp.Or(oneLine(a.AriaMessage), "nothing"))
		row(map[explain.Verdict]string{explain.Explained: "cause", explain.Placeable: "but", explain.Unchecked: "unchecked"}[a.Verdict], a.Reason)
		for _, fix := range fixesOf(a) {
			row("fix", fix)
		}
		if a.Verdict == explain.Placeable {
			row("so", "Aria failed after placing it, the estate has changed since, or a rule of tagplane's is wrong")
		}
		for _, lead := range a.Leads {
			row("perhaps", lead)
		}
		t.out.WriteString(rows.String())
		if a.Simulation != nil {
			t.out.WriteByte('\n')
			options := reporttext.Options{Styles: style, Width: c.Width(), AllZones: t.allZones}
			if err := reporttext.Write(&t.out, withoutShownFixes(a), options); err != nil {
				return err
			}
			for _, warning := range a.Simulation.Warnings {
				if !slices.Contains(a.Leads, strings.TrimPrefix(warning, "not checked: ")) {
					c.Notef("note: %s", warning)
				}
			}
		}
	}
	return t.flush()
}

// fixesOf returns the proved fixes for the first failure, or else its advice.
func fixesOf(a *explain.Answer) []string {
	if a.Verdict != explain.Explained || len(a.Simulation.Failures) == 0 {
		return nil
	}
	first := a.Simulation.Failures[0]
	if fixes := a.Simulation.Suggestions(first.Group); len(fixes) > 0 || first.Advice == "" {
		return fixes
	}
	return []string{first.Advice}
}

// withoutShownFixes returns the simulation, without what fixesOf has said of it in full.
func withoutShownFixes(a *explain.Answer) *report.Document {
	doc := *a.Simulation
	if len(fixesOf(a)) > 0 && len(doc.Failures) == 1 {
		doc.Remedies = nil
		doc.Fixes = nil
		doc.Failures = slices.Clone(doc.Failures)
		doc.Failures[0].Advice = ""
	}
	return &doc
}

func (t *explainText) causes(r *explain.Report, since time.Time) error {
	const maxListed, maxShown = 10, 3
	style := t.console.Styles()
	for _, cause := range r.Causes {
		fmt.Fprintf(&t.out, "%s: %s\n", t.verdict(cause.Verdict), style.Bold(words.Count(cause.Count, "request")))
		rows := t.table("  ")
		label := map[explain.Verdict]string{explain.Explained: "cause", explain.Placeable: "Aria says", explain.Unchecked: "because"}[cause.Verdict]
		rows.Row(style.Dim(label), console.Safe(oneLine(cause.Reason)))
		// Each template has its own lines to mend, and the newest request speaks for it.
		var files, leads []string
		for _, a := range cause.Answers {
			if len(files) < maxShown && !slices.Contains(files, a.File.Name) {
				files = append(files, a.File.Name)
				for _, fix := range fixesOf(a) {
					rows.Row(style.Dim("fix"), console.Safe(a.File.Name+": "+fix))
				}
			}
			for _, lead := range a.Leads {
				if len(leads) < maxShown && !slices.Contains(leads, lead) {
					leads = append(leads, lead)
					rows.Row(style.Dim("perhaps"), console.Safe(lead))
				}
			}
		}
		t.out.WriteString(rows.String())
		listed := t.table("    ")
		for _, a := range cause.Answers[:min(cause.Count, maxListed)] {
			listed.Row(console.Safe(a.Deployment), console.Safe(a.Project), ago(a.At, t.console.Now()), console.Safe(strings.TrimSpace(templateOf(a)+" "+prefixed("with ", inputsOf(a)))))
		}
		t.out.WriteString(listed.String())
		if more := cause.Count - maxListed; more > 0 {
			fmt.Fprintf(&t.out, "    and %s more; -o json lists all\n", words.Number(more))
		}
		t.out.WriteByte('\n')
	}
	s := r.Summary
	if len(r.Requests) == 0 {
		fmt.Fprintf(&t.out, "No deployment has failed since %s.\n", since.Format(timeLayout))
		return t.flush()
	}
	fmt.Fprintf(&t.out, "%s since %s, in %s: %s explained, %s placeable, %s unchecked.\n", words.Count(len(r.Requests), "failed request"),
		since.Format(time.DateOnly), words.Count(len(r.Causes), "group"), words.Number(s.Explained), words.Number(s.Placeable), words.Number(s.Unchecked))
	return t.flush()
}

func templateOf(a *explain.Answer) string {
	switch {
	case a.Template == "" && a.Version == "":
		return ""
	case a.Version == "":
		return "the draft of " + a.Template
	}
	return strings.TrimSpace(a.Template + " version " + a.Version)
}

func inputsOf(a *explain.Answer) string {
	var pairs []string
	for _, path := range slices.Sorted(maps.Keys(a.Inputs)) {
		pairs = append(pairs, path+"="+a.Inputs[path])
	}
	return words.All(pairs)
}

func prefixed(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func when(at, now time.Time) string {
	if at.IsZero() {
		return ""
	}
	return at.In(now.Location()).Format(timeLayout) + prefixed(", ", ago(at, now))
}

func ago(at, now time.Time) string {
	if at.IsZero() || at.After(now) {
		return ""
	}
	return explain.Span(now.Sub(at)) + " ago"
}
