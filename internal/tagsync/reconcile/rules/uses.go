package rules

import (
	"github.com/tagplane/tagplane/internal/check/tagusage"
	"github.com/tagplane/tagplane/tag"
)

// Uses returns the tags that the rules select by, take away and write.
func (rs *Rules) Uses() (uses []tagusage.Use) {
	for _, r := range rs.list {
		add := func(role tagusage.Role, verb string, anyValue bool, t located) {
			user := tagusage.User{Kind: tagusage.Rules, Name: r.pos.File, Resource: r.name, Pos: t.pos, Constraint: verb, AnyValue: anyValue}
			uses = append(uses, tagusage.Use{Tag: t.Tag, Role: role, User: user})
		}
		for _, term := range r.tags {
			verb := "select"
			if term.Not {
				verb = "select without"
			}
			for _, t := range term.Tags {
				add(tagusage.Asks, verb, term.AnyValue, located{t, r.pos})
			}
		}
		for _, t := range r.remove {
			add(tagusage.Asks, "remove", t.Value == "", t)
		}
		for _, t := range r.set {
			add(tagusage.Writes, "set", false, t)
		}
		for _, t := range r.defaults {
			add(tagusage.Writes, "default", false, t)
		}
		for _, key := range r.inherit.keys {
			add(tagusage.Writes, "inherit", true, key)
		}
		for _, renaming := range r.renames {
			for _, from := range renaming.from {
				add(tagusage.Asks, "rename from", true, from)
			}
			add(tagusage.Writes, "rename to", true, located{tag.Tag{Key: renaming.to.Key}, renaming.to.pos})
		}
	}
	return uses
}
