package aria

import (
	"slices"

	"github.com/tagplane/tagplane/internal/base/secret"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/inventory"
)

func (c *converter) convertPropertyGroups() {
	for i, name := range nameAll(c, "property group", c.propertyGroups) {
		given := c.propertyGroups[i]
		group := inventory.PropertyGroup{Meta: meta(given.object, name)}
		if project := c.projectByID[given.ProjectID]; project != nil {
			c.warn("the property group %q is imported for every project, but in Aria only %q may use it", name, project.Name)
		}
		var reader source.JSONReader
		properties, problems := reader.Parse(source.File{Text: given.Properties})
		switch {
		case len(given.Properties) == 0 || problems.Err() == nil && properties.IsNull():
		case problems.Err() != nil || properties.Kind != source.Map || slices.ContainsFunc(properties.Fields, isText):
			c.warn("the property group %q is left out: its properties cannot be read", name)
			continue
		case given.Type.word() == "CONSTANT":
			group.Values = c.constants(name, properties).JSON()
		default:
			group.Inputs = c.withoutCredentials(name, properties).JSON()
		}
		c.inv.PropertyGroups = append(c.inv.PropertyGroups, group)
	}
}

// isText reports a definition that was flattened when its reply was saved.
func isText(property source.Field) bool { return property.Value.Kind == source.String }

// constants returns the value of each property that has one.
func (c *converter) constants(group string, properties *source.Node) *source.Node {
	values := &source.Node{Kind: source.Map}
	for _, property := range c.withoutCredentials(group, properties).Fields {
		for _, key := range []string{"const", "default"} {
			if value := property.Value.Get(key); value != nil {
				values.Fields = append(values.Fields, source.Field{Key: property.Key, Value: value})
				break
			}
		}
	}
	return values
}

// withoutCredentials copies the definitions of properties, by name.
func (c *converter) withoutCredentials(group string, properties *source.Node) *source.Node {
	clean := &source.Node{Kind: source.Map}
	for _, property := range properties.Fields {
		property.Value = c.cleanDefinition(group, property.Key, property.Value, false)
		clean.Fields = append(clean.Fields, property)
	}
	return clean
}

// cleanDefinition keeps the definition of a secret property, but none of its values.
func (c *converter) cleanDefinition(group, name string, definition *source.Node, hidden bool) *source.Node {
	if encrypted, _ := definition.Get("encrypted").Bool(); encrypted || secret.IsDeclared(definition.Get("format").Scalar()) {
		hidden = true
	}
	clean := &source.Node{Kind: source.Map}
	for _, field := range definition.Fields {
		switch field.Key {
		case "const", "default", "enum", "oneOf":
			if !c.options.KeepSecrets && !field.Value.IsNull() && (hidden || holdsCredential(name, field.Value)) {
				c.warn("the value of %q in the property group %q looks like a credential, and is left out", name, group)
				continue
			}
		case "items":
			field.Value = c.cleanDefinition(group, name, field.Value, hidden)
		case "properties":
			inner := &source.Node{Kind: source.Map}
			for _, property := range field.Value.Fields {
				property.Value = c.cleanDefinition(group, name+"."+property.Key, property.Value, hidden)
				inner.Fields = append(inner.Fields, property)
			}
			field.Value = inner
		}
		clean.Fields = append(clean.Fields, field)
	}
	return clean
}

func holdsCredential(name string, value *source.Node) bool {
	if encrypted, _ := value.Get("encrypted").Bool(); encrypted {
		return true
	}
	for _, item := range value.Items {
		if holdsCredential(name, item) {
			return true
		}
	}
	for _, field := range value.Fields {
		if field.Key != "encrypted" && holdsCredential(name+"."+field.Key, field.Value) {
			return true
		}
	}
	return value.IsScalar() && value.Kind != source.Bool && isSecret(name, value.Text)
}
