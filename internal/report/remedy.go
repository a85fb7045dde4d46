package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/template/edit"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// Remedy is a proved way to get failed groups placed that keeps every
// requirement. It takes all of its parts together.
type Remedy struct {
	Groups  []int    `json:"groups"`
	Zones   []string `json:"zones"`
	Message string   `json:"message"`

	Respell []Respelling `json:"respell,omitempty"`
	// Edits to the template, and other values for Inputs, make the respellings.
	Edits         []edit.Replacement `json:"edits,omitempty"`
	Inputs        map[string]string  `json:"inputs,omitempty"`
	MakeAvailable []inventory.Ref    `json:"makeAvailable,omitempty"`
	Free          []Room             `json:"free,omitempty"`
}

// Respelling is a slip with what was meant.
type Respelling struct {
	From string `json:"from"`
	To   string `json:"to"`
	// At is where the constraints that have it are written.
	At []diag.Pos `json:"at,omitempty"`
}

// Room is an amount to free on an object or, for a zone or a project, to raise its limit by.
type Room struct {
	inventory.Ref
	Measure placement.Measure `json:"measure"`
	Amount  int64             `json:"amount"`
}

// Suggestions returns what to offer for a failed group: its remedies or, only if
// it has none, the fixes that drop constraints.
func (doc *Document) Suggestions(group int) (messages []string) {
	for _, remedy := range doc.Remedies {
		if slices.Contains(remedy.Groups, group) {
			messages = append(messages, remedy.Message)
		}
	}
	if len(messages) > 0 {
		return messages
	}
	for _, fix := range doc.Fixes {
		if fix.Group == group {
			messages = append(messages, fix.Message)
		}
	}
	return messages
}

// Apply returns the template, and the inputs to change, after the suggestion with
// a message. It reports false unless those two are all that the suggestion changes.
func (doc *Document) Apply(message string, file source.File) (_ source.File, inputs map[string]string, ok bool) {
	for _, remedy := range doc.Remedies {
		if remedy.Message != message || len(remedy.MakeAvailable)+len(remedy.Free) > 0 {
			continue
		}
		if ok = len(remedy.Inputs) > 0; len(remedy.Edits) > 0 {
			file, ok = edit.Apply(file, remedy.Edits)
		}
		return file, remedy.Inputs, ok
	}
	for _, fix := range doc.Fixes {
		if fix.Message != message || slices.ContainsFunc(fix.Changes, func(c Change) bool { return c.Source != tag.FromTemplate }) {
			continue
		}
		var places []diag.Pos
		for _, change := range fix.Changes {
			places = append(places, change.At)
		}
		file, ok = edit.Drop(file, places...)
		return file, nil, ok
	}
	return file, nil, false
}

func (doc *Document) addRemedies(remedies []engine.Remedy) {
	for i := range remedies {
		r := &remedies[i]
		remedy := Remedy{Groups: r.Groups, Zones: r.Zones, Edits: r.Edits, Inputs: r.Inputs, MakeAvailable: r.Unavailable}
		remedy.Respell = respellings(r.Respellings)
		for _, s := range r.Room {
			remedy.Free = append(remedy.Free, Room{s.Object, s.Measure, s.Amount})
		}
		steps := slices.Concat(respellSteps(r), availabilitySteps(r.Unavailable), roomSteps(r.Room))
		remedy.Message = strings.Join(steps, "; ") + ", and it goes to " + words.Some(r.Zones, 3)
		doc.Remedies = append(doc.Remedies, remedy)
		for n := range doc.Failures {
			if failure := &doc.Failures[n]; slices.Contains(r.Groups, failure.Group) {
				failure.Advice = ""
				failure.SearchStopped = false
			}
		}
	}
}

func respellings(typed []placement.Respelling) (all []Respelling) {
	for _, s := range typed {
		all = append(all, Respelling{s.From.String(), s.To.String(), s.Places})
	}
	return all
}

func respellSteps(r *engine.Remedy) []string {
	if len(r.Respellings) == 0 {
		return nil
	}
	var changes, places []string
	for _, s := range r.Respellings {
		change := fmt.Sprintf("%q to %q", s.From, s.To)
		if s.Mapping != "" {
			change = "the " + strings.TrimSuffix(s.Mapping.Noun(), " mapping") + " " + change
		}
		changes = append(changes, change)
		if s.InProject && !slices.Contains(places, "in the project's constraints") {
			places = append(places, "in the project's constraints")
		}
	}
	if lines := editedLines(r.Edits); lines != "" {
		places = append(places, lines)
	}
	for _, input := range slices.Sorted(maps.Keys(r.Inputs)) {
		places = append(places, fmt.Sprintf("by giving the input %s as %q", input, r.Inputs[input]))
	}
	return []string{strings.TrimSpace("change " + words.All(changes) + " " + words.All(places))}
}

// editedLines returns words such as "on lines 4 and 6 (the input env)".
func editedLines(edits []edit.Replacement) string {
	var lines, inputs []string
	for _, e := range slices.SortedFunc(slices.Values(edits), func(a, b edit.Replacement) int { return a.At.Compare(b.At) }) {
		lines = append(lines, fmt.Sprint(e.At.Line))
		if e.Input != "" && !slices.Contains(inputs, e.Input) {
			inputs = append(inputs, e.Input)
		}
	}
	lines = slices.Compact(lines)
	text := "on lines " + words.Some(lines, 6)
	switch len(lines) {
	case 0:
		return ""
	case 1:
		text = "on line " + lines[0]
	}
	if len(inputs) > 0 {
		text += " (the input " + strings.Join(inputs, ", the input ") + ")"
	}
	return text
}

func availabilitySteps(objects []inventory.Ref) []string {
	if len(objects) == 0 {
		return nil
	}
	names := make([]string, len(objects))
	for i, object := range objects {
		names[i] = "the " + object.Kind.Noun() + " " + object.Name
	}
	return []string{"make " + words.Some(names, 6) + " available"}
}

func roomSteps(room []placement.Shortfall) (steps []string) {
	const maxSteps = 6
	var amounts []string
	for i, s := range room {
		amounts = append(amounts, Amount(s.Measure, s.Amount))
		if i+1 < len(room) && room[i+1].Object == s.Object {
			continue
		}
		format := "free or add %s on the " + s.Object.Kind.Noun() + " %s"
		switch s.Object.Kind {
		case inventory.Computes:
			format = "free %s on the compute %s"
		case inventory.Zones:
			format = "raise the project's limit in %[2]s by %[1]s"
		case inventory.Projects:
			format = "raise the limit of the project %[2]s by %[1]s"
		}
		steps = append(steps, fmt.Sprintf(format, words.All(amounts), s.Object.Name))
		amounts = nil
	}
	if more := len(steps) - maxSteps; more > 1 {
		steps = append(steps[:maxSteps], "free room in "+words.Count(more, "more place"))
	}
	return steps
}
