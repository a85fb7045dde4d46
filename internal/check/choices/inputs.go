package choices

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// Inputs are values in JSON, by the path that --input takes: "env" or "disk.size".
type Inputs map[string]json.RawMessage

// String returns "env=prod and size=2".
func (in Inputs) String() string { return strings.Join(in.Settings(), " and ") }

// Settings returns each input as --input takes it, in the order of the paths.
func (in Inputs) Settings() []string {
	var settings []string
	for _, path := range slices.Sorted(maps.Keys(in)) {
		var text string
		if json.Unmarshal(in[path], &text) != nil {
			text = string(in[path])
		}
		settings = append(settings, path+"="+text)
	}
	return settings
}

// Condition says when something happens: with any one of these sets of inputs,
// whatever the others are. A lone empty set means always.
type Condition []Inputs

// Always reports whether no choice of inputs avoids it.
func (c Condition) Always() bool { return len(c) == 0 || len(c[0]) == 0 }

// String returns " when env=prod, or when size=2" to end a clause with, or "".
func (c Condition) String() string {
	const shown = 3
	if c.Always() {
		return ""
	}
	var parts []string
	for _, inputs := range c[:min(len(c), shown)] {
		parts = append(parts, " when "+inputs.String())
	}
	if len(c) > shown {
		parts = append(parts, " with other choices")
	}
	return strings.Join(parts, ", or")
}

// With adds an alternative, unless one that is there already covers it.
func (c Condition) With(inputs Inputs) Condition {
	if slices.ContainsFunc(c, inputs.includes) {
		return c
	}
	return append(slices.DeleteFunc(c, func(have Inputs) bool { return have.includes(inputs) }), inputs)
}

func (in Inputs) includes(part Inputs) bool {
	for path, value := range part {
		if string(in[path]) != string(value) {
			return false
		}
	}
	return true
}
