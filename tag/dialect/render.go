package dialect

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/tag"
)

// Policy settles a collision: two tags that become one key with different
// values, in a cloud that allows one value. Empty means KeepLast. Any other
// text counts as Refuse, so that a misspelt policy drops no tag.
type Policy string

// The policies.
const (
	// KeepLast keeps the tag that was written last, with a warning.
	KeepLast Policy = "last"
	// Refuse refuses the set.
	Refuse Policy = "error"
	// Suffix keeps the first tag as it is, and adds a hash to the key of each later one.
	Suffix Policy = "suffix"
)

// Options adjust Render.
type Options struct {
	OnCollision Policy
	// Protected are given tags that win their collisions under every policy,
	// with a warning. Standard tags always do.
	Protected tag.Set
	// LowerKeys lower-cases the keys of the tags that are not protected.
	LowerKeys bool
}

func (o Options) protects(t tag.Tag) bool { return o.Protected.Has(t) || tag.IsStandard(t.Key) }

// Result is a set of tags that a cloud accepts, and how it came about.
type Result struct {
	Tags tag.Set
	// Entries has one entry for each given tag, in the same order.
	Entries []Entry
	// Warnings name every changed value and every dropped tag. A changed key
	// shows only in Entries.
	Warnings []Note
}

// Entry says what became of one tag.
type Entry struct {
	Given tag.Tag
	// Written is the tag in the cloud, or for a dropped one, the tag that beat it.
	Written tag.Tag
	// Dropped is set if the tag lost a collision, and so is not in the cloud.
	Dropped bool
}

// Render returns the set that the cloud gets for tags, whose order decides
// collisions. The error, if any, is a *RefusedError.
func (d Dialect) Render(tags []tag.Tag, options Options) (Result, error) {
	if !slices.Contains([]Policy{"", KeepLast, Suffix}, options.OnCollision) {
		options.OnCollision = Refuse
	}
	r := renderer{Dialect: d, Options: options, entries: make([]Entry, len(tags)), byKey: map[string][]int{}}
	for i, given := range tags {
		r.add(i, given)
	}
	for _, key := range r.keys {
		r.settle(r.byKey[key])
	}
	written := r.count()
	if len(r.refusals) > 0 {
		return Result{}, &RefusedError{inGivenOrder(r.refusals)}
	}
	return Result{Tags: written, Entries: r.entries, Warnings: inGivenOrder(r.warnings)}, nil
}

type renderer struct {
	Dialect
	Options
	entries []Entry
	// byKey has the entries that share each folded key, and keys has its keys in order.
	byKey              map[string][]int
	keys               []string
	warnings, refusals []Note
}

func (r *renderer) add(i int, given tag.Tag) {
	spelling := given.Key
	if r.LowerKeys && !r.Protected.Has(given) {
		spelling = strings.ToLower(spelling)
	}
	written := r.sanitize(given, spelling)
	r.entries[i] = Entry{Given: given, Written: written}
	if why := r.refusal(written.Key); why != "" {
		r.refusals = append(r.refusals, notef(RefusedKey, i, "%s refuses %s: %s", r.name, quote(given), why))
		return
	}
	if given.Value != "" && written.Value != given.Value {
		r.warnf(ValueChanged, i, "on %s the value of %s changes from %s to %s",
			r.name, quoteText(given.Key), quoteText(given.Value), quoteText(written.Value))
	}
	key := r.FoldKey(written.Key)
	if r.byKey[key] == nil {
		r.keys = append(r.keys, key)
	}
	r.byKey[key] = append(r.byKey[key], i)
}

func (r *renderer) warnf(kind NoteKind, i int, format string, args ...any) {
	r.warnings = append(r.warnings, notef(kind, i, format, args...))
}

// count returns the written set, and refuses it if it is too big.
func (r *renderer) count() tag.Set {
	var written []tag.Tag
	seen := map[tag.Tag]bool{}
	excess := 0
	for i, entry := range r.entries {
		if entry.Dropped || seen[entry.Written] {
			continue
		}
		seen[entry.Written] = true
		if written = append(written, entry.Written); len(written) == r.maxTags+1 {
			excess = i
		}
	}
	if r.maxTags > 0 && len(written) > r.maxTags {
		r.refusals = append(r.refusals, notef(TooMany, excess,
			"%s takes at most %d tags, and there are %d; the first too many is %s",
			r.name, r.maxTags, len(written), quote(r.entries[excess].Given)))
	}
	return tag.NewSet(written...)
}

func inGivenOrder(notes []Note) []Note {
	slices.SortStableFunc(notes, func(a, b Note) int { return cmp.Compare(a.Index, b.Index) })
	return notes
}
