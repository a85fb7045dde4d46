package promises_test

import (
	"go/ast"
	"go/types"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

// pure packages decide, and do nothing else. A name stands for all below it too.
var pure = []string{"diag", "tag", "placement", "internal/template", "internal/engine", "internal/report", "internal/check", "internal/server/estate"}

// edges are the files of those packages that read users' files or run their hooks.
var edges = []string{"internal/template/read.go", "internal/check/choices/find.go", "internal/check/choices/layout.go", "internal/check/explain/"}

func isEffect(object types.Object) bool {
	switch path := object.Pkg().Path(); path {
	case "time":
		return slices.Contains([]string{"Now", "Since", "Until", "After", "Sleep"}, object.Name()) && object.Parent() != nil
	case "math/rand", "math/rand/v2":
		// A generator of one's own has a seed; the package's has none.
		return object.Parent() != nil && !strings.HasPrefix(object.Name(), "New")
	case "os", "os/exec", "net/http", "database/sql", "crypto/rand":
		return object.Name() != "IsPathSeparator"
	case "net":
		return strings.HasPrefix(object.Name(), "Dial") || strings.HasPrefix(object.Name(), "Lookup")
	}
	return false
}

// It follows every function and variable that a pure one names, through all of our packages.
func TestDecidingIsPure(t *testing.T) {
	all := product(t)
	uses := references(all)
	// A slow pattern is stopped by its time, which can only ever make an error.
	maps.DeleteFunc(uses, func(object types.Object, _ []types.Object) bool { return object.Name() == "backtrack" })
	excepted := map[int]bool{}
	for object := range uses {
		name := strings.TrimPrefix(object.Pkg().Path(), module)
		if !slices.ContainsFunc(pure, func(root string) bool { return name == root || strings.HasPrefix(name, root+"/") }) || strings.HasSuffix(name, "test") {
			continue
		}
		path := effectOf(object, uses, map[types.Object]bool{})
		file := all[0].Fset.Position(object.Pos()).Filename
		if at := slices.IndexFunc(edges, func(edge string) bool { return strings.Contains(filepath.ToSlash(file), edge) }); path != "" && at >= 0 {
			excepted[at] = true
		} else if path != "" {
			t.Errorf("%s is pure, but reaches %s", name, path)
		}
	}
	if len(excepted) != len(edges) {
		t.Errorf("only the edges %v were seen to have an effect", excepted)
	}
}

func effectOf(object types.Object, uses map[types.Object][]types.Object, seen map[types.Object]bool) (path string) {
	if isEffect(object) {
		return object.Pkg().Name() + "." + object.Name()
	}
	seen[object] = true
	for _, used := range uses[object] {
		if !seen[used] {
			if path := effectOf(used, uses, seen); path != "" {
				return object.Name() + " → " + path
			}
		}
	}
	return ""
}

// references maps each of our functions and package variables to those that it names.
func references(all []*packages.Package) map[types.Object][]types.Object {
	uses := map[types.Object][]types.Object{}
	for _, pkg := range all {
		add := func(name *ast.Ident, body ast.Node) {
			owner := pkg.TypesInfo.Defs[name]
			for node := range ast.Preorder(body) {
				ident, _ := node.(*ast.Ident)
				switch used := pkg.TypesInfo.Uses[ident].(type) {
				case *types.Func:
					if used.Pkg() != nil {
						uses[owner] = append(uses[owner], used.Origin())
					}
				case *types.Var:
					if used.Kind() == types.PackageVar {
						uses[owner] = append(uses[owner], used)
					}
				}
			}
		}
		for _, file := range pkg.Syntax {
			for _, declaration := range file.Decls {
				switch declaration := declaration.(type) {
				case *ast.FuncDecl:
					add(declaration.Name, declaration)
				case *ast.GenDecl:
					for _, spec := range declaration.Specs {
						if value, ok := spec.(*ast.ValueSpec); ok {
							add(value.Names[0], value)
						}
					}
				}
			}
		}
	}
	return uses
}
