// Package rename renames a tag wherever it is offered or asked for, in the users'
// own files, and proves that every request keeps its possible places. It is pure.
package rename

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/tagplane/tagplane/tag"
)

// Pair renames one tag or, if neither side has a value, a key with all its values.
type Pair struct{ From, To tag.Tag }

func (p Pair) isKey() bool { return p.From.Value == "" && p.To.Value == "" }

func (p Pair) covers(t tag.Tag) bool { return t == p.From || p.isKey() && t.Key == p.From.Key }

// Renaming is pairs that apply at once, so that two tags can swap. None overlap.
type Renaming []Pair

// Parse reads each argument as OLD=NEW.
func Parse(args ...string) (Renaming, error) {
	var r Renaming
	for _, arg := range args {
		pair, err := parsePair(arg)
		if err != nil {
			return nil, fmt.Errorf("%q: %w", arg, err)
		}
		if slices.ContainsFunc(r, func(p Pair) bool { return p.covers(pair.From) || pair.covers(p.From) }) {
			return nil, fmt.Errorf("%q: an earlier argument renames %s too; run one after the other", arg, pair.From)
		}
		r = append(r, pair)
	}
	return r, nil
}

func parsePair(arg string) (pair Pair, err error) {
	from, to, _ := strings.Cut(arg, "=")
	if strings.Count(arg, "=") != 1 {
		return pair, fmt.Errorf("write OLD=NEW with one =, as in %s", "env:prod=env:live or env=stage")
	}
	if pair.From, err = tag.ParseChoice(from); err != nil {
		return pair, fmt.Errorf("%q is not a tag: write key or key:value, without ! or :soft", from)
	}
	if pair.To, err = tag.ParseChoice(to); err != nil {
		return pair, fmt.Errorf("%q is not a tag: write key or key:value, without ! or :soft", to)
	}
	switch {
	case pair.From == pair.To:
		return pair, fmt.Errorf("%s would stay as it is", pair.From)
	case tag.IsStandard(pair.From.Key) || tag.IsStandard(pair.To.Key):
		return pair, fmt.Errorf("keys that start with %q are tagplane's own", tag.StandardPrefix)
	case strings.ContainsAny(to, `'"\`) || strings.Contains(to, "${") || strings.ContainsFunc(to, unicode.IsControl):
		return pair, fmt.Errorf("a new tag cannot hold a quote, a backslash, a control character or %s", "${")
	}
	return pair, nil
}

// Tag returns what becomes of t.
func (r Renaming) Tag(t tag.Tag) tag.Tag {
	for _, p := range r {
		switch {
		case p.covers(t) && p.isKey():
			return tag.Tag{Key: p.To.Key, Value: t.Value}
		case p.covers(t):
			return p.To
		}
	}
	return t
}

// Key returns what becomes of a key that stands for all its values.
func (r Renaming) Key(key string) string {
	for _, p := range r {
		if p.isKey() && p.From.Key == key {
			return p.To.Key
		}
	}
	return key
}

func (r Renaming) inverse() Renaming {
	inverse := make(Renaming, len(r))
	for i, p := range r {
		inverse[i] = Pair{p.To, p.From}
	}
	return inverse
}

// mentionedIn reports whether text that cannot be read as tags seems to name an old one.
func (r Renaming) mentionedIn(text string) bool {
	return slices.ContainsFunc(r, func(p Pair) bool { return hasWord(text, p.From.Key) && hasWord(text, p.From.Value) })
}

func hasWord(text, word string) bool {
	inWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' }
	for at := 0; word != ""; at++ {
		next := strings.Index(text[at:], word)
		if next < 0 {
			return false
		}
		at += next
		before := text[:at]
		after := text[at+len(word):]
		if strings.TrimRightFunc(before, inWord) == before && strings.TrimLeftFunc(after, inWord) == after {
			break
		}
	}
	return true
}
