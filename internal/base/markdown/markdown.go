// Package markdown puts users' text into Markdown so that it stays text.
package markdown

import (
	"strings"
	"unicode"
)

// Text escapes what could start markup, a link, a mention or a new table cell.
func Text(text string) string {
	var out strings.Builder
	for _, r := range oneLine(text) {
		switch {
		case strings.ContainsRune("\\`*_[]<>|~&$!", r):
			out.WriteByte('\\')
		case r == '@', r == '#':
			// No escape stops GitHub from mentioning a person or an issue.
			out.WriteString(string(r) + "&#8203;")
			continue
		}
		out.WriteRune(r)
	}
	return out.String()
}

// Code returns text as a code span that is safe in a table's cell.
func Code(text string) string {
	text = strings.ReplaceAll(oneLine(text), "|", `\|`)
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if len(fence) > 1 || text == "" {
		text = " " + text + " "
	}
	return fence + text + fence
}

func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return ' '
		}
		return r
	}, text)
}

// Header returns the first two lines of a table.
func Header(titles ...string) string {
	return Row(titles...) + strings.Repeat("|---", len(titles)) + "|\n"
}

// Row returns a line of a table. The cells are Markdown already.
func Row(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |\n" }
