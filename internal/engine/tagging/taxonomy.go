package tagging

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/spelling"
	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// The codes of a request that breaks an enforced key, and of one that may.
const (
	BreaksTaxonomy diag.Code = "breaks-taxonomy"
	UnknownValue   diag.Code = "unknown-tag-value"
)

// Taxonomy is an inventory's, ready to judge resources. A request and a report of
// live resources are judged by the same call.
type Taxonomy struct {
	keys   []inventory.TagKey
	allows []func(string) bool
}

// NewTaxonomy prepares the keys of a valid inventory.
func NewTaxonomy(keys []inventory.TagKey) *Taxonomy {
	t := &Taxonomy{keys: keys}
	for i := range keys {
		t.allows = append(t.allows, keys[i].ValueTest())
	}
	return t
}

// Subject is a resource to judge. What is not known of it is empty.
type Subject struct {
	Account, Project, Name, ID string
	Region, Scope              string
	// Types are the names of its type.
	Types []string
	// Tags are spelled as the taxonomy spells them.
	Tags tag.Set
}

// FaultKind is how a resource breaks a key's entry.
type FaultKind int

// The kinds of fault.
const (
	Missing FaultKind = iota
	Invalid
	Misplaced
)

// Fault is one way in which a resource breaks the taxonomy.
type Fault struct {
	Kind FaultKind
	Key  *inventory.TagKey
	// Value is the tag's, unless it is Missing.
	Value string
	// Exemption is the one that excuses it, or nil.
	Exemption *inventory.Exemption
}

// Faults returns a resource's, in the order of the keys.
func (t *Taxonomy) Faults(s Subject, now time.Time) (faults []Fault) {
	for i := range t.keys {
		key := &t.keys[i]
		first := len(faults)
		found := false
		for _, held := range s.Tags {
			if held.Key != key.Name {
				continue
			}
			switch found = true; {
			case !key.BelongsOn(s.Types...):
				faults = append(faults, Fault{Kind: Misplaced, Key: key, Value: held.Value})
			case !t.allows[i](held.Value):
				faults = append(faults, Fault{Kind: Invalid, Key: key, Value: held.Value})
			}
		}
		if !found && key.IsRequiredOn(s.Types...) {
			faults = append(faults, Fault{Kind: Missing, Key: key})
		}
		for j := first; j < len(faults); j++ {
			faults[j].Exemption = exemptionOf(key, s, now)
		}
	}
	return faults
}

func exemptionOf(key *inventory.TagKey, s Subject, now time.Time) *inventory.Exemption {
	for i := range key.Exempt {
		if e := &key.Exempt[i]; e.HoldsAt(now) && s.isSelectedBy(e.Select) {
			return e
		}
	}
	return nil
}

func (s Subject) isSelectedBy(by inventory.ResourceSelector) bool {
	among := func(wanted []string, names ...string) bool {
		return len(wanted) == 0 || slices.ContainsFunc(names, func(name string) bool { return slices.Contains(wanted, name) })
	}
	ofType := len(by.Types) == 0 || slices.ContainsFunc(by.Types, func(wanted string) bool {
		return slices.ContainsFunc(s.Types, func(name string) bool { return strings.EqualFold(name, wanted) })
	})
	folder := strings.ToLower(strings.Trim(by.Scope, "/"))
	inScope := folder == "" || strings.EqualFold(folder, s.Region) || strings.HasPrefix(strings.ToLower(strings.Trim(s.Scope, "/"))+"/", folder+"/")
	return among(by.Accounts, s.Account) && among(by.Projects, s.Project) && among(by.Names, s.Name, s.ID, path.Base(s.ID)) && ofType && inScope &&
		!slices.ContainsFunc(by.Tags, func(c tag.Constraint) bool { return !c.Holds(s.Tags) })
}

// Enforces reports whether any key is enforced.
func (t *Taxonomy) Enforces() bool {
	return slices.ContainsFunc(t.keys, func(key inventory.TagKey) bool { return key.Enforce })
}

// Enforce returns an error for each way in which metadata tags would break an
// enforced key. The subject needs no Tags, and at is where a missing one belongs.
func (t *Taxonomy) Enforce(s Subject, metadata []Tag, at diag.Pos, now time.Time) (problems diag.List) {
	s.Tags = Plain(metadata)
	for _, fault := range t.Faults(s, now) {
		if !fault.Key.Enforce || fault.Exemption != nil {
			continue
		}
		about := Tag{Origin: Origin{Pos: at}}
		if i := slices.Index(s.Tags, tag.Tag{Key: fault.Key.Name, Value: fault.Value}); i >= 0 {
			about = metadata[i]
		}
		if !about.Unknown || fault.Kind != Invalid {
			problems.Add(diag.Errorf(about.Pos, "%s", fault.explain(s.Tags)).WithCode(BreaksTaxonomy))
		}
	}
	for _, given := range metadata {
		limited := func(key inventory.TagKey) bool {
			return key.Enforce && key.Name == given.Key && len(key.Values)+len(key.Pattern) > 0
		}
		if given.Unknown && slices.ContainsFunc(t.keys, limited) {
			const format = "the value of the enforced key %q is not known yet, so it was not checked"
			problems.Add(diag.Warningf(given.Pos, format, given.Key).WithCode(UnknownValue))
		}
	}
	return problems
}

func (f Fault) explain(tags tag.Set) string {
	var text string
	switch name := f.Key.Name; f.Kind {
	case Missing:
		text = fmt.Sprintf("the taxonomy requires the tag %q; add it to the template's tags or the project's resourceTags", name)
		if at := slices.IndexFunc(tags, func(t tag.Tag) bool { return spelling.Alike(t.Key, name) }); at >= 0 {
			text = fmt.Sprintf("the taxonomy requires the tag %q, and %q is another key", name, tags[at].Key)
		}
	case Invalid:
		text = fmt.Sprintf("the taxonomy does not allow %q%s", tag.Tag{Key: name, Value: f.Value}, ValueHint(f.Key, f.Value))
	case Misplaced:
		text = fmt.Sprintf("the taxonomy does not allow the key %q on such a resource", name)
	}
	if f.Key.Owner != "" {
		text += " (the key's owner is " + f.Key.Owner + ")"
	}
	return text
}

// ValueHint ends a message about a value that a key does not allow.
func ValueHint(key *inventory.TagKey, value string) string {
	switch {
	case key.Pattern != "":
		return "; a value must match " + key.Pattern
	case slices.Equal(key.Values, []string{""}):
		return "; the key takes no value"
	}
	return suggest.HintOrList(value, key.Values)
}
