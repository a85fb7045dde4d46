package inventory

import (
	"bytes"
	"reflect"
	"slices"

	"github.com/tagplane/tagplane/internal/base/secret"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/tag"
)

// merge adds next, decoded from n, to have, decoded from the earlier nodes. The
// nodes say which fields were really given, and where.
func (d *decoder) merge(have, next reflect.Value, n *source.Node, earlier []*source.Node, key string) {
	earlier = slices.DeleteFunc(slices.Clone(earlier), (*source.Node).IsNull)
	switch t := have.Type(); {
	case n.IsNull():
	case len(earlier) == 0:
		have.Set(next)
	case t == tagSetType:
		have.Set(reflect.ValueOf(tag.Union(have.Interface().(tag.Set), next.Interface().(tag.Set))))
	case t == tagListType:
		have.Set(reflect.ValueOf(d.mergeTagLists(have.Interface().([]tag.Tag), next.Interface().([]tag.Tag), n, earlier[0])))
	case t == constraintsType:
		have.Set(reflect.AppendSlice(have, next)) // equal ones count once anyway
	case t == rawType:
		have.SetBytes(d.mergeTrees(append(earlier, n), key).JSON())
	case isObject(t):
		for _, given := range n.Fields {
			if target := get(have, given.Key); target.IsValid() && given.Key != "name" {
				d.merge(target, get(next, given.Key), given.Value, children(earlier, given.Key), given.Key)
			}
		}
	case t.Kind() == reflect.Slice && isNamed(t.Elem()):
		d.mergeNamed(have, next, n, earlier)
	case t.Kind() == reflect.Slice:
		unite(have, next)
	case t.Kind() == reflect.Map:
		d.mergeTrees(append(earlier, n), key)
		for key, value := range next.Seq2() {
			if !have.IsNil() && (!value.IsZero() || !have.MapIndex(key).IsValid()) {
				have.SetMapIndex(key, value)
			}
		}
	case reflect.DeepEqual(have.Interface(), next.Interface()):
	case n.IsScalar() && earlier[0].IsScalar() && !secret.MayBePastedInto(key):
		d.problems.Errorf(n.Pos, "%s is %q here, but %q at %s; keep one of them", key, n.Text, earlier[0].Text, earlier[0].Pos)
	default:
		d.conflict(key, n, earlier[0])
	}
}

// conflict names the two places and not the values: a property can be a password.
func (d *decoder) conflict(key string, n, earlier *source.Node) {
	d.problems.Errorf(n.Pos, "%s has another value at %s; keep one of them", key, earlier.Pos)
}

func children(nodes []*source.Node, key string) []*source.Node {
	found := make([]*source.Node, len(nodes))
	for i, n := range nodes {
		found[i] = n.Get(key)
	}
	return found
}

func unite(have, next reflect.Value) {
	if !have.Type().Elem().Comparable() {
		for _, item := range next.Seq2() {
			known := false
			for _, other := range have.Seq2() {
				known = known || reflect.DeepEqual(item.Interface(), other.Interface())
			}
			if !known {
				have.Set(reflect.Append(have, item))
			}
		}
		return
	}
	known := reflect.MakeMap(reflect.MapOf(have.Type().Elem(), reflect.TypeFor[bool]()))
	for _, item := range have.Seq2() {
		known.SetMapIndex(item, reflect.ValueOf(true))
	}
	for _, item := range next.Seq2() {
		if !known.MapIndex(item).IsValid() {
			have.Set(reflect.Append(have, item))
		}
	}
}

// mergeNamed merges lists such as a project's zones, entry by entry.
func (d *decoder) mergeNamed(have, next reflect.Value, n *source.Node, earlier []*source.Node) {
	entries := func(lists ...*source.Node) map[string][]*source.Node {
		byName := map[string][]*source.Node{}
		for _, list := range lists {
			for _, entry := range list.Entries() {
				byName[nameOf(entry)] = append(byName[nameOf(entry)], entry)
			}
		}
		return byName
	}
	before := entries(earlier...)
	now := entries(n)
	index := map[string]int{}
	for i := range have.Len() {
		index[get(have.Index(i), "name").String()] = i
	}
	for _, item := range next.Seq2() {
		name := get(item, "name").String()
		if i, ok := index[name]; ok && len(now[name]) > 0 {
			d.merge(have.Index(i), item, now[name][0], before[name], "")
		} else {
			have.Set(reflect.Append(have, item))
		}
	}
}

// mergeTagLists unites resource tags. Giving one key different values in two
// files is a conflict, since neither file comes last.
func (d *decoder) mergeTagLists(have, next []tag.Tag, n, earlier *source.Node) []tag.Tag {
	before := tag.Set(have)
	for _, t := range next {
		values := func(tags tag.Set) []string { return sortedSet(tags.Values(t.Key)) }
		if !before.HasKey(t.Key) {
			have = append(have, t)
		} else if !slices.Equal(values(before), values(next)) {
			d.conflict("the resource tag "+t.Key, n, earlier)
		}
	}
	return have
}

// mergeTrees merges free-form values: maps key by key, lists by uniting them.
func (d *decoder) mergeTrees(nodes []*source.Node, key string) *source.Node {
	nodes = slices.DeleteFunc(nodes, (*source.Node).IsNull)
	if len(nodes) == 0 {
		return nil
	}
	merged := *nodes[0]
	merged.Fields = nil
	merged.Items = slices.Clone(merged.Items)
	done := map[string]bool{}
	for _, n := range nodes {
		if n.IsScalar() != merged.IsScalar() || n.Text != merged.Text || !n.IsScalar() && n.Kind != merged.Kind {
			d.conflict(key, n, nodes[0])
			continue
		}
		for _, item := range n.Items {
			same := func(other *source.Node) bool { return bytes.Equal(item.JSON(), other.JSON()) }
			if n != nodes[0] && !slices.ContainsFunc(merged.Items, same) {
				merged.Items = append(merged.Items, item)
			}
		}
		for _, f := range n.Fields {
			if !done[f.Key] {
				done[f.Key] = true
				f.Value = d.mergeTrees(children(nodes, f.Key), f.Key)
				merged.Fields = append(merged.Fields, f)
			}
		}
	}
	return &merged
}
