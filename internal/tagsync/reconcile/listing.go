package reconcile

import (
	"context"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/provider"
)

// listing collects resources, each once.
type listing struct {
	// keep, if set, leaves out the resources that it returns false for.
	keep      func(provider.Resource) bool
	resources []provider.Resource
	seen      map[string]bool
	gaps      []provider.Gap
}

func (l *listing) list(ctx context.Context, c *cloud, queries []provider.Query, count func(int)) error {
	if c.err != nil {
		return c.err
	}
	if l.seen == nil {
		l.seen = map[string]bool{}
	}
	for _, q := range mergeQueries(queries) {
		q.OnGap = l.addGap
		for page, err := range c.List(ctx, q) {
			if err != nil {
				return err
			}
			for _, r := range page {
				if !l.seen[r.ID] && (l.keep == nil || l.keep(r)) {
					l.seen[r.ID] = true
					l.resources = append(l.resources, r)
				}
			}
			count(len(page))
		}
	}
	return nil
}

// addGap keeps one gap of a kind, though each region may report it.
func (l *listing) addGap(gap provider.Gap) {
	if !slices.ContainsFunc(l.gaps, func(g provider.Gap) bool { return g.What == gap.What && g.Inherent == gap.Inherent }) {
		l.gaps = append(l.gaps, gap)
	}
}

// mergeQueries returns one query for each scope, without those that a query
// for the whole account covers. Scopes are not widened, since the credentials
// may reach no further.
func mergeQueries(queries []provider.Query) []provider.Query {
	var merged []provider.Query
	for _, q := range queries {
		i := slices.IndexFunc(merged, func(m provider.Query) bool { return strings.EqualFold(m.Scope, q.Scope) })
		switch {
		case i < 0:
			merged = append(merged, provider.Query{Types: slices.Clone(q.Types), Scope: q.Scope})
		case len(q.Types) == 0:
			merged[i].Types = nil
		default:
			for _, t := range q.Types {
				if !merged[i].Wants(t) {
					merged[i].Types = append(merged[i].Types, t)
				}
			}
		}
	}
	i := slices.IndexFunc(merged, func(m provider.Query) bool { return m.Scope == "" })
	if i < 0 {
		return merged
	}
	whole := merged[i]
	return slices.DeleteFunc(merged, func(m provider.Query) bool {
		uncovered := slices.ContainsFunc(m.Types, func(t provider.Type) bool { return !whole.Wants(t) })
		return m.Scope != "" && !uncovered && (len(m.Types) > 0 || len(whole.Types) == 0)
	})
}
