package engine

import (
	"maps"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/internal/template/edit"
	"github.com/tagplane/tagplane/internal/template/expr"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// Remedy is one of placement's, with the way to write its respellings.
type Remedy struct {
	placement.Remedy
	// Edits to the template, and other values for given Inputs, make the request
	// ask for just what was proved. Both are empty if no such change was found, as
	// for a tag that a property group holds.
	Edits  []edit.Replacement
	Inputs map[string]string
}

func remedies(s Snapshot, e *Evaluated, request placement.Request, explanation *placement.Explanation) (all []Remedy) {
	for _, proved := range s.Usage.Remedies(request, explanation) {
		remedy := Remedy{Remedy: proved}
		if len(proved.Respellings) > 0 && e.Options != nil {
			remedy.findEdits(e)
		}
		all = append(all, remedy)
	}
	return all
}

// findEdits looks for each slip as it is asked for, in every branch. One that an
// expression puts together is then looked for by its key and its value.
func (r *Remedy) findEdits(e *Evaluated) {
	root, _ := e.Template.Source().Document("a template")
	for _, byParts := range []bool{false, true} {
		r.Edits = nil
		r.Inputs = map[string]string{}
		for _, respelling := range r.Respellings {
			for _, slip := range slipsOf(respelling, byParts) {
				r.addEdits(root, slip, e.Options.Inputs)
			}
		}
		if r.givesWhatWasProved(e) {
			return
		}
	}
	r.Edits = nil
	r.Inputs = nil
}

func slipsOf(r placement.Respelling, byParts bool) []edit.Slip {
	whole := edit.Slip{From: r.From.String(), To: r.To.String(), Property: "constraints"}
	if r.Mapping != "" {
		whole.Property = strings.TrimSuffix(string(r.Mapping), "s")
	}
	slips := []edit.Slip{whole}
	for _, part := range [][2]string{{r.From.Key, r.To.Key}, {r.From.Value, r.To.Value}} {
		if byParts && r.From.Value != "" && part[0] != part[1] {
			slips = append(slips, edit.Slip{From: part[0], To: part[1], Property: whole.Property, Places: r.Places})
		}
	}
	return slips
}

func (r *Remedy) addEdits(root *source.Node, slip edit.Slip, given template.Values) {
	found, inputs := edit.Find(root, slip)
	for _, next := range found {
		// Mending the whole tag may have mended this part of it.
		if !slices.ContainsFunc(r.Edits, func(have edit.Replacement) bool { return have.At == next.At && strings.Contains(have.From, next.From) }) {
			r.Edits = append(r.Edits, next)
		}
	}
	for path, value := range given {
		name, _, _ := strings.Cut(path, ".")
		if !slices.Contains(inputs, name) || value.Marks().Secret || !value.IsScalar() {
			continue
		}
		if mended, count := edit.ReplaceWord(value.Reveal(), slip.From, slip.To, -1); count > 0 {
			r.Inputs[path] = mended
		}
	}
}

// givesWhatWasProved evaluates the edited request.
func (r *Remedy) givesWhatWasProved(e *Evaluated) bool {
	t := e.Template
	options := *e.Options
	if len(r.Edits) > 0 {
		file, ok := edit.Apply(t.Source(), r.Edits)
		if t, _ = template.Parse(file); !ok || t == nil {
			return false
		}
	}
	options.PlacementOnly = true
	options.Inputs = maps.Clone(options.Inputs)
	for path, text := range r.Inputs {
		options.Inputs[path] = expr.Text(text)
	}
	evaluation, err := t.Evaluate(options)
	return err == nil && slices.EqualFunc(evaluation.Resources(), e.Resources, func(after, before placement.Resource) bool {
		return asksTheSame(after, before.Respelt(r.Respellings))
	})
}

func asksTheSame(a, b placement.Resource) bool {
	var lists [2]tag.Constraints
	a.ConstraintLists(func(list tag.Constraints) { lists[0] = append(lists[0], list...) })
	b.ConstraintLists(func(list tag.Constraints) { lists[1] = append(lists[1], list...) })
	same := func(c, d tag.Constraint) bool { return c.Same(d) && c.Cost() == d.Cost() }
	return a.ID == b.ID && a.Flavor == b.Flavor && a.Image == b.Image && a.TotalStorageGB() == b.TotalStorageGB() &&
		slices.EqualFunc(lists[0], lists[1], same)
}
