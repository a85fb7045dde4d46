package rename

import (
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/source/rewrite"
	"github.com/tagplane/tagplane/internal/template/expr"
	"github.com/tagplane/tagplane/tag"
)

// span is the part of a scalar that a piece is written in.
type span struct {
	rewrite.Scalar
	from, to int
}

func (s span) text() string { return s.Text[s.from:s.to] }

// piece is a stretch of a tag's text that has one source.
type piece struct {
	text string
	// span is zero for what cannot be edited, and then fixed says why.
	span  span
	fixed string
	// open is set if the text can be anything. It then holds the placeholder.
	open bool
	// input is the path of the input that gives it, and variables those that carry it.
	input     string
	variables []string
	// references are those that it has come through.
	references []*expr.Syntax
	// recase is the change of case that it has been through.
	recase func(string) string
}

// placeholder stands for an open piece. No file holds it.
const placeholder = "\x00"

// phrase is one text that a file can give for a tag.
type phrase []piece

func (p phrase) String() string {
	if len(p) == 1 {
		return p[0].text
	}
	var text strings.Builder
	for _, piece := range p {
		text.WriteString(piece.text)
	}
	return text.String()
}

// role is how a phrase is read.
type role uint8

const (
	asConstraint role = iota // [!]key[:value][:soft]
	asTag                    // key[:value]
	asKey                    // a key, with any value
)

// locate returns the tag in a text, and the offset at which it starts.
func (as role) locate(text string) (t tag.Tag, start int, ok bool) {
	start = len(text) - len(strings.TrimLeft(text, " \t\r\n"))
	if as != asConstraint {
		t, err := tag.Parse(text)
		return t, start, err == nil
	}
	c, err := tag.ParseConstraint(text)
	if c.Not {
		start++
	}
	return c.Tag, start, err == nil
}

func (as role) rename(r Renaming, t tag.Tag) tag.Tag {
	if as == asKey {
		return tag.Tag{Key: r.Key(t.Key), Value: t.Value}
	}
	return r.Tag(t)
}

// respell returns a whole text with its tag renamed.
func (as role) respell(r Renaming, text string) string {
	t, start, ok := as.locate(text)
	if !ok {
		return text
	}
	return text[:start] + as.rename(r, t).String() + text[start+len(t.String()):]
}

// with returns the phrase with the tag that starts at an offset renamed. It
// reports false if that takes more than a change to one piece for the key, and
// to one for the value.
func (p phrase) with(start int, from, to tag.Tag) (phrase, bool) {
	p = slices.Clone(p)
	if (from.Value == "") != (to.Value == "") {
		return p, p.replace(start, from.String(), to.String())
	}
	return p, p.replace(start+len(from.Key)+1, from.Value, to.Value) && p.replace(start, from.Key, to.Key)
}

// replace prefers the last piece that can take the change alone.
func (p phrase) replace(start int, from, to string) bool {
	if from == to {
		return true
	}
	text := p.String()
	wanted := text[:start] + to + text[start+len(from):]
	end := len(text)
	for i := len(p) - 1; i >= 0; i-- {
		begin := end - len(p[i].text)
		rest, keepsStart := strings.CutPrefix(wanted, text[:begin])
		if middle, keepsEnd := strings.CutSuffix(rest, text[end:]); keepsStart && keepsEnd && middle != "" && begin < start+len(from) && end > start {
			p[i].text = middle
			return true
		}
		end = begin
	}
	return false
}

// mayBe reports whether some text for the open pieces makes a tag that is renamed,
// in a way that a change to the others does not cover.
func (p phrase) mayBe(r Renaming, as role) bool {
	t, _, ok := as.locate(p.String())
	if !ok {
		return false
	}
	key, _, keyOpen := strings.Cut(t.Key, placeholder)
	value, _, valueOpen := strings.Cut(t.Value, placeholder)
	return slices.ContainsFunc(r, func(pair Pair) bool {
		if keyOpen {
			return strings.HasPrefix(pair.From.Key, key)
		}
		return valueOpen && !pair.isKey() && pair.From.Key == key && strings.HasPrefix(pair.From.Value+":", strings.TrimSuffix(value, ":"))
	})
}

// restyled returns how to write a piece so that, after its change of case, it gives text.
func (p piece) restyled(text string) (written string, ok bool) {
	if p.recase == nil {
		return text, true
	}
	capitalize := func(s string) string {
		runes := []rune(strings.ToLower(s))
		return strings.ToUpper(string(runes[:min(1, len(runes))])) + string(runes[min(1, len(runes)):])
	}
	written = text
	for _, style := range []func(string) string{strings.ToLower, strings.ToUpper, capitalize} {
		if old := p.span.text(); style(old) == old {
			written = style(text)
			break
		}
	}
	return written, p.recase(written) == text
}
