// Package source reads the files that users hand us, as they really save them,
// into trees that remember where each value was written.
package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tagplane/tagplane/diag"
)

// Limit is the greatest size of one kind of file.
type Limit struct {
	Kind string // as in "a template"
	MiB  int64
}

// Check refuses a file of size bytes that is over the limit.
func (l Limit) Check(name string, size int64) error {
	if size > l.MiB<<20 {
		return diag.Errorf(diag.Pos{File: name}, "the file is over the limit of %d MiB for %s", l.MiB, l.Kind)
	}
	return nil
}

// File is a text in UTF-8, without a byte-order mark.
type File struct {
	Name string
	Text []byte
}

// StdinName is what messages call standard input.
const StdinName = "<stdin>"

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
	name, reader := StdinName, stdin
	var buffer bytes.Buffer
	if path != "-" || stdin == nil {
		file, err := os.Open(path)
		if err != nil {
			return "", nil, Unreadable(path, err)
		}
		defer file.Close()
		if info, err := file.Stat(); err == nil {
			if err := limit.Check(path, info.Size()); err != nil {
				return "", nil, err
			}
			buffer.Grow(int(info.Size()) + bytes.MinRead)
		}
		name, reader = path, file
	}
	size, err := buffer.ReadFrom(io.LimitReader(reader, limit.MiB<<20+1))
	if err != nil {
		return "", nil, Unreadable(name, err)
	}
	return name, buffer.Bytes(), limit.Check(name, size)
}

// Unreadable words an error from the file system as a problem with that file.
func Unreadable(path string, err error) diag.Problem {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return diag.Errorf(diag.Pos{File: path}, "cannot be read: %v", err)
}

// Decode takes UTF-8 or UTF-16, with or without a byte-order mark. It refuses
// other encodings, because guessing one would change names without a word.
func Decode(name string, data []byte) (File, error) {
	if utf16 := utf16Decoder(data); utf16 != nil {
		var err error
		if data, _, err = transform.Bytes(utf16, data); err != nil {
			return File{}, fmt.Errorf("%s: reading UTF-16: %w", name, err)
		}
	}
	file := File{Name: name, Text: bytes.TrimPrefix(data, []byte(byteOrderMark))}
	if !utf8.Valid(file.Text) {
		return File{}, diag.Errorf(file.posAt(firstInvalid(file.Text)), "this is not UTF-8 or UTF-16 text; save the file as UTF-8")
	}
	return file, nil
}

const byteOrderMark = "\uFEFF"

// utf16Decoder returns nil unless data starts like UTF-16: with its byte-order
// mark, or with an ASCII character beside a zero byte.
func utf16Decoder(data []byte) transform.Transformer {
	if len(data) < 2 {
		return nil
	}
	switch a, b := data[0], data[1]; {
	case a == 0xFF && b == 0xFE, a != 0 && b == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder()
	case a == 0xFE && b == 0xFF, a == 0 && b != 0:
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewDecoder()
	}
	return nil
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
