package template

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/expr"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/suggest"
	"github.com/tagplane/tagplane/placement"
)

var (
	topKeys      = []string{"formatVersion", "inputs", "variables", "resources", "outputs", "name", "version", "description", "metadata"}
	resourceKeys = []string{"type", "properties", "metadata", "dependsOn", "allocatePerInstance", "preventDelete"}
	// movableKeys belong under properties, and are honoured beside it too.
	movableKeys = []string{"tags", "constraints", "count", "flavor"}
)

// placementKeys returns the properties that placement reads for a kind.
func placementKeys(kind placement.Kind) []string {
	switch kind {
	case placement.Machine:
		return []string{"count", "constraints", "flavor", "image", "cpuCount", "totalMemoryMB", "gpuCount", "storage", "networks", "attachedDisks"}
	case placement.Network, placement.NetworkHelper:
		return []string{"count", "constraints", "networkType"}
	case placement.Volume:
		return []string{"count", "constraints", "capacityGb"}
	case placement.SecurityGroup:
		return []string{"count", "constraints", "securityGroupType"}
	case placement.LoadBalancer:
		return []string{"count", "constraints", "instances", "network"}
	case placement.FlavorHelper:
		return []string{"count", "constraints", "flavor"}
	case placement.ImageHelper:
		return []string{"count", "constraints", "image"}
	case placement.Other:
		return []string{"count"}
	}
	return []string{"count", "constraints"}
}

type parser struct {
	*compiler
	template *Template
	problems diag.List
}

func (p *parser) parse(root *source.Node) {
	t := p.template
	if root.Get("resources") == nil {
		p.notATemplate(root)
		return
	}
	if version := root.Get("formatVersion"); !version.IsNull() {
		if n, _ := version.Int(); n != 1 && n != 2 {
			p.problems.Add(errorf(BadShape, version.Pos, "formatVersion is 1 or 2, not %s", expr.FromNode(version).Describe()))
		}
	}
	t.Name = cmp.Or(root.Get("name").Scalar(), t.Name)
	t.Version, t.Description = root.Get("version").Scalar(), root.Get("description").Scalar()
	t.remarks = misspelt(root.Fields, topKeys)

	inputs, variables, resources := p.fields(root, "inputs"), p.fields(root, "variables"), p.fields(root, "resources")
	t.names = expr.Names{Inputs: keySet(inputs), Variables: keySet(variables), Resources: keySet(resources)}
	p.names, t.inputAt, t.indexOf = t.names, map[string]int{}, map[string]int{}
	for _, field := range variables {
		t.variables.add(field.Key, p.compile(field.Value, expr.IsPassword(field.Key)))
	}
	for _, field := range resources {
		t.resources = append(t.resources, p.resource(field))
	}
	slices.SortFunc(t.resources, func(a, b *resource) int { return cmp.Compare(a.Name, b.Name) })
	for i, r := range t.resources {
		t.indexOf[r.Name] = i
	}
	for _, field := range p.fields(root, "outputs") {
		t.outputs.add(field.Key, p.compile(cmp.Or(field.Value.Get("value"), field.Value), expr.IsPassword(field.Key)))
	}
	passwords := t.passwordInputs()
	for i, field := range inputs {
		t.inputs, t.inputAt[field.Key] = append(t.inputs, p.input(field, field.Key, false, passwords)), i
	}
	p.problems.Add(t.danglingWarnings()...)
}

func (p *parser) notATemplate(root *source.Node) {
	for _, field := range root.Fields {
		// A slip in this key is a broken template, not some other kind of file.
		if root.Get("formatVersion") != nil && suggest.Hint(field.Key, []string{"resources"}) != "" {
			p.problems.Add(errorf(BadShape, field.Pos, `a template has no %q; did you mean "resources"?`, field.Key))
			return
		}
	}
	p.problems.Add(errorf(NotATemplate, root.Pos, "this is not a cloud template: it has no resources at its top level"))
}

// fields returns the entries of a part that must be a map, if it is there at all.
func (p *parser) fields(parent *source.Node, key string) []source.Field {
	n := parent.Get(key)
	if n.IsNull() || n.Kind == source.List && len(n.Items) == 0 {
		return nil
	}
	if n.Kind != source.Map {
		code := BadShape
		if key == "resources" && parent.Get("formatVersion") == nil && (parent.Get("apiVersion") != nil || !hasTypes(n)) {
			code = NotATemplate // such as a kustomization
		}
		p.problems.Add(errorf(code, n.Pos, "%s must be a map from names to their definitions, not %s", key, n.Kind))
	}
	return n.Fields
}

func hasTypes(list *source.Node) bool {
	return slices.ContainsFunc(list.Items, func(item *source.Node) bool {
		return strings.HasPrefix(item.Get("type").Scalar(), "Cloud.")
	})
}

func keySet(fields []source.Field) map[string]bool {
	set := make(map[string]bool, len(fields))
	for _, field := range fields {
		set[field.Key] = true
	}
	return set
}

