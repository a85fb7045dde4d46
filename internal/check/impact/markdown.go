package impact

import (
	"strings"

	"github.com/tagplane/tagplane/internal/base/markdown"
	"github.com/tagplane/tagplane/internal/base/words"
)

// budget keeps one section short enough that all of them fit in a comment on a
// pull request, which GitHub cuts off at 65,536 characters.
const budget = 5_500

// Markdown returns the report as a comment for a pull request.
func (r *Report) Markdown() string {
	var out strings.Builder
	out.WriteString("## Impact of the change\n\n" + r.Headline() + "\n")
	rows := map[Kind][]string{}
	for _, story := range r.Stories() {
		rows[story.Kind] = append(rows[story.Kind], story.markdownRow())
	}
	for _, section := range []struct {
		kind           Kind
		title, outcome string
	}{
		{Broken, "Broken", "Why"}, {Stranded, "Stranded", "Why"}, {Moved, "Moved", "Move"},
		{Narrowed, "Narrowed", "Lost"}, {Widened, "Widened", "Gained"}, {Fixed, "Fixed", "Now"},
	} {
		if len(rows[section.kind]) > 0 {
			out.WriteString("\n### " + section.title + "\n\n" + markdown.Header("Template", "Resource", "Projects", "When", section.outcome, "Caused by"))
			out.WriteString(withinBudget(rows[section.kind]))
		}
	}
	var leases, edits, gaps []string
	for _, story := range r.LeaseStories() {
		leases = append(leases, "- "+markdown.Text(story)+"\n")
	}
	if len(leases) > 0 {
		out.WriteString("\n### Leases\n\n" + withinBudget(leases))
	}
	var offers []string
	for _, change := range r.Choices {
		offers = append(offers, "- "+markdown.Text(change.String())+"\n")
	}
	if len(offers) > 0 {
		out.WriteString("\n### Choices\n\n" + withinBudget(offers))
	}
	for _, edit := range r.Edits {
		edits = append(edits, "- "+markdown.Text(edit.Summary)+"\n")
	}
	for _, gap := range r.NotChecked {
		line := markdown.Text(gap.Message)
		if place := gap.Pos.String(); place != "" {
			line = markdown.Code(place) + " " + line
		}
		gaps = append(gaps, "- "+line+"\n")
	}
	if r.Summary.NotChecked > 0 {
		return out.String() + "\n### Not checked\n\n" + withinBudget(gaps) + folded("Edits", edits)
	}
	return out.String() + folded("Edits", edits) + folded("Not checked", gaps)
}

func (s Story) markdownRow() string {
	when := []string{"always"}
	if !s.When.Always() {
		when = nil
		for _, inputs := range s.When {
			when = append(when, markdown.Code(inputs.String()))
		}
	}
	if len(when) > 4 {
		when = append(when[:3], "with other choices")
	}
	return markdown.Row(markdown.Code(s.Template), markdown.Text(s.Resources()), markdown.Text(words.Some(s.Projects, 5)),
		strings.Join(when, " or "), markdown.Text(s.Outcome()), markdown.Text(strings.Join(s.CauseSummaries(), "; with ")))
}

func withinBudget(lines []string) string {
	var out strings.Builder
	for i, line := range lines {
		if out.Len()+len(line) > budget {
			return out.String() + "\nAnd " + words.Number(len(lines)-i) + " more; `-o json` has them all.\n"
		}
		out.WriteString(line)
	}
	return out.String()
}

func folded(title string, lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return "\n<details><summary>" + title + " (" + words.Number(len(lines)) + ")</summary>\n\n" + withinBudget(lines) + "\n</details>\n"
}
