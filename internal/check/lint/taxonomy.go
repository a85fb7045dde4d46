package lint

import (
	"fmt"
	"slices"

	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/internal/check/tagusage"
	"github.com/tagplane/tagplane/internal/engine/tagging"
	"github.com/tagplane/tagplane/inventory"
)

// checkTaxonomy holds every use of a tag to the declared keys, if there are any.
func checkTaxonomy(inv *inventory.Inventory, catalog tagusage.Catalog) []Finding {
	if len(inv.Taxonomy) == 0 {
		return nil
	}
	var names []string
	for _, key := range inv.Taxonomy {
		names = append(names, key.Name)
	}
	findings := requiredOnObjects(inv)
	for _, entries := range catalog.Keys() {
		name := entries[0].Key
		if i := slices.Index(names, name); i >= 0 {
			findings = append(findings, checkKey(inv.Taxonomy[i], entries)...)
		} else if !tagusage.IsBuiltIn(name) {
			problem := fmt.Sprintf("the taxonomy has no key %q", name)
			findings = append(findings, perFile(TaxonomyKey, usersOf(entries), name, problem, suggest.Hint(name, names))...)
		}
	}
	return findings
}

func checkKey(key inventory.TagKey, entries tagusage.Catalog) (findings []Finding) {
	allows := key.ValueTest()
	targets := slices.Concat(key.AppliesTo, key.RequiredOn)
	belongs := func(target inventory.TagTarget) bool {
		return len(key.AppliesTo) == 0 || slices.Contains(targets, target)
	}
	var strays []*tagusage.User
	for _, e := range entries {
		if !e.AnyValue && !allows(e.Value) {
			problem := fmt.Sprintf("the taxonomy does not allow %q", e.Label())
			findings = append(findings, perFile(TaxonomyValue, usersOf(tagusage.Catalog{e}), e.Label(), problem, tagging.ValueHint(&key, e.Value))...)
		}
		for _, u := range e.OfferedBy {
			if !belongs(inventory.TagTarget(u.Kind)) {
				strays = append(strays, u)
			}
		}
		if !key.BelongsOn("vm", "disk", "network", "securityGroup", "loadBalancer") {
			strays = append(strays, e.WrittenBy...)
		}
	}
	var places []string
	for _, target := range targets {
		places = appendNew(places, string(target))
	}
	problem := fmt.Sprintf("the key %q is out of place", key.Name)
	return append(findings, perFile(TaxonomyPlace, strays, key.Name, problem, "; the taxonomy puts it on "+listed(places))...)
}

// usersOf leaves out those who ask for any value, except from their own entry.
func usersOf(entries tagusage.Catalog) (users []*tagusage.User) {
	for _, e := range entries {
		users = append(users, slices.DeleteFunc(e.Users(), func(u *tagusage.User) bool { return u.AnyValue && !e.AnyValue })...)
	}
	return users
}

// perFile gives each file one finding about all its users, at the first of them.
func perFile(rule RuleID, users []*tagusage.User, fact, problem, advice string) (findings []Finding) {
	slices.SortStableFunc(users, func(a, b *tagusage.User) int { return a.Compare(b.Pos) })
	for len(users) > 0 {
		end := slices.IndexFunc(users, func(u *tagusage.User) bool { return u.File != users[0].File })
		if end < 0 {
			end = len(users)
		}
		var names []string
		var subjects []Subject
		seen := map[string]bool{}
		for _, u := range users[:end] {
			if object := pathOfUser(u); !seen[object] {
				seen[object] = true
				names = append(names, describeUser(u))
				subjects = append(subjects, Subject{Object: object, Fact: fact})
			}
		}
		findings = append(findings, newFinding(rule, users[0].Pos, "%s (%s)%s", problem, listed(names), advice).about(subjects...))
		users = users[end:]
	}
	return findings
}

func pathOfUser(u *tagusage.User) string {
	if u.Kind == tagusage.Templates {
		return objectPath("resources", u.Resource)
	}
	return inventoryPath(u.Kind, u.Region, u.Name)
}

func describeUser(u *tagusage.User) string {
	if u.Kind == tagusage.Templates {
		return "resource " + u.Resource
	}
	return u.Noun() + " " + u.Name
}

func requiredOnObjects(inv *inventory.Inventory) (findings []Finding) {
	lacking := make([][]*tagusage.User, len(inv.Taxonomy))
	for carrier := range inv.Carriers() {
		for i, key := range inv.Taxonomy {
			required := slices.Contains(key.RequiredOn, inventory.TagTarget(carrier.Kind))
			if required && !carrier.Tags.HasKey(key.Name) && !carrier.ExternalTags.HasKey(key.Name) {
				lacking[i] = append(lacking[i], &tagusage.User{Kind: carrier.Kind, Name: carrier.Name, Region: carrier.Region, Pos: carrier.Pos})
			}
		}
	}
	for i, key := range inv.Taxonomy {
		findings = append(findings, perFile(TaxonomyRequired, lacking[i], key.Name, fmt.Sprintf("the required key %q is missing", key.Name), askOwner(key))...)
	}
	return findings
}

func askOwner(key inventory.TagKey) string {
	if key.Owner == "" {
		return ""
	}
	return "; its owner is " + key.Owner
}
