// Package promises_test fails when a public Go declaration, or a field of the
// JSON that tagplane prints, has gone or changed. Commands and flags are held
// in internal/cli, and routes beside the server.
package promises_test

import (
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/tagplane/tagplane/internal/testkit/promise"
)

const module = "github.com/tagplane/tagplane/"

func TestPromisesAreKept(t *testing.T) {
	const mode = packages.NeedName | packages.NeedSyntax | packages.NeedTypes | packages.NeedTypesInfo
	all, err := packages.Load(&packages.Config{Mode: mode, Context: t.Context()}, module+"...")
	if err != nil || packages.PrintErrors(all) > 0 {
		t.Fatalf("loading the packages: %v", err)
	}
	var declarations, fields []string
	for _, pkg := range all {
		name := strings.TrimPrefix(pkg.PkgPath, module)
		if isPublic(name, pkg) {
			declarations = append(declarations, goAPI(t, pkg.Types)...)
		}
		if printsJSON(name) {
			fields = append(fields, printedFields(t, pkg)...)
		}
	}
	t.Run("go", func(t *testing.T) { promise.Keep(t, "testdata/go.txt", declarations) })
	t.Run("json", func(t *testing.T) { promise.Keep(t, "testdata/json.txt", fields) })
}

func isPublic(name string, pkg *packages.Package) bool {
	return pkg.Name != "main" && !strings.HasPrefix(name, "internal/") && name != "examples"
}

// printsJSON picks the commands, and the packages that encode for themselves:
// a hook's POST and a Node's annotations.
func printsJSON(name string) bool {
	return strings.HasPrefix(name, "internal/cli/") && strings.HasSuffix(name, "cmd") ||
		name == "internal/hook/remote" || name == "internal/node/health"
}
