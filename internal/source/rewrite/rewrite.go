// Package rewrite changes the text of some of a file's scalars, and no other byte:
// comments, quotes, line ends and the encoding stay.
package rewrite

import (
	"bytes"
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/source"
)

// Scalar is a value or a map's key, as it was read.
type Scalar struct {
	Pos   diag.Pos
	Text  string
	IsKey bool
}

// Edit replaces Text[From:To] of a scalar.
type Edit struct {
	Scalar
	From, To int
	With     string
}

// Line is a line that has changed, without its ending.
type Line struct {
	Number        int
	Before, After string
}

// ErrUnsafe is for edits after which a file would differ in more than they say.
var ErrUnsafe = errors.New("it is written in a way that cannot be edited safely")

// Apply makes edits, which must not overlap, to a file's bytes and its documents.
// The result has been read back, and differs from documents by exactly the edits.
func Apply(data []byte, documents []*source.Node, edits []Edit) ([]byte, []Line, error) {
	codec := codecOf(data)
	decoded, err := codec.NewDecoder().Bytes(data)
	if err != nil {
		return nil, nil, err
	}
	edits = slices.SortedFunc(slices.Values(edits), func(a, b Edit) int { return cmp.Or(a.Pos.Compare(b.Pos), a.From-b.From) })
	w := writer{text: string(decoded), line: 1, column: 1, want: map[Scalar]string{}}
	for from, to := 0, 0; from < len(edits); from = to {
		for to < len(edits) && edits[to].Scalar == edits[from].Scalar {
			to++
		}
		if !w.editScalar(edits[from:to]) {
			return nil, nil, ErrUnsafe
		}
	}
	edited := w.out.String() + w.text[w.copied:]
	result, err := codec.NewEncoder().Bytes([]byte(edited))
	if err != nil || !w.readsBack(result, documents) {
		return nil, nil, ErrUnsafe
	}
	return result, changedLines(w.text, edited), nil
}

// codecOf keeps the byte-order mark as a character, so that it is written back.
func codecOf(data []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(data, []byte{0xFF, 0xFE}):
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(data, []byte{0xFE, 0xFF}):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return encoding.Nop
}

// writer goes through a text once, from start to end.
type writer struct {
	text                 string
	offset, line, column int
	out                  strings.Builder
	copied               int // text[:copied] is in out
	want                 map[Scalar]string
}

func (w *writer) seek(pos diag.Pos) {
	for w.offset < len(w.text) {
		r, size := utf8.DecodeRuneInString(w.text[w.offset:])
		switch {
		case r == '\uFEFF' && w.column == 1, strings.HasPrefix(w.text[w.offset:], "\r\n"):
		case w.line > pos.Line || w.line == pos.Line && w.column >= pos.Column:
			return
		case r == '\n', r == '\r':
			w.line++
			w.column = 1
		default:
			w.column++
		}
		w.offset += size
	}
}

var (
	// preamble is what stands between a scalar's place and its text: an anchor, a
	// type, or the header of a block.
	preamble = regexp.MustCompile(`^(?:(?:&|!!)\S+\s+)*(?:[|>][^\r\n]*)?`)
	// needsQuotes matches text that would not read back if it were plain.
	needsQuotes = regexp.MustCompile(`[,\[\]{}]|:\s|\s#|:$|^[-?:]\s|^[#&*!|>%@` + "`" + `]|^(?:~|null|Null|NULL)?$`)
)

// editScalar relies on the nth copy of a text in a scalar being the nth in the
// file, whatever the quoting. Where an escape makes that wrong, reading back tells.
func (w *writer) editScalar(edits []Edit) bool {
	scalar := edits[0].Scalar
	w.seek(scalar.Pos)
	start := w.offset + len(preamble.FindString(w.text[w.offset:]))
	var wanted strings.Builder
	done := 0
	for _, edit := range edits {
		if edit.From < done {
			return false
		}
		wanted.WriteString(scalar.Text[done:edit.From] + edit.With)
		done = edit.To
	}
	after := wanted.String() + scalar.Text[done:]
	w.want[scalar] = after
	if strings.HasPrefix(w.text[start:], scalar.Text) && needsQuotes.MatchString(after) && !needsQuotes.MatchString(scalar.Text) {
		return w.replace(start, start+len(scalar.Text), string(source.AppendJSONString(nil, after)))
	}
	for _, edit := range edits {
		old := scalar.Text[edit.From:edit.To]
		at := start - 1
		for i := 0; i <= edit.From; i++ {
			if !strings.HasPrefix(scalar.Text[i:], old) {
				continue
			}
			next := strings.Index(w.text[at+1:], old)
			if next < 0 {
				return false
			}
			at += next + 1
		}
		if !w.replace(at, at+len(old), edit.With) {
			return false
		}
	}
	return true
}

func (w *writer) replace(from, to int, with string) bool {
	if from < w.copied {
		return false
	}
	w.out.WriteString(w.text[w.copied:from])
	w.out.WriteString(with)
	w.copied = to
	return true
}

func (w *writer) readsBack(data []byte, documents []*source.Node) bool {
	file, err := source.Decode("", data)
	if err != nil {
		return false
	}
	again, problems := file.Documents()
	return problems.Err() == nil && slices.EqualFunc(documents, again, w.became)
}

func (w *writer) became(before, after *source.Node) bool {
	wanted := func(s Scalar) string { return cmp.Or(w.want[s], s.Text) }
	if before.IsScalar() {
		return after.IsScalar() && after.Text == wanted(Scalar{Pos: before.Pos, Text: before.Text})
	}
	return before.Kind == after.Kind && slices.EqualFunc(before.Items, after.Items, w.became) &&
		slices.EqualFunc(before.Fields, after.Fields, func(b, a source.Field) bool {
			return a.Key == wanted(Scalar{b.Pos, b.Key, true}) && w.became(b.Value, a.Value)
		})
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\uFEFF", "")

// changedLines takes texts with as many lines as each other.
func changedLines(before, after string) (lines []Line) {
	edited := strings.Split(lineEnds.Replace(after), "\n")
	for i, line := range strings.Split(lineEnds.Replace(before), "\n") {
		if i < len(edited) && line != edited[i] {
			lines = append(lines, Line{i + 1, line, edited[i]})
		}
	}
	return lines
}
