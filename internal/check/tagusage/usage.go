// Package tagusage says, for each tag, who offers it, who asks for it and who
// writes it on what is deployed.
package tagusage

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// The kinds of the users that are not in the inventory.
const (
	Templates    inventory.Kind = "templates"
	Rules        inventory.Kind = "rules"
	Expectations inventory.Kind = "expectations"
)

// User is an object or a template that has to do with a tag.
type User struct {
	Kind inventory.Kind `json:"kind"`
	// Name is an object's name, or a template's file.
	Name     string           `json:"name"`
	Region   inventory.Region `json:"region,omitempty"`
	Resource string           `json:"resource,omitempty"`
	diag.Pos
	// External is set on an offer that was discovered in a cloud.
	External bool `json:"external,omitempty"`
	// Constraint is how the tag is asked for: "!env:prod", "exists(gpu)", "env:*"
	// where an input completes it, or "computeTags".
	Constraint string `json:"constraint,omitempty"`
	Soft       bool   `json:"soft,omitempty"`
	// AnyValue is set if the use is of the key, with a value that is left open.
	AnyValue bool `json:"anyValue,omitempty"`
}

// Noun names the user's kind, as in "zone".
func (u User) Noun() string {
	return cmp.Or(u.Kind.Noun(), strings.TrimSuffix(string(u.Kind), "s"), "template")
}

// Needs reports whether a user that asks for a tag goes without a place if nothing offers it.
func (u *User) Needs() bool {
	return !u.Soft && !strings.HasPrefix(u.Constraint, "!") && u.Kind != Rules && u.Kind != Expectations
}

// Role is what a user does with a tag.
type Role uint8

// The roles. Writes is for metadata tags, which take no part in placement.
const (
	Offers Role = iota
	Asks
	Writes
)

// Use is one user's dealing with one tag.
type Use struct {
	Tag  tag.Tag
	Role Role
	User User
}

// Entry is all the uses of one tag. Entries share their users, since an estate
// has millions of offers but far fewer objects.
type Entry struct {
	tag.Tag
	// AnyValue marks the entry of a key's uses that leave the value open. Those
	// that ask are also listed under each value that is offered.
	AnyValue  bool    `json:"anyValue,omitempty"`
	OfferedBy []*User `json:"offeredBy"`
	AskedBy   []*User `json:"askedBy"`
	WrittenBy []*User `json:"writtenBy"`
}

// Label returns "key:value", "key", or "key:*" for any value.
func (e *Entry) Label() string {
	if e.AnyValue {
		return e.Key + ":*"
	}
	return e.String()
}

// IsAskedByTemplate reports whether a template wants the tag to be there.
func (e *Entry) IsAskedByTemplate() bool {
	return slices.ContainsFunc(e.AskedBy, func(u *User) bool {
		return u.Kind == Templates && !strings.HasPrefix(u.Constraint, "!") && !strings.HasPrefix(u.Constraint, "apart(")
	})
}

// Users returns everyone who uses the tag: those who offer it first.
func (e *Entry) Users() []*User { return slices.Concat(e.OfferedBy, e.AskedBy, e.WrittenBy) }

// Catalog is the entries of all tags, by key and value.
type Catalog []*Entry

// NewCatalog gathers the uses in an inventory, which may be nil, with those of
// its templates.
func NewCatalog(inv *inventory.Inventory, templates ...[]Use) Catalog {
	type key struct {
		tag.Tag
		anyValue bool
	}
	var catalog Catalog
	entries := map[key]*Entry{}
	add := func(t tag.Tag, role Role, user *User) {
		e := entries[key{t, user.AnyValue}]
		if e == nil {
			e = &Entry{Tag: t, AnyValue: user.AnyValue, OfferedBy: []*User{}, AskedBy: []*User{}, WrittenBy: []*User{}}
			entries[key{t, user.AnyValue}] = e
			catalog = append(catalog, e)
		}
		list := [...]*[]*User{Offers: &e.OfferedBy, Asks: &e.AskedBy, Writes: &e.WrittenBy}[role]
		*list = append(*list, user)
	}
	if inv != nil {
		offers(inv, func(t tag.Tag, user *User) { add(t, Offers, user) })
		inventoryUses(inv, func(use Use) { add(use.Tag, use.Role, &use.User) })
	}
	for _, use := range slices.Concat(templates...) {
		add(use.Tag, use.Role, &use.User)
	}
	for _, e := range catalog {
		if open := entries[key{tag.Tag{Key: e.Key}, true}]; open != nil && len(e.OfferedBy) > 0 {
			e.AskedBy = append(e.AskedBy, open.AskedBy...)
		}
	}
	slices.SortFunc(catalog, compareEntries)
	return catalog
}