// misspelt warns of each key that is nearly one of known, where that one is absent.
func misspelt(fields []source.Field, known []string) diag.List {
	var warnings diag.List
	for _, field := range fields {
		if slices.Contains(known, field.Key) {
			continue
		}
		meant, near := suggest.Nearest(field.Key, slices.Values(known))
		// Custom properties are free, so only the smallest slips count.
		if !near || suggest.Distance(strings.ToLower(field.Key), strings.ToLower(meant)) > 1+len(meant)/11 {
			continue
		}
		if !slices.ContainsFunc(fields, func(other source.Field) bool { return other.Key == meant }) {
			warnings.Add(warningf(MisspeltKey, field.Pos, "%q has no effect here; did you mean %q?", field.Key, meant))
		}
	}
	return warnings
}

func (p *parser) resource(field source.Field) *resource {
	n, properties := field.Value, field.Value.Get("properties")
	r := &resource{Declared: Declared{Name: field.Key, Pos: field.Pos}}
	r.Type = placement.Type(strings.TrimSpace(n.Get("type").Scalar()))
	if strings.ContainsRune(n.Scalar(), '\u00a0') {
		p.problems.Add(errorf(BadShape, n.Pos, "this line has a no-break space, as text copied from a web page does; retype its spaces"))
	} else if r.Type == "" || strings.Contains(string(r.Type), "${") {
		p.problems.Add(errorf(BadShape, field.Pos, "the resource %q needs a type, written out, such as Cloud.Machine", r.Name))
	}
	r.kind = r.Type.Kind()
	p.checkType(r, n.Get("type"))
	read := append(placementKeys(r.kind), "tags")

	inside := slices.Clone(p.fields(n, "properties"))
	for _, beside := range n.Fields {
		inside = p.moveInside(beside, inside, read)
	}
	for _, property := range inside {
		if slices.Contains(read, property.Key) {
			property.Value = chomped(property.Value)
		}
		t := p.compile(property.Value, expr.IsPassword(property.Key))
		r.properties.add(property.Key, t)
		r.varies = r.varies || t.varies && (property.Key == "constraints" || slices.Contains(read, property.Key))
	}
	p.problems.Add(misspelt(n.Fields, slices.Concat(resourceKeys, movableKeys))...)
	if r.kind != placement.Other {
		p.problems.Add(misspelt(inside, read)...)
	}
	r.perInstance = p.compile(cmp.Or(n.Get("allocatePerInstance"), properties.Get("allocatePerInstance")), false)
	r.preventDelete = p.compile(cmp.Or(n.Get("preventDelete"), properties.Get("preventDelete")), false)
	r.dependsOn = slices.Concat(n.Get("dependsOn").Entries(), properties.Get("dependsOn").Entries())
	return r
}

var usualTypes = []string{
	"Cloud.Machine", "Cloud.Network", "Cloud.Volume", "Cloud.SecurityGroup", "Cloud.LoadBalancer",
	"Cloud.vSphere.Machine", "Cloud.vSphere.Network", "Cloud.vSphere.Disk", "Cloud.NSX.Network", "Cloud.NSX.LoadBalancer",
	"Cloud.AWS.EC2.Instance", "Cloud.AWS.Volume", "Cloud.Azure.Machine", "Cloud.Azure.Disk", "Cloud.GCP.Machine", "Cloud.GCP.Disk",
}

// checkType warns of a slip that would leave a resource out of placement, or untie it from its cloud.
func (p *parser) checkType(r *resource, n *source.Node) {
	if slices.Contains(usualTypes, string(r.Type)) {
		return
	}
	meant, near := suggest.Nearest(string(r.Type), slices.Values(usualTypes))
	if near && suggest.Distance(strings.ToLower(string(r.Type)), strings.ToLower(meant)) <= 1 {
		p.problems.Add(warningf(MisspeltKey, n.Pos, "the type %q is not known; did you mean %q?", r.Type, meant))
	}
}

// moveInside returns the properties with a key that was written beside them, if it is honoured there.
func (p *parser) moveInside(beside source.Field, inside []source.Field, read []string) []source.Field {
	warn := func(format string) { p.problems.Add(warningf(MisplacedKey, beside.Pos, format, beside.Key)) }
	at := slices.IndexFunc(inside, func(field source.Field) bool { return field.Key == beside.Key })
	switch {
	case !slices.Contains(movableKeys, beside.Key):
		if slices.Contains(read, beside.Key) {
			warn("%s is ignored here; move it under properties")
		}
		return inside
	case at < 0:
		inside = append(inside, beside)
	case beside.Key == "count" || beside.Key == "flavor":
		warn("%s is ignored here, because it is also under properties; keep that one")
		return inside
	default:
		both := slices.Concat(inside[at].Value.Entries(), beside.Value.Entries())
		inside[at].Value = &source.Node{Kind: source.List, Items: both, Pos: inside[at].Value.Pos}
	}
	warn("%s is honoured here, but Aria expects it under properties")
	return inside
}
