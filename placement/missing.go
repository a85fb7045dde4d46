package placement

import (
	"maps"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// classOf says which constraints each kind of object answers.
var classOf = func() map[inventory.Kind]Class {
	classes := map[inventory.Kind]Class{inventory.Accounts: OnCompute, inventory.NetworkProfiles: OnNetwork}
	for _, kind := range kinds {
		classes[kind.list] = kind.class
	}
	return classes
}()

func (p *posting) answers(class Class) bool {
	if class == OnCompute && (p.onComputes() || len(p.zones) > 0) {
		return true
	}
	return slices.ContainsFunc(p.carriers, func(kind inventory.Kind) bool {
		answered, ok := classOf[kind]
		return ok && answered == class
	})
}

func (p *posting) onComputes() bool { return p.dense != nil || len(p.sparse) > 0 }

type missingKey struct {
	tag    tag.Tag
	exists bool
	class  Class
}

// maxLookups bounds the searches for a near tag, each of which reads every tag.
const maxLookups = 50

func (e *explainer) missingTags(c *tag.Constraint, class Class) []MissingTag {
	var missing []MissingTag
	for _, t := range c.Tags() {
		key := missingKey{t, c.KeyOnly(), class}
		if e.placer.index.tags.offers(key) && e.visible(t) {
			continue
		}
		if e.missing[key] == nil && len(e.missing) < maxLookups {
			e.missing[key] = e.placer.index.tags.nearest(key, e.visible)
		}
		if known := e.missing[key]; known != nil {
			missing = append(missing, *known)
		} else {
			missing = append(missing, MissingTag{Tag: t})
		}
	}
	return missing
}

func (ti tagIndex) offers(want missingKey) bool {
	p := ti.find(want.tag)
	if postings := ti[want.tag.Key]; want.exists && postings != nil {
		p = &postings.anyValue
	}
	return p != nil && p.answers(want.class)
}

// nearest prefers a tag that would have answered the constraint.
func (ti tagIndex) nearest(want missingKey, visible func(tag.Tag) bool) *MissingTag {
	const shownValues = 6
	m := &MissingTag{Tag: want.tag}
	if p := ti.find(want.tag); p != nil && visible(want.tag) {
		if m.Elsewhere = inventory.Computes; len(p.carriers) > 0 && !p.onComputes() {
			m.Elsewhere = p.carriers[0]
		}
	}
	if postings := ti[want.tag.Key]; postings != nil {
		values := slices.DeleteFunc(slices.Sorted(maps.Keys(postings.values)), func(value string) bool {
			return !postings.values[value].answers(want.class) || !visible(tag.Tag{Key: want.tag.Key, Value: value})
		})
		m.Values = values[:min(len(values), shownValues)]
		m.MoreValues = max(len(values)-shownValues, 0)
	}
	if m.Nearest = ti.closest(want, visible, func(p *posting) bool { return p.answers(want.class) }); m.Nearest.Key == "" && m.Elsewhere == "" {
		m.Nearest = ti.closest(want, visible, func(*posting) bool { return true })
	}
	return m
}

// closest looks only under keys that are near, so that a fleet's unique tags
// cost nothing unless one of them was meant.
func (ti tagIndex) closest(want missingKey, visible func(tag.Tag) bool, wanted func(*posting) bool) tag.Tag {
	text := want.tag.String()
	byText := map[string]tag.Tag{}
	for key, postings := range ti {
		// The second test finds a colon that was left out or mistyped.
		_, near := suggest.Nearest(want.tag.Key, slices.Values([]string{key}))
		if !near && !strings.HasPrefix(strings.ToLower(text), strings.ToLower(key)) {
			continue
		}
		for value, p := range postings.values {
			if t := (tag.Tag{Key: key, Value: value}); wanted(p) && visible(t) {
				if want.exists {
					t.Value = ""
				}
				if have, clash := byText[t.String()]; !clash || t.Compare(have) < 0 {
					byText[t.String()] = t
				}
			}
		}
	}
	nearest, _ := suggest.Nearest(text, maps.Keys(byText))
	return byText[nearest]
}
