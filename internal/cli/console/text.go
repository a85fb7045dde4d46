package console

import (
	"io"
	"strconv"
	"strings"
	"unicode"

	"charm.land/lipgloss/v2"

	"github.com/tagplane/tagplane/internal/base/grade"
	"github.com/tagplane/tagplane/tag"
)

// Styles colour text, or leave it as it is where colour is not wanted.
type Styles struct {
	Bold, Dim, Good, Caution, Bad func(string) string
}

// Graded paints the headline of an answer.
func (s Styles) Graded(g grade.Grade, text string) string {
	switch g {
	case grade.Good:
		return s.Good(text)
	case grade.Bad:
		return s.Bad(text)
	}
	return s.Caution(text)
}

// Styles returns the styles for standard output.
func (c *Console) Styles() Styles { return c.stylesFor(c.Stdout) }

func (c *Console) stylesFor(stream io.Writer) Styles {
	if _, ok := terminal(stream); !ok || c.Getenv("NO_COLOR") != "" || c.Getenv("TERM") == "dumb" {
		return Plain()
	}
	paint := func(style lipgloss.Style) func(string) string {
		return func(text string) string { return style.Render(text) }
	}
	base := lipgloss.NewStyle()
	return Styles{
		Bold:    paint(base.Bold(true)),
		Dim:     paint(base.Faint(true)),
		Good:    paint(base.Foreground(lipgloss.Green)),
		Caution: paint(base.Foreground(lipgloss.Yellow)),
		Bad:     paint(base.Foreground(lipgloss.Red).Bold(true)),
	}
}

// Plain returns styles that change nothing.
func Plain() Styles {
	same := func(text string) string { return text }
	return Styles{same, same, same, same, same}
}

// Safe spells out the control characters in users' text, so that a tag cannot
// move the cursor, forge a line or reverse the text around it.
func Safe(text string) string {
	if !strings.ContainsFunc(text, isControl) {
		return text
	}
	var safe strings.Builder
	for _, r := range text {
		if isControl(r) {
			safe.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

// Pair returns a tag as a cloud's console shows it, "key=value" or a key alone, made Safe.
func Pair(t tag.Tag) string {
	if t.Value == "" {
		return Safe(t.Key)
	}
	return Safe(t.Key + "=" + t.Value)
}

func isControl(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }

// safeLines is Safe for a message of several lines, which it indents under the first.
func safeLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = Safe(line)
	}
	return strings.Join(lines, "\n  ")
}

// Columns is the width of text on a terminal, not counting its styles.
func Columns(text string) int { return lipgloss.Width(text) }

// Wrap breaks text at spaces into lines of at most width columns. A longer
// word keeps a line to itself, so that names stay whole for searching.
func Wrap(text string, width int) []string {
	var lines []string
	start, end, used := 0, -1, -1 // as if a space came before the text
	for word := range strings.SplitSeq(text, " ") {
		columns := Columns(word)
		if used += 1 + columns; used > width && end >= 0 {
			lines = append(lines, text[start:end])
			start = end + 1
			used = columns
		}
		end += 1 + len(word)
	}
	return append(lines, text[start:])
}

// Table lines up rows of cells. Users' text in them should have been made Safe.
type Table struct {
	Indent string
	// Width, if set, is the column at which the last cell of a row wraps.
	Width int
	rows  [][]string
}

// Row adds a row.
func (t *Table) Row(cells ...string) { t.rows = append(t.rows, cells) }

// String returns the rows, each ending in a newline.
func (t *Table) String() string {
	const gap, narrowest = 2, 30
	var widths []int
	for _, row := range t.rows {
		for i, cell := range row[:max(len(row)-1, 0)] {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], Columns(cell))
		}
	}
	var out strings.Builder
	for _, row := range t.rows {
		line := t.Indent
		for i, cell := range row {
			switch left := Columns(line); {
			case i < len(row)-1:
				line += cell + strings.Repeat(" ", widths[i]-Columns(cell)+gap)
			case t.Width == 0 || left+Columns(cell) <= t.Width:
				line += cell
			case t.Width-left >= narrowest:
				line += strings.Join(Wrap(cell, t.Width-left), "\n"+strings.Repeat(" ", left))
			default:
				below := "\n" + t.Indent + "    "
				line = strings.TrimRight(line, " ") + below + strings.Join(Wrap(cell, t.Width-len(below)+1), below)
			}
		}
		out.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	return out.String()
}

// Document returns somebody's file for standard output: as it is for a pipe or a
// file, and with its lines made Safe for a terminal.
func (c *Console) Document(text string) string {
	if _, ok := terminal(c.Stdout); !ok {
		return text
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = Safe(strings.TrimSuffix(line, "\r"))
	}
	return strings.Join(lines, "\n")
}
