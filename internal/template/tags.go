package template

import (
	"cmp"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/source/tagnode"
	"github.com/tagplane/tagplane/internal/template/expr"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// tags reads metadata tags, in written order.
func (in *instanceState) tags(v expr.Value) []Tag {
	if hasFailed(v) {
		return nil
	}
	if v.Marks().Secret {
		in.e.refuseSecret(v, "a tag", in.id.Name)
		return nil
	}
	in.e.noteTagInputs(v)
	var tags []Tag
	for entry := range entries(v) {
		const stepsPerTag = 16
		if !in.e.within(in.e.engine.Spend(stepsPerTag), entry.Pos()) {
			break
		}
		tags = in.appendTags(tags, entry)
	}
	for _, t := range tags {
		if tag.IsStandard(t.Key) {
			in.e.report(errorf(BadTag, t.Pos, "the tag key %q is reserved: keys that start with %q are tagplane's own", t.Key, tag.StandardPrefix))
		}
	}
	return tags
}

// noteTagInputs tells the inputs that decide which keys there are from those that
// only give one its value.
func (e *evaluator) noteTagInputs(v expr.Value) {
	if len(v.Marks().Inputs()) == 0 {
		return
	}
	e.refusable = e.refusable.Union(v.OwnMarks())
	for i := range v.Items() {
		switch item := v.Item(i); {
		case v.Kind() == expr.KindList:
			e.noteTagInputs(item)
		case v.Keys()[i] == "key" || len(item.Marks().Inputs()) > 1:
			e.refusable = e.refusable.Union(item.Marks())
		default:
			e.tagValues = e.tagValues.Union(item.Marks())
		}
	}
}

func (in *instanceState) appendTags(tags []Tag, entry expr.Value) []Tag {
	if why := entry.Why(); entry.Kind() == expr.KindUnknown {
		return append(tags, Tag{Tag: tag.Tag{Key: why.Placeholder(), Value: why.Placeholder()}, Unknown: why, Pos: entry.Pos()})
	}
	key, isPair := entry.Lookup("key")
	value := entry.Get("value")
	if !isPair || !key.IsScalar() && key.Kind() != expr.KindUnknown && !key.IsNull() || len(value.Items()) > 0 {
		return in.appendOtherShapes(tags, entry)
	}
	switch {
	case strings.TrimSpace(key.Reveal()) != "":
		t := tag.Tag{Key: key.Spelling(), Value: value.Spelling()}
		if !value.IsScalar() && value.Why() == nil {
			t.Value = ""
		}
		tags = append(tags, Tag{Tag: t, Unknown: cmp.Or(key.Why(), value.Why()), Pos: entry.Pos()})
	case !isBlank(value):
		// A condition often blanks only the key of a tag that is not wanted.
		in.e.report(warningf(BadTag, entry.Pos(), "a tag of %s has a value but no key, and is left out", in.id.Name))
	}
	for _, field := range entry.Keys() {
		if field != "key" && field != "value" && in.of.kind != placement.Other {
			in.e.report(warningf(BadTag, entry.Get(field).Pos(), "a tag has a key and a value; %q is ignored", field))
		}
	}
	return tags
}

// appendOtherShapes reads "key:value" and maps from keys to values.
func (in *instanceState) appendOtherShapes(tags []Tag, entry expr.Value) []Tag {
	var problems diag.List
	tagnode.Tags(expr.List(entry).Node(), &problems, func(t tag.Tag, pos diag.Pos) {
		// In a map from keys to values a tag has its own entry. A pair is read whole.
		from, ownEntry := entry.Lookup(t.Key)
		if !ownEntry {
			from = entry
		}
		tags = append(tags, Tag{Tag: t, Pos: pos, Unknown: from.Why()})
	})
	// Types that are not placed have their own ideas of what tags look like.
	if in.of.kind != placement.Other {
		for _, problem := range problems {
			in.e.report(problem.WithCode(BadTag))
		}
	}
	return tags
}
