package choices

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/template"
)

// findFiles is source.Find for the layouts in which people keep templates. It
// also returns those that were asked for by name, or by a named manifest.
func findFiles(paths []string) (files, named []string, problems diag.List) {
	for _, path := range paths {
		if listed, ok := manifestTemplates(path); ok {
			named = append(named, listed...)
		} else {
			named = append(named, path)
		}
	}
	files, problems = source.Find(named, ".yaml", ".yml")
	for i, problem := range problems {
		entries, _ := os.ReadDir(problem.File) // any other problem is not of a folder
		if at := slices.IndexFunc(entries, func(e os.DirEntry) bool { return template.IsTerraform(e.Name()) }); at >= 0 {
			problems[i] = template.TerraformProblem(filepath.Join(problem.File, entries[at].Name()))
		}
	}
	// A project's manifest is no template, and Maven copies its templates into target.
	for _, path := range slices.Clone(files) {
		if _, ok := manifestTemplates(path); ok {
			built := filepath.Join(filepath.Dir(path), "target") + string(filepath.Separator)
			files = slices.DeleteFunc(files, func(file string) bool { return file == path || strings.HasPrefix(file, built) })
		}
	}
	return files, named, problems
}

func manifestTemplates(path string) ([]string, bool) {
	if filepath.Base(path) != "content.yaml" {
		return nil, false
	}
	file, _ := source.Read(path, nil, template.Limit) // reading it as a template reports that
	return template.ManifestTemplates(file)
}
