package lintcmd

import (
	"fmt"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/check/impact"
	"github.com/tagplane/tagplane/internal/check/lint"
	"github.com/tagplane/tagplane/internal/cli/console"
)

// lintText returns a report for people.
func lintText(c *console.Console, report *lint.Report) string {
	var out strings.Builder
	style := c.Styles()
	for _, f := range report.Findings {
		label := style.Caution("warning:")
		if f.Severity == diag.Error {
			label = style.Bad("error:")
		}
		fmt.Fprintf(&out, "%s %s %s\n", style.Bold(console.Safe(f.String())+":"), label, f.Rule)
		out.WriteString(paragraph(c, f.Message))
		if f.Excerpt != "" {
			out.WriteString(console.Excerpt(diag.Problem{Excerpt: f.Excerpt, Caret: f.Caret}, style))
		}
		for _, note := range f.Notes {
			out.WriteString(paragraph(c, note))
		}
		if f.Rule == lint.Unplaceable {
			out.WriteString("  " + style.Dim("try: "+console.Safe(f.Inputs.Simulation(f.File, f.Project))) + "\n")
		}
		out.WriteByte('\n')
	}
	return out.String() + headline(c, report.Headline())
}

func headline(c *console.Console, text string) string {
	return strings.Join(console.Wrap(text, c.Width()), "\n") + "\n"
}

func paragraph(c *console.Console, text string) string {
	return "  " + strings.Join(console.Wrap(console.Safe(text), c.Width()-2), "\n  ") + "\n"
}

// ImpactText returns a report for people, without what was not checked.
func ImpactText(c *console.Console, report *impact.Report) string {
	var out strings.Builder
	style := c.Styles()
	paint := map[impact.Kind]func(string) string{
		impact.Broken: style.Bad, impact.Stranded: style.Bad, impact.Fixed: style.Good,
		impact.Moved: style.Caution, impact.Narrowed: style.Caution, impact.Widened: style.Caution,
	}
	if report.Summary.NotChecked > 0 && len(report.Changes) > 0 {
		out.WriteString(style.Caution(words.Count(report.Summary.NotChecked, "thing")+" could not be checked, so there may be more than this.") + "\n\n")
	}
	for _, story := range report.Stories() {
		if place := (diag.Pos{File: story.Template, Line: story.Line}); story.Kind != impact.Stranded {
			out.WriteString(style.Bold(console.Safe(place.String())+":") + " ")
		}
		fmt.Fprintf(&out, "%s %s\n", paint[story.Kind](string(story.Kind)+":"), console.Safe(story.Resources()))
		where := "in the project "
		if len(story.Projects) != 1 {
			where = "in the projects "
		}
		if where += words.Some(story.Projects, 5); len(story.Projects) == 0 {
			where = "in no project"
		}
		out.WriteString(paragraph(c, where+story.When.String()+": "+story.Outcome()))
		for i, cause := range story.CauseSummaries() {
			if i == 0 {
				out.WriteString(paragraph(c, "caused by "+cause))
			} else {
				out.WriteString(paragraph(c, "together with "+cause))
			}
		}
		out.WriteByte('\n')
	}
	for _, change := range report.Choices {
		out.WriteString(style.Caution("choices changed:") + "\n" + paragraph(c, change.String()) + "\n")
	}
	for _, story := range report.LeaseStories() {
		out.WriteString(style.Caution("lease changed:") + "\n" + paragraph(c, story) + "\n")
	}
	return out.String() + headline(c, report.Headline())
}
