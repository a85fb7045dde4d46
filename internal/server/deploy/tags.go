package deploy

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

// unwritten is a change of tags that the cloud may not have yet.
type unwritten struct {
	// Version tells a job whether the tags changed again while it wrote them.
	Version int64 `json:"version"`
	// Cloud and NSX are the earlier tags, which are to come off.
	Cloud tag.Set `json:"cloud,omitempty"`
	NSX   tag.Set `json:"nsx,omitempty"`
}

// newTags takes the sets that tagging.Target.Clouds returns.
func newTags(metadata []tagging.Tag, standard tag.Set, clouds []tagging.Cloud) Tags {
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

// retagged returns the resource's tags with other metadata. If a cloud refuses
// them there are errors among the problems.
func (r *resource) retagged(inv *inventory.Inventory, metadata []tagging.Tag) (Tags, diag.List) {
	account := *inv.Account(r.Handle.Region.Account())
	account.NSX = r.NSX
	target := tagging.Target{Account: &account, Settings: inv.Settings, Machine: r.isMachine()}
	clouds, problems := target.Clouds(metadata, r.Tags.Standard)
	return newTags(metadata, r.Tags.Standard, clouds), problems
}

// setTags notes what has to be written, if the resource exists.
func (r *resource) setTags(next Tags) {
	before := r.Tags
	r.Tags = next
	if !r.exists() || slices.Equal(before.Cloud, next.Cloud) && slices.Equal(before.NSX, next.NSX) {
		return
	}
	var pending unwritten
	if r.Unwritten != nil {
		pending = *r.Unwritten
	}
	r.Unwritten = &unwritten{
		Version: pending.Version + 1,
		Cloud:   without(tag.Union(pending.Cloud, before.Cloud), next.Cloud),
		NSX:     without(tag.Union(pending.NSX, before.NSX), next.NSX),
	}
}

func without(tags, unwanted tag.Set) tag.Set {
	return slices.DeleteFunc(slices.Clone(tags), unwanted.Has)
}

func (r *resource) labels() provider.Labels {
	return provider.Labels{Tags: r.Tags.Cloud, Standard: r.Tags.CloudStandard}
}

func (r *resource) cloudRetagging() provider.Retagging {
	add := without(r.Tags.Cloud, r.Tags.CloudStandard)
	return provider.Retagging{Change: provider.Change{Add: add, Remove: r.Unwritten.Cloud}}
}

// nsxRetagging reports false if there is nothing to tell NSX.
func (r *resource) nsxRetagging() (change provider.Retagging, needed bool) {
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
