package deployment

import (
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/engine/tagging"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// Tags are the tags that a resource is to have.
type Tags struct {
	// Metadata is in written order, which decides a collision.
	Metadata []tagging.Tag `json:"metadata,omitempty"`
	Standard tag.Set       `json:"standard"`
	// Cloud is what is written as tags, and CloudStandard the standard tags as
	// that cloud spells them.
	Cloud         tag.Set `json:"cloud,omitempty"`
	CloudStandard tag.Set `json:"cloudStandard,omitempty"`
	NSX           tag.Set `json:"nsx,omitempty"`
}

// Unwritten is a change of tags that the cloud may not have yet.
type Unwritten struct {
	// Version tells a job whether the tags changed again while it wrote them.
	Version int64 `json:"version"`
	// Cloud and NSX are the earlier tags, which are to come off.
	Cloud tag.Set `json:"cloud,omitempty"`
	NSX   tag.Set `json:"nsx,omitempty"`
}

// NewTags takes the sets that tagging.Target.Clouds returns.
func NewTags(metadata []tagging.Tag, standard tag.Set, clouds []tagging.Cloud) Tags {
	tags := Tags{Metadata: metadata, Standard: standard}
	for _, cloud := range clouds {
		if cloud.Dialect == string(inventory.NSX) {
			tags.NSX = cloud.Tags
		} else {
			tags.Cloud, tags.CloudStandard = cloud.Tags, cloud.Standard
		}
	}
	return tags
}

// Retagged returns the resource's tags with other metadata. If a cloud refuses
// them there are errors among the problems.
func (r *Resource) Retagged(inv *inventory.Inventory, metadata []tagging.Tag) (Tags, diag.List) {
	account := *inv.Account(r.Handle.Region.Account())
	account.NSX = r.NSX
	target := tagging.Target{Account: &account, Settings: inv.Settings, Machine: r.IsMachine()}
	clouds, problems := target.Clouds(metadata, r.Tags.Standard)
	return NewTags(metadata, r.Tags.Standard, clouds), problems
}

// SetTags notes what has to be written, if the resource exists.
func (r *Resource) SetTags(next Tags) {
	before := r.Tags
	r.Tags = next
	if !r.Exists() || slices.Equal(before.Cloud, next.Cloud) && slices.Equal(before.NSX, next.NSX) {
		return
	}
	var pending Unwritten
	if r.Unwritten != nil {
		pending = *r.Unwritten
	}
	r.Unwritten = &Unwritten{
		Version: pending.Version + 1,
		Cloud:   without(tag.Union(pending.Cloud, before.Cloud), next.Cloud),
		NSX:     without(tag.Union(pending.NSX, before.NSX), next.NSX),
	}
}

func without(tags, unwanted tag.Set) tag.Set {
	return slices.DeleteFunc(slices.Clone(tags), unwanted.Has)
}

// Labels returns the tags to create it with.
func (r *Resource) Labels() provider.Labels {
	return provider.Labels{Tags: r.Tags.Cloud, Standard: r.Tags.CloudStandard}
}

// CloudRetagging returns what its cloud has yet to be told.
func (r *Resource) CloudRetagging() provider.Retagging {
	add := without(r.Tags.Cloud, r.Tags.CloudStandard)
	return provider.Retagging{Change: provider.Change{Add: add, Remove: r.Unwritten.Cloud}}
}

// NSXRetagging reports false if there is nothing to tell NSX.
func (r *Resource) NSXRetagging() (change provider.Retagging, needed bool) {
	change.Add = r.Tags.NSX
	if r.Unwritten != nil {
		change.Remove = r.Unwritten.NSX
	}
	needed = len(change.Add)+len(change.Remove) > 0
	for _, nic := range r.Interfaces {
		change.Interfaces = append(change.Interfaces, provider.Change{Add: nic.Tags})
		needed = needed || len(nic.Tags) > 0
	}
	return change, needed && r.NSX != ""
}
