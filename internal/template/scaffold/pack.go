package scaffold

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tagplane/tagplane/tag"
)

// demand is a set of constraints that one object must meet.
type demand struct {
	constraints tag.Constraints
	tags        tag.Set // the fewest that meet them
	gpus        int64
	// copies is how many computes it takes to keep machines apart.
	copies   int
	isolated bool      // of a network profile: it makes networks on demand
	networks []*demand // of a network profile
	bin      *bin
}

// demands are the different demands on one kind of object.
type demands struct {
	list  []*demand
	byKey map[string]*demand
}

func constraintsKey(constraints tag.Constraints) string {
	var key strings.Builder
	for _, c := range constraints {
		key.WriteString(strconv.Quote(c.String()) + strconv.Itoa(c.Cost()))
	}
	return key.String()
}

func (ds *demands) add(constraints tag.Constraints) *demand {
	key := constraintsKey(constraints)
	if ds.byKey[key] == nil {
		if ds.byKey == nil {
			ds.byKey = map[string]*demand{}
		}
		ds.byKey[key] = &demand{constraints: constraints, tags: tagsFor(constraints)}
		ds.list = append(ds.list, ds.byKey[key])
	}
	return ds.byKey[key]
}

// tagsFor returns tags that meet the constraints, or as many of them as agree.
// The firmest choose first.
func tagsFor(constraints tag.Constraints) tag.Set {
	firmness := func(c tag.Constraint) int { return cmp.Or(c.Cost(), tag.MaxWeight+1) }
	ordered := slices.Clone(constraints)
	slices.SortStableFunc(ordered, func(a, b tag.Constraint) int {
		return cmp.Or(cmp.Compare(firmness(b), firmness(a)), cmp.Compare(a.Form, b.Form))
	})
	var tags tag.Set
	for _, c := range ordered {
		if c.Not || c.Holds(tags) {
			continue
		}
		for _, candidate := range ways(c) {
			forbids := func(other tag.Constraint) bool {
				return other.Not && firmness(other) >= firmness(c) && !other.Holds(tag.Set{candidate})
			}
			if !slices.ContainsFunc(constraints, forbids) {
				tags = append(tags, candidate)
				break
			}
		}
	}
	return tag.NewSet(tags...)
}

// ownValue stands for a value that no two computes share.
const ownValue = "\x00"

// ways returns the tags that would each meet a constraint.
func ways(c tag.Constraint) []tag.Tag {
	switch c.Form {
	case tag.AnyOf:
		return c.Choices
	case tag.Apart:
		return []tag.Tag{{Key: c.Tag.Key, Value: ownValue}}
	case tag.Exists:
		return []tag.Tag{{Key: c.Tag.Key, Value: "any"}, {Key: c.Tag.Key, Value: "other"}}
	}
	return []tag.Tag{c.Tag}
}

// bin is one object, which serves some demands.
type bin struct {
	name    string
	tags    tag.Set
	demands []*demand
}

// sharing says how readily demands are put on one object.
type sharing uint8

const (
	// ifCovered adds no tag to an object: the networks of one machine stay apart.
	ifCovered sharing = iota
	// ifPlausible gives no key a second value: nothing is both env:dev and env:prod.
	ifPlausible
	// ifPossible keeps the inventory short where there are many combinations.
	ifPossible
)

// maxReadable is the most objects of one kind that are made before they share all they can.
const maxReadable = 32

// maxTags is the number at which an object takes on no more demands. Each check of
// a constraint reads them all, so one object for a very large enum would take quadratic time.
const maxTags = 128

// pack puts the demands on few objects, and names those after their tags.
func (ds *demands) pack(level sharing, prefix string) []*bin {
	ordered := slices.Clone(ds.list)
	slices.SortStableFunc(ordered, func(a, b *demand) int { return cmp.Compare(len(b.tags), len(a.tags)) })
	var bins []*bin
	for _, d := range ordered {
		i := slices.IndexFunc(bins, func(b *bin) bool { return b.admits(d, level) })
		if i < 0 {
			if len(bins) == maxReadable && level != ifPossible {
				return ds.pack(ifPossible, prefix)
			}
			i = len(bins)
			bins = append(bins, &bin{})
		}
		d.bin = bins[i]
		d.bin.tags = tag.Union(d.bin.tags, d.tags)
		d.bin.demands = append(d.bin.demands, d)
	}
	taken := map[string]int{}
	for _, b := range bins {
		b.name = nameAfter(prefix, b.tags)
		if taken[b.name]++; taken[b.name] > 1 {
			b.name += "." + strconv.Itoa(taken[b.name])
		}
	}
	return bins
}

func (b *bin) admits(d *demand, level sharing) bool {
	if len(b.tags) >= maxTags && len(d.tags) > 0 {
		return false
	}
	var added tag.Set
	for _, t := range d.tags {
		if b.tags.Has(t) {
			continue
		}
		if level == ifCovered || level == ifPlausible && b.tags.HasKey(t.Key) {
			return false
		}
		added = append(added, t)
	}
	spoiled := func(other *demand) bool { return other.spoiledBy(added) }
	return !d.spoiledBy(b.tags) && (len(added) == 0 || !slices.ContainsFunc(b.demands, spoiled))
}

// spoiledBy reports whether more tags would break a negation that d's own tags keep.
func (d *demand) spoiledBy(more tag.Set) bool {
	return slices.ContainsFunc(d.constraints, func(c tag.Constraint) bool { return c.Not && c.Holds(d.tags) && !c.Holds(more) })
}

func nameAfter(prefix string, tags tag.Set) string {
	const longest = 40
	name := prefix
	for _, t := range tags {
		if word := slug(cmp.Or(t.Value, t.Key)); word != "" && len(name)+len(word) < longest {
			name += "-" + word
		}
	}
	return name
}

// slug returns the letters and digits of text in lower case, with dashes for the gaps.
func slug(text string) string {
	isGap := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return strings.Join(strings.FieldsFunc(strings.ToLower(text), isGap), "-")
}

func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
}
