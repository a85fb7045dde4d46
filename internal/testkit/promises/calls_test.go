package promises_test

import (
	"go/ast"
	"go/types"
	"slices"
	"testing"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/types/typeutil"
)

// printedFields lists the paths in every document that a package encodes. They
// do not depend on Go's names, so types may be renamed and moved.
func printedFields(t *testing.T, pkg *packages.Package) (lines []string) {
	for _, document := range encoded(pkg) {
		typ := pkg.TypesInfo.TypeOf(document)
		if _, isMap := typ.Underlying().(*types.Map); isMap && isLiteral(document) || types.IsInterface(typ) {
			t.Errorf("%s: give this document a struct type, so that its fields can be held", pkg.Fset.Position(document.Pos()))
		}
		walkJSON(typ, "", nil, func(line string) { lines = append(lines, pkg.Name+" "+line) })
	}
	return lines
}

func isLiteral(expression ast.Expr) bool {
	_, ok := expression.(*ast.CompositeLit)
	return ok
}

// encoded finds the values that reach an encoder, through any helpers that pass
// a parameter of an interface type or a type parameter on to one.
func encoded(pkg *packages.Package) (documents []ast.Expr) {
	argument := map[string]int{ // by function, the one that it encodes
		"(*" + module + "internal/cli/console.Console).JSON": 0,
		"(*encoding/json.Encoder).Encode":                    0,
		"encoding/json.Marshal":                              0,
	}
	for known := 0; known < len(argument); {
		known, documents = len(argument), nil
		eachCall(pkg, func(caller, callee *types.Func, call *ast.CallExpr) {
			at, encodes := argument[callee.FullName()]
			if !encodes {
				return
			}
			name, _ := call.Args[at].(*ast.Ident)
			passedOn := slices.IndexFunc(slices.Collect(caller.Signature().Params().Variables()), func(parameter *types.Var) bool {
				return pkg.TypesInfo.Uses[name] == parameter && types.IsInterface(parameter.Type())
			})
			if passedOn >= 0 {
				argument[caller.FullName()] = passedOn
			} else {
				documents = append(documents, call.Args[at])
			}
		})
	}
	return documents
}

func eachCall(pkg *packages.Package, visit func(caller, callee *types.Func, call *ast.CallExpr)) {
	for _, file := range pkg.Syntax {
		for _, declaration := range file.Decls {
			function, ok := declaration.(*ast.FuncDecl)
			if !ok {
				continue
			}
			for node := range ast.Preorder(function) {
				if call, ok := node.(*ast.CallExpr); ok {
					if callee := typeutil.StaticCallee(pkg.TypesInfo, call); callee != nil {
						visit(pkg.TypesInfo.Defs[function.Name].(*types.Func), callee.Origin(), call)
					}
				}
			}
		}
	}
}
