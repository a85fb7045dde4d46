package promises_test

import (
	"cmp"
	"go/types"
	"reflect"
	"slices"
	"strings"
)

// walkJSON describes the JSON of a type as lines of a path and a kind, such as
// `.zones[].verdict string` and `.zones[].verdict may be "chosen"`. A field that
// can be absent ends in a question mark.
func walkJSON(typ types.Type, path string, within []types.Type, add func(string)) {
	leaf := func(kind string) { add(cmp.Or(path, ".") + " " + kind) }
	typ = types.Unalias(typ)
	switch {
	case slices.Contains(within, typ):
		leaf("as above")
		return
	case hasMethod(typ, "MarshalText"):
		leaf("string")
		return
	case hasMethod(typ, "MarshalJSON"):
		leaf("value")
		return
	}
	within = append(within, typ)
	switch shape := typ.Underlying().(type) {
	case *types.Pointer:
		walkJSON(shape.Elem(), path, within, add)
	case *types.Slice:
		walkJSON(shape.Elem(), path+"[]", within, add)
	case *types.Map:
		walkJSON(shape.Elem(), path+".*", within, add)
	case *types.Struct:
		for _, field := range jsonFields(shape) {
			key := field.key
			if field.optional {
				key += "?"
			}
			walkJSON(field.Type(), path+"."+key, within, add)
		}
	case *types.Basic:
		leaf(kindOf(shape))
		if words := constantsOf(typ); shape.Kind() == types.String {
			for _, word := range words {
				leaf("may be " + word)
			}
		}
	default:
		leaf("value")
	}
}

func kindOf(basic *types.Basic) string {
	switch {
	case basic.Info()&types.IsInteger != 0:
		return "integer"
	case basic.Info()&types.IsFloat != 0:
		return "number"
	}
	return basic.Name()
}

func hasMethod(typ types.Type, name string) bool {
	return types.NewMethodSet(types.NewPointer(typ)).Lookup(nil, name) != nil
}

func constantsOf(typ types.Type) (values []string) {
	named, ok := typ.(*types.Named)
	if !ok {
		return nil
	}
	scope := named.Obj().Pkg().Scope()
	for _, name := range scope.Names() {
		if constant, ok := scope.Lookup(name).(*types.Const); ok && constant.Type() == typ {
			values = append(values, constant.Val().ExactString())
		}
	}
	return values
}

type jsonField struct {
	*types.Var
	key              string
	tagged, optional bool
}

// jsonFields returns what encoding/json writes of a struct, embedded fields included.
func jsonFields(object *types.Struct) (fields []jsonField) {
	for i := range object.NumFields() {
		field := object.Field(i)
		key, options, _ := strings.Cut(reflect.StructTag(object.Tag(i)).Get("json"), ",")
		typ := field.Type()
		if pointer, ok := typ.(*types.Pointer); ok {
			typ = pointer.Elem()
		}
		switch inner, isStruct := typ.Underlying().(*types.Struct); {
		case key == "-":
		case field.Embedded() && key == "" && isStruct:
			fields = append(fields, jsonFields(inner)...)
		case field.Exported():
			fields = append(fields, jsonField{field, cmp.Or(key, field.Name()), key != "", strings.Contains(options, "omit")})
		}
	}
	return fields
}
