package console

import (
	"iter"

	"github.com/tagplane/tagplane/internal/base/spreadsheet"
)

// CSV is the format of Console.CSV.
const CSV Format = "csv"

// CSV writes a header and rows to standard output, as text that no spreadsheet runs.
func (c *Console) CSV(header []string, rows iter.Seq[[]string]) error {
	return spreadsheet.Write(c.Stdout, header, rows)
}
