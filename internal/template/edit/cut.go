package edit

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/tagplane/tagplane/diag"
)

const blank = " \t\r\n"

// offset turns a line and a column, which counts characters, into an index.
func offset(text []byte, at diag.Pos) (i int) {
	for range at.Line - 1 {
		i = nextLine(text, i)
	}
	for range at.Column - 1 {
		_, size := utf8.DecodeRune(text[i:])
		i += size
	}
	return i
}

func nextLine(text []byte, i int) int {
	if end := bytes.IndexByte(text[i:], '\n'); end >= 0 {
		return i + end + 1
	}
	return len(text)
}

// cutLines removes an entry of a block list: the line of its dash, and those
// below that are indented further.
func cutLines(text []byte, start int) []byte {
	dash := max(bytes.LastIndexByte(text[:start], '-'), 0)
	from := bytes.LastIndexByte(text[:dash], '\n') + 1
	to := nextLine(text, start)
	for i := to; i < len(text); i = nextLine(text, i) {
		line := text[i:nextLine(text, i)]
		content := bytes.TrimLeft(line, blank)
		if len(content) == 0 || content[0] == '#' {
			continue
		}
		if len(line)-len(content) <= dash-from {
			break
		}
		to = i + len(line)
	}
	return slices.Concat(text[:from], text[to:])
}

// cutFlow removes an entry of a list in brackets, with one of its commas.
func cutFlow(text []byte, start int) []byte {
	end := flowEnd(text, start)
	if end < len(text) && text[end] == ',' {
		return slices.Concat(text[:start], bytes.TrimLeft(text[end+1:], blank))
	}
	before := bytes.TrimSuffix(bytes.TrimRight(text[:start], blank), []byte(","))
	return slices.Concat(before, text[len(bytes.TrimRight(text[:end], blank)):])
}

// flowEnd returns the index of the comma or bracket that ends an entry.
func flowEnd(text []byte, start int) int {
	depth := 0
	quote := byte(0)
	for i := start; i < len(text); i++ {
		switch c := text[i]; {
		case quote == '"' && c == '\\':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"', c == '\'':
			quote = c
		case c == '[', c == '{':
			depth++
		case depth == 0 && (c == ',' || c == ']'):
			return i
		case c == ']', c == '}':
			depth--
		}
	}
	return len(text)
}
