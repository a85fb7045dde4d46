// Package diag describes a problem in a user's file and the place where it is.
package diag

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Pos is a place in a file. Lines and columns count characters from 1, and 0
// means not known.
type Pos struct {
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
}

// String returns "file:line:column", leaving out what is not known.
func (p Pos) String() string {
	text := p.File
	if p.Line > 0 {
		text += ":" + strconv.Itoa(p.Line)
		if p.Column > 0 {
			text += ":" + strconv.Itoa(p.Column)
		}
	}
	return strings.TrimPrefix(text, ":")
}

// Compare orders places by file, line and column.
func (p Pos) Compare(q Pos) int {
	return cmp.Or(cmp.Compare(p.File, q.File), cmp.Compare(p.Line, q.Line), cmp.Compare(p.Column, q.Column))
}

// Severity says whether a problem stops the work.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Code names a kind of problem, so that programs need not match its words.
type Code string

// Problem is one thing that is wrong: what, where, and what to do about it.
type Problem struct {
	Pos
	Severity Severity `json:"severity"`
	Code     Code     `json:"code,omitempty"`
	Message  string   `json:"message"`
	// Excerpt is one line of text to show under the message, and Caret is the
	// character in it, from 1, that is at fault. Both are optional.
	Excerpt string `json:"excerpt,omitempty"`
	Caret   int    `json:"caret,omitempty"`
	// Input is the path of the template's input that it is about, if any.
	Input string `json:"-"`
	// Slip is set if a word at or after the place is probably another.
	Slip Slip `json:"-"`
}

// Slip is a word as it is written, and as it was probably meant.
type Slip struct{ Written, Meant string }

// Errorf returns an error at pos.
func Errorf(pos Pos, format string, args ...any) Problem {
	return Problem{Pos: pos, Severity: Error, Message: fmt.Sprintf(format, args...)}
}

// Warningf returns a warning at pos.
func Warningf(pos Pos, format string, args ...any) Problem {
	return Problem{Pos: pos, Severity: Warning, Message: fmt.Sprintf(format, args...)}
}

// WithCode returns p with its Code set.
func (p Problem) WithCode(code Code) Problem {
	p.Code = code
	return p
}

// WithSlip returns p with its Slip set.
func (p Problem) WithSlip(written, meant string) Problem {
	p.Slip = Slip{written, meant}
	return p
}

// Error returns "file:line:column: message".
func (p Problem) Error() string {
	if place := p.Pos.String(); place != "" {
		return place + ": " + p.Message
	}
	return p.Message
}

// String is Error. Without it, a Problem would print as its Pos.
func (p Problem) String() string { return p.Error() }

// List collects problems, so that a reader can report all that it finds.
type List []Problem

// Add appends problems.
func (l *List) Add(problems ...Problem) { *l = append(*l, problems...) }

// Errorf appends an error.
func (l *List) Errorf(pos Pos, format string, args ...any) { l.Add(Errorf(pos, format, args...)) }

// Warningf appends a warning.
func (l *List) Warningf(pos Pos, format string, args ...any) { l.Add(Warningf(pos, format, args...)) }

// Only returns the problems of one severity.
func (l List) Only(severity Severity) List {
	var kept List
	for _, p := range l {
		if p.Severity == severity {
			kept.Add(p)
		}
	}
	return kept
}

// Sorted returns the problems in the order of their places, each once.
func (l List) Sorted() List {
	sorted := slices.Clone(l)
	slices.SortStableFunc(sorted, func(a, b Problem) int {
		return cmp.Or(a.Compare(b.Pos), cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(sorted)
}

// Err returns the errors among the problems as a sorted List, or nil if there
// are only warnings.
func (l List) Err() error {
	if errs := l.Only(Error); len(errs) > 0 {
		return errs.Sorted()
	}
	return nil
}

// Error returns the problems, one a line.
func (l List) Error() string { return strings.Join(l.Strings(), "\n") }

// Strings returns the text of each problem. It never returns nil.
func (l List) Strings() []string {
	lines := make([]string, len(l))
	for i, p := range l {
		lines[i] = p.Error()
	}
	return lines
}

// From returns the problems that err stands for: itself if it is a Problem or
// a List, those of its parts if it joins several errors, and otherwise one
// without a place.
func From(err error) List {
	//nolint:errorlint // A wrapper adds words of its own, which unwrapping would lose.
	switch err := err.(type) {
	case nil:
		return nil
	case List:
		return err
	case Problem:
		return List{err}
	case interface{ Unwrap() []error }:
		var parts List
		for _, part := range err.Unwrap() {
			parts.Add(From(part)...)
		}
		if parts.Error() == fmt.Sprint(err) {
			return parts
		}
	}
	return List{Errorf(Pos{}, "%s", err)}
}
