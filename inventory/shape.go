package inventory

import (
	"encoding/json"
	"net/netip"
	"reflect"
	"strings"
	"sync"

	"github.com/tagplane/tagplane/tag"
)

// The types that have a written form of their own.
var (
	tagSetType      = reflect.TypeFor[tag.Set]()
	tagListType     = reflect.TypeFor[[]tag.Tag]()
	constraintsType = reflect.TypeFor[tag.Constraints]()
	rawType         = reflect.TypeFor[json.RawMessage]()
	addrType        = reflect.TypeFor[netip.Addr]()
	prefixType      = reflect.TypeFor[netip.Prefix]()
)

// shape is what the struct tags say of one type.
type shape struct {
	fields  []field
	keys    []string
	byKey   map[string]*field
	choices []string // of a string type with a Choices method
}

// field is one key of an object, with embedded structs flattened.
type field struct {
	key      string
	index    []int
	ref      Kind
	required bool
}

var shapes sync.Map // reflect.Type to *shape

func shapeOf(t reflect.Type) *shape {
	if s, ok := shapes.Load(t); ok {
		return s.(*shape)
	}
	s := &shape{byKey: map[string]*field{}}
	if t.Kind() == reflect.Struct {
		s.addFields(t)
	} else if method := reflect.Zero(t).MethodByName("Choices"); method.IsValid() {
		for _, choice := range method.Call(nil)[0].Seq2() {
			s.choices = append(s.choices, choice.String())
		}
	}
	shapes.Store(t, s)
	return s
}

func (s *shape) addFields(t reflect.Type) {
	for _, f := range reflect.VisibleFields(t) {
		key, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		if key != "" && key != "-" {
			s.fields = append(s.fields, field{key, f.Index, Kind(f.Tag.Get("ref")), options == ""})
			s.keys = append(s.keys, key)
		}
	}
	for i := range s.fields {
		s.byKey[s.fields[i].key] = &s.fields[i]
	}
}

// get returns a struct's field by its key, or the zero Value.
func get(object reflect.Value, key string) reflect.Value {
	if f := shapeOf(object.Type()).byKey[key]; f != nil {
		return object.FieldByIndex(f.index)
	}
	return reflect.Value{}
}

// isObject reports whether t is written as a map of known keys.
func isObject(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t != addrType && t != prefixType
}

// isNamed reports whether t is an object that a bare name can stand for.
func isNamed(t reflect.Type) bool { return isObject(t) && shapeOf(t).byKey["name"] != nil }

// list returns the inventory's list of a kind.
func (inv *Inventory) list(kind Kind) reflect.Value {
	return get(reflect.ValueOf(inv).Elem(), string(kind))
}

// identity tells objects apart, and says which to merge.
type identity struct {
	kind   Kind
	region Region
	name   string
	image  string
}

func identify(kind Kind, object reflect.Value) identity {
	id := identity{kind: kind, name: get(object, "name").String()}
	if region := get(object, "region"); region.IsValid() && kind != Zones {
		id.region = Region(region.String())
	}
	if kind == Images {
		id.image = get(object, "image").String()
	}
	return id
}