func compareEntries(a, b *Entry) int {
	if a.Tag != b.Tag {
		return a.Compare(b.Tag)
	}
	return cmp.Compare(a.Label(), b.Label())
}

// With returns the catalog with more uses. It leaves c as it is.
func (c Catalog) With(uses []Use) Catalog {
	merged := slices.Clone(c)
	for _, e := range NewCatalog(nil, uses) {
		at, found := slices.BinarySearchFunc(c, e, compareEntries)
		if !found {
			merged = append(merged, e)
			continue
		}
		had := c[at]
		merged[at] = &Entry{e.Tag, e.AnyValue, had.OfferedBy, slices.Concat(had.AskedBy, e.AskedBy), slices.Concat(had.WrittenBy, e.WrittenBy)}
	}
	slices.SortFunc(merged, compareEntries)
	return merged
}

// Keys returns the entries of each key.
func (c Catalog) Keys() []Catalog {
	var keys []Catalog
	for start, i := 0, 1; i <= len(c); i++ {
		if i == len(c) || c[i].Key != c[start].Key {
			keys = append(keys, c[start:i:i])
			start = i
		}
	}
	return keys
}

// Select returns the entries of "key:value", or all of those of "key".
func (c Catalog) Select(text string) Catalog {
	key, value, exact := strings.Cut(strings.TrimSpace(text), ":")
	return slices.DeleteFunc(slices.Clone(c), func(e *Entry) bool {
		return e.Key != key || exact && value != "*" && (e.Value != value || e.AnyValue)
	})
}

// IsBuiltIn reports whether tagplane itself gives out tags with this key.
func IsBuiltIn(key string) bool { return key == inventory.VSphere.Tag().Key || tag.IsStandard(key) }

// offers visits the tags that objects carry, with one User for all of an object's own.
func offers(inv *inventory.Inventory, visit func(tag.Tag, *User)) {
	for carrier := range inv.Carriers() {
		u := &User{Kind: carrier.Kind, Name: carrier.Name, Region: carrier.Region, Pos: carrier.Pos}
		for _, t := range carrier.Tags {
			visit(t, u)
		}
		if len(carrier.ExternalTags) > 0 {
			u = new(*u)
			u.External = true
		}
		for _, t := range carrier.ExternalTags {
			if !carrier.Tags.Has(t) {
				visit(t, u)
			}
		}
	}
}

func inventoryUses(inv *inventory.Inventory, add func(Use)) {
	user := func(kind inventory.Kind, meta inventory.Meta, region inventory.Region) User {
		return User{Kind: kind, Name: meta.Name, Region: region, Pos: meta.Pos}
	}
	for _, a := range inv.Accounts {
		if a.Type != inventory.NSX && !a.AllTags().Has(a.Type.Tag()) {
			add(Use{Tag: a.Type.Tag(), Role: Offers, User: user(inventory.Accounts, a.Meta, "")})
		}
	}
	for _, z := range inv.Zones {
		u := user(inventory.Zones, z.Meta, z.Region)
		u.Constraint = "computeTags"
		for _, t := range z.ComputeTags {
			add(Use{Tag: t, Role: Asks, User: u})
		}
	}
	for _, image := range inv.Images {
		constraintUses(image.Constraints, user(inventory.Images, image.Meta, image.Region), add)
	}
	for _, p := range inv.Projects {
		u := user(inventory.Projects, p.Meta, "")
		c := p.Constraints
		constraintUses(slices.Concat(c.Compute, c.Network, c.Storage, c.Extensibility), u, add)
		for _, t := range p.ResourceTags {
			add(Use{Tag: t, Role: Writes, User: u})
		}
	}
}

// UsesOf returns what a user asks for with some constraints.
func UsesOf(constraints tag.Constraints, u User) (uses []Use) {
	constraintUses(constraints, u, func(use Use) { uses = append(uses, use) })
	return uses
}

func constraintUses(constraints tag.Constraints, u User, add func(Use)) {
	for _, c := range constraints {
		u.Constraint = c.String()
		u.Soft = c.Soft
		u.Pos = cmp.Or(c.Pos, u.Pos)
		u.AnyValue = c.Form == tag.Exists || c.Form == tag.Apart
		if c.Tag.Key != "" {
			add(Use{Tag: c.Tag, Role: Asks, User: u})
		}
		for _, t := range c.Choices {
			add(Use{Tag: t, Role: Asks, User: u})
		}
	}
}
