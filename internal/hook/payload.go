package hook

import (
	"encoding/json"
	"slices"

	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// Payload is all that a hook learns about a machine, or about the machines of a
// unit, under Aria's names. A deployment stores it for its later hooks.
type Payload struct {
	// Tags are the metadata tags in written order. A key with several values shows its last.
	Tags             []tag.Tag         `json:"tags"`
	CustomProperties map[string]string `json:"customProperties"`
	ResourceNames    []string          `json:"resourceNames"`
	ProjectName      string            `json:"projectName"`
	DeploymentName   string            `json:"deploymentName"`
	ComponentID      string            `json:"componentId"`

	ComponentTypeID string   `json:"componentTypeId,omitempty"`
	ProjectID       string   `json:"projectId,omitempty"`
	DeploymentID    string   `json:"deploymentId,omitempty"`
	RequestID       string   `json:"requestId,omitempty"`
	BlueprintID     string   `json:"blueprintId,omitempty"`
	EndpointID      string   `json:"endpointId,omitempty"`
	ZoneID          string   `json:"zoneId,omitempty"`
	ResourceIDs     []string `json:"resourceIds,omitempty"`
	// ExternalIDs are the machines' ids in their cloud, and until they exist, their names.
	ExternalIDs []string `json:"externalIds,omitempty"`
	// Addresses are by machine, and there only once it exists.
	Addresses [][]string `json:"addresses,omitempty"`
	Metadata  Metadata   `json:"__metadata,omitzero"`
}

// Metadata is what Aria's event broker says about an event.
type Metadata struct {
	UserName     string          `json:"userName,omitempty"`
	OrgID        string          `json:"orgId,omitempty"`
	EventTopicID inventory.Topic `json:"eventTopicId,omitempty"`
}

// ShownTags returns each key once, with its last value.
func (p Payload) ShownTags() []tag.Tag {
	var shown []tag.Tag
	at := map[string]int{}
	for _, t := range p.Tags {
		if i, ok := at[t.Key]; ok {
			shown[i] = t
			continue
		}
		at[t.Key] = len(shown)
		shown = append(shown, t)
	}
	return shown
}

// inputs returns what a hook is called with: the payload, over the hook's own inputs.
func (p Payload) inputs(hook engine.Subscription) *source.Node {
	data, _ := json.Marshal(p) // text, in lists and maps
	inputs := parseJSON(data)
	*inputs.Get("tags") = source.Node{Kind: source.Map}
	for _, t := range p.ShownTags() {
		tags := inputs.Get("tags")
		tags.Fields = append(tags.Fields, source.Field{Key: t.Key, Value: &source.Node{Kind: source.String, Text: t.Value}})
	}
	inputs.Get("customProperties").Kind = source.Map // even if there are none
	if own := parseJSON(hook.Inputs); own != nil {
		inputs.Fields = append(inputs.Fields, slices.DeleteFunc(own.Fields, func(f source.Field) bool { return inputs.Get(f.Key) != nil })...)
	}
	return inputs
}

// parseJSON returns nil for what is not JSON.
func parseJSON(data []byte) *source.Node {
	root, _ := new(source.JSONReader).Parse(source.File{Text: data})
	return root
}
