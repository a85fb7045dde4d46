package template

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/source"
)

// FileName returns what to call the template at a path. Aria's git integration
// and Build Tools give every file one name, so those are called after their folder.
func FileName(path string) string {
	base := filepath.Base(path)
	stem := strings.TrimSuffix(base, filepath.Ext(base))
	folder := filepath.Base(filepath.Dir(path))
	if (stem == "blueprint" || stem == "content") && strings.Trim(folder, `./\`) != "" {
		return folder + filepath.Ext(base)
	}
	return base
}

// ManifestTemplates returns the paths of the templates that the content.yaml of
// a Build Tools project lists. It reports false for any other file.
func ManifestTemplates(file source.File) (paths []string, ok bool) {
	if filepath.Base(file.Name) != "content.yaml" {
		return nil, false
	}
	root, _ := file.Document("a manifest")
	if !isManifest(root) {
		return nil, false
	}
	for _, name := range root.Get("blueprint").Entries() {
		paths = append(paths, filepath.Join(filepath.Dir(file.Name), "src", "main", "resources", "blueprints", name.Scalar(), "content.yaml"))
	}
	return paths, true
}

func isManifest(root *source.Node) bool {
	lists := func(key string) bool { return root.Get(key) != nil }
	return !lists("resources") && slices.ContainsFunc([]string{"blueprint", "subscription", "property-group", "catalog-item"}, lists)
}

var terraformBlock = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^(?:(?:resource|data|provider|variable|module|output)(?: +"[\w-]+")+|terraform|locals) *\{`)
})

// IsTerraform reports whether a path is named as Terraform's files are.
func IsTerraform(path string) bool {
	return slices.Contains([]string{".tf", ".tfvars", ".tofu"}, filepath.Ext(strings.TrimSuffix(path, ".json")))
}

// TerraformProblem says what a Terraform file is, and what to give in its place.
func TerraformProblem(path string) diag.Problem {
	return errorf(NotATemplate, diag.Pos{File: path, Line: 1, Column: 1}, "this is a Terraform configuration, not a cloud template; "+
		"give the YAML that its vra_blueprint holds, or apply it and run `tagplane import aria --templates DIR`")
}
