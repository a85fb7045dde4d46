package proof

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/check/expectations"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// ErrNothingHolds says that SuggestFile has nothing to write.
var ErrNothingHolds = errors.New("no expectation that holds today was found; name templates that can be placed, or see what lint says of them")

// SuggestFile returns what Suggest does, as a file.
func SuggestFile(ctx context.Context, inv *inventory.Inventory, files []*choices.File, options Options) (string, error) {
	list, err := Suggest(ctx, inv, files, options)
	if err != nil {
		return "", err
	}
	if len(list) == 0 {
		return "", ErrNothingHolds
	}
	text, err := expectations.Marshal(list)
	return "# Each of these holds today. Keep those that must, and name them for why.\n" + string(text), err
}

// Suggest returns expectations that hold today, as a start: for each metadata tag,
// project and resource, those that its constraints hint at and that Run then proves.
func Suggest(ctx context.Context, inv *inventory.Inventory, files []*choices.File, options Options) ([]expectations.Expectation, error) {
	if err := options.CheckProjects(inv); err != nil {
		return nil, err
	}
	r := newRun(inv, files, options)
	byFile, err := choices.Each(ctx, files, nil, func(ctx context.Context, f *choices.File) ([]*habit, error) { return r.habitsOf(ctx, f), nil })
	if err != nil {
		return nil, err
	}
	habits := slices.Concat(byFile...)
	everything := expectation{Name: "every request is placed", Placed: new(true)}
	candidates := slices.Concat(byTag(habits), r.byProject(), byResource(habits), []expectation{everything})
	for _, f := range files {
		name := r.nameOf(f)
		selector := expectations.Selector{Templates: literal(name)}
		candidates = append(candidates, expectation{Name: "every request for " + name + " is placed", For: selector, Placed: new(true)})
	}
	report, err := r.prove(ctx, candidates, false)
	if err != nil {
		return nil, err
	}
	var proved []expectation
	for i, result := range report.Results {
		if result.Status != Holds || slices.ContainsFunc(result.Notes, func(note diag.Problem) bool { return note.Code == codeVacuous }) {
			continue
		}
		if proved = join(proved, candidates[i]); result.Name == everything.Name {
			break // the rest say the same of each template
		}
	}
	return proved, nil
}

// join adds an expectation, or its claims to the last one if that has its name.
func join(list []expectation, e expectation) []expectation {
	if len(list) == 0 || list[len(list)-1].Name != e.Name {
		return append(list, e)
	}
	always := &list[len(list)-1].Always
	always.Compute = slices.Concat(always.Compute, e.Always.Compute)
	always.Storage = slices.Concat(always.Storage, e.Always.Storage)
	always.Network = slices.Concat(always.Network, e.Always.Network)
	return list
}

// habit is what a machine of a template has, and asks for, whatever its inputs.
type habit struct {
	template, resource string
	tags               tag.Set
	asks               []ask
}

// ask is a hard constraint on a class.
type ask struct {
	class placement.Class
	tag.Constraint
}

func (r *run) habitsOf(ctx context.Context, f *choices.File) (habits []*habit) {
	projects, found := r.options.ProjectsOf(f, r.inv)
	if f.Template == nil || !found {
		return nil
	}
	plan := r.site.Planner(ctx, f, r.options.Options).Plan(projects[0])
	byName := map[string]*habit{}
	for _, c := range plan.Cases {
		for i := range c.Instances {
			in := &c.Instances[i]
			if in.Type.Kind() != placement.Machine {
				continue
			}
			tags := knownTags(in)
			asks := asksOf(in, c.Instances)
			h := byName[in.ID.Name]
			if h == nil {
				h = &habit{r.nameOf(f), in.ID.Name, tags, asks}
				byName[h.resource] = h
				habits = append(habits, h)
			}
			h.tags = slices.DeleteFunc(h.tags, func(t tag.Tag) bool { return !slices.Contains(knownTags(in), t) })
			h.asks = common(h.asks, asks)
		}
	}
	return habits
}

func knownTags(in *template.Instance) (tags tag.Set) {
	for _, t := range in.Tags {
		if t.Unknown == nil && !strings.Contains(t.Key, ":") {
			tags = append(tags, t.Tag)
		}
	}
	return tags
}

func asksOf(in *template.Instance, all []template.Instance) []ask {
	asks := hard(nil, placement.OnCompute, in.Constraints)
	asks = hard(asks, placement.OnStorage, in.BootDisk)
	for i := range all {
		if slices.Contains(in.Networks, all[i].ID) {
			asks = hard(asks, placement.OnNetwork, all[i].Constraints)
		}
	}
	return asks
}

