package inventory

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tagplane/tagplane/tag"
)

// TagKey declares one key of the organization's tagging strategy. Its Name is
// the key, and its Description the meaning.
type TagKey struct {
	Meta
	Owner string `json:"owner,omitempty"`
	// A value is allowed if it is one of Values or matches the whole of Pattern.
	// With neither, any is. The value "" is the key alone.
	Values  []string `json:"values,omitempty"`
	Pattern string   `json:"pattern,omitempty"`
	// AppliesTo is where the key belongs, beside RequiredOn; empty means anywhere.
	AppliesTo  []TagTarget `json:"appliesTo,omitempty"`
	RequiredOn []TagTarget `json:"requiredOn,omitempty"`
	// Enforce fails a request that would break this entry.
	Enforce bool        `json:"enforce,omitempty"`
	Exempt  []Exemption `json:"exempt,omitempty"`
}

// Exemption lets some resources break a key's entry for a while.
type Exemption struct {
	Select ResourceSelector `json:"select,omitzero"`
	// Until is the day, in UTC and as YYYY-MM-DD, from which it no longer holds.
	Until  string `json:"until"`
	Reason string `json:"reason,omitempty"`
}

// HoldsAt reports whether the exemption has not ended.
func (e Exemption) HoldsAt(now time.Time) bool { return now.UTC().Format(time.DateOnly) < e.Until }

// ResourceSelector picks deployed or live resources. All that it gives must hold.
type ResourceSelector struct {
	All      bool     `json:"all,omitempty"`
	Accounts []string `json:"accounts,omitempty" ref:"accounts"`
	Projects []string `json:"projects,omitempty" ref:"projects"`
	// Types are those that rules select by.
	Types []string `json:"types,omitempty"`
	// Names are names or ids, as the cloud has them.
	Names []string `json:"names,omitempty"`
	// Scope is a region, a resource group, a VPC or a folder.
	Scope string          `json:"scope,omitempty"`
	Tags  tag.Constraints `json:"tags,omitempty"`
}

func (s ResourceSelector) narrows() bool {
	return len(s.Accounts)+len(s.Projects)+len(s.Types)+len(s.Names)+len(s.Scope)+len(s.Tags) > 0
}

// TagTarget is somewhere that a tag can be: a Kind that carries capability
// tags, OnResources, or a type of live resource.
type TagTarget string

// OnResources stands for what templates deploy, which gets their metadata tags
// and the project's resource tags.
const OnResources TagTarget = "resources"

// Choices lists the targets.
func (TagTarget) Choices() []TagTarget {
	var targets []TagTarget
	for _, kind := range []Kind{
		Accounts, Computes, Zones, Networks, NetworkProfiles, StorageProfiles,
		SecurityGroups, LoadBalancers, KubernetesZones, Integrations,
	} {
		targets = append(targets, TagTarget(kind))
	}
	return append(targets, OnResources, "vm", "scaleSet", "disk", "nic", "publicIP", "network", "loadBalancer", "securityGroup", "node")
}

// IsNative reports whether the target is AWS's or Azure's own name for a type,
// such as s3:bucket, which Choices cannot list.
func (t TagTarget) IsNative() bool { return strings.ContainsAny(string(t), ":/") }

// IsRequiredOn reports whether a resource of a type, by any of its names, must have the key.
func (k *TagKey) IsRequiredOn(types ...string) bool {
	return hasType(k.RequiredOn, types) ||
		slices.Contains(k.RequiredOn, OnResources) && (slices.Contains(types, "vm") || slices.Contains(types, "disk"))
}

// BelongsOn reports whether a resource of a type may have the key.
func (k *TagKey) BelongsOn(types ...string) bool {
	return len(k.AppliesTo) == 0 || slices.Contains(k.AppliesTo, OnResources) || slices.Contains(k.RequiredOn, OnResources) ||
		hasType(k.AppliesTo, types) || hasType(k.RequiredOn, types)
}

func hasType(targets []TagTarget, types []string) bool {
	return slices.ContainsFunc(targets, func(target TagTarget) bool {
		return slices.ContainsFunc(types, func(name string) bool { return strings.EqualFold(name, string(target)) })
	})
}

// ValueTest returns a test for the values that the key allows.
func (k *TagKey) ValueTest() func(value string) bool {
	pattern, err := regexp.Compile(k.Pattern)
	if k.Pattern == "" || err != nil {
		return func(value string) bool { return len(k.Values) == 0 || slices.Contains(k.Values, value) }
	}
	pattern.Longest()
	return func(value string) bool {
		return slices.Contains(k.Values, value) || slices.Equal(pattern.FindStringIndex(value), []int{0, len(value)})
	}
}

func (r *reader) checkTaxonomy() {
	for _, key := range r.inv.Taxonomy {
		if _, err := regexp.Compile(key.Pattern); err != nil {
			r.problems.Errorf(r.place(Taxonomy, key.Name, "pattern"), "pattern must be a regular expression: %v", err)
		}
		for _, exemption := range key.Exempt {
			pos := r.place(Taxonomy, key.Name, "exempt")
			if _, err := time.Parse(time.DateOnly, exemption.Until); err != nil && exemption.Until != "" {
				r.problems.Errorf(pos, "until must be a day such as 2030-01-31, not %q", exemption.Until)
			}
			if exemption.Select.All == exemption.Select.narrows() {
				r.problems.Errorf(pos, "an exemption's select gives accounts, projects, types, names, scope or tags, or else all: true")
			}
		}
	}
}
