package inventory

import "regexp"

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
}

// TagTarget is somewhere that a tag can be: a Kind that carries capability
// tags, or OnResources.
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
	return append(targets, OnResources)
}

func (r *reader) checkTaxonomy() {
	for _, key := range r.inv.Taxonomy {
		if _, err := regexp.Compile(key.Pattern); err != nil {
			r.problems.Errorf(r.place(Taxonomy, key.Name, "pattern"), "pattern must be a regular expression: %v", err)
		}
	}
}
