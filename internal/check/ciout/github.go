package ciout

import (
	"path/filepath"
	"strconv"
	"strings"
)

// GitHub returns one workflow command a finding, which GitHub Actions shows
// beside the line. Users' text is escaped, so that it cannot start another.
func GitHub[ID ~string](findings []Annotation[ID]) string {
	data := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
	var out strings.Builder
	for _, f := range findings {
		out.WriteString("::" + string(f.Severity) + " ")
		if f.File != "" {
			out.WriteString("file=" + property.Replace(filepath.ToSlash(filepath.Clean(f.File))) + ",")
		}
		if f.Line > 0 {
			out.WriteString("line=" + strconv.Itoa(f.Line) + ",")
		}
		if f.Column > 0 {
			out.WriteString("col=" + strconv.Itoa(f.Column) + ",")
		}
		out.WriteString("title=" + string(f.Rule) + "::" + data.Replace(f.Message) + "\n")
	}
	return out.String()
}
