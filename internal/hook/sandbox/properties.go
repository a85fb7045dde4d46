package sandbox

import (
	"reflect"
	"slices"

	"github.com/dop251/goja"

	"github.com/tagplane/tagplane/internal/source"
)

// properties is Orchestrator's map, with its keys in the order they were put.
// It is a goja.DynamicObject, so that a tag named "keys" or "get" can be stored
// without hiding the method.
type properties struct {
	order  []string
	values map[string]goja.Value
}

func newProperties() *properties { return &properties{values: map[string]goja.Value{}} }

func (p *properties) Get(key string) goja.Value {
	switch key {
	case "get", "put", "remove", "keys", "toJSON":
		return nil // look in the prototype
	}
	return p.values[key]
}

func (p *properties) Set(key string, value goja.Value) bool {
	if !p.Has(key) {
		p.order = append(p.order, key)
	}
	p.values[key] = value
	return true
}

func (p *properties) Has(key string) bool { return p.values[key] != nil }

func (p *properties) Delete(key string) bool {
	delete(p.values, key)
	p.order = slices.DeleteFunc(p.order, func(have string) bool { return have == key })
	return true
}

func (p *properties) Keys() []string { return slices.Clone(p.order) }

func asProperties(object *goja.Object) (*properties, bool) {
	if object.ExportType() != reflect.TypeFor[*properties]() {
		return nil, false // exporting it would copy it whole
	}
	p, ok := object.Export().(*properties)
	return p, ok
}

// member returns the value that object holds under key, or nil.
func member(object *goja.Object, key string) goja.Value {
	if p, ok := asProperties(object); ok {
		return p.values[key]
	}
	return object.Get(key)
}

func (h *host) wrap(p *properties) *goja.Object {
	object := h.vm.NewDynamicObject(p)
	must(object.SetPrototype(h.prototype))
	return object
}

// valueOf gives a map as Properties, as Orchestrator does.
func (h *host) valueOf(n *source.Node) goja.Value {
	switch n.Kind {
	case source.Null:
		return goja.Null()
	case source.Bool:
		return h.vm.ToValue(n.Text == "true")
	case source.Number:
		return h.vm.ToValue(n.Text).ToNumber()
	case source.String:
		return h.vm.ToValue(n.Text)
	case source.List:
		items := make([]any, len(n.Items))
		for i, item := range n.Items {
			items[i] = h.valueOf(item)
		}
		return h.vm.NewArray(items...)
	}
	p := newProperties()
	for _, field := range n.Fields {
		p.Set(field.Key, h.valueOf(field.Value))
	}
	return h.wrap(p)
}

func (h *host) defineProperties() {
	constructor := h.vm.ToValue(func(call goja.ConstructorCall) *goja.Object {
		p := newProperties()
		if from, ok := call.Argument(0).(*goja.Object); ok {
			for _, key := range from.Keys() {
				p.Set(key, member(from, key))
			}
		}
		return h.wrap(p)
	}).ToObject(h.vm)
	h.prototype = constructor.Get("prototype").ToObject(h.vm)
	must(h.vm.Set("Properties", constructor))

	define := func(name string, body func(*properties, goja.FunctionCall) goja.Value) {
		must(h.prototype.DefineDataProperty(name, h.method(body), goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_FALSE))
	}
	define("get", func(p *properties, call goja.FunctionCall) goja.Value {
		if value := p.values[call.Argument(0).String()]; value != nil {
			return value
		}
		return goja.Null()
	})
	define("put", func(p *properties, call goja.FunctionCall) goja.Value {
		p.Set(call.Argument(0).String(), call.Argument(1))
		return goja.Undefined()
	})
	define("remove", func(p *properties, call goja.FunctionCall) goja.Value {
		p.Delete(call.Argument(0).String())
		return goja.Undefined()
	})
	define("toJSON", h.plainObject)
	must(h.prototype.DefineAccessorProperty("keys", h.method(h.keysOf), nil, goja.FLAG_TRUE, goja.FLAG_FALSE))
}

func (h *host) method(body func(*properties, goja.FunctionCall) goja.Value) goja.Value {
	return h.vm.ToValue(func(call goja.FunctionCall) goja.Value {
		p, ok := asProperties(call.This.ToObject(h.vm))
		if !ok {
			panic(h.vm.NewTypeError("this is not a Properties object"))
		}
		return body(p, call)
	})
}

func (h *host) keysOf(p *properties, _ goja.FunctionCall) goja.Value {
	keys := make([]any, len(p.order))
	for i, key := range p.order {
		keys[i] = key
	}
	return h.vm.NewArray(keys...)
}

func (h *host) plainObject(p *properties, _ goja.FunctionCall) goja.Value {
	plain := h.vm.NewObject()
	for _, key := range p.order {
		must(plain.DefineDataProperty(key, p.values[key], goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_TRUE))
	}
	return plain
}
