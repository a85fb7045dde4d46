package proof

import (
	"path/filepath"
	"slices"

	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/internal/check/expectations"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// checkNames finds the names in a selector that match nothing. One slip among
// several names would leave machines out of a proof, and nothing would show it.
func (r *run) checkNames(e *expectation, t *tally) {
	unmatched := func(name expectations.Name, noun string, known []string) {
		set := &t.notChecked
		if name.IsGlob() {
			set = &t.notes
		}
		set.addf(codeNoMatch, name.Pos, "%q matches no %s%s", name.Text, noun, suggest.Hint(name.Text, known))
	}
	var projects, templates, resources []string
	for i := range r.inv.Projects {
		projects = append(projects, r.inv.Projects[i].Name)
	}
	for _, name := range e.For.Projects {
		if !slices.ContainsFunc(projects, name.Matches) {
			unmatched(name, "project", projects)
		}
	}
	if len(e.For.Templates)+len(e.For.Resources) == 0 {
		return
	}
	for _, f := range r.files {
		templates = append(templates, f.Name)
		if len(e.For.Resources) > 0 && f.Template != nil && e.For.HasTemplate(f.Name) {
			for _, declared := range f.Template.Resources() {
				resources = append(resources, declared.Name)
			}
		}
	}
	for _, name := range e.For.Templates {
		switch {
		case slices.ContainsFunc(templates, name.MatchesFile):
		case slices.ContainsFunc(r.running().templates, name.MatchesFile):
			t.notes.addf(codeNoMatch, name.Pos, "%q matches running machines, but none of the templates that were given", name.Text)
		default:
			unmatched(name, "template that was given", baseNames(templates))
		}
	}
	for _, name := range e.For.Resources {
		if !slices.ContainsFunc(resources, name.Matches) && !slices.ContainsFunc(r.running().resources, name.Matches) {
			unmatched(name, "resource", resources)
		}
	}
}

func baseNames(files []string) []string {
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = filepath.Base(file)
	}
	return names
}

// checkNegations finds the claims that hold only because nothing has their tag.
// Where a slip seems to be why, they prove nothing.
func (r *run) checkNegations(e *expectation, t *tally) {
	for class, claimed := range e.Always.All() {
		offered := r.offered()[class]
		for _, c := range claimed {
			for _, negated := range c.Tags() {
				if !c.Not || offered[negated] || c.KeyOnly() && hasKey(offered, negated.Key) {
					continue
				}
				meant := r.options.Snapshot.Index.Meant(negated, c.KeyOnly())
				const format = "%q keeps nothing out, because no %s has the tag %q"
				if at := slices.IndexFunc(meant, func(t tag.Tag) bool { return offered[t] || c.KeyOnly() && hasKey(offered, t.Key) }); at >= 0 {
					t.notChecked.addf(placement.MisspeltNegation, c.Pos, format+"; did you mean %q?", c, nouns[claimOf(class)], negated, meant[at])
				} else {
					t.notes.addf(codeVacuous, c.Pos, format, c, nouns[claimOf(class)], negated)
				}
			}
		}
	}
}

func hasKey(tags map[tag.Tag]bool, key string) bool {
	for t := range tags {
		if t.Key == key {
			return true
		}
	}
	return false
}

func (r *run) isOffered(t tag.Tag) bool {
	for _, tags := range r.offered() {
		if tags[t] {
			return true
		}
	}
	return false
}

// offeredTags returns the tags that the claims of each class can find.
func offeredTags(inv *inventory.Inventory) map[placement.Class]map[tag.Tag]bool {
	classes := map[inventory.Kind]placement.Class{
		inventory.Accounts: placement.OnCompute, inventory.Zones: placement.OnCompute, inventory.Computes: placement.OnCompute,
		inventory.Networks: placement.OnNetwork, inventory.NetworkProfiles: placement.OnNetwork,
		inventory.StorageProfiles: placement.OnStorage,
		inventory.SecurityGroups:  placement.OnSecurityGroup, inventory.LoadBalancers: placement.OnLoadBalancer,
	}
	offered := map[placement.Class]map[tag.Tag]bool{}
	for _, class := range classes {
		offered[class] = map[tag.Tag]bool{}
	}
	for carrier := range inv.Carriers() {
		if class, found := classes[carrier.Kind]; found {
			for _, t := range carrier.AllTags() {
				offered[class][t] = true
			}
		}
	}
	for i := range inv.Accounts {
		offered[placement.OnCompute][inv.Accounts[i].Type.Tag()] = true
	}
	return offered
}
