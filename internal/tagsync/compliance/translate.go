package compliance

import (
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
	"github.com/tagplane/tagplane/tag/dialect"
)

// translator reads the tags of one type of resource in the taxonomy's spelling:
// on Google Cloud, cost_center is how the key Cost Center has to be written.
type translator struct {
	fold func(tag.Tag) tag.Tag
	// keys and values lead from the cloud's spelling to the taxonomy's.
	keys   map[string]string
	values map[tag.Tag]string
	// write gives a tag as the cloud takes it.
	write func(tag.Tag) tag.Tag
}

func newTranslator(taxonomy []inventory.TagKey, cloud inventory.AccountType, rules string) *translator {
	t := &translator{keys: map[string]string{}, values: map[tag.Tag]string{}}
	t.write = func(typed tag.Tag) tag.Tag { return typed }
	t.fold = t.write
	if d, ok := dialect.Named(string(cloud)); ok {
		t.fold = func(held tag.Tag) tag.Tag { return tag.Tag{Key: d.FoldKey(held.Key), Value: d.FoldValue(held)} }
		t.write = d.ForType(rules).Sanitize
	}
	know := func(typed tag.Tag) {
		written := t.fold(t.write(typed))
		if _, taken := t.keys[written.Key]; !taken {
			t.keys[written.Key] = typed.Key
		}
		if _, taken := t.values[written]; !taken || written.Value == typed.Value {
			t.values[written] = typed.Value
		}
	}
	for _, key := range taxonomy {
		know(tag.Tag{Key: key.Name})
		for _, value := range key.Values {
			know(tag.Tag{Key: key.Name, Value: value})
		}
	}
	for _, key := range taxonomy {
		for _, exemption := range key.Exempt {
			for _, c := range exemption.Select.Tags {
				for _, typed := range append(tag.Set{c.Tag}, c.Choices...) {
					know(typed)
				}
			}
		}
	}
	return t
}

// translate returns those of the tags that the taxonomy speaks of.
func (t *translator) translate(tags tag.Set) tag.Set {
	known := tag.Set{}
	for _, held := range tags {
		if typed, ok := t.typed(held); ok {
			known = append(known, typed)
		}
	}
	return known
}

func (t *translator) typed(held tag.Tag) (typed tag.Tag, ok bool) {
	folded := t.fold(held)
	if typed.Key, ok = t.keys[folded.Key]; !ok {
		return held, false
	}
	if typed.Value, ok = t.values[folded]; !ok {
		typed.Value = held.Value
	}
	return typed, true
}

// intended returns a tag in the taxonomy's spelling if the cloud takes that in no
// other form, and else as it is.
func (t *translator) intended(held tag.Tag) tag.Tag {
	if typed, ok := t.typed(held); ok && typed != held && t.write(typed) == held {
		return typed
	}
	return held
}
