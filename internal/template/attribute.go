package template

import (
	"github.com/tagplane/tagplane/internal/base/secret"
	"github.com/tagplane/tagplane/internal/template/expr"
	"github.com/tagplane/tagplane/placement"
)

// Field returns a written property, or else what provisioning has told or will tell.
func (in *instanceState) Field(name string) (expr.Value, error) {
	if log := in.e.helperLog; log != nil && in.of.kind.IsHelper() {
		*log = append(*log, in.id)
	}
	known := in.e.options.Provisioned[in.id]
	var v expr.Value
	i, written := in.of.properties.index[name]
	if written {
		var err error
		if v, err = in.propertyAt(i); err != nil {
			return v, err
		}
	}
	switch {
	case name == "id", name == "name":
		if !v.IsScalar() && v.Why() == nil {
			v = in.provisioned(name, known.Values).With(v.Marks())
		}
		return v.Linked(&in.link), nil
	case name == "networks" && in.of.kind == placement.Machine:
		return in.interfaces(v, known.Networks)
	case !written:
		return in.unwritten(name, known.Values), nil
	case name == "storage" && in.of.kind == placement.Machine:
		return in.growing(v, name, nil), nil
	}
	return v, nil
}

// unwritten returns a property that the project gives to its resources, or else an attribute.
func (in *instanceState) unwritten(name string, known map[string]string) expr.Value {
	switch name {
	case "address", "resourceName", "resourceId":
	default:
		in.e.askedProject = true
		in.e.askedProperty = true
		if text, found := in.e.options.ProjectProperties[name]; found {
			return expr.Text(text).With(expr.Marks{Project: true, Secret: secret.IsName(name)})
		}
	}
	return in.provisioned(name, known)
}

func (in *instanceState) provisioned(name string, known map[string]string) expr.Value {
	if text, found := known[name]; found {
		return expr.Text(text)
	}
	return expr.Unknown(expr.Why{Name: "resource." + in.id.Name + "." + name})
}

// interfaces lays what is known about a machine's interfaces over the written ones.
func (in *instanceState) interfaces(written expr.Value, known []map[string]string) (expr.Value, error) {
	var list []expr.Value
	for entry := range entries(written) {
		if entry.Kind() == expr.KindUnknown && entry.Link() == nil {
			return written, nil
		}
		list = append(list, entry)
	}
	if len(list) == 0 && len(known) == 0 {
		return in.provisioned("networks", nil).With(written.Marks()), nil
	}
	list = append(list, make([]expr.Value, max(len(known)-len(list), 0))...)
	for i, entry := range list {
		if entry.Kind() != expr.KindMap {
			entry = expr.Map([]string{"network"}, []expr.Value{entry})
		}
		var values map[string]string
		if i < len(known) {
			values = known[i]
		}
		list[i] = in.growing(entry, "networks", values)
	}
	return expr.List(list...).With(written.OwnMarks()), in.e.engine.Spend(len(list))
}

// growing returns a written value to which provisioning adds: a field that is
// missing from it is unknown, not null.
func (in *instanceState) growing(v expr.Value, path string, known map[string]string) expr.Value {
	switch {
	case v.Kind() == expr.KindList && in.e.within(in.e.engine.Spend(len(v.Items())), v.Pos()):
		items := make([]expr.Value, len(v.Items()))
		for i := range items {
			items[i] = in.growing(v.Item(i), path, nil)
		}
		return expr.List(items...).With(v.OwnMarks())
	case v.Kind() != expr.KindMap:
		return v
	}
	return v.Backed(fields(func(name string) (expr.Value, error) {
		field := v.Get(name)
		switch text, found := known[name]; {
		case found && field.Link() == nil:
			field = expr.Text(text)
		case field.IsNull():
			field = in.provisioned(path+"."+name, nil).With(field.Marks())
		default:
			return in.growing(field, path+"."+name, nil), nil
		}
		if path == "networks" && name == "id" {
			field = field.Linked(&in.link) // a load balancer may name a machine by one of its interfaces
		}
		return field, nil
	}))
}
