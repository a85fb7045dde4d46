package deployment

import (
	"slices"
	"strings"
	"time"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/engine/tagging"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
	"github.com/tagplane/tagplane/tag/dialect"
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
	// Untouched and UntouchedNSX are the tags that the change is not about. They
	// are not written again, since someone may have corrected them by hand.
	Untouched    tag.Set `json:"untouched,omitempty"`
	UntouchedNSX tag.Set `json:"untouchedNsx,omitempty"`
}

// NewTags takes the sets that tagging.Target.Clouds returns.
func NewTags(metadata []tagging.Tag, standard tag.Set, clouds []tagging.Cloud) Tags {
	tags := Tags{Metadata: metadata, Standard: standard}
	for _, cloud := range clouds {
		if cloud.Dialect == string(inventory.NSX) {
			tags.NSX = cloud.Tags
		} else {
			tags.Cloud = cloud.Tags
			tags.CloudStandard = cloud.Standard
		}
	}
	return tags
}

// Retagging is a resource's next tags.
type Retagging struct {
	Tags
	// asked are the tags, as the clouds spell them, to write even if they have not changed.
	asked tag.Set
}

// Retagged returns the resource's tags with other metadata. Those that are not
// asked for by name keep the spelling that they were written in, whatever today's
// rules make of them. If a cloud or an enforced key refuses them there are errors
// among the problems.
func (r *Resource) Retagged(inv *inventory.Inventory, metadata []tagging.Tag, now time.Time, asked ...tag.Tag) (Retagging, diag.List) {
	account := *inv.Account(r.Handle.Region.Account())
	account.NSX = r.NSX
	target := tagging.Target{Account: &account, Settings: inv.Settings, Machine: r.IsMachine()}
	clouds, problems := target.Clouds(metadata, r.Tags.Standard)
	next := Retagging{Tags: NewTags(metadata, r.Tags.Standard, clouds)}
	for _, cloud := range clouds {
		for _, entry := range cloud.Entries {
			if slices.Contains(asked, entry.Given) {
				next.asked = append(next.asked, entry.Written)
			}
		}
		if cloud.Dialect != string(inventory.NSX) {
			next.Cloud = r.Tags.respell(cloud, asked)
			next.CloudStandard = r.Tags.CloudStandard
		}
	}
	return next, append(problems, r.newBreaches(tagging.NewTaxonomy(inv.Taxonomy), metadata, now)...)
}

// newBreaches returns what other metadata would break of the enforced keys. What
// is broken already stops no change, or it could not be mended one key at a time.
func (r *Resource) newBreaches(taxonomy *tagging.Taxonomy, metadata []tagging.Tag, now time.Time) diag.List {
	subject := tagging.Subject{
		Account: r.Handle.Region.Account(), Region: r.Handle.Region.Name(), Name: r.Handle.Name, ID: r.Handle.CloudID,
		Project: strings.Join(r.Tags.Standard.Values(tag.StandardPrefix+"project"), ""), Types: []string{string(provider.Disk)},
	}
	if r.IsMachine() {
		subject.Types = []string{string(provider.VM)}
	}
	before := taxonomy.Enforce(subject, r.Tags.Metadata, diag.Pos{}, now)
	return slices.DeleteFunc(taxonomy.Enforce(subject, metadata, diag.Pos{}, now), func(p diag.Problem) bool {
		return slices.ContainsFunc(before, func(old diag.Problem) bool { return old.Message == p.Message })
	})
}

// respell returns a cloud's set with the tags that t has in the cloud's general
// spelling, which is also that of the standard tags, as t has them.
func (t Tags) respell(cloud tagging.Cloud, asked tag.Set) tag.Set {
	general, _ := dialect.Named(cloud.Dialect)
	had := tag.Set(tagging.Plain(t.Metadata))
	var change provider.Change
	keep := func(given, written tag.Tag) {
		if earlier := general.Sanitize(given); t.Cloud.Has(earlier) && !t.Cloud.Has(written) {
			change.Remove = append(change.Remove, written)
			change.Add = append(change.Add, earlier)
		}
	}
	for _, written := range cloud.Standard {
		keep(written, written)
	}
	for _, entry := range cloud.Entries {
		if !entry.Dropped && had.Has(entry.Given) && !asked.Has(entry.Given) {
			keep(entry.Given, entry.Written)
		}
	}
	return change.Apply(cloud.Tags)
}

// SetTags notes what has to be written, if the resource exists.
func (r *Resource) SetTags(next Retagging) {
	before := r.Tags
	r.Tags = next.Tags
	if !r.Exists() || len(next.asked) == 0 && slices.Equal(before.Cloud, next.Cloud) && slices.Equal(before.NSX, next.NSX) {
		return
	}
	pending := Unwritten{Untouched: before.Cloud}
	if r.Unwritten != nil {
		pending = *r.Unwritten
	} else if r.Stage == Active { // until then NSX may have none of them
		pending.UntouchedNSX = before.NSX
	}
	r.Unwritten = &Unwritten{
		Version:      pending.Version + 1,
		Cloud:        without(tag.Union(pending.Cloud, before.Cloud), next.Cloud),
		NSX:          without(tag.Union(pending.NSX, before.NSX), next.NSX),
		Untouched:    without(among(pending.Untouched, next.Cloud), next.asked),
		UntouchedNSX: without(among(pending.UntouchedNSX, next.NSX), next.asked),
	}
}

func among(tags, wanted tag.Set) tag.Set { return without(tags, without(tags, wanted)) }

func without(tags, unwanted tag.Set) tag.Set {
	return slices.DeleteFunc(slices.Clone(tags), unwanted.Has)
}

// Labels returns the tags to create it with.
func (r *Resource) Labels() provider.Labels {
	return provider.Labels{Tags: r.Tags.Cloud, Standard: r.Tags.CloudStandard}
}

// CloudRetagging returns what its cloud has yet to be told. An interface's own
// tags go before the machine's.
func (r *Resource) CloudRetagging() provider.Retagging {
	add := without(without(r.Tags.Cloud, r.Tags.CloudStandard), r.Unwritten.Untouched)
	change := provider.Retagging{Change: provider.Change{Add: add, Remove: r.Unwritten.Cloud}}
	for _, nic := range r.Interfaces {
		isOwn := func(t tag.Tag) bool {
			return slices.ContainsFunc(nic.Tags, func(own tag.Tag) bool { return strings.EqualFold(own.Key, t.Key) })
		}
		change.Interfaces = append(change.Interfaces, provider.Change{
			Add:    slices.DeleteFunc(slices.Clone(change.Add), isOwn),
			Remove: slices.DeleteFunc(slices.Clone(change.Remove), isOwn),
		})
	}
	return change
}

// NSXRetagging reports false if there is nothing to tell NSX.
func (r *Resource) NSXRetagging() (change provider.Retagging, needed bool) {
	change.Add = r.Tags.NSX
	if r.Unwritten != nil {
		change.Add = without(change.Add, r.Unwritten.UntouchedNSX)
		change.Remove = r.Unwritten.NSX
	}
	needed = !change.IsEmpty()
	if r.Stage != Active { // the ports get their tags once
		for _, nic := range r.Interfaces {
			change.Interfaces = append(change.Interfaces, provider.Change{Add: nic.Tags})
			needed = needed || len(nic.Tags) > 0
		}
	}
	return change, needed && r.NSX != ""
}
