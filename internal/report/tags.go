package report

import (
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/engine/tagging"
	"github.com/tagplane/tagplane/tag"
)

// Tags are the tags of a resource. They are empty for one that tagplane would not create.
type Tags struct {
	MetadataTags tag.Set `json:"metadataTags,omitzero"`
	StandardTags tag.Set `json:"standardTags,omitzero"`
	// CloudTags has the set that each cloud gets, by dialect.
	CloudTags  map[string]tag.Set `json:"cloudTags,omitempty"`
	TagOrigins []TagOrigin        `json:"tagOrigins,omitempty"`
	Interfaces []Interface        `json:"interfaces,omitempty"`
	HookLog    []tagging.LogLine  `json:"hookLog,omitempty"`
}

// Interface is one of a machine's interfaces.
type Interface struct {
	// Name is that of the network in the template.
	Name       string             `json:"name,omitempty"`
	CloudTags  map[string]tag.Set `json:"cloudTags,omitempty"`
	TagOrigins []TagOrigin        `json:"tagOrigins,omitempty"`
}

// TagOrigin is the story of one metadata tag.
type TagOrigin struct {
	tag.Tag
	// From is "template", "project" or "hook NAME". RemovedBy, in the same
	// words, is set for a tag that was replaced or deleted.
	From      string `json:"from"`
	RemovedBy string `json:"removedBy,omitempty"`
	// Changes has the clouds that do not get the tag as it is.
	Changes []TagChange `json:"changes,omitempty"`
}

// TagChange is what one cloud gets in place of a tag.
type TagChange struct {
	Dialect string `json:"dialect"`
	tag.Tag
	// Dropped says that Tag is another tag, which won a collision.
	Dropped bool `json:"dropped,omitempty"`
}

// NewTags describes a resource's tags.
func NewTags(r *tagging.Resource) Tags {
	tags := Tags{
		MetadataTags: tag.NewSet(tagging.Plain(r.Metadata.Tags)...), StandardTags: r.Standard,
		CloudTags: cloudTags(r.Clouds), TagOrigins: origins(r.Metadata, r.Clouds), HookLog: r.Log,
	}
	for _, nic := range r.Interfaces {
		tags.Interfaces = append(tags.Interfaces,
			Interface{nic.Network, cloudTags(nic.Clouds), origins(tagging.Metadata{Tags: nic.Tags}, nic.Clouds)})
	}
	return tags
}

func cloudTags(clouds []tagging.Cloud) map[string]tag.Set {
	if len(clouds) == 0 {
		return nil
	}
	sets := make(map[string]tag.Set, len(clouds))
	for _, cloud := range clouds {
		sets[cloud.Dialect] = cloud.Tags
	}
	return sets
}

// origins are sorted by key, with what was removed before what took its place.
func origins(metadata tagging.Metadata, clouds []tagging.Cloud) []TagOrigin {
	var all []TagOrigin
	for _, gone := range metadata.Removed {
		all = append(all, TagOrigin{Tag: gone.Tag.Tag, From: gone.Origin.String(), RemovedBy: gone.By.String()})
	}
	for i, t := range metadata.Tags {
		origin := TagOrigin{Tag: t.Tag, From: t.Origin.String()}
		for _, cloud := range clouds {
			if entry := cloud.Entries[i]; entry.Written != t.Tag {
				origin.Changes = append(origin.Changes, TagChange{cloud.Dialect, entry.Written, entry.Dropped})
			}
		}
		all = append(all, origin)
	}
	slices.SortStableFunc(all, func(a, b TagOrigin) int { return strings.Compare(a.Key, b.Key) })
	return all
}
