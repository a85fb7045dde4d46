package template

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/template/expr"
	"github.com/tagplane/tagplane/inventory"
)

// Groups are an inventory's property groups, compiled. They never change. Nil is no groups.
type Groups struct {
	byName map[string]*group
}

type group struct {
	values   *tree // nil if it has none
	inputs   []*Input
	warnings diag.List
}

// NewGroups compiles property groups, once for any number of evaluations.
func NewGroups(groups []inventory.PropertyGroup) *Groups {
	all := &Groups{byName: make(map[string]*group, len(groups))}
	for _, from := range groups {
		p := parser{compiler: newCompiler(source.File{})}
		g := &group{values: p.compile(readAt(from.Values, from.Pos), false)}
		if inputs := readAt(from.Inputs, from.Pos); inputs != nil {
			for _, field := range inputs.Fields {
				g.inputs = append(g.inputs, p.input(field, from.Name+"."+field.Key, false, nil))
			}
		}
		g.warnings = p.problems
		all.byName[from.Name] = g
	}
	return all
}

// readAt reads JSON that has lost its own places, and gives all of it one.
func readAt(data json.RawMessage, pos diag.Pos) *source.Node {
	v, err := expr.FromJSON(string(data))
	if err != nil || v.IsNull() {
		return nil
	}
	return v.At(&pos).RevealNode()
}

func (gs *Groups) get(name string) *group {
	if gs == nil {
		return nil
	}
	return gs.byName[name]
}

func (gs *Groups) names() []string {
	if gs == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(gs.byName))
}

// fill returns an input with the fields of the groups that it refers to. A
// group's own references are not followed, so there can be no cycle.
func (gs *Groups) fill(in *Input) *Input {
	if gs == nil || in == nil || in.Group == "" && in.Items == nil && in.Properties == nil {
		return in
	}
	filled := *in
	if g := gs.get(in.Group); g != nil && g.inputs != nil {
		filled.Properties = g.inputs
		return &filled
	}
	filled.Items = gs.fill(in.Items)
	filled.Properties = slices.Clone(in.Properties)
	for i, property := range in.Properties {
		filled.Properties[i] = gs.fill(property)
	}
	return &filled
}

func (e *evaluator) group(name string) (expr.Value, error) {
	g := e.options.Groups.get(name)
	if g == nil || g.values == nil {
		return lackingGroupValue([]string{name}), nil
	}
	if e.groups[name] == nil {
		if e.groups == nil {
			e.groups = map[string]*cell{}
		}
		e.groups[name] = &cell{}
	}
	return e.force(e.groups[name], label{owner: expr.RootGroup, name: name}, func() expr.Value {
		return groupValue([]string{name}, e.eval(g.values, nil))
	})
}

// groupValue makes the keys that a group's map lacks unknown. As nulls they
// would make constraints vanish.
func groupValue(path []string, v expr.Value) expr.Value {
	if v.Kind() != expr.KindMap && v.Kind() != expr.KindUnknown {
		return v
	}
	return v.Backed(fields(func(name string) (expr.Value, error) {
		inner := append(slices.Clip(path), name)
		if field, found := v.Lookup(name); found {
			if field.Kind() == expr.KindUnknown {
				return field, nil
			}
			return groupValue(inner, field), nil
		}
		return lackingGroupValue(inner), nil
	}))
}

func lackingGroupValue(path []string) expr.Value {
	return groupValue(path, expr.Unknown(expr.Why{Cause: expr.NoGroup, Name: strings.Join(path, "."), Path: path}))
}
