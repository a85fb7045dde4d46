package template

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/secret"
	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/template/expr"
)

var (
	partKeys = []string{"inputs", "variables", "resources", "outputs"}
	headKeys = []string{"formatVersion", "name", "version", "description", "metadata"}
)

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
	t.Version = root.Get("version").Scalar()
	t.Description = root.Get("description").Scalar()
	t.remarks = misspelt(root.Fields, headKeys)
	p.problems.Add(misspelt(root.Fields, partKeys)...)
	p.problems.Add(strayResources(root)...)

	inputs := p.fields(root, "inputs")
	variables := p.fields(root, "variables")
	resources := p.fields(root, "resources")
	t.names = expr.Names{Inputs: keySet(inputs), Variables: keySet(variables), Resources: keySet(resources)}
	p.names = t.names
	t.inputAt = map[string]int{}
	t.indexOf = map[string]int{}
	for _, field := range variables {
		t.variables.add(field.Key, p.compile(field.Value, secret.IsName(field.Key)))
	}
	for _, field := range resources {
		t.resources = append(t.resources, p.resource(field))
	}
	slices.SortFunc(t.resources, func(a, b *resource) int { return cmp.Compare(a.Name, b.Name) })
	for i, r := range t.resources {
		t.indexOf[r.Name] = i
	}
	for _, field := range p.fields(root, "outputs") {
		t.outputs.add(field.Key, p.compile(cmp.Or(field.Value.Get("value"), field.Value), secret.IsName(field.Key)))
	}
	p.inputs(inputs)
	if p.overflow != nil {
		p.problems.Add(errorf(expr.OverLimit, *p.overflow, "the template is over the limit of 500,000 values"))
	}
	p.problems.Add(t.danglingWarnings()...)
}

// strayResources warns of a resource that has lost its indentation, which
// would pass through as an unknown key and never be placed.
func strayResources(root *source.Node) (warnings diag.List) {
	for _, field := range root.Fields {
		// One with an anchor on it may be there to be merged into resources.
		if strings.HasPrefix(field.Value.Get("type").Scalar(), "Cloud.") && !field.Value.Anchored {
			warnings.Add(warningf(MisspeltKey, field.Pos, "%q has no effect here; if it is a resource, indent it under resources", field.Key))
		}
	}
	return warnings
}

// maxInputs counts fields and items too. Each value remembers its inputs, so
// the work grows with the square of their number.
const maxInputs = 2000

func (p *parser) inputs(fields []source.Field) {
	t := p.template
	passwords := t.passwordInputs()
	definitions := 0
	for i, field := range fields {
		in := p.input(field, field.Key, false, passwords)
		for range in.all() {
			definitions++
		}
		if definitions > maxInputs {
			p.problems.Add(errorf(expr.OverLimit, field.Pos, "with %s, the template is over the limit of 2,000 inputs and fields of inputs", field.Key))
			return
		}
		t.inputs = append(t.inputs, in)
		t.inputAt[field.Key] = i
	}
}

func (p *parser) notATemplate(root *source.Node) {
	for _, field := range root.Fields {
		// A slip in this key is a broken template, not some other kind of file.
		if root.Get("formatVersion") != nil && suggest.Hint(field.Key, []string{"resources"}) != "" {
			p.problems.Add(errorf(BadShape, field.Pos, `a template has no %q; did you mean "resources"?`, field.Key))
			return
		}
	}
	advice := ""
	if strings.Contains(root.Get("content").Scalar(), "resources:") {
		advice = `; this looks like a reply of Aria's API, so save the text of its "content" as a file`
	} else if isManifest(root) {
		advice = "; this looks like the manifest of a Build Tools project, whose templates are in src/main/resources/blueprints"
	}
	p.problems.Add(errorf(NotATemplate, root.Pos, "this is not a cloud template: it has no resources at its top level%s", advice))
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
