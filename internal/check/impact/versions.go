package impact

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/inventory"
)

// Templates is the kind of the one Edit that stands for all changed templates.
const Templates inventory.Kind = "templates"

// Base is the earlier version of the templates.
type Base struct {
	// Of has each template's earlier version. One that it lacks is new.
	Of map[*choices.File]*choices.File
	// Dropped have no later version.
	Dropped []*choices.File
}

// ChoiceChange is a template, an input or a value that only one version offers.
type ChoiceChange struct {
	Template string `json:"template"`
	Action   Action `json:"action"`
	// Input is empty for a whole template. Values are in JSON, and empty for a whole input.
	Input  string   `json:"input,omitempty"`
	Values []string `json:"values,omitempty"`
}

func (c ChoiceChange) String() string {
	verb := map[Action]string{Added: "adds", Removed: "drops"}[c.Action]
	switch {
	case c.Input == "":
		return fmt.Sprintf("%s is %s", c.Template, c.Action)
	case c.Action == Changed:
		return fmt.Sprintf("%s changes the default of %s from %s to %s", c.Template, c.Input, c.Values[0], c.Values[1])
	case len(c.Values) == 0:
		return fmt.Sprintf("%s %s the input %s", c.Template, verb, c.Input)
	}
	return fmt.Sprintf("%s %s %s for %s", c.Template, verb, words.Some(c.Values, 6), c.Input)
}

// earlier returns a template's earlier version: itself if that is the same, or nil if there is none.
func (o Options) earlier(f *choices.File) *choices.File {
	if o.Base == nil {
		return f
	}
	if old := o.Base.Of[f]; old == nil || string(old.Text) != string(f.Text) || f.Respell != nil {
		return old
	}
	return f
}

// compareVersions returns the edit of the changed templates, which may be nil, and how their choices differ.
func (c *comparison) compareVersions(files []*choices.File) (edit *Edit, changes []ChoiceChange) {
	changes = []ChoiceChange{}
	if c.options.Base == nil {
		return nil, changes
	}
	var changed []string
	for _, f := range files {
		switch old := c.options.earlier(f); {
		case old == nil:
			changes = append(changes, ChoiceChange{Template: f.Name, Action: Added})
		case old != f:
			changed = append(changed, f.Name)
			if old.Template != nil && f.Template != nil {
				changes = append(changes, choiceChanges(f.Name, offers(old, c.before), offers(f, c.after))...)
			}
		}
	}
	for _, old := range c.options.Base.Dropped {
		changes = append(changes, ChoiceChange{Template: old.Name, Action: Removed})
	}
	if len(changed) > 0 {
		edit = &Edit{Action: Changed, Kind: Templates, Objects: changed, Summary: "the template's new version"}
	}
	return edit, changes
}

func offers(f *choices.File, s *side) map[string]template.Choice {
	byPath := map[string]template.Choice{}
	for _, choice := range f.Template.Choices(s.site.Groups) {
		byPath[choice.Path] = choice
	}
	return byPath
}

func choiceChanges(file string, before, after map[string]template.Choice) (changes []ChoiceChange) {
	onlyIn := func(action Action, mine, theirs map[string]template.Choice) {
		for _, path := range slices.Sorted(maps.Keys(mine)) {
			other, both := theirs[path]
			change := ChoiceChange{Template: file, Action: action, Input: path}
			for _, value := range mine[path].Values {
				if both && !other.Input.Accepts(value) {
					change.Values = append(change.Values, string(value.Node().JSON()))
				}
			}
			if !both || len(change.Values) > 0 {
				changes = append(changes, change)
			}
		}
	}
	onlyIn(Removed, before, after)
	onlyIn(Added, after, before)
	for _, path := range slices.Sorted(maps.Keys(after)) {
		if old, both := before[path]; both && !old.Input.Default.Equal(after[path].Input.Default) {
			from := string(old.Input.Default.Node().JSON())
			to := string(after[path].Input.Default.Node().JSON())
			if from != to {
				changes = append(changes, ChoiceChange{file, Changed, path, []string{from, to}})
			}
		}
	}
	return changes
}
