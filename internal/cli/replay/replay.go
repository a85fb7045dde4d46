// Package replay places a stream of requests, each seeing those before it.
package replay

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/placement"
)

// maxLine is the longest request, in bytes.
const maxLine = 1 << 20

// Summary counts what a stream held.
type Summary struct{ Placed, Failed, Released int }

// Session answers requests against one Usage, which it changes.
type Session struct {
	// Project is used for a request that names none.
	Project string
	Summary Summary

	usage  *placement.Usage
	parser parser
	// holds has every id that may be released. A failed request's is the zero Hold.
	holds map[string]placement.Hold
}

// NewSession starts a session on usage.
func NewSession(usage *placement.Usage) *Session {
	return &Session{usage: usage, holds: map[string]placement.Hold{}}
}

// Run reads JSON Lines until the end or the first bad one, and writes an answer
// for each request. It flushes whenever it would wait, so a program can talk to
// it through a pipe.
func (s *Session) Run(name string, in io.Reader, out io.Writer) (err error) {
	writer := bufio.NewWriterSize(out, 64<<10)
	defer func() { err = errors.Join(err, writer.Flush()) }()
	lines := source.Lines(flushFirst{in, writer}, maxLine)
	number := 0
	for lines.Scan() {
		number++
		answer, err := s.Answer(writer.AvailableBuffer(), lines.Bytes())
		if err != nil {
			return at(err, name, number)
		}
		if _, err := writer.Write(answer); err != nil {
			return err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return diag.Errorf(diag.Pos{File: name, Line: number + 1, Column: 1}, "the line is over the limit of 1 MiB; write one request a line")
	} else if lines.Err() != nil {
		return source.Unreadable(name, lines.Err())
	}
	return nil
}

type flushFirst struct {
	io.Reader
	pending *bufio.Writer
}

func (f flushFirst) Read(p []byte) (int, error) {
	_ = f.pending.Flush() // the writer keeps its error for the next write
	return f.Reader.Read(p)
}

// at moves the problems of one line to where that line is.
func at(err error, name string, line int) error {
	problems := diag.From(err)
	for i := range problems {
		problems[i].Pos = diag.Pos{File: name, Line: line, Column: max(problems[i].Column, 1)}
	}
	return problems
}

// Answer acts on one line, and appends its answer, if it has one, to out.
// Blank lines and comments have none.
func (s *Session) Answer(out, line []byte) ([]byte, error) {
	if text := bytes.TrimSpace(line); len(text) == 0 || text[0] == '#' || bytes.HasPrefix(text, []byte("//")) {
		return out, nil
	}
	req, err := s.parser.parse(line)
	if err != nil {
		return out, err
	}
	id := req.id.Text
	hold, known := s.holds[id]
	switch {
	case req.release && !known:
		return out, diag.Errorf(req.id.Pos, "%q cannot be released: no earlier request has that id, or it was released already", id)
	case req.release:
		s.release(id, hold)
		return out, nil
	case hold.Compute != nil:
		return out, diag.Errorf(req.id.Pos, "the id %q is in use; release it first, or choose another", id)
	}
	if req.project == "" {
		req.project = s.Project
	}
	hold, placed, err := s.usage.Take(req.project, &req.machine, req.count)
	if errors.Is(err, placement.ErrNoProject) {
		return out, diag.Errorf(req.projectPos, "%v", err)
	} else if err != nil {
		return out, err
	}
	s.holds[id] = hold

	out = source.AppendJSONString(append(out, `{"id":`...), id)
	if !placed {
		s.Summary.Failed++
		return append(out, `,"status":"failed"}`+"\n"...), nil
	}
	s.Summary.Placed++
	out = source.AppendJSONString(append(out, `,"status":"placed","zone":`...), hold.Zone.Name)
	out = source.AppendJSONString(append(out, `,"compute":`...), hold.Compute.Name)
	return append(out, "}\n"...), nil
}

func (s *Session) release(id string, hold placement.Hold) {
	if hold.Compute != nil {
		s.usage.Return(hold)
		delete(s.holds, id)
		s.Summary.Released++
	}
}
