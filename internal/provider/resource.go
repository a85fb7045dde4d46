package provider

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/tag"
)

// Type is a type of resource. The constants mean the same on every cloud; any
// other value is a cloud's own name for a type.
type Type string

// The types that every cloud shares.
const (
	VM            Type = "vm"
	ScaleSet      Type = "scaleSet"
	Disk          Type = "disk"
	NIC           Type = "nic"
	PublicIP      Type = "publicIP"
	Network       Type = "network"
	LoadBalancer  Type = "loadBalancer"
	SecurityGroup Type = "securityGroup"
	Node          Type = "node"
)

// CommonTypes lists the types that every cloud shares.
func CommonTypes() []Type {
	return []Type{VM, ScaleSet, Disk, NIC, PublicIP, Network, LoadBalancer, SecurityGroup, Node}
}

// Check refuses what is one slip away from a common type. Any other name may be
// a cloud's own, as are load_balancer and security-group.
func (t Type) Check() error {
	name := strings.ToLower(string(t))
	if strings.ContainsAny(name, "-_") {
		return nil
	}
	for _, common := range CommonTypes() {
		if suggest.Distance(name, strings.ToLower(string(common))) == 1 {
			return fmt.Errorf("there is no type %q; did you mean %q?", t, common)
		}
	}
	return nil
}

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
	// Parent is the ID of the resource that manages this one: a VM's scale set,
	// or a disk's or an interface's VM.
	Parent string `json:"parent,omitempty"`
	// Tags are spelled as the cloud spells them.
	Tags tag.Set `json:"tags"`

	// Version is the precondition for a write, where the cloud has one.
	Version string `json:"-"`
	// Incarnation tells apart resources that had the same ID one after the
	// other, where IDs are made of names and the cloud gives a unique id too.
	Incarnation string `json:"incarnation,omitempty"`
}

// Query narrows a listing. Its zero value asks for everything.
type Query struct {
	Types []Type
	// Scope is a resource's Scope, a folder above it, or its Region.
	Scope string
}

// Wants reports whether q asks for a type that goes by any of names.
func (q Query) Wants(names ...Type) bool {
	return len(q.Types) == 0 || slices.ContainsFunc(q.Types, func(wanted Type) bool {
		return slices.ContainsFunc(names, func(name Type) bool { return strings.EqualFold(string(name), string(wanted)) })
	})
}

// Matches reports whether q asks for r. Letter case is ignored.
func (q Query) Matches(r Resource) bool {
	return q.Wants(r.Type, r.NativeType) && (q.Scope == "" || strings.EqualFold(q.Scope, r.Region) || within(r.Scope, q.Scope))
}

func within(path, folder string) bool {
	path, folder = strings.Trim(path, "/"), strings.Trim(folder, "/")
	if len(path) > len(folder) && path[len(folder)] == '/' {
		path = path[:len(folder)]
	}
	return strings.EqualFold(path, folder)
}

// Change is what one write does to one resource. A changed value is in both
// sets: the old one in Remove and the new one in Add.
type Change struct {
	// Remove holds tags exactly as they were read.
	Remove tag.Set
	Add    tag.Set
}

// IsEmpty reports whether there is nothing to write.
func (c Change) IsEmpty() bool { return len(c.Remove)+len(c.Add) == 0 }

// Deleted returns the removed tags whose keys get no new value. Where writing a
// key replaces its value, these are the only ones to delete.
func (c Change) Deleted() tag.Set {
	return slices.DeleteFunc(slices.Clone(c.Remove), func(t tag.Tag) bool { return c.Add.HasKey(t.Key) })
}

// Apply returns tags after the change, for clouds that replace the whole set.
func (c Change) Apply(tags tag.Set) tag.Set {
	return tag.Union(slices.DeleteFunc(slices.Clone(tags), c.Remove.Has), c.Add)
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
