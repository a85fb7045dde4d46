package rules

import (
	"fmt"
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/spelling"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
	"github.com/tagplane/tagplane/tag"
	"github.com/tagplane/tagplane/tag/dialect"
)

// move is all that renames bring to one key of a resource.
type move struct {
	rule *boundRule
	to   string
	// from are the old keys that the resource has.
	from []string
	// values are what the keys agree on, and disagreement words it if they do not.
	values       []string
	disagreement string
	// origin is the first key that had a value.
	origin string
}

type moves []*move

func (ms moves) into(d dialect.Dialect, key string) *move {
	for _, m := range ms {
		if sameKey(d, m.to, key) {
			return m
		}
	}
	return nil
}

// view returns tags with the new keys beside the old, for other rules to select by.
func (ms moves) view(d dialect.Dialect, tags tag.Set) tag.Set {
	for _, m := range ms {
		if m.disagreement == "" {
			tags = withValues(d, slices.Clone(tags), m.to, m.values)
		}
	}
	return tags
}

// moves works out the renames of the rules that select the resource.
func (v *verdict) moves(candidates []*boundRule) (all moves, err error) {
	for _, r := range candidates {
		if len(r.renames) == 0 || !r.matcher.Matches(v.subject.Tags) {
			continue
		}
		v.selectedBy(r)
		for _, entry := range r.renames {
			to := v.typed.SanitizeKey(entry.to.Key)
			m := all.into(v.dialect, to)
			if m == nil {
				m = &move{rule: r, to: to}
				all = append(all, m)
			}
			v.gather(m, entry)
		}
	}
	all = slices.DeleteFunc(all, func(m *move) bool { return m.origin == "" })
	for i, m := range all {
		for _, other := range all[:i] {
			if at := slices.IndexFunc(m.from, func(key string) bool { return slices.Contains(other.from, key) }); at >= 0 {
				return nil, diag.Errorf(m.rule.pos, "two renames disagree on the key %q of %s %s: %q moves it to %q, and %q (%s) to %q",
					m.from[at], v.subject.Type, v.subject.Name, m.rule.name, m.to, other.rule.name, other.rule.pos, other.to)
			}
		}
	}
	return all, nil
}

// gather adds the values of one rename's keys to a move. The new key counts as one
// of them, unless its value is one that the owner's other rules wrote.
func (v *verdict) gather(m *move, entry rename) {
	s := v.subject
	v.want.Reads = append(v.want.Reads, m.to)
	v.offer(m, entry, m.to, valuesOf(v.dialect, s.Underlying, m.to))
	for _, from := range entry.from {
		v.want.Reads = append(v.want.Reads, from.Key)
		if sameKey(v.dialect, from.Key, m.to) {
			if from.Key != m.to && s.Live.HasKey(from.Key) {
				v.notef("%s ignores the case of keys and keeps the first spelling, so %q stays, and counts as %q", v.dialect.Name(), from.Key, m.to)
			}
			continue
		}
		values := valuesOf(v.dialect, s.Live, from.Key)
		if len(values) == 0 { // a run may have been stopped between its removal and the new key
			values = valuesOf(v.dialect, s.Underlying, from.Key)
		}
		known := slices.ContainsFunc(m.from, func(key string) bool { return sameKey(v.dialect, key, from.Key) })
		if len(values) > 0 && !known {
			m.from = append(m.from, from.Key)
			v.offer(m, entry, from.Key, values)
		}
	}
}

// offer gives a move what one key's values become.
func (v *verdict) offer(m *move, entry rename, key string, values []string) {
	if len(values) == 0 {
		return
	}
	var moved tag.Set
	for _, value := range values {
		if value == v.dialect.FoldValue(v.dialect.Sanitize(tag.Tag{Key: key})) {
			value = "" // vSphere names a key alone like its category
		}
		// A value that the resource holds is one that its type takes.
		next := tag.Tag{Key: m.to, Value: value}
		if mapped, ok := entry.values[value]; ok || value == "" {
			next = v.typed.Sanitize(tag.Tag{Key: m.to, Value: mapped})
		}
		moved = append(moved, next)
	}
	switch values = valuesOf(v.dialect, moved, m.to); {
	case m.origin == "" || m.origin == key && len(entry.values) > 0:
		m.origin = key
		m.values = values
	case m.origin != key && !slices.Equal(values, m.values):
		m.disagreement = fmt.Sprintf("%s makes it %s, and %s makes it %s; both stay", m.origin, reconcile.Quote(m.values), key, reconcile.Quote(values))
	}
}

// addMove lays a move under what the other verbs want of its keys.
func (v *verdict) addMove(m *move) {
	conflict := func(rule, reason string) {
		v.want.Conflicts = append(v.want.Conflicts, reconcile.Finding{Key: m.to, Rule: rule, Reason: reason})
	}
	if m.disagreement != "" {
		conflict(m.rule.name, m.disagreement)
		return
	}
	if len(m.from) == 0 && slices.Equal(m.values, valuesOf(v.dialect, v.subject.Underlying, m.to)) {
		return
	}
	moved := reconcile.Demand{Key: m.to, Values: m.values, Overwrite: true, Stays: true, Rule: m.rule.name}
	switch at := indexOf(v.dialect, v.want.Demands, m.to); {
	case at < 0:
		v.want.Demands = append(v.want.Demands, moved)
	case len(v.want.Demands[at].Values) == 0:
		conflict(m.rule.name, fmt.Sprintf("%q removes the key that %s would move to", v.want.Demands[at].Rule, m.origin))
		return
	case slices.Equal(v.want.Demands[at].Values, m.values):
		v.want.Demands[at] = moved
	case v.want.Demands[at].Overwrite:
		v.want.Demands[at].Replaces = m.values
	default:
		wanted := v.want.Demands[at]
		conflict(wanted.Rule, fmt.Sprintf("someone else set %s as %s; %s needs overwrite: true",
			reconcile.Quote(m.values), m.origin, reconcile.Quote(wanted.Values)))
		v.want.Demands[at] = moved
	}
	for _, key := range m.from {
		v.want.Demands = slices.DeleteFunc(v.want.Demands, func(d reconcile.Demand) bool { return sameKey(v.dialect, d.Key, key) })
		v.want.Demands = append(v.want.Demands, reconcile.Demand{Key: key, Rule: m.rule.name, MovesTo: []string{m.to}})
	}
}

// asRename marks a rule's set and remove as a rename where they are one: it removes
// the tag that selected the resource, or one that a new tag is a spelling of.
func (v *verdict) asRename(r *boundRule, demands []reconcile.Demand) []reconcile.Demand {
	if len(r.set) == 0 || len(r.remove) == 0 {
		return demands
	}
	marked := demands
	cloned := false
	for _, old := range v.subject.Tags {
		removal := indexOf(v.dialect, demands, old.Key)
		if removal < 0 || len(demands[removal].Values) > 0 {
			continue
		}
		sameValue := func(value string) bool { return value != "" && spelling.Stem(value) == spelling.Stem(old.Value) }
		for i, demand := range demands {
			if len(demand.Values) == 0 ||
				!r.matcher.Requires(old) && !spelling.Alike(old.Key, demand.Key) && !slices.ContainsFunc(demand.Values, sameValue) {
				continue
			}
			if !cloned {
				marked = slices.Clone(demands)
				cloned = true
			}
			marked[i].Stays = true
			if !slices.Contains(marked[removal].MovesTo, demand.Key) {
				marked[removal].MovesTo = append(marked[removal].MovesTo, demand.Key)
			}
		}
	}
	return marked
}
