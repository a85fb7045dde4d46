package source

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tagplane/tagplane/diag"
)

// IsJSON reports whether the file is one well-formed JSON object or array.
// Anything else is left to the YAML parser, which also takes JSON with
// comments or trailing commas, and words the errors.
func (f File) IsJSON() bool { return f.startsWith("{[") && jsontext.Value(f.Text).IsValid(lenient...) }

// lenient leaves duplicate keys to the reader, which gives their places, and
// lets half a surrogate pair read as U+FFFD.
var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// IsJSONObject is IsJSON for an object alone.
func (f File) IsJSONObject() bool { return f.startsWith("{") && f.IsJSON() }

func (f File) startsWith(anyOf string) bool {
	text := bytes.TrimLeft(f.Text, " \t\r\n")
	return len(text) > 0 && strings.IndexByte(anyOf, text[0]) >= 0
}

// JSONReader builds nodes from JSON. It reuses its memory, so a node lasts only
// until the reader's next use; the strings in it last for ever.
type JSONReader struct {
	jsonMark
	problems diag.List
	decoder  jsontext.Decoder
	unread   bytes.Buffer
	base     int   // the offset at which the decoder started
	err      error // the decoder's first

	nodes  []Node
	items  []*Node
	fields []Field
	// The children of the lists and maps that are still open.
	openItems  []*Node
	openFields []Field
}

// jsonMark is a place in a JSON file from which a value can be read again.
type jsonMark struct {
	file   File
	text   string // a copy of the file's, which the nodes' strings share
	offset int
	// The column is offset - lineStart + 1: lineStart moves on past the extra
	// bytes of each wide character.
	line, lineStart int
}

func (f File) start() jsonMark { return jsonMark{file: f, text: string(f.Text), line: 1} }

// Node implements Mark.
func (m jsonMark) Node() *Node {
	var r JSONReader
	r.start(m)
	return r.value(1)
}

// Parse reads the whole of f. The node is nil unless f is one well-formed value.
func (r *JSONReader) Parse(f File) (*Node, diag.List) {
	r.start(f.start())
	if root := r.value(1); r.atEnd() {
		return root, r.problems
	}
	return nil, diag.List{diag.Errorf(r.pos(), "this is not well-formed JSON")}
}

// jsonDocuments reads one or more objects or arrays in a row, as jq prints them.
func (f File) jsonDocuments() (documents []*Node, problems diag.List, ok bool) {
	if !f.startsWith("{[") {
		return nil, nil, false
	}
	var r JSONReader
	for r.start(f.start()); r.peek() == '{' || r.peek() == '['; {
		documents = append(documents, r.value(1))
	}
	return documents, r.problems, r.atEnd()
}

// Element is a value of a top-level object, or an item of a list there.
type Element struct {
	Field
	Mark Mark
}

// Open prepares for Elements, if f is one well-formed JSON object.
func (r *JSONReader) Open(f File) bool {
	if !f.startsWith("{") {
		return false
	}
	// For a large file, copying takes as long as checking.
	checked := make(chan bool, 1)
	go func() { checked <- f.IsJSON() }()
	r.start(f.start())
	return <-checked
}

// Elements reads the opened object, once, without building its tree. It
// yields the object's fields, and for each key that split accepts and whose
// value is a list, that list's items one at a time. Afterwards, see Problems.
func (r *JSONReader) Elements(split func(key string) bool) iter.Seq[Element] {
	return func(yield func(Element) bool) {
		var keys []Field
		next := func(key Field, depth int) bool {
			r.recycle()
			mark := r.jsonMark
			key.Value = r.value(depth)
			return yield(Element{key, mark})
		}
		for r.token(); r.more(); {
			key := r.key()
			keys = append(keys, key)
			if r.peek() != '[' || !split(key.Key) {
				if !next(key, 2) {
					return
				}
				continue
			}
			for r.token(); r.more(); {
				if !next(key, 3) {
					return
				}
			}
		}
		checkDuplicates(keys, &r.problems)
	}
}

// Problems returns the duplicate keys and passed limits that Elements met.
func (r *JSONReader) Problems() diag.List { return r.problems }

