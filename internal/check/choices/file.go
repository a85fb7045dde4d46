// Package choices tries every choice of many templates. It is what lint, impact
// and tag usage have in common: finding the templates, evaluating each
// combination of inputs, and describing a set of combinations in a few words.
package choices

import (
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/source/directive"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/internal/template/expr"
	"github.com/tagplane/tagplane/tag"
)

// File is a template as it was read. It never changes, so it can be kept and
// used concurrently.
type File struct {
	source.File
	// Template is nil if the file is broken, and Problems then say how.
	Template *template.Template
	Problems diag.List
	// Projects are the only ones that use the template; none means all.
	Projects []string
	// Visible is as in placement.Request.
	Visible func(tag.Tag) bool
	// Respell, if not nil, gives the value that stands in this version for an input's
	// value in the version that it is compared with.
	Respell func(path string, earlier expr.Value) expr.Value

	Directives        []directive.Directive
	DirectiveProblems diag.List
}

// Parse never fails: a broken template is a File too, so that it stops no other.
func Parse(file source.File) *File {
	t, err := template.Parse(file)
	f := &File{File: file, Template: t, Problems: diag.From(err)}
	f.Directives, f.DirectiveProblems = directive.Read(file)
	for _, d := range f.Directives {
		if d.Verb == directive.Projects {
			f.Projects = append(f.Projects, d.Names...)
		}
	}
	return f
}

// UsedBy reports whether a project may use the template.
func (f *File) UsedBy(project string) bool {
	return len(f.Projects) == 0 || slices.Contains(f.Projects, project)
}
