package drain

import (
	"slices"
	"sync"

	"github.com/tagplane/tagplane/internal/check/expectations"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// claims are what expectations ask of one machine.
type claims struct {
	compute, storage tag.Constraints
	// assumed is set if too little is known to say that one of them chooses it.
	assumed bool
}

// claimsOf takes from an expectation that only may choose the machine what its
// compute meets today, since two such could contradict each other.
func (e *estate) claimsOf(m *inventory.Machine, on *compute) (all claims) {
	for i := range e.Expectations {
		x := &e.Expectations[i]
		match := x.For.MatchMachine(m, e.projects[m.Project])
		if match == expectations.No || x.Always.IsZero() && x.Apart == nil {
			continue
		}
		all.assumed = all.assumed || match == expectations.Maybe
		for _, c := range x.Always.Compute {
			if match == expectations.Yes || c.Holds(e.presentTags(m, on)) {
				all.compute = append(all.compute, c)
			}
		}
		all.storage = append(all.storage, x.Always.Storage...)
		if x.Apart != nil && m.Deployment != "" {
			all.compute = append(all.compute, x.Apart.Constraint("the expectation "+x.Name))
		}
	}
	return all
}

func isAssumed(m *inventory.Machine) bool { return m.Project == "" || m.ConstraintsUnknown }

// askedTags holds each tag that something asks for, and each key that is asked
// for with any value.
type askedTags struct {
	tags map[tag.Tag]bool
	keys map[string]bool
}

func (a askedTags) has(t tag.Tag) bool { return a.tags[t] || a.keys[t.Key] }

// onceAsked counts what running machines recorded too, as their templates asked for it.
func onceAsked(e *estate) func() askedTags {
	return sync.OnceValue(func() askedTags {
		asked := askedTags{map[tag.Tag]bool{}, map[string]bool{}}
		add := func(lists ...tag.Constraints) {
			for _, c := range slices.Concat(lists...) {
				for _, t := range c.Tags() {
					switch {
					case c.Not || c.Form == tag.Apart:
					case c.KeyOnly():
						asked.keys[t.Key] = true
					default:
						asked.tags[t] = true
					}
				}
			}
		}
		for i := range e.Expectations {
			add(e.Expectations[i].Always.Compute, e.Expectations[i].Always.Storage)
		}
		for i := range e.inv.Projects {
			add(e.inv.Projects[i].Constraints.Compute, e.inv.Projects[i].Constraints.Storage)
		}
		for i := range e.Machines {
			add(e.Machines[i].Constraints, e.Machines[i].StorageConstraints)
		}
		for _, entry := range e.Templates {
			if entry.IsAskedByTemplate() {
				asked.tags[entry.Tag] = true
			}
		}
		return asked
	})
}

// presentTags returns the tags of a machine's compute in its zone or, if that is
// not known, in the first of its project's.
func (e *estate) presentTags(m *inventory.Machine, from *compute) tag.Set {
	project := e.projects[m.Project]
	at := slices.IndexFunc(from.seats, func(s *seat) bool {
		return s.zone != nil && (s.zone.Name == m.Zone || m.Zone == "" && project != nil && hasZone(project, s.zone.Name))
	})
	return from.seats[max(at, 0)].tags
}

// keptTags returns constraints for those present tags that anything asks for.
func (e *estate) keptTags(m *inventory.Machine, from *compute) (kept tag.Constraints) {
	for _, t := range e.presentTags(m, from) {
		if e.asked().has(t) || from.Dedicated.Has(t) {
			kept = append(kept, tag.Constraint{Tag: t})
		}
	}
	return kept
}

// keptStorageTags is keptTags for the first profile of each of its datastores that has such tags.
func (e *estate) keptStorageTags(m *inventory.Machine) (kept tag.Constraints) {
	for _, name := range m.Datastores {
		for _, p := range e.profiles[m.Region] {
			if p.Datastore != name && !slices.Contains(p.Datastores, name) {
				continue
			}
			before := len(kept)
			for _, t := range p.AllTags() {
				if e.asked().has(t) {
					kept = append(kept, tag.Constraint{Tag: t})
				}
			}
			if len(kept) > before {
				break
			}
		}
	}
	return kept
}
