package expectations

import (
	"slices"

	"github.com/tagplane/tagplane/internal/check/tagusage"
	"github.com/tagplane/tagplane/tag"
)

// Uses returns the tags that an expectation chooses by, and those that it claims.
func (e *Expectation) Uses() []tagusage.Use {
	constraints := slices.Concat(e.For.Tags, e.For.Asks, e.Always.Compute, e.Always.Storage, e.Always.Network)
	if e.Apart != nil {
		constraints = append(constraints, tag.Constraint{Form: tag.Apart, Tag: tag.Tag{Key: e.Apart.By}, Pos: e.Apart.Pos})
	}
	return tagusage.UsesOf(constraints, tagusage.User{Kind: tagusage.Expectations, Name: e.Name, Pos: e.Pos})
}
