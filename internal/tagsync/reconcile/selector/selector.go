// Package selector picks live resources by their tags.
//
// It reads the grammar of constraints, with the differences that picking needs:
// standard tags may be asked for, nothing is soft, and an empty entry is an
// error, because leaving it out would pick more than was meant.
package selector

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/spelling"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/tag"
	"github.com/tagplane/tagplane/tag/dialect"
)

// Selector is a list of terms that must all hold.
type Selector []Term

// Term asks for any one of some tags, or with Not for none of them.
type Term struct {
	Tags tag.Set
	// AnyValue compares only the keys.
	AnyValue bool
	Not      bool
}

// Parse reads "[!]key[:value]".
func Parse(text string) (Term, error) {
	rest, not := strings.CutPrefix(strings.TrimSpace(text), "!")
	if cut := len(rest) - len(":soft"); cut >= 0 {
		switch strings.ToLower(rest[cut:]) {
		case ":soft":
			return Term{}, fmt.Errorf("%q is soft, but a resource is either selected or not; drop :soft", text)
		case ":hard":
			rest = rest[:cut]
		}
	}
	key, value, _ := strings.Cut(rest, ":")
	if key == "" {
		return Term{}, fmt.Errorf("%q has no key; write key, key:value or !key:value", text)
	}
	return Term{Tags: tag.Set{{Key: key, Value: value}}, Not: not}, nil
}

// ParseKey reads "[!]key", which asks for the key with any value.
func ParseKey(text string) (Term, error) {
	key, not := strings.CutPrefix(strings.TrimSpace(text), "!")
	if key == "" {
		return Term{}, errors.New("a key is needed")
	}
	return Term{Tags: tag.Set{{Key: key}}, AnyValue: true, Not: not}, nil
}

// Read reads a list of strings, {tag: STRING}, {anyOf: [...]} and {exists: KEY}.
func Read(n *source.Node, problems *diag.List) Selector {
	var s Selector
	for _, entry := range n.Entries() {
		term, err := readTerm(entry, problems)
		if err != nil {
			problems.Errorf(entry.Pos, "%v", err)
		} else if doubt := term.Doubt(); doubt != "" {
			problems.Warningf(entry.Pos, "%s", doubt)
		}
		s = append(s, term)
	}
	return s
}

func readTerm(n *source.Node, problems *diag.List) (term Term, err error) {
	if n.Kind != source.Map {
		return Parse(n.Scalar())
	}
	forms := len(n.Fields)
	not := n.Get("not")
	if not != nil {
		forms--
	}
	switch {
	case forms == 1 && n.Get("tag") != nil && not == nil:
		return Parse(n.Get("tag").Scalar())
	case forms == 1 && n.Get("exists") != nil:
		term, err = ParseKey(n.Get("exists").Scalar())
	case forms == 1 && n.Get("anyOf") != nil:
		term, err = readChoices(n.Get("anyOf"))
	default:
		return term, errors.New(`write "key:value" with no space after the colon, {anyOf: [...]} or {exists: KEY}; ` +
			"the last two also take not: true")
	}
	negated, ok := not.Bool()
	if not != nil && !ok {
		problems.Errorf(not.Pos, "not must be true or false")
	}
	term.Not = term.Not != negated
	return term, err
}

func readChoices(n *source.Node) (term Term, err error) {
	for _, entry := range n.Entries() {
		choice, err := tag.ParseChoice(entry.Scalar())
		if err != nil {
			return term, err
		}
		term.Tags = append(term.Tags, choice)
	}
	if len(term.Tags) == 0 {
		err = errors.New("anyOf needs at least one tag")
	}
	return term, err
}

// Doubt says why a term probably asks for another tag than was meant, or is
// empty. It is no error, since some clouds allow such tags.
func (term Term) Doubt() string {
	for _, t := range term.Tags {
		switch key, value := strings.TrimSpace(t.Key), strings.TrimSpace(t.Value); {
		case strings.Contains(key, "=") && value == "":
			return fmt.Sprintf("%q asks for a key with = in it; a colon goes between a key and its value", t)
		case key != t.Key || value != t.Value:
			return fmt.Sprintf("the space in %q counts as part of the tag; did you mean %q?", t, tag.Tag{Key: key, Value: value})
		}
	}
	return ""
}

