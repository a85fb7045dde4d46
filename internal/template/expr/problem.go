package expr

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tagplane/tagplane/diag"
)

// Broken is the code of an expression that does not parse or cannot be evaluated.
const Broken diag.Code = "broken-expression"

// OverLimit is the code of an evaluation that was stopped for its size.
const OverLimit diag.Code = "over-limit"

// fault is an error at an offset in an expression.
type fault struct {
	at      int
	code    diag.Code
	message string
	name    string // an unknown name, in place of a message
}

func (f *fault) Error() string { return f.message }

func faultf(at int, format string, args ...any) *fault {
	return &fault{at: at, message: fmt.Sprintf(format, args...)}
}

// placed gives err an offset, unless it has one.
func placed(err error, at int) *fault {
	if f, ok := errors.AsType[*fault](err); ok {
		return f
	}
	problem, _ := errors.AsType[diag.Problem](err)
	return &fault{at: at, code: problem.Code, message: err.Error()}
}

// Origin is where a text was written.
type Origin struct {
	Pos diag.Pos
	// Raw is the file from Pos on. It has the quotes, escapes and indentation
	// that the text has lost. Without it, every problem is reported at Pos.
	Raw string
}

func (o Origin) skip(bytes int) Origin {
	passed := o.Raw[:bytes]
	if last := strings.LastIndexByte(passed, '\n'); last >= 0 {
		o.Pos.Line += strings.Count(passed, "\n")
		o.Pos.Column = 1
		passed = passed[last+1:]
	}
	o.Pos.Column += utf8.RuneCountInString(passed)
	o.Raw = o.Raw[bytes:]
	return o
}

// follow returns the place of text[offset], given that o is that of text[0].
// Where it loses the trail it returns the last place that it was sure of.
func (o Origin) follow(text string, offset int) diag.Pos {
	at := 0
	next := 0
	for i, r := range text {
		if unicode.IsSpace(r) {
			continue
		}
		gap := strings.IndexRune(o.Raw[next:], r)
		if gap < 0 || len(strings.Trim(o.Raw[next:next+gap], " \t\r\n\\'")) > 1 {
			break
		}
		at = next + gap
		if i >= offset {
			break
		}
		_, size := utf8.DecodeRuneInString(o.Raw[at:])
		next = at + size
	}
	return o.skip(at).Pos
}

func (e *Expression) problem(f *fault) diag.Problem {
	problem := diag.Errorf(e.origin.follow(e.source, f.at), "%s", f.message).WithCode(Broken)
	if f.code != "" {
		problem.Code = f.code
	}
	problem.Excerpt, problem.Caret = excerpt(e.source, f.at)
	return problem
}

// excerpt returns the part of the line around an offset that fits a terminal.
func excerpt(text string, offset int) (line string, caret int) {
	const width, lead = 72, 48
	offset = min(offset, len(text))
	start := strings.LastIndexByte(text[:offset], '\n') + 1
	rest, _, _ := strings.Cut(text[offset:min(len(text), offset+4*width)], "\n")
	before := []rune(strings.TrimLeft(text[max(start, offset-4*width):offset], " \t"))
	after := []rune(rest)
	if len(before)+len(after) > width && len(before) > lead {
		before = append([]rune("..."), before[len(before)-lead+3:]...)
	}
	if len(before)+len(after) > width {
		after = append(after[:width-len(before)-3], '.', '.', '.')
	}
	return string(before) + string(after), len(before) + 1
}