func (r *JSONReader) start(m jsonMark) {
	r.jsonMark = m
	r.problems = nil
	r.err = nil
	r.base = m.offset
	r.unread = *bytes.NewBuffer(m.file.Text[m.offset:]) // which a decoder reads without copying
	r.decoder.Reset(&r.unread, lenient...)
	r.recycle()
	r.skipSeparators()
}

func (r *JSONReader) recycle() {
	r.nodes = r.nodes[:0]
	r.items = r.items[:0]
	r.fields = r.fields[:0]
}

func (r *JSONReader) pos() diag.Pos {
	return diag.Pos{File: r.file.Name, Line: r.line, Column: r.offset - r.lineStart + 1}
}

// skipSeparators moves the mark to the next token. The decoder counts no lines.
func (r *JSONReader) skipSeparators() {
	for ; r.offset < len(r.text); r.offset++ {
		switch r.text[r.offset] {
		case '\n':
			r.line++
			r.lineStart = r.offset + 1
		case ' ', '\t', '\r', ',', ':':
		default:
			return
		}
	}
}

// peek returns the next token's first byte, or 0 at the end or after an error.
func (r *JSONReader) peek() byte {
	if r.err != nil || r.offset == len(r.text) {
		return 0
	}
	return r.text[r.offset]
}

// token reads one token, and returns a string's value or else the token's text.
func (r *JSONReader) token() string {
	if _, err := r.decoder.ReadToken(); err != nil || r.err != nil {
		r.err = cmp.Or(r.err, err)
		return ""
	}
	text := r.text[r.offset : r.base+int(r.decoder.InputOffset())]
	r.offset += len(text)
	r.lineStart += len(text) - utf8.RuneCountInString(text)
	r.skipSeparators()
	switch {
	case text[0] != '"':
		return text
	case strings.IndexByte(text, '\\') < 0:
		return text[1 : len(text)-1]
	}
	unquoted, _ := jsontext.AppendUnquote(nil, text) // see lenient
	return string(unquoted)
}

// more reports whether a list or map has another child, and else passes its end.
func (r *JSONReader) more() bool {
	if next := r.peek(); next != ']' && next != '}' && next != 0 {
		return true
	}
	r.token()
	return false
}

// atEnd reports whether all was well-formed, and nothing follows.
func (r *JSONReader) atEnd() bool {
	return r.err == nil && r.token() == "" && errors.Is(r.err, io.EOF)
}

func (r *JSONReader) key() Field {
	pos := r.pos()
	return Field{Key: r.token(), Pos: pos}
}

func (r *JSONReader) value(depth int) *Node {
	n := &carve(&r.nodes, 1)[0]
	*n = Node{Pos: r.pos()}
	first := r.peek()
	if depth == maxDepth+1 && (first == '[' || first == '{') {
		r.problems.Add(tooDeep(n.Pos))
	}
	switch first {
	case '"':
		n.Kind = String
		n.Style = Quoted
		n.Text = r.token()
	case '[':
		start := len(r.openItems)
		for r.token(); r.more(); {
			item := r.value(depth + 1)
			r.openItems = append(r.openItems, item)
		}
		n.Kind = List
		n.Items = keep(&r.items, r.openItems[start:])
		r.openItems = r.openItems[:start]
	case '{':
		start := len(r.openFields)
		for r.token(); r.more(); {
			field := r.key()
			field.Value = r.value(depth + 1)
			r.openFields = append(r.openFields, field)
		}
		n.Kind = Map
		n.Fields = keep(&r.fields, r.openFields[start:])
		r.openFields = r.openFields[:start]
		checkDuplicates(n.Fields, &r.problems)
	case 'n':
		r.token()
	case 't', 'f':
		n.Kind = Bool
		n.Text = r.token()
	default:
		n.Kind = Number
		n.Text = r.token()
	}
	return n
}

// carve takes n values from a block of reusable memory. A full block is left to
// the nodes that point into it, and a larger one takes its place.
func carve[T any](block *[]T, n int) []T {
	if len(*block)+n > cap(*block) {
		*block = make([]T, 0, max(min(2*cap(*block), 1<<14), n, 32))
	}
	start := len(*block)
	*block = (*block)[:start+n]
	return (*block)[start : start+n : start+n]
}

func keep[T any](block *[]T, values []T) []T {
	kept := carve(block, len(values))
	copy(kept, values)
	return kept
}
