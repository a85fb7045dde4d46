package placement

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/spelling"
	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// MisspeltNegation is the code of the warning for a hard negation that a slip has disarmed.
const MisspeltNegation diag.Code = "misspelt-negation"

// Respelling replaces a slip with what was meant, wherever it is asked for.
type Respelling struct {
	// Mapping is inventory.Flavors or inventory.Images if the slip is the name of
	// one, which is then the Key. It is empty for a tag.
	Mapping  inventory.Kind
	From, To tag.Tag
	// Places are where the constraints with the slip are written.
	Places []diag.Pos
	// InProject is set if one of those is the project's.
	InProject bool
}

// Meant returns the tags that t may be a slip for, the nearest first. There are
// none if some object has t. With keyOnly it compares keys alone. It reads every
// key of the inventory, so it costs far more than placing.
func (ix *Index) Meant(t tag.Tag, keyOnly bool) []tag.Tag {
	if ix.tags.find(t) != nil || keyOnly && ix.tags[t.Key] != nil {
		return nil
	}
	var meant []tag.Tag
	glued := lettersOf(t.String())
	for key, postings := range ix.tags {
		nearKey := key == t.Key || isSlip(t.Key, key)
		if keyOnly && nearKey {
			meant = append(meant, tag.Tag{Key: key})
		}
		// The second test finds a colon that was left out or mistyped.
		if keyOnly || !nearKey && (t.Value != "" || !strings.HasPrefix(glued, lettersOf(key))) {
			continue
		}
		for value := range postings.values {
			near := nearKey && (value == t.Value || isSlip(t.Value, value))
			if near || t.Value == "" && glued == lettersOf(key+value) {
				meant = append(meant, tag.Tag{Key: key, Value: value})
			}
		}
	}
	return nearestFirst(t, meant)
}

// meantMappings is Meant for the name of a flavor or an image.
func (ix *Index) meantMappings(kind inventory.Kind, name string) []tag.Tag {
	names := map[string]bool{}
	for _, r := range ix.regions {
		known := maps.Keys(r.flavors)
		if kind == inventory.Images {
			known = maps.Keys(r.images)
		}
		for other := range known {
			if other == name {
				return nil
			}
			names[other] = true
		}
	}
	var meant []tag.Tag
	for other := range names {
		if isSlip(name, other) {
			meant = append(meant, tag.Tag{Key: other})
		}
	}
	return nearestFirst(tag.Tag{Key: name}, meant)
}

func nearestFirst(written tag.Tag, meant []tag.Tag) []tag.Tag {
	const maxMeant = 8
	distance := func(t tag.Tag) int {
		return suggest.Distance(strings.ToLower(written.String()), strings.ToLower(t.String()))
	}
	slices.SortFunc(meant, func(a, b tag.Tag) int { return cmp.Or(distance(a)-distance(b), a.Compare(b)) })
	return slices.Clip(meant[:min(len(meant), maxMeant)])
}

var (
	digits       = regexp.MustCompile(`[0-9]+`)
	leadingZeros = regexp.MustCompile(`(^|[^0-9])0+([0-9])`)
	loneLetter   = regexp.MustCompile(`(^|[^\pL])\pL($|[^\pL])`)
)

// isSlip reports whether one word may have been typed for another. It takes
// shorter words than spelling.Alike does, as nothing has the one that was written.
// The members of a series are no slips: rack5 and rack4, zone-a and zone-b.
func isSlip(written, meant string) bool {
	if max(len(written)-len(meant), len(meant)-len(written)) > maxShortening || written == "" || meant == "" {
		return false
	}
	a := spelling.Bare(written)
	b := spelling.Bare(meant)
	distance := suggest.Distance(a, b)
	switch {
	case distance == 0 || spelling.Stem(a) == spelling.Stem(b):
		return true
	case distance > 2 || a == "" || b == "":
		return false
	case leadingZeros.ReplaceAllString(a, "$1$2") == leadingZeros.ReplaceAllString(b, "$1$2"):
		return true
	case digits.ReplaceAllString(a, "") == digits.ReplaceAllString(b, ""),
		loneLetter.ReplaceAllString(written, "$1$2") == loneLetter.ReplaceAllString(meant, "$1$2"):
		return false
	case distance == 2:
		// Only in one long word: us-east is not us-west, nor internal external.
		return len(a) >= 8 && a[0] == b[0] && len(a) == len(written) && !digits.MatchString(a+b)
	}
	// In a short word another first letter makes another word, as in cpu and gpu.
	return len(a) > 1 && len(b) > 1 && (a[0] == b[0] || len(a) > 4 || a[0] == b[1] && a[1] == b[0])
}

