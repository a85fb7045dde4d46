package sandbox

import (
	"errors"
	"reflect"
	"strings"

	"github.com/dop251/goja"

	"github.com/tagplane/tagplane/internal/hook/foreach"
	"github.com/tagplane/tagplane/internal/source"
)

// host is the world that one run of a script sees.
type host struct {
	vm *goja.Runtime
	// prototype is that of Properties.
	prototype *goja.Object

	inputs *goja.Object
	module *goja.Object
}

func newHost(vm *goja.Runtime, input []byte, log *logger) *host {
	h := &host{vm: vm, module: vm.NewObject()}
	h.defineProperties()
	root, _ := new(source.JSONReader).Parse(source.File{Text: input}) // the parent wrote it
	h.inputs = h.valueOf(root).ToObject(vm)
	must(vm.Set("inputProperties", h.inputs))
	h.defineEquals()

	exports := vm.NewObject()
	must(h.module.Set("exports", exports))
	must(vm.Set("module", h.module))
	must(vm.Set("exports", exports))
	must(vm.Set("require", func(name string) {
		panic(vm.NewTypeError("%s", "a hook cannot require "+name+": it has no modules, files or network"))
	}))
	must(vm.Set("System", h.system(log)))
	must(vm.Set("console", log.object(vm)))
	must(vm.GlobalObject().DefineDataProperty(foreach.Helper, vm.ToValue(h.valuesOf), goja.FLAG_FALSE, goja.FLAG_FALSE, goja.FLAG_FALSE))
	return h
}

// must passes an error on to the script as an exception.
func must(err error) {
	if err != nil {
		panic(err)
	}
}

// defineEquals adds the two methods of Java's strings that Orchestrator's have too.
func (h *host) defineEquals() {
	define := func(name string, equal func(a, b string) bool) {
		method := h.vm.ToValue(func(call goja.FunctionCall) goja.Value {
			return h.vm.ToValue(equal(call.This.String(), call.Argument(0).String()))
		})
		must(stringPrototype(h.vm).DefineDataProperty(name, method, goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_FALSE))
	}
	define("equals", func(a, b string) bool { return a == b })
	define("equalsIgnoreCase", strings.EqualFold)
}

func stringPrototype(vm *goja.Runtime) *goja.Object {
	return vm.Get("String").ToObject(vm).Get("prototype").ToObject(vm)
}

// system returns Orchestrator's System, as far as it needs no server.
func (h *host) system(log *logger) *goja.Object {
	system := log.object(h.vm)
	context := h.vm.NewObject()
	metadata := member(h.inputs, "__metadata").ToObject(h.vm)
	parameter := func(name string) goja.Value {
		if key, ok := strings.CutPrefix(name, "__metadata_"); ok && member(metadata, key) != nil {
			return member(metadata, key)
		}
		return goja.Null()
	}
	must(context.Set("getParameter", parameter))
	must(context.Set("contains", func(name string) bool { return !isNothing(parameter(name)) }))
	must(context.Set("parameterNames", func() goja.Value {
		var names []any
		for _, key := range metadata.Keys() {
			names = append(names, "__metadata_"+key)
		}
		return h.vm.NewArray(names...)
	}))
	must(system.Set("getContext", func() *goja.Object { return context }))
	must(system.Set("getModule", func(name string) {
		panic(h.vm.NewTypeError("%s", "the module "+name+" is in Orchestrator, which a hook cannot reach"))
	}))
	return system
}

// abxContext returns a handler's first argument.
func (h *host) abxContext() *goja.Object {
	context := h.vm.NewObject()
	must(context.Set("getSecret", func(value goja.Value) goja.Value {
		if isNothing(value) || strings.HasPrefix(value.String(), "((secret:") {
			panic(h.vm.NewTypeError("context.getSecret: a hook is given no secrets"))
		}
		return value
	}))
	must(context.Set("request", func() { panic(h.vm.NewTypeError("context.request calls Aria's API, which a hook here cannot")) }))
	return context
}

// defineEvent adds what a subscription's criteria read.
func (h *host) defineEvent() {
	event := h.vm.NewObject()
	metadata := member(h.inputs, "__metadata").ToObject(h.vm)
	for _, key := range metadata.Keys() {
		must(event.Set(key, member(metadata, key)))
	}
	must(event.Set("data", h.inputs))
	must(h.vm.Set("event", event))
}

// valuesOf iterates as "for each" does: over the keys that there were at the
// start, reading each value when its turn comes, and not at all over null.
func (h *host) valuesOf(collection goja.Value) *goja.Object {
	var keys []string
	var object *goja.Object
	if !isNothing(collection) {
		object = collection.ToObject(h.vm)
		keys = object.Keys()
	}
	iterator := h.vm.NewObject()
	must(iterator.SetSymbol(goja.SymIterator, func(goja.FunctionCall) goja.Value { return iterator }))
	must(iterator.Set("next", func(goja.FunctionCall) goja.Value {
		var value goja.Value
		for value == nil && len(keys) > 0 {
			value = member(object, keys[0])
			keys = keys[1:]
		}
		step := h.vm.NewObject()
		must(step.Set("done", value == nil))
		must(step.Set("value", value))
		return step
	}))
	return iterator
}

// rejection is a failure that a handler gives to its promise or its callback.
type rejection struct{ reason goja.Value }

func (rejection) Error() string { return "the handler failed" }

func (h *host) callAction(function goja.Value) goja.Value {
	action, _ := goja.AssertFunction(function)
	returned, err := action(goja.Undefined(), h.inputs)
	must(err)
	return returned
}

// callHandler returns what an ABX script's handler returns or passes to its
// callback, and nil for any other script.
func (h *host) callHandler(name string) goja.Value {
	exports := h.module.Get("exports")
	exported := field(exports, name)
	if object, ok := exports.(*goja.Object); isNothing(exported) && (!ok || len(object.Keys()) == 0) {
		return nil
	}
	handler, ok := goja.AssertFunction(exported)
	if !ok {
		panic(errors.New("exports." + name + " is not a function"))
	}
	var failure, answer goja.Value
	callback := func(err, outputs goja.Value) { failure, answer = err, outputs }
	returned, err := handler(goja.Undefined(), h.abxContext(), h.inputs, h.vm.ToValue(callback))
	must(err)
	returned = settled(returned)
	switch {
	case !isNothing(failure):
		panic(rejection{failure})
	case !isNothing(answer):
		return answer
	}
	return returned
}

// settled returns what a promise has resolved to, and any other value as it is.
func settled(returned goja.Value) goja.Value {
	if object, ok := returned.(*goja.Object); !ok || object.ExportType() != reflect.TypeFor[*goja.Promise]() {
		return returned
	}
	promise, _ := returned.Export().(*goja.Promise)
	switch promise.State() {
	case goja.PromiseStatePending:
		panic(errors.New("the handler's promise never settles: a hook has no timers or network to wait for"))
	case goja.PromiseStateRejected:
		panic(rejection{promise.Result()})
	}
	return promise.Result()
}

func isNothing(value goja.Value) bool {
	return value == nil || goja.IsUndefined(value) || goja.IsNull(value)
}

// field is nil unless value is an object that has key.
func field(value goja.Value, key string) goja.Value {
	if object, ok := value.(*goja.Object); ok {
		return member(object, key)
	}
	return nil
}
