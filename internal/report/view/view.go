// Package view draws placements, lint reports and impact reports as HTML. The
// server's pages and the files that `-o html` writes share it, stylesheet and all.
package view

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"io"
	"io/fs"
	"path/filepath"
	"strings"
	"sync"

	"github.com/tagplane/tagplane/internal/base/version"
	"github.com/tagplane/tagplane/internal/check/impact"
	"github.com/tagplane/tagplane/internal/check/lint"
	"github.com/tagplane/tagplane/internal/check/proof"
	"github.com/tagplane/tagplane/internal/report"
)

//go:embed html css
var files embed.FS

// Parts returns a new set of the shared templates, for a caller to add to.
func Parts() *template.Template {
	return template.Must(template.New("").Funcs(functions()).ParseFS(files, "html/*.html"))
}

// Stylesheet returns all of the styles, as one file.
func Stylesheet() []byte {
	var all []byte
	names, _ := fs.Glob(files, "css/*.css") // the pattern is sound, and what is embedded can be read
	for _, name := range names {
		text, _ := files.ReadFile(name)
		all = append(all, text...)
	}
	// A browser hashes a style element after it has normalised the line endings.
	return bytes.ReplaceAll(all, []byte("\r\n"), []byte("\n"))
}

// file is a report that stands alone. It has one of the subjects.
type file struct {
	Title, Version string
	Style          template.CSS
	Policy         string

	Placement *Placement
	Lint      *Lint
	Impact    *Impact
	Proof     *Proof
}

var parts = sync.OnceValue(Parts)

// WritePlacement writes a placement as one self-contained file.
func WritePlacement(w io.Writer, doc *report.Document) error {
	return file{Title: "Placement of " + filepath.Base(doc.Template), Placement: NewPlacement(doc)}.write(w)
}

// WriteLint writes a lint report as one self-contained file.
func WriteLint(w io.Writer, r *lint.Report) error {
	return file{Title: "Lint report", Lint: NewLint(r, nil)}.write(w)
}

// WriteImpact writes an impact report as one self-contained file.
func WriteImpact(w io.Writer, r *impact.Report) error {
	return file{Title: "Impact of an inventory change", Impact: NewImpact(r, nil)}.write(w)
}

// WriteProof writes the results of expectations as one self-contained file.
func WriteProof(w io.Writer, r *proof.Report) error {
	return file{Title: "Expectations", Proof: NewProof(r, nil)}.write(w)
}

func (f file) write(w io.Writer) error {
	style := Stylesheet()
	digest := sha256.Sum256(style)
	f.Version = version.String()
	f.Style = template.CSS(style)
	f.Policy = strings.Join([]string{
		"default-src 'none'", "style-src 'sha256-" + base64.StdEncoding.EncodeToString(digest[:]) + "'", "base-uri 'none'", "form-action 'none'",
	}, "; ")
	var page bytes.Buffer
	if err := parts().ExecuteTemplate(&page, "file", f); err != nil {
		return err
	}
	_, err := page.WriteTo(w)
	return err
}
