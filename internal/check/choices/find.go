package choices

import (
	"io"
	"regexp"
	"slices"
	"sync"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/template"
)

// Found is what some paths hold.
type Found struct {
	Files []*File
	// PassedOver are the files in folders that are not templates.
	PassedOver []string
	// Problems are paths that cannot be read, and named files that are not templates.
	Problems diag.List
}

var looksLikeTemplate = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^\s*"?formatVersion"?\s*:|type"?:\s*['"]?(Cloud|Custom|Idem|CCI|Allocations)\.`)
})

// Find reads the named files, and the YAML files below the named folders. The
// path "-" stands for stdin.
func Find(stdin io.Reader, paths ...string) Found {
	names, asked, problems := findFiles(paths)
	found := Found{Problems: problems}
	for _, path := range names {
		named := slices.Contains(asked, path)
		name, data, err := source.ReadBytes(path, stdin, template.Limit)
		if err != nil {
			found.Problems.Add(diag.From(err)...)
			continue
		}
		text, err := source.Decode(name, data)
		if err != nil {
			found.Files = append(found.Files, &File{File: source.File{Name: name}, Problems: diag.From(err)})
			continue
		}
		f := Parse(text)
		other := slices.ContainsFunc(f.Problems, func(p diag.Problem) bool { return p.Code == template.NotATemplate })
		switch {
		case other && named:
			found.Problems.Add(f.Problems...)
		case other, f.Template == nil && !named && !looksLikeTemplate().Match(text.Text):
			found.PassedOver = append(found.PassedOver, path)
		default:
			found.Files = append(found.Files, f)
		}
	}
	return found
}
