package estate

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/tagplane/tagplane/tag"
)

// maxTerms is the width of a mask.
const maxTerms = 64

// Filter is constraints that a compute must all meet. The zero Filter passes any.
type Filter struct{ terms tag.Constraints }

// ParseFilter reads constraints with spaces or commas between them. Each is as
// in a template, or "key:*" for any value, or "a|b" for either. In double
// quotes, a tag is taken as it is.
func ParseFilter(text string) (Filter, error) {
	var f Filter
	isGap := func(r rune) bool { return unicode.IsSpace(r) || r == ',' }
	for text = strings.TrimLeftFunc(text, isGap); text != ""; text = strings.TrimLeftFunc(text, isGap) {
		rest, not := strings.CutPrefix(text, "!")
		word := rest
		parse := parseTerm
		if strings.HasPrefix(rest, `"`) {
			word, _ = strconv.QuotedPrefix(rest)
			if parse = parseQuoted; word == "" {
				return Filter{}, fmt.Errorf("%s lacks its closing quote", rest)
			}
		} else if end := strings.IndexFunc(rest, isGap); end >= 0 {
			word = rest[:end]
		}
		term, err := parse(word)
		if err != nil {
			return Filter{}, err
		}
		if len(f.terms) == maxTerms {
			return Filter{}, fmt.Errorf("a filter takes at most %d constraints", maxTerms)
		}
		term.Not = not
		f.terms = append(f.terms, term)
		text = rest[len(word):]
	}
	return f, nil
}

func parseQuoted(word string) (tag.Constraint, error) {
	text, _ := strconv.Unquote(word)        // QuotedPrefix has checked it
	key, value, _ := strings.Cut(text, ":") // not tag.Parse, which trims
	if key == "" {
		return tag.Constraint{}, fmt.Errorf("%s has no key", word)
	}
	return tag.Constraint{Tag: tag.Tag{Key: key, Value: value}}, nil
}

func parseTerm(word string) (tag.Constraint, error) {
	if word == "" || word[0] == '!' {
		return tag.Constraint{}, errors.New(`a tag must follow "!", as in !pci`)
	}
	if key, ok := strings.CutSuffix(word, ":*"); ok && key != "" && !strings.ContainsAny(key, ":|") {
		return tag.Constraint{Form: tag.Exists, Tag: tag.Tag{Key: key}}, nil
	}
	if !strings.Contains(word, "|") {
		c, err := tag.ParseConstraint(word)
		if err == nil && c.Soft {
			err = fmt.Errorf("%q is soft, so it would filter nothing out; leave off :soft", word)
		}
		return c, err
	}
	c := tag.Constraint{Form: tag.AnyOf}
	for text := range strings.SplitSeq(word, "|") {
		choice, err := tag.ParseChoice(text)
		if err != nil {
			return c, fmt.Errorf("in %q: %w", word, err)
		}
		c.Choices = append(c.Choices, choice)
	}
	return c, nil
}

// Term returns a tag as ParseFilter reads it.
func Term(t tag.Tag) string {
	text := t.String()
	if f, err := ParseFilter(text); err == nil && len(f.terms) == 1 && f.terms[0].Same(tag.Constraint{Tag: t}) {
		return text
	}
	return strconv.Quote(text)
}

// mask has a bit for each term whose tag is there. A compute's is the union of
// its own and its zone's, so neither is worked out twice.
type mask uint64

func (f Filter) found(sets ...tag.Set) (m mask) {
	for i := range f.terms {
		term := &f.terms[i]
		for _, set := range sets {
			if term.Holds(set) != term.Not {
				m |= 1 << i
			}
		}
	}
	return m
}

// wanted is the one mask that passes.
func (f Filter) wanted() (m mask) {
	for i := range f.terms {
		if !f.terms[i].Not {
			m |= 1 << i
		}
	}
	return m
}
