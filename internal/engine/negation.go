package engine

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// checkNegations warns of each hard negation that a slip has disarmed. Such a
// request is placed, and perhaps just where it must not be.
func (d *Decision) checkNegations(site *Site, visible func(tag.Tag) bool) {
	check := func(resource string, list tag.Constraints) {
		for i := range list {
			c := &list[i]
			if !c.Not || c.Soft {
				continue
			}
			for _, t := range c.Tags() {
				meant := site.meant.lookUp(site.Index, t, c.KeyOnly())
				at := slices.IndexFunc(meant, func(t tag.Tag) bool { return visible == nil || visible(t) })
				if at < 0 {
					continue
				}
				const format = "%q keeps nothing out, because nothing has the tag %q; did you mean %q?"
				respelling := placement.Respelling{From: t, To: meant[at], Places: []diag.Pos{c.Pos}, InProject: resource == ""}
				mended := placement.Resource{Constraints: list[i : i+1]}.Respelt([]placement.Respelling{respelling}).Constraints[0]
				remarks := len(d.Remarks)
				problem := diag.Warningf(c.Pos, format, c, t, mended).WithCode(placement.MisspeltNegation)
				d.note(Placing, resource, problem.WithSlip(t.String(), meant[at].String()))
				if len(d.Remarks) > remarks {
					d.MisspeltNegations = append(d.MisspeltNegations, respelling)
				}
			}
		}
	}
	for i := range d.Request.Resources {
		if r := &d.Request.Resources[i]; d.Result.Resources[i].Status != placement.Skipped {
			r.ConstraintLists(func(list tag.Constraints) { check(r.ID.Name, list) })
		}
	}
	for _, class := range [...]placement.Class{placement.OnCompute, placement.OnNetwork, placement.OnStorage} {
		check("", class.Imposed(d.Request.Project))
	}
}

// meantCache remembers placement.Index.Meant, which is too slow for every decision.
type meantCache struct {
	known sync.Map // meantKey to []tag.Tag
	size  atomic.Int64
}

type meantKey struct {
	tag     tag.Tag
	keyOnly bool
}

func (c *meantCache) lookUp(index *placement.Index, t tag.Tag, keyOnly bool) []tag.Tag {
	const maxCached = 10_000
	if meant, found := c.known.Load(meantKey{t, keyOnly}); found {
		return meant.([]tag.Tag)
	}
	meant := index.Meant(t, keyOnly)
	if c.size.Add(1) <= maxCached {
		c.known.Store(meantKey{t, keyOnly}, meant)
	}
	return meant
}
