// Package source reads the files that users hand us, as they really save them,
// into trees that remember where each value was written.
package source

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/words"
)

// Limit is the greatest size of one kind of file.
type Limit struct {
	Kind string // as in "a template"
	MiB  int64
	// Separators, if not 0, bounds the characters that can start another value, and so the memory of parsing.
	Separators int
}

// ScriptLimit is the greatest size of a hook's script, however it arrives.
var ScriptLimit = Limit{Kind: "a hook", MiB: 4}

// Check refuses a file of size bytes that is over the limit.
func (l Limit) Check(name string, size int64) error {
	if size > l.MiB<<20 {
		return diag.Errorf(diag.Pos{File: name}, "the file is over the limit of %d MiB for %s", l.MiB, l.Kind)
	}
	return nil
}

// CheckText is Check for a text that has been read.
func (l Limit) CheckText(name string, text []byte) error {
	if err := l.Check(name, int64(len(text))); err != nil || l.Separators == 0 || len(text) <= l.Separators {
		return err
	}
	count := 0
	for _, separator := range []string{",", ":", "\n", "\r", "[", "{", "- ", "? "} {
		count += bytes.Count(text, []byte(separator))
	}
	if count > l.Separators {
		const format = "the file is over the limit of %s commas, colons, brackets and lines for %s"
		return diag.Errorf(diag.Pos{File: name}, format, words.Number(l.Separators), l.Kind)
	}
	return nil
}

// File is a text in UTF-8, without a byte-order mark. Its lines end in LF or CRLF.
type File struct {
	Name string
	Text []byte
}

// Read reads and decodes the file at path, or stdin if path is "-".
func Read(path string, stdin io.Reader, limit Limit) (File, error) {
	name, data, err := ReadBytes(path, stdin, limit)
	if err != nil {
		return File{}, err
	}
	return Decode(name, data)
}

// ReadBytes is Read without the decoding. It also returns the file's name for
// messages.
func ReadBytes(path string, stdin io.Reader, limit Limit) (name string, data []byte, err error) {
	name, reader, err := Open(path, stdin)
	if err != nil {
		return "", nil, err
	}
	defer reader.Close()
	var size int64 // stays 0 for a pipe
	if file, ok := reader.(fs.File); ok {
		if info, err := file.Stat(); err == nil {
			size = info.Size()
		}
	}
	if err := limit.Check(name, size); err != nil {
		return "", nil, err
	}
	if data, err = readAll(io.LimitReader(reader, limit.MiB<<20+1), size); err != nil {
		return "", nil, Unreadable(name, err)
	}
	return name, data, limit.CheckText(name, data)
}

// readAll allocates once if it knows the size. A buffer that had to grow would
// take four times a large input, where io.ReadAll takes about twice.
func readAll(r io.Reader, size int64) ([]byte, error) {
	if size == 0 {
		return io.ReadAll(r)
	}
	buffer := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	_, err := buffer.ReadFrom(r)
	return buffer.Bytes(), err
}

// Open opens the file at path, or stdin if path is "-", and returns its name for messages.
func Open(path string, stdin io.Reader) (name string, reader io.ReadCloser, err error) {
	if path == "-" && stdin != nil {
		reader, err = openStdin(stdin)
		return StdinName, reader, err
	}
	file, err := os.Open(path)
	if err != nil {
		return "", nil, Unreadable(path, err)
	}
	return path, file, nil
}

// Unreadable words an error from the file system as a problem with that file.
func Unreadable(path string, err error) diag.Problem {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return diag.Errorf(diag.Pos{File: path}, "cannot be read: %v", err)
}

// Decode takes UTF-8, or UTF-16 that starts with its byte-order mark. It refuses
// other encodings, because guessing one would change names without a word.
func Decode(name string, data []byte) (File, error) {
	file := File{Name: name, Text: bytes.TrimPrefix(data, []byte(byteOrderMark))}
	if !utf8.Valid(file.Text) { // what is UTF-8 already may be large, and is not copied
		file.Text, _, _ = transform.Bytes(toUTF8(), data) // it has no errors: bad bytes pass through
		if !utf8.Valid(file.Text) {
			return File{}, file.notText(firstInvalid(file.Text))
		}
	}
	if at := bytes.IndexByte(file.Text, 0); at >= 0 {
		return File{}, file.notText(at)
	}
	if cr, lf, crlf := []byte("\r"), []byte("\n"), []byte("\r\n"); bytes.Count(file.Text, cr) > bytes.Count(file.Text, crlf) {
		file.Text = bytes.ReplaceAll(bytes.ReplaceAll(file.Text, crlf, lf), cr, lf)
	}
	// Files that were joined with cat each bring their own mark.
	if mark := []byte(byteOrderMark); bytes.Contains(file.Text, mark) {
		file.Text = bytes.ReplaceAll(file.Text, append([]byte("\n"), mark...), []byte("\n"))
	}
	return file, nil
}

const byteOrderMark = "\uFEFF"

func toUTF8() transform.Transformer { return unicode.BOMOverride(transform.Nop) }

func (f File) notText(offset int) diag.Problem {
	return diag.Errorf(f.posAt(offset), "this is not UTF-8 text, nor UTF-16 with a byte-order mark; save the file as UTF-8")
}

func firstInvalid(text []byte) int {
	for at := 0; ; {
		r, size := utf8.DecodeRune(text[at:])
		if r == utf8.RuneError && size <= 1 {
			return at
		}
		at += size
	}
}

func (f File) posAt(offset int) diag.Pos {
	before := f.Text[:offset]
	lineStart := bytes.LastIndexByte(before, '\n') + 1
	return diag.Pos{File: f.Name, Line: bytes.Count(before, []byte{'\n'}) + 1, Column: utf8.RuneCount(before[lineStart:]) + 1}
}

// Line returns line number n, from 1, without its ending.
func (f File) Line(n int) string {
	for line := range bytes.Lines(f.Text) {
		if n--; n == 0 {
			return string(bytes.TrimRight(line, "\r\n"))
		}
	}
	return ""
}
