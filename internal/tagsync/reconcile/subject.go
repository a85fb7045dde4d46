package reconcile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/tag"
)

// subjects returns one for each of the account's resources, with the claims that are true of it.
func (s *accountState) subjects(owner string) ([]*Subject, [][]Claim) {
	subjects := make([]*Subject, len(s.resources))
	claims := make([][]Claim, len(s.resources))
	for i, r := range s.resources {
		claims[i], _ = s.cloud.settle(s.holdings[r.ID], r)
		subjects[i] = NewSubject(r)
		subjects[i].Tags, subjects[i].Underlying = s.cloud.beforeOwner(owner, r.Tags, claims[i])
	}
	link(subjects, s.related)
	return subjects, claims
}

// beforeOwner returns tags as they were before the owner's writes that still
// hold, with and without those that its rules have removed.
func (k keys) beforeOwner(owner string, tags tag.Set, claims []Claim) (earlier, underlying tag.Set) {
	var undo, takeBack []Change
	for _, claim := range claims {
		if claim.Owner != owner || !k.holds(claim, tags) {
			continue
		}
		undo = append(undo, Change{Key: claim.Key, To: claim.Before})
		if claim.Removed {
			claim.Before = nil
		}
		takeBack = append(takeBack, Change{Key: claim.Key, To: claim.Before})
	}
	if len(undo) == 0 {
		return tags, tags
	}
	earlier = k.forProvider(undo, tags).Apply(tags)
	if !slices.ContainsFunc(claims, func(c Claim) bool { return c.Removed }) {
		return earlier, earlier
	}
	return earlier, k.forProvider(takeBack, tags).Apply(tags)
}

// link gives subjects their machines and the tags of their containers, from among
// themselves and from related.
func link(subjects []*Subject, related map[string]readResult) {
	byID := make(map[string]*Subject, len(subjects))
	for id, result := range related {
		if result.err == nil {
			byID[id] = NewSubject(result.resource)
			byID[id].Outside = true
		}
	}
	for _, s := range subjects {
		byID[s.ID] = s
	}
	unreadable := func(id string) error {
		if err := related[id].err; err != nil && !errors.Is(err, provider.ErrGone) {
			return fmt.Errorf("reading %s: %w", id, err)
		}
		return nil
	}
	for _, s := range subjects {
		const maxHops = 2 // from an address to its interface, and on to the machine
		for at, hop := s, 0; at != nil && hop < maxHops && isAttached(at.Resource); hop++ {
			s.MachineErr = unreadable(at.Parent)
			if at = byID[at.Parent]; at != nil && at.Type == provider.VM {
				s.Machine = at
			}
		}
		for _, id := range s.Containers {
			s.ContainerErr = cmp.Or(s.ContainerErr, unreadable(id))
			if container := byID[id]; container != nil {
				s.ContainerTags = append(s.ContainerTags, container.Live)
			}
		}
	}
}
