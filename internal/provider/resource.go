package provider

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/tag"
)

// Resource is something in a cloud that has tags.
type Resource struct {
	// ID is all that Read needs to find the resource within its account. The
	// ledger is keyed by it, so it is spelled the same in every answer.
	ID   string `json:"id"`
	Name string `json:"name"`
	// Type is a common type, or else the same as NativeType.
	Type Type `json:"type"`
	// NativeType is the cloud's own name, as in Microsoft.Compute/disks.
	NativeType Type   `json:"nativeType,omitempty"`
	Region     string `json:"region,omitempty"`
	// Scope is what holds the resource: a resource group, a VPC, a zone, or a
	// path of folders.
	Scope string `json:"scope,omitempty"`
	// Parent is the ID of what the resource belongs to: a VM's scale set, the machine
	// of a disk, an interface or an address, or an address's interface.
	Parent string `json:"parent,omitempty"`
	// Tags are spelled as the cloud spells them.
	Tags tag.Set `json:"tags"`

	// Containers are the IDs of the folders or the resource group that hold the
	// resource, nearest first. Read takes them.
	Containers []string `json:"-"`
	// Propagated are the keys that a scale set copies to its new machines, where that is a choice.
	Propagated []string `json:"-"`
	// Alias is a third name for the type, if it has one, as in ec2:instance.
	Alias Type `json:"-"`
	// Variant, if set, names the resource's rules for tags in place of NativeType.
	Variant string `json:"-"`
	// SpelledID is the ID as the cloud itself spells it, where that differs.
	SpelledID string `json:"-"`
	// Version is the precondition for a write, where the cloud has one.
	Version string `json:"-"`
	// Incarnation tells apart resources that had the same ID one after the
	// other, where IDs are made of names and the cloud gives a unique id too.
	Incarnation string `json:"incarnation,omitempty"`
}

// TagRules returns the name that dialect.Dialect.ForType takes for the resource.
func (r Resource) TagRules() string { return cmp.Or(r.Variant, string(r.NativeType)) }

// Query narrows a listing. Its zero value asks for everything.
type Query struct {
	Types []Type
	// Scope is a resource's Scope, a folder above it, or its Region.
	Scope string
	// OnGap, if set, hears of what a listing passes over without failing.
	OnGap func(Gap)
}

// Gap is something that a listing cannot show.
type Gap struct {
	// What is a type, or a few words for several.
	What   string `json:"what"`
	Reason string `json:"reason"`
	// Inherent is set if the cloud's API shows it to nobody, whatever their permissions.
	Inherent bool `json:"inherent,omitempty"`
}

// In words the gap of an account.
func (g Gap) In(account string) string {
	return fmt.Sprintf("not covered in %s: %s: %s", account, g.What, g.Reason)
}

// Report tells OnGap of a gap.
func (q Query) Report(gap Gap) {
	if q.OnGap != nil {
		q.OnGap(gap)
	}
}

// Wants reports whether q asks for a type that goes by any of names.
func (q Query) Wants(names ...Type) bool {
	return len(q.Types) == 0 || slices.ContainsFunc(q.Types, func(wanted Type) bool {
		return slices.ContainsFunc(names, func(name Type) bool { return strings.EqualFold(string(name), string(wanted)) })
	})
}

// Matches reports whether q asks for r. Letter case is ignored.
func (q Query) Matches(r Resource) bool {
	return q.Wants(r.Type, r.NativeType, r.Alias) && (q.Scope == "" || strings.EqualFold(q.Scope, r.Region) || within(r.Scope, q.Scope))
}

func within(path, folder string) bool {
	path = strings.Trim(path, "/")
	folder = strings.Trim(folder, "/")
	if len(path) > len(folder) && path[len(folder)] == '/' {
		path = path[:len(folder)]
	}
	return strings.EqualFold(path, folder)
}

// FromMap returns the canonical set of a cloud's map of tags.
func FromMap(values map[string]string) tag.Set {
	tags := make(tag.Set, 0, len(values))
	for key, value := range values {
		tags = append(tags, tag.Tag{Key: key, Value: value})
	}
	slices.SortFunc(tags, tag.Tag.Compare)
	return tags
}

// ToMap returns tags, which have one value a key, as a map that is never nil.
func ToMap(tags tag.Set) map[string]string {
	values := make(map[string]string, len(tags))
	for _, t := range tags {
		values[t.Key] = t.Value
	}
	return values
}
