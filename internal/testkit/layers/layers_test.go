// Package layers_test fails when an import runs against the arrows of
// docs/architecture.md.
package layers_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/tagplane/tagplane/"

// layers go from the bottom up. A name stands for a package and all below it,
// and the longest that matches counts. A package may import from its own layer
// and from those before it.
var layers = [][]string{
	{"diag", "examples", "internal/base"},
	{"tag", "internal/source"},
	{"inventory"},
	{"placement", "internal/template/expr", "internal/engine/ipam", "internal/engine/lease"},
	{"internal/template"},
	{"internal/engine", "internal/hook/protocol"},
	{"internal/hook", "internal/report"},
	{"internal/check"},
	{"internal/report/view"},
	{"internal/provider", "internal/hook/remote", "internal/kube", "internal/node", "internal/sqldb"},
	{"internal/tagsync"},
	{"internal/client/apitypes", "internal/server"},
	{"internal/client"},
	{"internal/cli"},
	{"cmd"},
}

var public = []string{"diag", "tag", "inventory", "placement"}

// homes says where each heavy library may be imported.
var homes = map[string][]string{
	"github.com/aws":           {"internal/provider/aws"},
	"github.com/Azure":         {"internal/provider/azure"},
	"github.com/vmware":        {"internal/provider/vsphere"},
	"github.com/hetznercloud":  {"internal/provider/hetzner"},
	"k8s.io":                   {"internal/provider/kubernetes", "internal/kube", "internal/node", "internal/cli/agentcmd", "internal/cli/nodescmd"},
	"github.com/dop251":        {"internal/hook/sandbox"},
	"modernc.org":              {"internal/sqldb", "internal/server/store"},
	"github.com/jackc":         {"internal/sqldb", "internal/server/store"},
	"github.com/coreos":        {"internal/server/auth/sso"},
	"github.com/danielgtaylor": {"internal/server"},
	"github.com/spf13":         {"internal/cli"},
}

func under(name string, roots ...string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return name == root || strings.HasPrefix(name, root+"/") })
}

func layerOf(name string) int {
	layer, longest := -1, ""
	for i, roots := range layers {
		for _, root := range roots {
			if under(name, root) && len(root) > len(longest) {
				layer, longest = i, root
			}
		}
	}
	return layer
}

func forTests(name string) bool {
	return under(name, "internal/testkit") || strings.HasSuffix(name, "test")
}

type product struct {
	imports map[string][]string // by package; ours are without the module's prefix
}

func read(t *testing.T) product {
	t.Helper()
	p, tree := product{map[string][]string{}}, os.DirFS("../../..")
	err := fs.WalkDir(tree, ".", func(file string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (under(file, "bench", "e2e", "packaging", ".git", ".ci") || forTests(file) || entry.Name() == "testdata") {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(file, ".go") || strings.HasSuffix(file, "_test.go") {
			return err
		}
		text, err := fs.ReadFile(tree, file)
		if err != nil {
			return err
		}
		parsed, err := parser.ParseFile(token.NewFileSet(), file, text, parser.ImportsOnly)
		if err != nil {
			return err
		}
		imports := p.imports[path.Dir(file)]
		for _, spec := range parsed.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			imports = append(imports, strings.TrimPrefix(imported, module))
		}
		p.imports[path.Dir(file)] = imports
		return nil
	})
	if err != nil || len(p.imports["placement"]) == 0 {
		t.Fatalf("reading the tree: %v", err)
	}
	return p
}

// reach returns all that a package imports, directly or through ours.
func (p product) reach(name string) []string {
	found := []string{name}
	for i := 0; i < len(found); i++ {
		for _, imported := range p.imports[found[i]] {
			if !slices.Contains(found, imported) {
				found = append(found, imported)
			}
		}
	}
	return found
}

func TestImportsFollowTheArrows(t *testing.T) {
	for name, imports := range read(t).imports {
		if layerOf(name) < 0 {
			t.Errorf("%s is in no layer; add it here and to docs/architecture.md", name)
			continue
		}
		for _, imported := range imports {
			if layerOf(imported) > layerOf(name) || under(imported, "internal") && forTests(imported) {
				t.Errorf("%s must not import %s", name, imported)
			}
			for library, allowed := range homes {
				if under(imported, library) && !under(name, allowed...) {
					t.Errorf("%s imports %s, which belongs in %v", name, imported, allowed)
				}
			}
		}
	}
}

func TestLightPackagesStayLight(t *testing.T) {
	p := read(t)
	heavy := []string{"internal/provider", "internal/sqldb", "internal/hook", "database"}
	for name := range p.imports {
		banned := heavy
		if under(name, public...) {
			banned = append([]string{"internal/node", "internal/cli", "net/http"}, heavy...)
		} else if name != "cmd/tagplane-agent" {
			continue
		}
		for _, imported := range p.reach(name) {
			if under(imported, banned...) {
				t.Errorf("%s must not link %s", name, imported)
			}
		}
	}
}
