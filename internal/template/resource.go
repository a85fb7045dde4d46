package template

import (
	"maps"
	"slices"

	"github.com/tagplane/tagplane/internal/template/expr"
	"github.com/tagplane/tagplane/placement"
)

// resourceState is a resource during one evaluation.
type resourceState struct {
	*resource
	whole     cell
	instances []instanceState
	shared    []cell // the properties that are the same for all instances
	mentioned map[int]bool
	// helpersRead are those that the shared properties have read.
	helpersRead []placement.ID
}

// instanceState is an instance during one evaluation. It answers for the fields
// of resource.NAME and self.
type instanceState struct {
	e    *evaluator
	of   *resourceState
	id   placement.ID
	link expr.Link
	own  []cell
	self expr.Value
	// helpersRead are those that its own properties have read.
	helpersRead []placement.ID
}

func (r *resourceState) mention(other int) {
	if r.mentioned == nil {
		r.mentioned = map[int]bool{}
	}
	r.mentioned[other] = true
}

// expand makes a resource's instances. Its value is the one instance, or with a
// count the list of them.
func (e *evaluator) expand(r *resourceState) (expr.Value, error) {
	return e.force(&r.whole, label{owner: r.Name, name: "count"}, func() expr.Value {
		written := r.properties.get("count")
		count, marks, ok := e.count(r, written)
		if !ok {
			return failed().With(marks)
		}
		r.instances = make([]instanceState, count)
		r.shared = make([]cell, len(r.properties.trees))
		for i := range r.instances {
			id := placement.ID{Name: r.Name, Counted: written != nil, Index: i}
			r.instances[i] = instanceState{e: e, of: r, id: id, link: expr.Link{Resource: r.Name, Index: i}}
		}
		if written == nil {
			return r.instances[0].whole()
		}
		values := make([]expr.Value, count)
		for i := range values {
			values[i] = r.instances[i].whole()
		}
		return expr.List(values...).With(marks)
	})
}

func (e *evaluator) count(r *resourceState, written *tree) (count int, marks expr.Marks, ok bool) {
	n := int64(1)
	pos := r.Pos
	if written != nil {
		v := e.eval(written, nil)
		if marks, pos = v.Marks(), *written.pos; !e.needCount(v, r, written) {
			return 0, marks, false
		}
		if n, ok = v.Int(); !ok || n < 0 {
			if f, _ := v.Float(); f <= placement.MaxInstances {
				e.report(errorf(BadValue, pos, "the count of %s must be a whole number, 0 or more, not %s", r.Name, v.Describe()))
				return 0, marks, false
			}
			n = placement.MaxInstances + 1
		}
	}
	if int64(e.instances)+n > placement.MaxInstances {
		e.report(errorf(expr.OverLimit, pos, "with %s, the request is over the limit of 10,000 instances", r.Name))
		return 0, marks, false
	}
	// Deciding and explaining an instance takes far more than evaluating it.
	const stepsPerInstance = 500
	if !e.within(e.options.Work.Spend(int(n)*stepsPerInstance), pos) {
		return 0, marks, false
	}
	e.instances += int(n)
	return int(n), marks, true
}

// whole returns the instance as a value.
func (in *instanceState) whole() expr.Value {
	if in.self.IsNull() {
		v := expr.Unknown(expr.Why{Name: "resource." + in.id.Name})
		if known, found := in.e.options.Provisioned[in.id]; found {
			v = textMap(known.Values)
		}
		in.self = v.Linked(&in.link).Backed(in)
	}
	return in.self
}

func textMap(texts map[string]string) expr.Value {
	keys := slices.Sorted(maps.Keys(texts))
	values := make([]expr.Value, len(keys))
	for i, key := range keys {
		values[i] = expr.Text(texts[key])
	}
	return expr.Map(keys, values)
}

func (in *instanceState) cell(i int) *cell {
	if !in.of.properties.trees[i].varies {
		return &in.of.shared[i]
	}
	if in.own == nil {
		in.own = make([]cell, len(in.of.shared))
	}
	return &in.own[i]
}

func (in *instanceState) propertyAt(i int) (expr.Value, error) {
	t := in.of.properties.trees[i]
	if t.constant {
		return t.value, nil
	}
	what := label{owner: in.id.Name, name: in.of.properties.names[i]}
	if in.cell(i).busy && t.program == nil {
		return in.unfinished(t, what), nil
	}
	return in.e.force(in.cell(i), what, func() expr.Value { return in.e.eval(t, in) })
}

// unfinished returns a list or a map that is still being evaluated, so that one
// part of a property can refer to another.
func (in *instanceState) unfinished(t *tree, what label) expr.Value {
	circular := expr.Unknown(expr.Why{Cause: expr.Circular, Name: what.owner + "." + what.name})
	switch {
	case t.constant:
		return t.value
	case t.program != nil, !in.e.within(in.e.engine.Spend(len(t.children)), *t.pos):
		return circular
	case !t.isMap:
		items := make([]expr.Value, len(t.children))
		for i, child := range t.children {
			items[i] = in.unfinished(child, what)
		}
		return expr.List(items...)
	}
	return circular.Backed(fields(func(name string) (expr.Value, error) {
		i := slices.Index(t.keys, name)
		if i < 0 {
			return in.provisioned(what.name+"."+name, nil), nil
		}
		part := label{owner: what.owner, name: what.name + "." + name, tree: t.children[i], instance: in}
		if part.tree.program == nil {
			return in.unfinished(part.tree, part), nil
		}
		if at := slices.IndexFunc(in.e.pending, func(l label) bool { return l.tree == part.tree && l.instance == in }); at >= 0 {
			return expr.Value{}, in.e.cycle(in.e.pending[at])
		}
		return in.e.force(&cell{}, part, func() expr.Value { return in.e.eval(part.tree, in) })
	}))
}

// property returns a written property for the instance's own use, or null.
func (in *instanceState) property(name string) expr.Value {
	i, found := in.of.properties.index[name]
	if !found {
		return expr.Value{}
	}
	v, err := in.propertyAt(i)
	if err != nil {
		return in.e.fail(errorf(Cycle, *in.of.properties.trees[i].pos, "%v", err))
	}
	return v
}
