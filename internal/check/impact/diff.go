package impact

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/inventory"
)

// Action is what an Edit does to its objects.
type Action string

// The actions.
const (
	Added   Action = "added"
	Changed Action = "changed"
	Removed Action = "removed"
)

// Settings is the kind of an Edit to what is not an object: org, settings or notImported.
const Settings inventory.Kind = "settings"

// Edit is one difference between two inventories. The same difference on many
// objects, such as a renamed tag, is one Edit.
type Edit struct {
	Action  Action         `json:"action"`
	Kind    inventory.Kind `json:"kind"`
	Objects []string       `json:"objects"`
	Field   string         `json:"field,omitempty"`
	// Summary says it all in words: "compute b: tags lost env:prod".
	Summary string `json:"summary"`
	// Pos is the first object's: in the later inventory, unless it was removed.
	diag.Pos

	field   []int   // of an object, or for Settings of the inventory
	members []*pair // none for Settings
}

// pair is one object on both sides. A side that lacks it is the zero Value.
type pair struct {
	identity      identity
	before, after reflect.Value
}

type identity struct{ region, name, image string }

// difference is how to get from one inventory to another, a step at a time.
type difference struct {
	before, after *inventory.Inventory
	// edits are additions, then changes, then removals, so that no step on the
	// way lacks what both ends have.
	edits []*Edit
	// lists holds the objects of each list that has an edit, by its field's index.
	lists map[int][]*pair
}

func diff(before, after *inventory.Inventory) *difference {
	d := &difference{before: before, after: after, lists: map[int][]*pair{}}
	from := reflect.ValueOf(before).Elem()
	to := reflect.ValueOf(after).Elem()
	for i := range from.NumField() {
		key := jsonKey(from.Type().Field(i))
		kind := inventory.Kind(key)
		if kind.Noun() == "" {
			if summary := describe(key, from.Field(i), to.Field(i)); key != "" && summary != "" {
				d.edits = append(d.edits, &Edit{Action: Changed, Kind: Settings, Objects: []string{}, Field: key, Summary: summary, field: []int{i}})
			}
			continue
		}
		pairs := pairUp(kind, from.Field(i), to.Field(i))
		if edits := editsOf(kind, from.Field(i).Type().Elem(), pairs); len(edits) > 0 {
			d.edits = append(d.edits, edits...)
			d.lists[i] = pairs
		}
	}
	// The actions are in alphabetical order.
	slices.SortStableFunc(d.edits, func(a, b *Edit) int { return cmp.Compare(a.Action, b.Action) })
	return d
}

func jsonKey(field reflect.StructField) string {
	key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return strings.TrimPrefix(key, "-")
}

func pairUp(kind inventory.Kind, before, after reflect.Value) []*pair {
	pairs := make(map[identity]*pair, before.Len())
	name, _ := before.Type().Elem().FieldByName("Name")
	region, regional := before.Type().Elem().FieldByName("Region")
	find := func(object reflect.Value) *pair {
		id := identity{name: object.FieldByIndex(name.Index).String()}
		if regional && kind != inventory.Zones {
			id.region = object.FieldByIndex(region.Index).String()
		}
		if kind == inventory.Images {
			id.image = object.FieldByName("Image").String()
		}
		if pairs[id] == nil {
			pairs[id] = &pair{identity: id}
		}
		return pairs[id]
	}
	for _, object := range before.Seq2() {
		find(object).before = object
	}
	for _, object := range after.Seq2() {
		find(object).after = object
	}
	return slices.SortedFunc(maps.Values(pairs), func(a, b *pair) int {
		x := a.identity
		y := b.identity
		return cmp.Or(cmp.Compare(x.region, y.region), cmp.Compare(x.name, y.name), cmp.Compare(x.image, y.image))
	})
}

func editsOf(kind inventory.Kind, t reflect.Type, pairs []*pair) []*Edit {
	var edits []*Edit
	alike := map[string]*Edit{}
	fields := slices.DeleteFunc(reflect.VisibleFields(t), func(f reflect.StructField) bool { return jsonKey(f) == "" })
	keys := make([]string, len(fields))
	for i, field := range fields {
		keys[i] = jsonKey(field)
	}
	for _, p := range pairs {
		switch {
		case !p.before.IsValid():
			edits = append(edits, &Edit{Action: Added, Summary: "added", members: []*pair{p}})
		case !p.after.IsValid():
			edits = append(edits, &Edit{Action: Removed, Summary: "removed", members: []*pair{p}})
		default:
			for i, field := range fields {
				summary := describe(keys[i], p.before.FieldByIndex(field.Index), p.after.FieldByIndex(field.Index))
				if summary == "" {
					continue
				}
				if alike[summary] == nil {
					alike[summary] = &Edit{Action: Changed, Field: keys[i], Summary: summary, field: field.Index}
					edits = append(edits, alike[summary])
				}
				alike[summary].members = append(alike[summary].members, p)
			}
		}
	}
	for _, e := range edits {
		e.name(kind)
	}
	return edits
}

// name fills in which objects the edit is of.
func (e *Edit) name(kind inventory.Kind) {
	e.Kind = kind
	for _, p := range e.members {
		name := p.identity.name
		if p.identity.region != "" {
			name += " in " + p.identity.region
		}
		e.Objects = append(e.Objects, name)
	}
	object := e.members[0].after
	if !object.IsValid() {
		object = e.members[0].before
	}
	e.Pos = object.FieldByName("Meta").Interface().(inventory.Meta).Pos
	e.Summary = kind.Noun() + " " + words.Some(e.Objects, 1) + ": " + e.Summary
}

// with returns the earlier inventory with only some of the edits made.
func (d *difference) with(edits []*Edit) *inventory.Inventory {
	inv := *d.before
	made := map[*pair][]*Edit{}
	for _, e := range edits {
		if e.Kind == Settings {
			reflect.ValueOf(&inv).Elem().FieldByIndex(e.field).Set(reflect.ValueOf(d.after).Elem().FieldByIndex(e.field))
		}
		for _, p := range e.members {
			made[p] = append(made[p], e)
		}
	}
	for index, pairs := range d.lists {
		list := reflect.ValueOf(&inv).Elem().Field(index)
		list.Set(reflect.MakeSlice(list.Type(), 0, len(pairs)))
		for _, p := range pairs {
			object := p.before
			if len(made[p]) > 0 && made[p][0].Action != Changed {
				object = p.after
			}
			if !object.IsValid() {
				continue
			}
			list.Set(reflect.Append(list, object))
			for _, e := range made[p] {
				if e.Action == Changed {
					list.Index(list.Len() - 1).FieldByIndex(e.field).Set(p.after.FieldByIndex(e.field))
				}
			}
		}
	}
	return &inv
}
