package tag

import "slices"

// Source says who asked for a constraint.
type Source string

// The sources.
const (
	FromTemplate Source = "template"
	FromProject  Source = "project"
	FromImage    Source = "image"
)

// Combined is a constraint after a project's have been laid over a template's.
type Combined struct {
	Constraint Constraint
	Source     Source
	// OverriddenBy is the project's constraint that displaced this one, or nil
	// if this one is in force. It points into the project's list.
	OverriddenBy *Constraint
}

// Combine lays a project's constraints over a template's. Equal constraints
// count once: hard if either is, else with the greater weight, and as the
// project's unless only the template made it hard. A template constraint that
// contradicts one of the project's stays in the result, marked as overridden.
//
// Two Exact constraints on one key contradict each other if they ask for
// different values, neither of them empty, or if one is the other negated. A
// soft one never overrides a hard one.
//
// The result is in the order of first mention, the template's first.
func Combine(template, project Constraints) []Combined {
	return AppendCombined(make([]Combined, 0, len(template)+len(project)), template, project)
}

// AppendCombined appends what Combine returns to list, whose earlier entries
// play no part. It allocates only if list lacks the room.
func AppendCombined(list []Combined, template, project Constraints) []Combined {
	list = slices.Grow(list, len(template)+len(project))
	combined := list[len(list):]
	add := func(c Constraint, source Source) {
		i := slices.IndexFunc(combined, func(have Combined) bool { return have.Constraint.Same(c) })
		if i < 0 {
			combined = append(combined, Combined{Constraint: c, Source: source})
			return
		}
		have := &combined[i]
		if c.Soft && !have.Constraint.Soft {
			return
		}
		if c.Soft {
			c.Weight = max(c.Weight, have.Constraint.Weight)
		}
		have.Constraint = c
		have.Source = source
	}
	for _, c := range template {
		add(c, FromTemplate)
	}
	for _, c := range project {
		add(c, FromProject)
	}
	for i := range combined {
		c := combined[i].Constraint
		if slices.ContainsFunc(project, c.Same) {
			continue
		}
		if by := slices.IndexFunc(project, func(p Constraint) bool { return overrides(p, c) }); by >= 0 {
			combined[i].OverriddenBy = &project[by]
		}
	}
	return list[:len(list)+len(combined)]
}

func overrides(project, template Constraint) bool {
	p := project.Tag
	t := template.Tag
	switch {
	case project.Form != Exact || template.Form != Exact || p.Key != t.Key:
		return false
	case project.Soft && !template.Soft:
		return false
	case p.Value == t.Value:
		return project.Not != template.Not
	}
	return !project.Not && !template.Not && p.Value != "" && t.Value != ""
}