func hard(asks []ask, class placement.Class, list tag.Constraints) []ask {
	for _, c := range list {
		if next := (ask{class, c}); !c.Soft && !slices.ContainsFunc(asks, next.same) {
			asks = append(asks, next)
		}
	}
	return asks
}

func (a ask) same(other ask) bool { return a.class == other.class && a.Same(other.Constraint) }

func common(a, b []ask) []ask {
	return slices.DeleteFunc(slices.Clone(a), func(one ask) bool { return !slices.ContainsFunc(b, one.same) })
}

// claims returns an expectation for each ask that is not an apart, all under one name.
func claims(name string, selector expectations.Selector, asks []ask) (list []expectation) {
	for _, a := range asks {
		e := expectation{Name: name, For: selector}
		switch claimed := (tag.Constraints{a.Constraint}); {
		case a.Form == tag.Apart:
			continue
		case a.class == placement.OnStorage:
			e.Always.Storage = claimed
		case a.class == placement.OnNetwork:
			e.Always.Network = claimed
		default:
			e.Always.Compute = claimed
		}
		list = append(list, e)
	}
	return list
}

// byTag tries whether the machines with a tag keep to what they all ask for, and whether the others keep out.
func byTag(habits []*habit) (list []expectation) {
	shared := map[tag.Tag][]ask{}
	for _, h := range habits {
		for _, t := range h.tags {
			if asks, seen := shared[t]; seen {
				shared[t] = common(asks, h.asks)
			} else {
				shared[t] = h.asks
			}
		}
	}
	for _, t := range slices.SortedFunc(maps.Keys(shared), tag.Tag.Compare) {
		var opposite []ask
		for _, a := range shared[t] {
			if !a.Not && a.class == placement.OnCompute {
				a.Not = true
				opposite = append(opposite, a)
			}
		}
		with := tag.Constraints{{Tag: t}}
		without := tag.Constraints{{Tag: t, Not: true}}
		list = append(list, claims(fmt.Sprintf("machines tagged %s stay in their places", t), expectations.Selector{Tags: with}, shared[t])...)
		list = append(list, claims(fmt.Sprintf("machines not tagged %s stay out of those places", t), expectations.Selector{Tags: without}, opposite)...)
	}
	return list
}

// byProject tries a project's constraints, and the tags that set its zones off from the others.
func (r *run) byProject() (list []expectation) {
	for i := range r.inv.Projects {
		project := &r.inv.Projects[i]
		var asks []ask
		for _, class := range [...]placement.Class{placement.OnCompute, placement.OnStorage, placement.OnNetwork} {
			asks = hard(asks, class, class.Imposed(project))
		}
		if len(project.Zones) > 0 {
			for _, t := range r.inv.Zone(project.Zones[0].Name).AllTags() {
				if slices.ContainsFunc(r.inv.Zones, func(z inventory.Zone) bool { return !z.AllTags().Has(t) }) {
					asks = hard(asks, placement.OnCompute, tag.Constraints{{Tag: t}})
				}
			}
		}
		list = append(list, claims("the project "+project.Name+" stays in its places", expectations.Selector{Projects: literal(project.Name)}, asks)...)
	}
	return list
}

func byResource(habits []*habit) (list []expectation) {
	for _, h := range habits {
		selector := expectations.Selector{Templates: literal(h.template), Resources: literal(h.resource)}
		list = append(list, claims(fmt.Sprintf("%s of %s gets what it asks for", h.resource, h.template), selector, h.asks)...)
		for _, a := range h.asks {
			if a.Form == tag.Apart {
				name := fmt.Sprintf("no two %s of %s share a %s", h.resource, h.template, cmp.Or(a.Tag.Key, "compute"))
				list = append(list, expectation{Name: name, For: selector, Apart: &expectations.Apart{By: a.Tag.Key}})
			}
		}
	}
	return list
}

// nameOf returns a file's base name, or its path if another has that name too.
func (r *run) nameOf(f *choices.File) string {
	base := filepath.Base(f.Name)
	if slices.ContainsFunc(r.files, func(other *choices.File) bool { return other != f && filepath.Base(other.Name) == base }) {
		return filepath.ToSlash(f.Name)
	}
	return base
}

// literal returns the glob that matches only a name.
func literal(name string) []expectations.Name {
	return []expectations.Name{{Text: strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]").Replace(name)}}
}
