package rules

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/tagsync/gardener"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
	"github.com/tagplane/tagplane/tag"
	"github.com/tagplane/tagplane/tag/dialect"
)

// check finds what is wrong without asking a cloud.
func (rs *Rules) check(problems *diag.List) {
	wellRead := problems.Err() == nil // a broken select would seem to select all
	demands := make([][]reconcile.Demand, len(rs.list))
	for i, r := range rs.list {
		// What only some types refuse or change shows in the plan.
		d := dialectOf(r.account).Lenient()
		r.checkKeys(d, problems)
		rs.checkTags(r.defaults, d, problems)
		if set, ok := rs.checkTags(r.set, d, problems); ok {
			r.checkRemovals(d, set, problems)
			demands[i] = r.demands(d, set, r.remove)
		}
	}
	if wellRead {
		rs.checkAgreement(demands, problems)
		rs.checkRenames(problems)
	}
}

func (rs *Rules) checkTags(tags []located, d dialect.Dialect, problems *diag.List) (_ tag.Set, ok bool) {
	rendered, err := rs.render(tags, d)
	if refused, ok := errors.AsType[*dialect.RefusedError](err); ok {
		for _, note := range refused.Reasons {
			problems.Errorf(tags[note.Index].pos, "%s", note.Message)
		}
	}
	for _, note := range rendered.Warnings {
		problems.Warningf(tags[note.Index].pos, "%s", note.Message)
	}
	return rendered.Tags, err == nil
}

// checkRenames refuses to write a key that a rename takes away, which no apply would settle.
func (rs *Rules) checkRenames(problems *diag.List) {
	type accountKey struct{ account, key string }
	keyIn := func(r rule, key string) accountKey {
		return accountKey{r.account.Name, dialectOf(r.account).FoldKey(key)}
	}
	renamed := map[accountKey]located{}
	for _, r := range rs.list {
		for _, entry := range r.renames {
			for _, from := range entry.from {
				if keyIn(r, from.Key) != keyIn(r, entry.to.Key) {
					renamed[keyIn(r, from.Key)] = entry.to
				}
			}
		}
	}
	for _, r := range rs.list {
		for _, t := range r.written() {
			if to, ok := renamed[keyIn(r, t.Key)]; ok {
				problems.Errorf(t.pos, "this writes the key %q, which the rename at %s moves to %q", t.Key, to.pos, to.Key)
			}
		}
	}
}

// checkAgreement finds the rules that disagree whatever the cloud holds: they
// select alike, or one of them selects all. Demands has an entry for each rule.
func (rs *Rules) checkAgreement(demands [][]reconcile.Demand, problems *diag.List) {
	type subject struct{ account, selection, key string }
	type wish struct {
		reconcile.Demand
		rule int
	}
	first := map[subject]wish{}
	selections := make([]string, len(rs.list))
	all := rule{}.selection()
	for i, r := range slices.Backward(rs.list) {
		selections[i] = r.selection()
		for _, demand := range demands[i] {
			first[subject{r.account.Name, selections[i], dialectOf(r.account).FoldKey(demand.Key)}] = wish{demand, i}
		}
	}
	for i, r := range rs.list {
		for _, demand := range demands[i] {
			for _, selection := range []string{selections[i], all} {
				other, ok := first[subject{r.account.Name, selection, dialectOf(r.account).FoldKey(demand.Key)}]
				if ok && !slices.Equal(other.Values, demand.Values) {
					problems.Add(disagreement(r, rs.list[other.rule], clash{other.Demand, demand}, "the resources that both select"))
					break
				}
			}
		}
	}
}

// selection is equal for rules whose select is written alike.
func (r rule) selection() string {
	return fmt.Sprintf("%q %q %q %#v", r.query.Types, r.query.Scope, r.projects, r.tags)
}

func (r rule) checkKeys(d dialect.Dialect, problems *diag.List) {
	for _, t := range slices.Concat(r.written(), r.removed()) {
		switch written := d.SanitizeKey(t.Key); {
		case strings.ContainsRune(t.Key+t.Value, 0):
			problems.Errorf(t.pos, "a tag cannot hold a NUL character")
		case d.Reserves(t.Key) && !slices.Contains(r.set, t) && !slices.Contains(r.defaults, t): // rendering refuses those
			problems.Errorf(t.pos, "%s keeps the key %q for itself", d.Name(), t.Key)
		case isStandard(d, t.Key) || isStandard(d, written):
			problems.Errorf(t.pos, "%s is one of tagplane's standard tags, which rules never change", t.Key)
		case isGardeners(t.Key, nil) || isGardeners(written, nil):
			problems.Errorf(t.pos, "%s tells Gardener what it owns, and rules never change it", t.Key)
		}
	}
}

// isStandard also knows the standard tags as the cloud spells them.
func isStandard(d dialect.Dialect, key string) bool {
	prefix := strings.TrimSuffix(d.SanitizeKey(tag.StandardPrefix+"x"), "x")
	return tag.IsStandard(key) || strings.HasPrefix(strings.ToLower(key), prefix)
}

// isGardeners also knows the keys with slashes, as in kubernetes.io/cluster/ID,
// that Gardener uses where the cloud allows them.
func isGardeners(key string, tags tag.Set) bool {
	return gardener.IsOwnershipKey(strings.ReplaceAll(key, "/", "-"), tags)
}

func (r rule) checkRemovals(d dialect.Dialect, set tag.Set, problems *diag.List) {
	for _, t := range r.remove {
		written := d.SanitizeKey(t.Key)
		isSet := func(key string) bool {
			return slices.ContainsFunc(set, func(s tag.Tag) bool { return d.FoldKey(s.Key) == d.FoldKey(key) })
		}
		switch {
		case isSet(t.Key):
			problems.Errorf(t.pos, "the rule both sets and removes %q", t.Key)
		case d.FoldKey(written) != d.FoldKey(t.Key) && !isSet(written):
			problems.Warningf(t.pos, "remove takes a key as the cloud spells it; on %s, tagplane writes %q as %q", d.Name(), t.Key, written)
		}
	}
}
