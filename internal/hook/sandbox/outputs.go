package sandbox

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"github.com/dop251/goja"

	"github.com/tagplane/tagplane/internal/hook/protocol"
	"github.com/tagplane/tagplane/internal/source"
)

// maxOutputDepth is past that of any output of Aria's, and ends a cycle.
const maxOutputDepth = 8

// outputs writes out what the script left and returned, for the parent to judge.
func (h *host) outputs(returned goja.Value) protocol.Done {
	left := newProperties()
	globals := newProperties()
	for _, name := range []string{protocol.Tags, protocol.CustomProperties} {
		left.Set(name, member(h.inputs, name))
	}
	for _, name := range protocol.Outputs {
		globals.Set(name, h.vm.Get(name))
	}
	return protocol.Done{Left: encodeOutputs(h.wrap(left)), Globals: encodeOutputs(h.wrap(globals)), Returned: encodeOutputs(returned)}
}

// encodeOutputs returns JSON. Of what is no output of Aria's, only the name matters.
func encodeOutputs(outputs goja.Value) string {
	if isNothing(outputs) {
		return ""
	}
	object, ok := outputs.(*goja.Object)
	if !ok || !holdsPairs(object) {
		return "[]" // no map, which is all that the parent says of it
	}
	var fields []source.Field
	var e encoder
	for _, key := range object.Keys() {
		switch value := member(object, key); {
		case isNothing(value):
		case slices.Contains(protocol.Outputs, key):
			fields = append(fields, source.Field{Key: key, Value: e.node(value, key, 1)})
		default:
			fields = append(fields, source.Field{Key: key, Value: &source.Node{Kind: source.String}})
		}
	}
	return string((&source.Node{Kind: source.Map, Fields: fields}).JSON())
}

// encoder differs from JSON.stringify, which drops undefined and empties a Map without a word.
type encoder struct{ bytes int }

func (e *encoder) node(value goja.Value, path string, depth int) *source.Node {
	object, isObject := value.(*goja.Object)
	switch {
	case value == nil || goja.IsUndefined(value):
		panic(fmt.Errorf("%s is undefined; only null deletes a key", path))
	case goja.IsNull(value):
		return nil
	case !isObject || slices.Contains([]string{"String", "Number", "Boolean"}, object.ClassName()):
		return &source.Node{Kind: source.String, Text: e.counted(value.String())}
	case depth > maxOutputDepth:
		panic(fmt.Errorf("%s is nested too deeply", path))
	case object.ClassName() == "Array":
		list := &source.Node{Kind: source.List}
		for i := range object.Get("length").ToInteger() {
			index := e.counted(strconv.FormatInt(i, 10))
			list.Items = append(list.Items, e.node(object.Get(index), path+"["+index+"]", depth+1))
		}
		return list
	case !holdsPairs(object):
		panic(fmt.Errorf("%s must be text, a list, an object or Properties", path))
	}
	pairs := &source.Node{Kind: source.Map}
	for _, key := range object.Keys() {
		pairs.Fields = append(pairs.Fields, source.Field{Key: e.counted(key), Value: e.node(member(object, key), path+"."+key, depth+1)})
	}
	return pairs
}

// counted keeps a script from filling its parent's memory in place of its own.
func (e *encoder) counted(text string) string {
	if e.bytes += len(text); e.bytes > protocol.MaxOutputBytes {
		panic(errors.New(protocol.TooMuchOutput))
	}
	return text
}

// holdsPairs is false for a Map, a function and the like, which would read as empty.
func holdsPairs(object *goja.Object) bool {
	_, isProperties := asProperties(object)
	return isProperties || object.ClassName() == "Object" && object.ExportType() == reflect.TypeFor[map[string]any]()
}
