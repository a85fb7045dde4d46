package rename

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/check/impact"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/inventory"
)

// Step is a part of a rename that is done in Aria, or wherever an import came from.
type Step struct {
	Action  string   `json:"action"`
	Objects []string `json:"objects"`

	stage stage
}

// stage is how far a rename in steps has come.
type stage uint8

const (
	newTagOffered stage = iota
	inventoryAsksForNew
	templatesAskForNew
	done
)

// steps returns an order in which each request always finds the tag that it asks
// for, and a negation always rules out what it did.
func (p *planner) steps() []Step {
	if !slices.ContainsFunc(p.all(), func(d *draft) bool { return d.Imported && d.edited != nil && len(d.mentions) > 0 }) {
		return nil
	}
	objects := map[use][]string{}
	for _, d := range p.inventory {
		for _, m := range d.mentions {
			objects[m.use] = append(objects[m.use], m.object)
		}
	}
	var templates []string
	for _, d := range p.templates {
		if d.edited != nil {
			templates = append(templates, d.Name)
		}
	}
	var from, to []string
	for _, pair := range p.renaming {
		from = append(from, pair.From.String())
		to = append(to, pair.To.String())
	}
	old := strings.Join(from, ", ")
	renamed := strings.Join(to, ", ")
	return slices.DeleteFunc([]Step{
		{fmt.Sprintf("Add %s beside %s", renamed, old), slices.Compact(objects[offers]), newTagOffered},
		{fmt.Sprintf("Change %s to %s in the filters and constraints", old, renamed), slices.Compact(objects[asks]), inventoryAsksForNew},
		{"Release the edited templates, and withdraw the released versions that ask for " + old, templates, templatesAskForNew},
		{fmt.Sprintf("Remove %s, and import again", old), slices.Compact(objects[offers]), done},
	}, func(s Step) bool { return len(s.Objects) == 0 })
}

// stateAt returns the inventory at a stage, and whether the templates are the edited ones.
func stateAt(s stage, before, after *inventory.Inventory) (_ *inventory.Inventory, editedTemplates bool) {
	switch s {
	case newTagOffered:
		return impact.WithTagsOf(before, after), false
	case inventoryAsksForNew, templatesAskForNew:
		return impact.WithTagsOf(after, before), s == templatesAskForNew
	case done:
	}
	return after, true
}

// rule returns a rules file for live resources.
func (r Renaming) rule() string {
	quote := func(text string) []byte { return source.AppendJSONString(nil, text) }
	text := "owner: tag-rename\nrules:\n"
	for _, p := range r {
		text += fmt.Sprintf("  - name: %s\n    accounts: all\n", quote(p.From.String()+" to "+p.To.String()))
		selector := fmt.Sprintf("    select: {tags: [%s]}\n", quote(p.From.String()))
		keys := fmt.Sprintf("from: [%s], to: %s", quote(p.From.Key), quote(p.To.Key))
		if p.From.Key == p.To.Key {
			keys = fmt.Sprintf("to: %s", quote(p.To.Key))
		}
		if p.isKey() {
			text += fmt.Sprintf("    select: {all: true}\n    rename: [{%s}]\n", keys)
		} else {
			text += fmt.Sprintf("%s    rename: [{%s, values: {%s: %s}}]\n", selector, keys, quote(p.From.Value), quote(p.To.Value))
		}
	}
	return text
}
