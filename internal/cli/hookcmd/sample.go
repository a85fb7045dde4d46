package hookcmd

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/internal/hook"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/source/tagnode"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// sampleFlags describe the machine that a script is tried on.
type sampleFlags struct {
	file             string
	tags, properties []string
	topic            *inventory.Topic
	entrypoint       string
}

func (f *sampleFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.file, "payload", "", "JSON or YAML `FILE` whose fields replace the sample's")
	f.topic = console.ChoiceFlag(cmd, "topic", "", inventory.AllocationPre, "the event", inventory.Topic("").Choices()...)
	cmd.Flags().StringVar(&f.entrypoint, "entrypoint", "handler", "the `NAME` of an ABX action's function")
	cmd.Flags().StringArrayVar(&f.tags, "tag", nil, "give the machine the tag `KEY=VALUE`; repeatable")
	cmd.Flags().StringArrayVar(&f.properties, "property", nil, "give it the custom property `KEY=VALUE`; repeatable")
}

// event returns a script as a hook, and what it is to be called with.
func (f *sampleFlags) event(c *console.Console, script source.File) (engine.Subscription, hook.Payload, error) {
	s := sample{Payload: samplePayload(*f.topic), inputs: source.Node{Kind: source.Map}}
	if f.file != "" {
		if err := s.read(c, f.file); err != nil {
			return engine.Subscription{}, hook.Payload{}, err
		}
	}
	payload, err := f.amend(s.Payload)
	return engine.Subscription{Hook: inventory.Hook{
		Meta:       inventory.Meta{Name: strings.TrimSuffix(filepath.Base(script.Name), filepath.Ext(script.Name))},
		Topic:      *f.topic,
		File:       script.Name,
		Script:     string(script.Text),
		ScriptPos:  diag.Pos{File: script.Name, Line: 1},
		Entrypoint: f.entrypoint,
		Inputs:     s.inputs.JSON(),
	}}, payload, err
}

func samplePayload(topic inventory.Topic) hook.Payload {
	const id = template.StandInID
	payload := hook.Payload{
		Tags:             []tag.Tag{{Key: "app", Value: "shop"}, {Key: "env", Value: "test"}},
		CustomProperties: map[string]string{"flavor": "small", "image": "ubuntu", "isSimulate": "true"},
		ResourceNames:    []string{"web"}, ResourceIDs: []string{id}, ExternalIDs: []string{"web"},
		ProjectName: "sample", DeploymentName: "simulation", ComponentID: "web", ComponentTypeID: "Cloud.Machine",
		ProjectID: id, DeploymentID: id, RequestID: id, BlueprintID: id, EndpointID: id, ZoneID: id,
		Metadata: hook.Metadata{UserName: template.DefaultRequester, OrgID: id},
	}
	if !topic.PrecedesProvisioning() {
		payload.Addresses = [][]string{{"192.0.2.10"}}
	}
	return payload
}

func (f *sampleFlags) amend(payload hook.Payload) (hook.Payload, error) {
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

// sample is a payload, and the fields of a file that are none of its own.
type sample struct {
	hook.Payload
	inputs source.Node
}

func (s *sample) read(c *console.Console, path string) error {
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
			s.readField(field, &problems)
		}
	}
	c.Warn(problems.Only(diag.Warning)...)
	return problems.Err()
}

func (s *sample) readField(field source.Field, problems *diag.List) {
	payload := &s.Payload
	text := func(n *source.Node) string {
		if !n.IsNull() && !n.IsScalar() {
			problems.Errorf(n.Pos, "%s takes text here, not %s", field.Key, n.Kind)
		}
		return n.Scalar()
	}
	list := func(n *source.Node) (texts []string) {
		for _, item := range n.Entries() {
			texts = append(texts, text(item))
		}
		return texts
	}
	texts := map[string]*string{
		"projectName": &s.ProjectName, "deploymentName": &s.DeploymentName, "componentId": &s.ComponentID,
		"componentTypeId": &s.ComponentTypeID, "projectId": &s.ProjectID, "deploymentId": &s.DeploymentID, "requestId": &s.RequestID,
		"blueprintId": &s.BlueprintID, "endpointId": &s.EndpointID, "zoneId": &s.ZoneID,
	}
	if target := texts[field.Key]; target != nil {
		*target = text(field.Value)
		return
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
		payload.ResourceNames = list(n)
	case "resourceIds":
		payload.ResourceIDs = list(n)
	case "externalIds":
		payload.ExternalIDs = list(n)
	case "addresses":
		payload.Addresses = nil
		for _, machine := range n.Entries() {
			payload.Addresses = append(payload.Addresses, list(machine))
		}
	case "__metadata":
		payload.Metadata = hook.Metadata{UserName: text(n.Get("userName")), OrgID: text(n.Get("orgId"))}
	default:
		s.inputs.Fields = append(s.inputs.Fields, field)
		if hint := suggest.Hint(field.Key, []string{"tags", "customProperties", "resourceNames", "projectName"}); hint != "" {
			problems.Warningf(field.Pos, "%q is passed on as an input of the action's own%s", field.Key, hint)
		}
	}
}
