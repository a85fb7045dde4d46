package compliance

import (
	"bufio"
	"cmp"
	_ "embed"
	"html/template"
	"io"
	"math"
	"sync"

	"github.com/tagplane/tagplane/internal/report/view"
)

//go:embed report.html
var page string

//go:embed parts.html
var parts string

// maxRows bounds each list of the page, which a browser has to lay out.
const maxRows = 2000

var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(WithParts(view.Parts()).New("report").Funcs(template.FuncMap{
		"minus":   func(a, b int) int { return a - b },
		"maxRows": func() int { return maxRows },
	}).Parse(page))
})

// WithParts adds "compliance", "spellings" and "faults" to a set that has view's templates.
func WithParts(set *template.Template) *template.Template {
	template.Must(set.Funcs(template.FuncMap{"bar": bar}).New("compliance-parts").Parse(parts))
	return set
}

// segment is a part of a bar or a ring that is 100 long.
type segment struct {
	Tone          string
	Start, Length float64
}

func bar(c Count) (segments []segment) {
	start := 0.0
	for _, part := range []struct {
		tone  string
		count int
	}{{"good", c.Compliant}, {"caution", c.Exempt}, {"bad", c.NonCompliant}} {
		if part.count > 0 {
			length := math.Round(1e4*float64(part.count)/float64(c.Resources)) / 100
			segments = append(segments, segment{part.tone, math.Round(100*start) / 100, length})
			start += length
		}
	}
	return segments
}

// WriteHTML writes the report as one page that needs no other file and runs no script.
func (r *Report) WriteHTML(w io.Writer) error {
	out := bufio.NewWriter(w)
	err := pageTemplate().Execute(out, struct {
		*Report
		Style          template.CSS
		ShownSpellings []Spelling
	}{r, template.CSS(view.Stylesheet()), r.Spellings[:min(len(r.Spellings), maxRows)]})
	return cmp.Or(err, out.Flush())
}
