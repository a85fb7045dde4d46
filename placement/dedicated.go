package placement

import (
	"slices"

	"github.com/tagplane/tagplane/tag"
)

// dedication is a tag with the computes that are dedicated to it.
type dedication struct {
	tag      tag.Tag
	computes *posting
}

func (ix *Index) indexDedications() {
	byTag := map[tag.Tag]*posting{}
	for s := range setBits(ix.occupied) {
		for _, t := range ix.computeIn(s).Dedicated {
			if byTag[t] == nil {
				byTag[t] = &posting{}
				ix.dedications = append(ix.dedications, dedication{t, byTag[t]})
			}
			byTag[t].addSlot(s, len(ix.occupied))
			ix.dedicated.addSlot(s, len(ix.occupied))
		}
	}
}

// asksFor reports whether a positive hard constraint in force names a tag.
func (a constraints) asksFor(t tag.Tag) bool {
	for i := range a {
		c := &a[i].Constraint
		if a[i].OverriddenBy == nil && !c.Soft && !c.Not && (c.Form == tag.Exact && c.Tag == t || c.Form == tag.AnyOf && c.Choices.Has(t)) {
			return true
		}
	}
	return false
}

// appendUndedicated appends the term that keeps a unit off the computes which are
// dedicated to something that it does not ask for.
func (ix *Index) appendUndedicated(terms []term, want constraints) []term {
	if len(ix.dedications) == 0 {
		return terms
	}
	if !slices.ContainsFunc(ix.dedications, func(d dedication) bool { return want.asksFor(d.tag) }) {
		return appendNegation(terms, &ix.dedicated)
	}
	terms = appendNegation(terms)
	last := &terms[len(terms)-1]
	for _, d := range ix.dedications {
		if !want.asksFor(d.tag) {
			last.postings = append(last.postings, d.computes)
		}
	}
	return terms
}
