// Package promises_test fails when a Go name that the examples show, or a field of
// the JSON that tagplane prints, has gone or changed, and when deciding is not
// pure. Commands and flags are held in internal/cli, and routes beside the server.
package promises_test

import (
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/tagplane/tagplane/internal/testkit/promise"
)

const module = "github.com/tagplane/tagplane/"

func load(t *testing.T, tests bool, patterns ...string) []*packages.Package {
	t.Helper()
	const mode = packages.NeedName | packages.NeedSyntax | packages.NeedTypes | packages.NeedTypesInfo | packages.NeedImports
	all, err := packages.Load(&packages.Config{Mode: mode, Tests: tests}, patterns...)
	if err != nil || packages.PrintErrors(all) > 0 {
		t.Fatalf("loading the packages: %v", err)
	}
	return all
}

var loaded []*packages.Package

func product(t *testing.T) []*packages.Package {
	if loaded == nil {
		loaded = load(t, false, module+"...")
	}
	return loaded
}

func TestPrintedJSONIsKept(t *testing.T) {
	var fields []string
	for _, pkg := range product(t) {
		if printsJSON(strings.TrimPrefix(pkg.PkgPath, module)) {
			fields = append(fields, printedFields(t, pkg)...)
		}
	}
	promise.Keep(t, "testdata/json.txt", fields)
}

// printsJSON picks the commands, and the packages that encode for themselves:
// a hook's POST and a Node's annotations.
func printsJSON(name string) bool {
	return strings.HasPrefix(name, "internal/cli/") && strings.HasSuffix(name, "cmd") ||
		name == "internal/hook/remote" || name == "internal/node/health"
}
