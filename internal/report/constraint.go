package report

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

func quote(text string) string { return strconv.Quote(text) }

// noun names one of the objects that constraints of a class choose among.
func (g group) noun(class placement.Class) string {
	if g.Kubernetes {
		return "Kubernetes zone"
	}
	if class == placement.OnCompute && g.alone() && g.explanation.Resources[g.Members[0]].Type.Kind() == placement.ZoneHelper {
		return "zone"
	}
	return class.List().Noun()
}

func (g group) constraint(j placement.Judged) Constraint {
	c := Constraint{
		Tag: j.Constraint.String(), Hard: !j.Constraint.Soft, Weight: j.Constraint.Cost(),
		Source: j.Source, Status: j.Standing, Class: j.Class.String(), At: j.Constraint.Pos,
	}
	switch {
	case j.OverriddenBy != nil:
		c.Detail = "by the project's " + quote(j.OverriddenBy.String())
	case j.Candidates > 0:
		c.Detail = "rules out " + share(j.RulesOut, j.Candidates, g.noun(j.Class))
	}
	var hints []string
	for _, missing := range j.Missing {
		// Avoiding a tag that nothing has is usual, unless it looks like a slip.
		if j.Constraint.Not && missing.Nearest.Key == "" {
			continue
		}
		hints = append(hints, g.missing(j, missing))
		if c.Nearest == "" && missing.Nearest.Key != "" {
			c.Nearest = missing.Nearest.String()
		}
	}
	c.Hint = strings.Join(hints, ". ")
	return c
}

// share returns "all 4 computes", "1 of 4 computes" and the like.
func share(part, whole int, noun string) string {
	switch {
	case part == 0:
		return "no " + noun
	case whole == 1:
		return "the only " + noun
	case part == whole && whole == 2:
		return "both " + words.Plural(noun)
	case part == whole:
		return "all " + words.Count(whole, noun)
	}
	return words.Number(part) + " of " + words.Count(whole, noun)
}

// missing says that nothing has a tag, and what comes closest.
func (g group) missing(j placement.Judged, m placement.MissingTag) string {
	asked := m.Tag.String()
	what := "tag"
	if j.Constraint.KeyOnly() {
		what = "key"
	}
	text := fmt.Sprintf("no %s has the %s %q", g.noun(j.Class), what, asked)
	switch nearest := m.Nearest.String(); {
	case m.Elsewhere != "":
		return fmt.Sprintf("%s; it is on %s, and those tags do not reach %s", text, words.A(m.Elsewhere.Noun()), words.Plural(g.noun(j.Class)))
	case strings.EqualFold(nearest, asked):
		return fmt.Sprintf("%s; %q differs only in case", text, nearest)
	case nearest != "":
		return fmt.Sprintf("%s; did you mean %q?", text, nearest)
	case len(m.Values) == 0:
		return text
	}
	known := make([]string, len(m.Values))
	for i, value := range m.Values {
		known[i] = quote(tag.Tag{Key: m.Tag.Key, Value: value}.String())
	}
	if m.MoreValues > 0 {
		known = append(known, words.Number(m.MoreValues)+" more")
	}
	if text += "; the inventory has " + words.All(known); m.Tag.Value == "" && !j.Constraint.KeyOnly() {
		text += fmt.Sprintf(" ({exists: %s} takes any value)", m.Tag.Key)
	}
	return text
}
