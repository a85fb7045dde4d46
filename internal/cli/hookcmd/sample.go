package hookcmd

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/hook"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/source/tagnode"
	"github.com/tagplane/tagplane/tag"
)

// sampleFlags describe the machine that a script is tried on.
type sampleFlags struct {
	file             string
	tags, properties []string
}

func (f *sampleFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.file, "payload", "", "JSON or YAML `FILE` whose fields replace the sample's")
	cmd.Flags().StringArrayVar(&f.tags, "tag", nil, "give the machine the tag `KEY=VALUE`; repeatable")
	cmd.Flags().StringArrayVar(&f.properties, "property", nil, "give it the custom property `KEY=VALUE`; repeatable")
}

func (f *sampleFlags) payload(c *console.Console) (hook.Payload, error) {
	payload := hook.Payload{
		Tags:             []tag.Tag{{Key: "app", Value: "shop"}, {Key: "env", Value: "test"}},
		CustomProperties: map[string]string{"flavor": "small", "image": "ubuntu"},
		ResourceNames:    []string{"web"},
		ProjectName:      "sample", DeploymentName: "simulation", ComponentID: "web",
	}
	if f.file != "" {
		if err := readPayload(c, f.file, &payload); err != nil {
			return payload, err
		}
	}
	tags, err := pairs("--tag", f.tags)
	if err != nil {
		return payload, err
	}
	payload.Tags = append(slices.DeleteFunc(payload.Tags, func(t tag.Tag) bool { return tags.HasKey(t.Key) }), tags...)
	properties, err := pairs("--property", f.properties)
	for _, property := range properties {
		payload.CustomProperties[property.Key] = property.Value
	}
	return payload, err
}

func pairs(flag string, texts []string) (tag.Set, error) {
	var found tag.Set
	for _, text := range texts {
		key, value, _ := strings.Cut(text, "=")
		if strings.TrimSpace(key) == "" {
			return nil, fmt.Errorf("%s %q has no key; write KEY=VALUE", flag, text)
		}
		found = append(found, tag.Tag{Key: key, Value: value})
	}
	return found, nil
}

var payloadKeys = []string{"tags", "customProperties", "resourceNames", "projectName", "deploymentName", "componentId"}

func readPayload(c *console.Console, path string, payload *hook.Payload) error {
	file, err := source.Read(path, c.Stdin, source.Limit{Kind: "a payload", MiB: 1})
	if err != nil {
		return err
	}
	document, problems := file.Document("a payload")
	switch {
	case document == nil:
	case document.Kind != source.Map:
		problems.Errorf(document.Pos, "a payload must be a map, not %s", document.Kind)
	default:
		for _, field := range document.Fields {
			readField(field, payload, &problems)
		}
	}
	c.Warn(problems.Only(diag.Warning)...)
	return problems.Err()
}

func readField(field source.Field, payload *hook.Payload, problems *diag.List) {
	text := func(n *source.Node) string {
		if !n.IsNull() && !n.IsScalar() {
			problems.Errorf(n.Pos, "%s takes text here, not %s", field.Key, n.Kind)
		}
		return n.Scalar()
	}
	switch n := field.Value; field.Key {
	case "tags":
		payload.Tags = nil
		tagnode.Tags(n, problems, func(t tag.Tag, _ diag.Pos) { payload.Tags = append(payload.Tags, t) })
	case "customProperties":
		clear(payload.CustomProperties)
		if n.IsNull() {
			return
		}
		if n.Kind != source.Map {
			problems.Errorf(n.Pos, "customProperties must be a map, not %s", n.Kind)
		}
		for _, property := range n.Fields {
			payload.CustomProperties[property.Key] = text(property.Value)
		}
	case "resourceNames":
		payload.ResourceNames = nil
		for _, name := range n.Entries() {
			payload.ResourceNames = append(payload.ResourceNames, text(name))
		}
	case "projectName":
		payload.ProjectName = text(n)
	case "deploymentName":
		payload.DeploymentName = text(n)
	case "componentId":
		payload.ComponentID = text(n)
	default:
		// Not an error, as a payload saved from Aria has many other fields.
		problems.Warningf(field.Pos, "a hook is not given %q, so it is left out%s", field.Key, suggest.Hint(field.Key, payloadKeys))
	}
}