// maxShortening is the most that a common short form saves.
const maxShortening = 16

// lettersOf returns a text's letters and digits, in lower case.
func lettersOf(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

// ConstraintLists calls visit with each of the resource's lists of constraints.
func (r *Resource) ConstraintLists(visit func(tag.Constraints)) {
	visit(r.Constraints)
	visit(r.BootDisk)
	for i := range r.DataDisks {
		visit(r.DataDisks[i].Constraints)
	}
}

// Respelt returns r with the slips mended. It leaves r's own lists alone.
func (r Resource) Respelt(respellings []Respelling) Resource {
	r.Constraints = respell(r.Constraints, respellings)
	r.BootDisk = respell(r.BootDisk, respellings)
	r.DataDisks = slices.Clone(r.DataDisks)
	for i := range r.DataDisks {
		r.DataDisks[i].Constraints = respell(r.DataDisks[i].Constraints, respellings)
	}
	for _, s := range respellings {
		if s.Mapping == inventory.Flavors && r.Flavor == s.From.Key {
			r.Flavor = s.To.Key
		}
		if s.Mapping == inventory.Images && r.Image == s.From.Key {
			r.Image = s.To.Key
		}
	}
	return r
}

func respell(list tag.Constraints, respellings []Respelling) tag.Constraints {
	mend := func(t tag.Tag) tag.Tag {
		for _, s := range respellings {
			if s.Mapping == "" && s.From == t {
				return s.To
			}
		}
		return t
	}
	list = slices.Clone(list)
	for i := range list {
		c := &list[i]
		c.Tag = mend(c.Tag)
		if c.Form == tag.AnyOf {
			choices := make([]tag.Tag, len(c.Choices))
			for j, choice := range c.Choices {
				choices[j] = mend(choice)
			}
			c.Choices = tag.NewSet(choices...)
		}
	}
	return list
}

// slip is something that is asked for and that nothing has, with what may have been meant.
type slip struct {
	Respelling // without To
	meant      []tag.Tag
}

// findSlips looks through a request's hard constraints, flavors and images.
// Negations are left out, as a slip in one never fails a request.
func (ix *Index) findSlips(req *Request, project *inventory.Project) []slip {
	type key struct {
		mapping inventory.Kind
		from    tag.Tag
	}
	seen := map[key]*slip{}
	var found []*slip
	note := func(k key, meant func() []tag.Tag) *slip {
		s, known := seen[k]
		if !known && len(seen) < maxLookups {
			s = &slip{Respelling{Mapping: k.mapping, From: k.from}, meant()}
			seen[k] = s
			found = append(found, s)
		}
		return s
	}
	// A fix for Aria must not lean on what only tagplane enforces.
	forAria := ix.inventory.Settings.Target == inventory.TargetAria
	scan := func(list tag.Constraints, inProject bool) {
		for _, c := range list {
			for _, t := range c.Tags() {
				if c.Soft || c.Not || forAria && c.Form != tag.Exact || ix.tags.find(t) != nil {
					continue
				}
				s := note(key{from: t}, func() []tag.Tag {
					return slices.DeleteFunc(ix.Meant(t, c.KeyOnly()), func(t tag.Tag) bool { return req.Visible != nil && !req.Visible(t) })
				})
				if s != nil && !slices.Contains(s.Places, c.Pos) {
					s.Places = append(s.Places, c.Pos)
					s.InProject = s.InProject || inProject
				}
			}
		}
	}
	for i := range req.Resources {
		r := &req.Resources[i]
		if r.Type.Kind() == Other {
			continue
		}
		r.ConstraintLists(func(list tag.Constraints) { scan(list, false) })
		for _, k := range [...]key{{inventory.Flavors, tag.Tag{Key: r.Flavor}}, {inventory.Images, tag.Tag{Key: r.Image}}} {
			if k.from.Key != "" {
				note(k, func() []tag.Tag { return ix.meantMappings(k.mapping, k.from.Key) })
			}
		}
	}
	for _, class := range [...]Class{OnCompute, OnNetwork, OnStorage} {
		if class != OnCompute || !forAria {
			scan(class.Imposed(project), true)
		}
	}
	var slips []slip
	for _, s := range found {
		if len(s.meant) > 0 {
			slips = append(slips, *s)
		}
	}
	return slips
}
