package cli_test

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tagplane/tagplane/internal/cli/clitest"
)

// TestPromisesAreKept fails when something that programs may rely on has gone
// or changed: a command, a flag, a public Go declaration or a JSON field.
// UPDATE_PROMISES=1 records what is new, and never removes a line.
func TestPromisesAreKept(t *testing.T) {
	const record = "testdata/promises.txt"
	text, err := os.ReadFile(record)
	if err != nil {
		t.Fatal(err)
	}
	promised := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	offered := slices.Compact(slices.Sorted(slices.Values(append(commandsAndFlags(t), declarations(t)...))))
	for _, line := range promised {
		if _, found := slices.BinarySearch(offered, line); !found {
			t.Errorf("broken: %s", line)
		}
	}
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(promised, offered))))
	if os.Getenv("UPDATE_PROMISES") != "" {
		if err := os.WriteFile(record, []byte(strings.Join(all, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	for _, line := range all {
		if !slices.Contains(promised, line) {
			t.Errorf("new, so record it with UPDATE_PROMISES=1: %s", line)
		}
	}
}

func commandsAndFlags(t *testing.T) (lines []string) {
	for _, root := range programs(t) {
		eachCommand(root, func(cmd *cobra.Command) {
			lines = append(lines, "command "+cmd.CommandPath())
			cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
				if f.Name == "help" {
					return
				}
				lines = append(lines, fmt.Sprintf("flag %s --%s %s", cmd.CommandPath(), f.Name, f.Value.Type()))
				if f.Shorthand != "" {
					lines = append(lines, fmt.Sprintf("flag %s -%s is --%s", cmd.CommandPath(), f.Shorthand, f.Name))
				}
			})
		})
	}
	return lines
}

func declarations(t *testing.T) (lines []string) {
	tree := os.DirFS(clitest.Root())
	// The JSON of these is the vendors' own, or never leaves the process.
	foreign := []string{"internal/provider/", "internal/testkit/", "internal/hook/wire/", "internal/node/kubeapi/"}
	for _, top := range []string{"diag", "tag", "inventory", "placement", "internal"} {
		err := fs.WalkDir(tree, top, func(name string, _ fs.DirEntry, err error) error {
			isForeign := slices.ContainsFunc(foreign, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
			if err != nil || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") || strings.HasSuffix(path.Dir(name), "test") || isForeign {
				return err
			}
			text, err := fs.ReadFile(tree, name)
			if err != nil {
				return err
			}
			file, err := parser.ParseFile(token.NewFileSet(), name, text, parser.SkipObjectResolution)
			if err == nil {
				lines = append(lines, jsonFields(file)...)
			}
			if err == nil && top != "internal" {
				lines = append(lines, goAPI(file)...)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return lines
}

// jsonFields goes by package and name, so that a type may be renamed.
func jsonFields(file *ast.File) (lines []string) {
	ast.Inspect(file, func(n ast.Node) bool {
		if field, ok := n.(*ast.Field); ok && field.Tag != nil {
			name, _, _ := strings.Cut(reflect.StructTag(strings.Trim(field.Tag.Value, "`")).Get("json"), ",")
			if name != "" && name != "-" {
				lines = append(lines, fmt.Sprintf("json %s %s %s", file.Name, name, types.ExprString(field.Type)))
			}
		}
		return true
	})
	return lines
}

func goAPI(file *ast.File) (lines []string) {
	add := func(format string, args ...any) {
		lines = append(lines, fmt.Sprintf("go %s.", file.Name)+fmt.Sprintf(format, args...))
	}
	for _, decl := range file.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			if receiver := typesOf(decl.Recv); decl.Name.IsExported() && receiver == "" {
				add("%s(%s) (%s)", decl.Name, typesOf(decl.Type.Params), typesOf(decl.Type.Results))
			} else if decl.Name.IsExported() && ast.IsExported(strings.TrimPrefix(receiver, "*")) {
				add("(%s).%s(%s) (%s)", receiver, decl.Name, typesOf(decl.Type.Params), typesOf(decl.Type.Results))
			}
		case *ast.GenDecl:
			for position, spec := range decl.Specs {
				describeSpec(decl.Tok, position, spec, add)
			}
		}
	}
	return lines
}

func describeSpec(kind token.Token, position int, spec ast.Spec, add func(string, ...any)) {
	switch spec := spec.(type) {
	case *ast.ValueSpec:
		for i, name := range spec.Names {
			switch {
			case !name.IsExported():
			case kind == token.VAR:
				add("%s var", name)
			case i < len(spec.Values):
				add("%s = %s", name, types.ExprString(spec.Values[i]))
			default:
				add("%s = iota at %d", name, position)
			}
		}
	case *ast.TypeSpec:
		object, isStruct := spec.Type.(*ast.StructType)
		switch {
		case !spec.Name.IsExported():
		case !isStruct:
			add("%s %s", spec.Name, types.ExprString(spec.Type))
		default:
			add("%s struct", spec.Name)
			for _, field := range object.Fields.List {
				if field.Names == nil {
					add("%s embeds %s", spec.Name, types.ExprString(field.Type))
				}
				for _, name := range field.Names {
					if name.IsExported() {
						add("%s.%s %s", spec.Name, name, types.ExprString(field.Type))
					}
				}
			}
		}
	}
}

func typesOf(list *ast.FieldList) string {
	var names []string
	for i := 0; list != nil && i < len(list.List); i++ {
		names = append(names, slices.Repeat([]string{types.ExprString(list.List[i].Type)}, max(len(list.List[i].Names), 1))...)
	}
	return strings.Join(names, ", ")
}
