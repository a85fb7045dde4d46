package promises_test

import (
	"fmt"
	"go/types"
	"strings"
	"testing"
)

// goAPI has a line for each thing that another module's code can rely on.
// Parameters' names are left out, since renaming one breaks nobody.
func goAPI(t *testing.T, pkg *types.Package) (lines []string) {
	add := func(format string, args ...any) {
		lines = append(lines, pkg.Name()+"."+fmt.Sprintf(format, args...))
	}
	spell := func(typ types.Type) string {
		return types.TypeString(withoutNames(typ), func(other *types.Package) string {
			if strings.HasPrefix(other.Path(), module+"internal/") {
				t.Errorf("%s shows %s, which its users cannot import", pkg.Name(), typ)
			}
			if other == pkg {
				return ""
			}
			return other.Name()
		})
	}
	for _, name := range pkg.Scope().Names() {
		object := pkg.Scope().Lookup(name)
		if !object.Exported() {
			continue
		}
		switch object := object.(type) {
		case *types.Const:
			add("%s %s = %s", name, spell(object.Type()), object.Val().ExactString())
		case *types.TypeName:
			for _, fact := range typeFacts(object.Type(), spell) {
				add("%s%s", name, fact)
			}
		default:
			add("%s %s", name, spell(object.Type()))
		}
	}
	return lines
}

func typeFacts(typ types.Type, spell func(types.Type) string) (facts []string) {
	if object, ok := typ.Underlying().(*types.Struct); ok {
		facts = append(facts, " struct")
		for field := range object.Fields() {
			if field.Exported() {
				facts = append(facts, "."+field.Name()+" "+spell(field.Type()))
			}
		}
		if types.Comparable(typ) {
			facts = append(facts, " is comparable")
		}
		// Users marshal these themselves, and an inventory is stored as one.
		for _, field := range jsonFields(object) {
			if field.tagged {
				facts = append(facts, fmt.Sprintf(".%s is %q in JSON", field.Name(), field.key))
			}
		}
	} else {
		// An interface is one line, as a new method would break its implementations.
		facts = append(facts, " "+spell(typ.Underlying()))
	}
	onValue := types.NewMethodSet(typ)
	for method := range types.NewMethodSet(types.NewPointer(typ)).Methods() {
		if function := method.Obj(); function.Exported() {
			facts = append(facts, "."+function.Name()+" "+spell(method.Type()))
			if onValue.Lookup(function.Pkg(), function.Name()) != nil {
				facts = append(facts, "."+function.Name()+" takes a value")
			}
		}
	}
	return facts
}

func withoutNames(typ types.Type) types.Type {
	signature, ok := typ.(*types.Signature)
	if !ok || signature.TypeParams() != nil {
		return typ
	}
	unnamed := func(tuple *types.Tuple) *types.Tuple {
		var list []*types.Var
		for v := range tuple.Variables() {
			list = append(list, types.NewParam(0, nil, "", withoutNames(v.Type())))
		}
		return types.NewTuple(list...)
	}
	return types.NewSignatureType(nil, nil, nil, unnamed(signature.Params()), unnamed(signature.Results()), signature.Variadic())
}