// Matcher is a selector for one cloud.
type Matcher struct {
	terms Selector
	fold  func(tag.Tag) tag.Tag
	// bare are the keys that a term asks for with no value.
	bare []string
}

// For returns the matcher for a cloud. A tag is found as it is typed, and also as
// tagplane would write it there: tagplane.project is tagplane_project on GCP.
func (s Selector) For(d dialect.Dialect) Matcher {
	fold := func(t tag.Tag) tag.Tag { return tag.Tag{Key: d.FoldKey(t.Key), Value: d.FoldValue(t)} }
	m := Matcher{terms: slices.Clone(s), fold: fold}
	for i, term := range s {
		var spellings tag.Set
		for _, typed := range term.Tags {
			spellings = append(spellings, fold(d.Sanitize(typed)), fold(d.ForType(dialect.InstanceWithMetadataTags).Sanitize(typed)))
			if typed.Value == "" && !term.AnyValue {
				m.bare = append(m.bare, typed.Key)
			}
			for _, reading := range readings(typed) {
				spellings = append(spellings, fold(reading))
			}
		}
		m.terms[i].Tags = tag.NewSet(spellings...)
	}
	return m
}

// readings returns the tags that are written like t. A cloud's key may hold
// colons, as eks:cluster-name does, so any of them may be the one before the value.
func readings(t tag.Tag) []tag.Tag {
	const maxKey = 512 // on any cloud
	all := []tag.Tag{t}
	for {
		more, value, _ := strings.Cut(t.Value, ":")
		if value == "" || utf8.RuneCountInString(t.Key) > maxKey {
			return all
		}
		t = tag.Tag{Key: t.Key + ":" + more, Value: value}
		all = append(all, t)
	}
}

// Matches reports whether tags meet every term.
func (m Matcher) Matches(tags tag.Set) bool {
	for _, term := range m.terms {
		found := slices.ContainsFunc(tags, func(t tag.Tag) bool {
			if t = m.fold(t); term.AnyValue {
				return term.Tags.HasKey(t.Key)
			}
			return term.Tags.Has(t)
		})
		if found == term.Not {
			return false
		}
	}
	return true
}

// Keys returns the keys that Matches looks at.
func (m Matcher) Keys() []string {
	var keys []string
	for _, term := range m.terms {
		for _, t := range term.Tags {
			keys = append(keys, t.Key)
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// Requires reports whether a term asks for one of the tags, and not for its absence.
func (m Matcher) Requires(t tag.Tag) bool {
	t = m.fold(t)
	return slices.ContainsFunc(m.terms, func(term Term) bool {
		return !term.Not && (term.Tags.Has(t) || term.AnyValue && term.Tags.HasKey(t.Key))
	})
}

// Valued returns the keys that a term asks for with no value, and that tags have
// with one. Whoever wrote the term probably meant the key with any value.
func (m Matcher) Valued(tags tag.Set) (keys []string) {
	for _, key := range m.bare {
		folded := m.fold(tag.Tag{Key: key})
		alone := m.fold(tag.Tag{Key: key, Value: key})
		if slices.ContainsFunc(tags, func(t tag.Tag) bool { t = m.fold(t); return t.Key == folded.Key && t != folded && t != alone }) {
			keys = append(keys, key)
		}
	}
	return keys
}

// ValuedWarning words what Valued found. anyValue is how to ask for the key with any value.
func ValuedWarning(key, anyValue string) string {
	return fmt.Sprintf("%q alone means the key with no value, and some resources have it with one; for any value write %s", key, anyValue)
}

// NearlyExcluded returns a tag that a negated term names, and one of tags whose
// value is another spelling of that, and so is not excluded.
func (m Matcher) NearlyExcluded(tags tag.Set) (named, held tag.Tag, found bool) {
	for _, term := range m.terms {
		for i := 0; term.Not && !term.AnyValue && i < len(tags); i++ {
			t := m.fold(tags[i])
			at := slices.IndexFunc(term.Tags, func(named tag.Tag) bool {
				return named.Key == t.Key && named.Value != "" && spelling.Alike(named.Value, t.Value)
			})
			if at >= 0 && !term.Tags.Has(t) {
				return term.Tags[at], tags[i], true
			}
		}
	}
	return tag.Tag{}, tag.Tag{}, false
}
