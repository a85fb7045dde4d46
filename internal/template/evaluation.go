package template

import (
	"cmp"
	"iter"
	"maps"
	"net/netip"
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/template/expr"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// Evaluation is a template with its inputs applied.
type Evaluation struct {
	// Instances are ordered by name, then index. After an error they are incomplete.
	Instances []Instance
	Warnings  diag.List
	// PlacementInputs are the paths of the inputs that reached placement, sorted.
	// No other input can change where these instances go.
	PlacementInputs []string
	// ShapingInputs are those of them that do more than say how large or how many.
	ShapingInputs []string
	// WatchedInputs can decide whether an instance has a tag of the exploration's Watch.
	WatchedInputs []string
	// AddressInputs went into the address of an interface.
	AddressInputs []string
	// MissingInputs are the paths of the inputs that were needed and had no value.
	MissingInputs []string
	// MissingGroupValues are the same for propgroup.*: a group's name, then keys.
	MissingGroupValues [][]string
	// AskedProject is set if the result may differ in another project, and
	// MixedProject if that may take particular inputs.
	AskedProject, MixedProject bool
	// ComputesWithProject is set unless the project is only put into text, which fails in none.
	ComputesWithProject bool
	// Steps is the work that it took.
	Steps int
	// Broken is set if there was an error other than a value that is not known.
	Broken bool

	namingInputs, countingInputs, refusableInputs, tagValueInputs []string

	inputs, outputs expr.Value
}

// Instance is one instance of a resource. Instances may share slices, so none
// must be changed.
type Instance struct {
	placement.Resource
	Pos diag.Pos
	// Tags are the metadata tags, in written order.
	Tags []Tag
	// Interfaces are a machine's networks, without the null entries.
	Interfaces []Interface
	// Disks are the volumes attached to a machine.
	Disks []placement.ID
	// DependsOn names the resources that must exist first, from dependsOn and
	// from references, sorted. It leaves out those whose count is 0.
	DependsOn []string
	// ReadsItself is set if it may read what provisioning tells of its own resource, other than its name.
	ReadsItself bool

	properties *expr.Value // a pointer, so that printing an Instance shows no secret
}

// Tag is a metadata tag.
type Tag struct {
	tag.Tag
	// Unknown is set if the key or the value is a placeholder, and says why.
	Unknown *expr.Why
	Pos     diag.Pos
}

// Interface is one entry of a machine's networks.
type Interface struct {
	// Network has an empty name if the entry names no network of the template.
	Network        placement.ID
	SecurityGroups []placement.ID
	Tags           []Tag
	// Static is set if it asks for a static address, and Address if for a certain one.
	Static  bool
	Address netip.Addr
	// AddressUnknown is set if that cannot be told yet, and says why.
	AddressUnknown *expr.Why
	Pos            diag.Pos
}

// Evaluate applies options to the template. The error is a diag.List of all that
// is wrong. The Evaluation is never nil: after an error it still has the
// warnings, and says which inputs were missing or reached placement.
func (t *Template) Evaluate(options Options) (*Evaluation, error) {
	e := newEvaluator(t, &options)
	e.checkGiven()
	result := &Evaluation{}
	if options.RequireInputs || !options.PlacementOnly {
		result.inputs = e.allInputs()
	}
	for i := range e.resources {
		_, _ = e.expand(&e.resources[i]) // only a cycle fails, and nothing is being evaluated yet
	}
	result.Instances = make([]Instance, 0, e.instances)
	for i := range e.resources {
		result.Instances = e.appendInstances(result.Instances, &e.resources[i])
	}
	if !options.PlacementOnly {
		outputs := make([]expr.Value, len(t.outputs.trees))
		for i, output := range t.outputs.trees {
			outputs[i] = e.eval(output, nil)
		}
		result.outputs = e.sized(expr.Map(t.outputs.names, outputs), diag.Pos{File: t.File})
	}
	result.PlacementInputs = e.reached.Union(e.amounts).Inputs()
	result.ShapingInputs = e.reached.Inputs()
	result.countingInputs = e.counting.Inputs()
	result.WatchedInputs = e.watched.Inputs()
	result.AddressInputs = e.addressing.Inputs()
	result.namingInputs = e.naming.Inputs()
	result.refusableInputs = e.refusable.Inputs()
	result.tagValueInputs = e.tagValues.Inputs()
	result.AskedProject = e.askedProject
	result.MixedProject = e.mixed
	result.ComputesWithProject = e.computed || e.askedProperty
	e.within(e.engine.Settle(), diag.Pos{File: t.File})
	result.Steps = e.engine.Spent()
	result.Broken = slices.ContainsFunc(e.problems, func(p diag.Problem) bool { return p.Severity == diag.Error && !IsUnknown(p) })
	for _, key := range slices.Sorted(maps.Keys(e.lacking)) {
		switch why := e.lacking[key]; why.Cause {
		case expr.NoInput:
			result.MissingInputs = append(result.MissingInputs, why.Name)
		case expr.NoGroup:
			result.MissingGroupValues = append(result.MissingGroupValues, why.Path)
		}
	}
	if result.Warnings = slices.Clip(t.warnings); len(e.problems) > 0 {
		result.Warnings = append(result.Warnings, e.problems.Only(diag.Warning)...).Sorted()
	}
	return result, e.problems.Err()
}

// Resources returns the instances as placement takes them.
func (ev *Evaluation) Resources() []placement.Resource {
	resources := make([]placement.Resource, len(ev.Instances))
	for i := range ev.Instances {
		resources[i] = ev.Instances[i].Resource
	}
	return resources
}

// Inputs returns a map of the inputs' values. It prints with secrets hidden.
func (ev *Evaluation) Inputs() expr.Value { return ev.inputs }

// Outputs returns a map of the outputs' values. It prints with secrets hidden.
func (ev *Evaluation) Outputs() expr.Value { return ev.outputs }

// Size is roughly the number of bytes that all the properties take when written out.
func (ev *Evaluation) Size() (bytes int64) {
	for i := range ev.Instances {
		bytes += int64(ev.Instances[i].values().Size())
	}
	return bytes
}

// AllConstraints yields an instance's own constraints, and those of its disks.
func (in *Instance) AllConstraints() iter.Seq[*tag.Constraint] {
	return func(yield func(*tag.Constraint) bool) {
		lists := []tag.Constraints{in.Constraints, in.BootDisk}
		for i := range in.DataDisks {
			lists = append(lists, in.DataDisks[i].Constraints)
		}
		for _, list := range lists {
			for i := range list {
				if !yield(&list[i]) {
					return
				}
			}
		}
	}
}

func (in *Instance) values() expr.Value {
	if in.properties == nil {
		return expr.Map(nil, nil)
	}
	return *in.properties
}

// Properties returns the properties for showing, with placeholders for what is
// secret or unknown.
func (in *Instance) Properties() *source.Node { return in.values().Node() }

// InterfaceProperties is Properties for each of Interfaces.
func (in *Instance) InterfaceProperties() []*source.Node {
	var nodes []*source.Node
	for entry := range entries(in.values().Get("networks")) {
		nodes = append(nodes, entry.Node())
	}
	return nodes
}

// CustomProperties returns the properties that a hook may see: known scalars
// that are neither secret nor constraints.
func (in *Instance) CustomProperties() map[string]string {
	plain := map[string]string{}
	properties := in.values()
	for i, key := range properties.Keys() {
		if v := properties.Item(i); v.IsScalar() && !v.Marks().Secret && key != "constraints" && key != "tags" {
			plain[key] = v.Reveal()
		}
	}
	return plain
}

// PlainText returns a property that is stored and shown, and so may hold no secret.
func (in *Instance) PlainText(name string) (text string, known bool, _ error) {
	if in.properties == nil {
		return "", false, nil
	}
	switch v := in.properties.Get(name); {
	case v.IsNull():
		return "", true, nil
	case v.Marks().Secret || !v.IsScalar() && v.Kind() != expr.KindUnknown:
		return "", false, errorf(BadValue, cmp.Or(v.Pos(), in.Pos), "the %s of %s must be text that holds no secret", name, in.ID.Name)
	case v.Why() != nil:
		return "", false, nil
	default:
		return v.Reveal(), true, nil
	}
}

// RevealProperties returns the named properties, or with no names all of them,
// with their secrets in the clear. It is for provisioning, so it fails if one is
// unknown. Links are left as placeholders: Interfaces and Disks have them.
func (in *Instance) RevealProperties(names ...string) (*source.Node, error) {
	var problems diag.List
	var chosen expr.MapBuilder
	properties := in.values()
	for i, key := range properties.Keys() {
		if len(names) > 0 && !slices.Contains(names, key) {
			continue
		}
		chosen.Set(key, properties.Item(i))
		linking := key == "networks" || key == "attachedDisks" || key == "instances" || key == "network"
		for v := range leaves(properties.Item(i), func(v expr.Value) bool { return v.Why() != nil }) {
			if !linking || v.Link() == nil {
				problems.Add(needs(v.Why(), v.Pos(), key, in.ID.String()))
			}
		}
	}
	if err := problems.Err(); err != nil {
		return nil, err
	}
	return chosen.Map().RevealNode(), nil
}
