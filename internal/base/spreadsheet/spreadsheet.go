// Package spreadsheet writes CSV that is safe to open in one.
package spreadsheet

import (
	"encoding/csv"
	"io"
	"iter"
	"strings"
	"unicode"
)

// Write writes a header and rows, as text that no spreadsheet runs.
func Write(w io.Writer, header []string, rows iter.Seq[[]string]) error {
	out := csv.NewWriter(w)
	_ = out.Write(header) // Error reports it
	for row := range rows {
		for i, cell := range row {
			row[i] = asText(cell)
		}
		_ = out.Write(row)
	}
	out.Flush()
	return out.Error()
}

// asText keeps a spreadsheet from running a cell as a formula. A cell that starts
// with an apostrophe gets another, so that dropping one always gives the text back.
func asText(cell string) string {
	visible := strings.TrimLeftFunc(cell, unicode.IsSpace)
	if strings.IndexAny(visible, "=+-@＝＋－＠") == 0 || strings.IndexAny(cell, "'\t\r\n") == 0 {
		return "'" + cell
	}
	return cell
}
