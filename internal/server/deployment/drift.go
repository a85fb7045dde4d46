package deployment

import (
	"slices"

	"github.com/tagplane/tagplane/internal/base/grade"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
	"github.com/tagplane/tagplane/tag/dialect"
)

// Drift is how a resource in its cloud differs from what was written.
type Drift struct {
	Changes []TagDrift
	// Gone is set if the cloud does not show it. Unread says why the cloud gave no answer.
	Gone   bool
	Unread string
}

// Grade is good only for a resource that was read, and has all of its tags.
func (d *Drift) Grade() grade.Grade { return grade.Of(d.Gone, d.Unread != "" || len(d.Changes) > 0) }

// TagDrift is a tag that was written, and what the cloud has in its place, which may be nothing.
type TagDrift struct {
	Written tag.Tag
	Now     tag.Set
}

// Against returns the tags that a cloud no longer has. Those that others have added are theirs.
func (t Tags) Against(cloud inventory.AccountType, live tag.Set) (changes []TagDrift) {
	d, _ := dialect.Named(string(cloud)) // every type of account has one
	same := func(a tag.Tag) func(tag.Tag) bool {
		return func(b tag.Tag) bool { return d.FoldKey(a.Key) == d.FoldKey(b.Key) && d.FoldValue(a) == d.FoldValue(b) }
	}
	for _, written := range t.Cloud {
		if !slices.ContainsFunc(live, same(written)) {
			now := slices.DeleteFunc(slices.Clone(live), func(other tag.Tag) bool {
				return d.FoldKey(other.Key) != d.FoldKey(written.Key) || slices.ContainsFunc(t.Cloud, same(other))
			})
			changes = append(changes, TagDrift{written, now})
		}
	}
	return changes
}
