package template

import (
	"iter"
	"maps"
	"slices"

	"github.com/tagplane/tagplane/internal/template/expr"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

func (e *evaluator) appendInstances(instances []Instance, r *resourceState) []Instance {
	first := len(instances)
	for i := range r.instances {
		if e.stopped || i > 0 && !e.within(e.engine.Spend(r.instances[i].reportSteps()), r.Pos) {
			return instances
		}
		var instance Instance
		if i == 0 || r.varies {
			instance = r.instances[i].read()
		} else {
			instance = instances[first]
		}
		instance.ID = r.instances[i].id
		instance.Helpers = r.instances[i].helpers()
		if !e.options.PlacementOnly {
			instance.properties = r.instances[i].allProperties()
		}
		instances = append(instances, instance)
	}
	if own := instances[first:]; len(own) > 0 {
		e.checkUnit(r, own)
		if !e.options.PlacementOnly {
			dependsOn, readsItself := e.dependencies(r)
			for i := range own {
				own[i].DependsOn = dependsOn
				own[i].ReadsItself = readsItself
			}
		}
	}
	return instances
}

// reportSteps is the work of showing an instance's placement and tags. Instances
// may share those values, but a report repeats them for each.
func (in *instanceState) reportSteps() int {
	const bytesPerStep = 16
	size := 0
	for _, name := range in.of.read {
		size += in.property(name).Size()
	}
	return size / bytesPerStep
}

func (in *instanceState) allProperties() *expr.Value {
	properties := &in.of.properties
	if !in.e.within(in.e.engine.Spend(4*len(properties.names)), in.of.Pos) {
		return nil
	}
	values := make([]expr.Value, len(properties.names))
	for i, name := range properties.names {
		values[i] = in.property(name)
	}
	return new(in.e.sized(expr.Map(properties.names, values), in.of.Pos))
}

// checkUnit warns where the first machine of a unit would silently speak for one that differs.
func (e *evaluator) checkUnit(r *resourceState, instances []Instance) {
	first := &instances[0]
	if r.kind != placement.Machine || !r.varies || first.PerInstance || slices.ContainsFunc(first.Constraints, isApart) {
		return
	}
	for i := range instances {
		other := &instances[i]
		if other.Flavor != first.Flavor || other.Image != first.Image || !slices.EqualFunc(other.Constraints, first.Constraints, tag.Constraint.Same) {
			const format = "the instances of %s differ in constraints, flavor or image, but are placed as one unit like the first; set allocatePerInstance: true"
			e.report(warningf(Ignored, r.Pos, format, r.Name))
			return
		}
	}
}

func isApart(c tag.Constraint) bool { return c.Form == tag.Apart }

// dependencies returns the resources that r names in dependsOn, in any branch of
// an expression, through a variable, or by a computed name.
func (e *evaluator) dependencies(r *resourceState) (names []string, readsItself bool) {
	t := e.template
	mention := func(name string) {
		if i, found := t.indexOf[name]; found {
			r.mention(i)
		}
	}
	for _, entry := range r.dependsOn {
		mention(dependencyName(entry.Scalar()))
	}
	for _, ref := range t.reachable(r.properties.trees) {
		if !e.within(e.engine.Spend(1), r.Pos) {
			break
		}
		if ref.Root == expr.RootResource {
			mention(ref.Name())
		}
		readsItself = readsItself || ref.Root == expr.RootSelf && r.isProvisioned(ref.Name())
	}
	for _, i := range slices.Sorted(maps.Keys(r.mentioned)) {
		other := &e.resources[i]
		if _, err := e.expand(other); err == nil && other != r && len(other.instances) > 0 {
			names = append(names, other.Name)
		}
	}
	return names, readsItself || r.mentioned[t.indexOf[r.Name]]
}

// isProvisioned reports whether a field of the resource may change when it is made.
func (r *resourceState) isProvisioned(field string) bool {
	switch field {
	case "name", "resourceName":
		return false
	case "id", "networks":
		return true
	}
	_, written := r.properties.index[field]
	return !written
}

// entries yields what a value lists, without nulls and with inner lists opened,
// as an entry that is one expression often gives a list. A lone value is a list of one.
func entries(v expr.Value) iter.Seq[expr.Value] {
	return func(yield func(expr.Value) bool) {
		eachEntry(v, func(entry expr.Value) bool { return isBlank(entry) || yield(entry) })
	}
}

func eachEntry(v expr.Value, visit func(expr.Value) bool) bool {
	if v.Kind() != expr.KindList {
		return visit(v)
	}
	if len(v.Items()) == 0 {
		return visit(v.Outline())
	}
	for i := range v.Items() {
		if !eachEntry(v.Item(i), visit) {
			return false
		}
	}
	return true
}

// isBlank reports whether v is one of the ways that a condition says "nothing".
func isBlank(v expr.Value) bool {
	switch v.Kind() {
	case expr.KindNull:
		return true
	case expr.KindText:
		return v.Link() == nil && v.Reveal() == ""
	}
	return v.Kind() == expr.KindMap && v.Link() == nil && len(v.Items()) == 0
}
