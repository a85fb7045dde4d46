package tagscmd

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/check/impact"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/tagsync/rename"
)

func (r *renaming) text(report renameReport) string {
	blocks := []string{r.diff(report.Edits), r.manual(report.Manual), r.steps(report.Steps), r.disproof(report.Disproof)}
	if report.Proved && r.rule == "" {
		blocks = append(blocks, r.Styles().Bold("For live resources, give this to \"tags plan\":")+"\n"+report.Rule)
	}
	blocks = append(blocks, r.verdict(report))
	return strings.Join(slices.DeleteFunc(blocks, func(block string) bool { return block == "" }), "\n")
}

// diff is a unified one, without context.
func (r *renaming) diff(edits []rename.Edit) string {
	var out strings.Builder
	style := r.Styles()
	for i, edit := range edits {
		if name := console.Safe(edit.File); i == 0 || edit.File != edits[i-1].File {
			out.WriteString(style.Bold("--- "+name) + "\n" + style.Bold("+++ "+name) + "\n")
		}
		out.WriteString(style.Dim(fmt.Sprintf("@@ -%d +%[1]d @@", edit.Line)) + "\n")
		out.WriteString(style.Bad("-"+console.Safe(edit.Before)) + "\n" + style.Good("+"+console.Safe(edit.After)) + "\n")
	}
	return out.String()
}

// entry returns a heading, and a text wrapped below it.
func (r *renaming) entry(heading, text string) string {
	const indent = "\n    "
	return "  " + console.Safe(heading) + indent + strings.Join(console.Wrap(console.Safe(text), r.Width()-len(indent)), indent) + "\n"
}

func (r *renaming) section(title string, entries []string) string {
	const maxShown = 50
	if len(entries) == 0 {
		return ""
	}
	text := r.Styles().Bold(title) + "\n" + strings.Join(entries[:min(len(entries), maxShown)], "")
	if more := len(entries) - maxShown; more > 0 {
		text += fmt.Sprintf("  and %d more; -o json lists them all\n", more)
	}
	return text
}

func (r *renaming) manual(all []rename.Manual) string {
	var entries []string
	for _, m := range all {
		entries = append(entries, r.entry(diag.Pos{File: m.File, Line: m.Line}.String(), m.Reason))
	}
	return r.section("By hand:", entries)
}

func (r *renaming) steps(steps []rename.Step) string {
	var entries []string
	for i, step := range steps {
		entries = append(entries, r.entry(fmt.Sprintf("%d. %s", i+1, step.Action), words.Some(step.Objects, 20)))
	}
	return r.section("Where the imports came from, in this order:", entries)
}

func (r *renaming) disproof(d *rename.Disproof) string {
	if d == nil {
		return ""
	}
	var changes, unchecked []string
	for _, story := range (&impact.Report{Changes: d.Changes}).Stories() {
		heading := fmt.Sprintf("%s: %s: %s", diag.Pos{File: story.Template, Line: story.Line}, story.Kind, story.Resources())
		changes = append(changes, r.entry(strings.TrimPrefix(heading, ": "), "in "+words.Some(story.Projects, 5)+story.When.String()+": "+story.Outcome()))
	}
	for _, problem := range d.NotChecked {
		unchecked = append(unchecked, r.entry(cmp.Or(problem.Pos.String(), "the inventory"), problem.Message))
	}
	title := "It would change:"
	if d.Step > 0 {
		title = fmt.Sprintf("Step %d would change:", d.Step)
	}
	return r.section(title, changes) + r.section("Not checked:", unchecked)
}

func (r *renaming) verdict(report renameReport) string {
	text := r.Styles().Bad("Not proved.") + "\n"
	if report.Proved {
		text = r.Styles().Good("Proved:") + " every choice keeps its possible places (" + words.Number(report.Compared) + " compared).\n"
	}
	edits := words.Count(len(report.Edits), "line") + " in " + words.Count(len(report.Files), "file")
	switch {
	case report.Written:
		text += "Edited " + edits + "."
	case report.Proved && len(report.Files) > 0:
		text += "Nothing was written; --write edits " + edits + "."
	default:
		text += "Nothing was written."
	}
	if len(report.Manual) > 0 {
		text += " Left to do by hand: " + words.Number(len(report.Manual)) + "."
	}
	return text + "\n"
}
