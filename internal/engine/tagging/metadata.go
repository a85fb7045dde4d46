// Package tagging works out the tags of a deployment's resources: the
// template's, the project's and the hooks', then the standard ones, then what
// each cloud gets. It is pure, and remembers where each tag came from.
package tagging

import (
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// Source says who set a tag.
type Source string

// The sources, in the order that they apply.
const (
	FromTemplate Source = "template"
	FromProject  Source = "project"
	FromHook     Source = "hook"
	FromStandard Source = "standard"
)

// Origin is where a tag, or its removal, came from.
type Origin struct {
	Source Source `json:"source"`
	// Hook names the hook if Source is FromHook.
	Hook string   `json:"hook,omitempty"`
	Pos  diag.Pos `json:"-"`
}

// String returns "template", "project", "hook NAME" or "standard".
func (o Origin) String() string {
	if o.Source == FromHook {
		return "hook " + o.Hook
	}
	return string(o.Source)
}

// Tag is a tag and its origin.
type Tag struct {
	tag.Tag
	Origin
	// Unknown says that the value is a placeholder for one that is not known yet.
	Unknown bool `json:"unknown,omitempty"`
}

// String returns the tag alone.
func (t Tag) String() string { return t.Tag.String() }

// Removal is a tag that a later source replaced or deleted.
type Removal struct {
	Tag
	By Origin `json:"by"`
}

// Metadata is a resource's own tags. Its methods return a changed copy.
type Metadata struct {
	// Tags are in written order, which decides a collision.
	Tags    []Tag
	Removed []Removal
}

// NewMetadata lays a project's resourceTags over a template's tags.
func NewMetadata(template []Tag, project *inventory.Project) Metadata {
	m := Metadata{Tags: template}
	origin := Origin{Source: FromProject, Pos: project.Pos}
	replaced := map[string]bool{}
	for _, t := range project.ResourceTags {
		if !replaced[t.Key] {
			m = m.Put(t.Key, origin, tag.Set(project.ResourceTags).Values(t.Key)...)
			replaced[t.Key] = true
		}
	}
	return m
}

// Put replaces all the values of key. With no values it deletes the key.
func (m Metadata) Put(key string, by Origin, values ...string) Metadata {
	next := Metadata{Tags: make([]Tag, 0, len(m.Tags)+len(values)), Removed: slices.Clip(m.Removed)}
	for _, t := range m.Tags {
		switch {
		case t.Key != key:
			next.Tags = append(next.Tags, t)
		case !slices.Contains(values, t.Value):
			next.Removed = append(next.Removed, Removal{t, by})
		}
	}
	for _, value := range values {
		next.Tags = append(next.Tags, Tag{Tag: tag.Tag{Key: key, Value: value}, Origin: by})
	}
	return next
}

// Plain returns tags without their origins, in the same order.
func Plain(tags []Tag) []tag.Tag {
	plain := make([]tag.Tag, len(tags))
	for i, t := range tags {
		plain[i] = t.Tag
	}
	return plain
}
