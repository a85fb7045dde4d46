package rename

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/source/rewrite"
	"github.com/tagplane/tagplane/tag"
)

// editor collects what the phrases of one file need.
type editor struct {
	renaming  Renaming
	documents []*source.Node

	needs map[span]*need
	// spans has those that are to change, in the order that they were met.
	spans []span
	// uses counts the places in which each scalar stands, and reads those where it was
	// read for a tag. Both are nil unless the file has an anchor.
	uses, reads map[rewrite.Scalar]int

	seen   map[tag.Tag]bool
	manual []Manual
	notes  diag.List
	// isComplete is set while every mention of an old tag is known to be renamed.
	isComplete bool
}

// need is what the phrases that share a span want it to be.
type need struct {
	// text is empty unless one wants a change.
	text string
	// kept is set if one wants it as it is, and torn if two want different changes.
	kept, torn bool
	// pieces are those that want the change.
	pieces []piece
}

func newEditor(r Renaming, documents []*source.Node) *editor {
	e := &editor{renaming: r, documents: documents, needs: map[span]*need{}, seen: map[tag.Tag]bool{}, isComplete: true}
	if !slices.ContainsFunc(documents, hasAnchor) {
		return e
	}
	e.uses = map[rewrite.Scalar]int{}
	e.reads = map[rewrite.Scalar]int{}
	for _, document := range documents {
		for _, field := range document.Fields {
			if !strings.HasPrefix(field.Key, "x-") { // those only hold anchors
				countUses(field.Value, e.uses)
			}
		}
	}
	return e
}

// hasOtherUse reports whether an alias puts a scalar where it is no part of a tag.
func (e *editor) hasOtherUse(s rewrite.Scalar) bool { return e.uses[s] > max(e.reads[s], 1) }

func hasAnchor(n *source.Node) bool {
	return n.Anchored || slices.ContainsFunc(n.Items, hasAnchor) || slices.ContainsFunc(n.Fields, func(f source.Field) bool { return hasAnchor(f.Value) })
}

// leave records a mention that stays as it is.
func (e *editor) leave(pos diag.Pos, format string, args ...any) {
	e.isComplete = false
	e.tell(pos, format, args...)
}

// tell records something for a person to do.
func (e *editor) tell(pos diag.Pos, format string, args ...any) {
	e.manual = append(e.manual, Manual{File: pos.File, Line: pos.Line, Reason: fmt.Sprintf(format, args...)})
}

// read takes a phrase that is written at pos, and reports whether it is renamed.
func (e *editor) read(p phrase, as role, pos diag.Pos) bool {
	old, start, ok := as.locate(p.String())
	if !ok {
		return false
	}
	e.seen[old] = true
	renamed := as.rename(e.renaming, old)
	after := p
	if renamed != old {
		if after, ok = p.with(start, old, renamed); !ok {
			e.leave(pos, "%s is put together from parts, and no change to one of them makes %s", shown(old), shown(renamed))
			after = p
		}
	}
	for i, piece := range p {
		switch written, ok := piece.restyled(after[i].text); {
		case after[i].text == piece.text:
			if len(p) > 1 || piece.input != "" || piece.variables != nil { // no other can be shared
				e.needOf(piece.span).kept = true
			}
		case piece.span == span{}:
			e.leave(pos, "%s %s", shown(old), piece.fixed)
		case !ok:
			e.leave(pos, "%s has its case changed by an expression, which cannot give %s", shown(old), shown(renamed))
		default:
			e.want(piece, written)
		}
	}
	return renamed != old
}

func shown(t tag.Tag) string { return strings.ReplaceAll(t.String(), placeholder, "${...}") }

func (e *editor) needOf(s span) *need {
	if e.needs[s] == nil {
		e.needs[s] = &need{}
	}
	return e.needs[s]
}

func (e *editor) want(p piece, text string) {
	n := e.needOf(p.span)
	if n.text == "" {
		n.text = text
		e.spans = append(e.spans, p.span)
	}
	n.torn = n.torn || n.text != text
	n.pieces = append(n.pieces, p)
}

// withhold takes back the changes that objection has a reason against.
func (e *editor) withhold(objection func(span, *need) string) {
	e.spans = slices.DeleteFunc(e.spans, func(s span) bool {
		reason := objection(s, e.needs[s])
		if reason != "" {
			e.leave(s.Pos, "%s", reason)
		}
		return reason != ""
	})
}

// withholdShared takes back each change to text that also makes something else.
func (e *editor) withholdShared() {
	e.withhold(func(s span, n *need) string {
		switch {
		case n.kept || n.torn:
			return fmt.Sprintf("%q would have to become %q, but it is part of other tags too", s.text(), n.text)
		case e.hasOtherUse(s.Scalar):
			return fmt.Sprintf("%q would have to become %q, but a YAML alias also uses it for something else", s.text(), n.text)
		}
		return ""
	})
}

func countUses(n *source.Node, uses map[rewrite.Scalar]int) {
	if n.IsScalar() {
		uses[scalarOf(n)]++
	}
	for _, item := range n.Items {
		countUses(item, uses)
	}
	for _, field := range n.Fields {
		uses[keyOf(field)]++
		countUses(field.Value, uses)
	}
}

func scalarOf(n *source.Node) rewrite.Scalar { return rewrite.Scalar{Pos: n.Pos, Text: n.Text} }

func keyOf(f source.Field) rewrite.Scalar {
	return rewrite.Scalar{Pos: f.Pos, Text: f.Key, IsKey: true}
}

// whole returns a scalar as one piece, and counts the reading.
func (e *editor) whole(s rewrite.Scalar) piece {
	if e.reads != nil {
		e.reads[s]++
	}
	return piece{text: s.Text, span: span{s, 0, len(s.Text)}}
}

// edits leaves out what the old and the new text share, which may be written with escapes.
func (e *editor) edits() []rewrite.Edit {
	edits := make([]rewrite.Edit, len(e.spans))
	for i, s := range e.spans {
		old := s.text()
		with := e.needs[s].text
		edit := rewrite.Edit{Scalar: s.Scalar, From: s.from, To: s.to}
		for len(old) > 1 && with != "" && old[0] == with[0] {
			old = old[1:]
			with = with[1:]
			edit.From++
		}
		for len(old) > 1 && with != "" && old[len(old)-1] == with[len(with)-1] {
			old = old[:len(old)-1]
			with = with[:len(with)-1]
			edit.To--
		}
		edit.With = with
		edits[i] = edit
	}
	return edits
}
