package scaffold

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/internal/template/expr"
	"github.com/tagplane/tagplane/inventory"
)

func (s *analysis) propertyGroups() []inventory.PropertyGroup {
	byGroup := map[string][]*blank{}
	for _, b := range s.blanks {
		if b.kind != freeInput {
			byGroup[b.path[0]] = append(byGroup[b.path[0]], b)
		}
	}
	var groups []inventory.PropertyGroup
	for _, name := range slices.Sorted(maps.Keys(byGroup)) {
		fields := func(kind blankKind) json.RawMessage {
			own := slices.DeleteFunc(slices.Clone(byGroup[name]), func(b *blank) bool { return b.kind != kind })
			if len(own) == 0 {
				return nil
			}
			return json.RawMessage(nest(own, 1).Reveal())
		}
		groups = append(groups, inventory.PropertyGroup{Meta: meta(name), Values: fields(groupValue), Inputs: fields(groupInput)})
	}
	return groups
}

// nest builds the map of blanks whose paths agree before depth.
func nest(blanks []*blank, depth int) expr.Value {
	byKey := map[string][]*blank{}
	for _, b := range blanks {
		if len(b.path) > depth {
			byKey[b.path[depth]] = append(byKey[b.path[depth]], b)
		}
	}
	var fields expr.MapBuilder
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		first := byKey[key][0]
		value := first.value
		keyword := "default"
		if len(first.path) > depth+1 {
			value = nest(byKey[key], depth+1)
			keyword = "properties"
		}
		if first.kind == groupInput {
			value = expr.Map([]string{keyword}, []expr.Value{value})
		}
		fields.Set(key, value)
	}
	return fields.Map()
}

func (s *analysis) notes() []string {
	var notes, groups []string
	for _, group := range s.propertyGroups() {
		groups = append(groups, group.Name)
	}
	if len(groups) > 0 {
		notes = append(notes, "Each field of propertyGroups ("+words.All(groups)+") holds a placeholder. Put in the real values, and the tags that they lead to.")
	}
	if len(s.limited) > 0 {
		notes = append(notes, "The inputs of "+words.Some(s.limited, 8)+" have too many combinations to try them all, so objects carry as many tags together as they can.")
	}
	for _, sub := range s.subjects {
		invented := template.Values{}
		for _, b := range s.blanks {
			if b.kind == freeInput && b.subject == sub {
				invented[b.name()] = b.value
			}
		}
		if len(invented) > 0 {
			notes = append(notes, "Placing "+sub.File+" needs inputs that offer no choices. It places with the placeholders "+invented.Flags()+"; for other values, give them to init.")
		}
	}
	return notes
}
