package promises_test

import (
	"go/ast"
	"go/types"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/tagplane/tagplane/internal/testkit/promise"
)

// The record has each public name that an example uses, with its type. Parameters'
// names are left out, since renaming one breaks nobody.
func TestWhatTheGoExamplesShowIsKept(t *testing.T) {
	var lines []string
	for _, pkg := range load(t, true, module+"tag/...", module+"inventory", module+"placement") {
		for _, file := range pkg.Syntax {
			if filepath.Base(pkg.Fset.File(file.Pos()).Name()) == "example_test.go" {
				lines = append(lines, publicNames(pkg, file)...)
			}
		}
	}
	promise.Keep(t, "testdata/go.txt", lines)
}

func publicNames(pkg *packages.Package, file *ast.File) (lines []string) {
	for node := range ast.Preorder(file) {
		name, _ := node.(*ast.Ident)
		object := pkg.TypesInfo.Uses[name]
		if object == nil || object.Pkg() == nil || object.Pkg() == pkg.Types || !strings.HasPrefix(object.Pkg().Path(), module) {
			continue
		}
		typ := types.TypeString(withoutNames(object.Type()), (*types.Package).Name)
		lines = append(lines, object.Pkg().Name()+" "+object.Name()+" "+typ)
	}
	return lines
}

func withoutNames(typ types.Type) types.Type {
	signature, ok := typ.(*types.Signature)
	if !ok || signature.TypeParams() != nil {
		return typ
	}
	unnamed := func(tuple *types.Tuple) *types.Tuple {
		var list []*types.Var
		for v := range tuple.Variables() {
			list = append(list, types.NewParam(0, nil, "", v.Type()))
		}
		return types.NewTuple(list...)
	}
	return types.NewSignatureType(nil, nil, nil, unnamed(signature.Params()), unnamed(signature.Results()), signature.Variadic())
}
