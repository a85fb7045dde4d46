package reconcile

import (
	"fmt"
	"slices"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/tag"
)

// settle returns the claims that are true of r. If a write's outcome was never
// seen, r's tags tell it, and its record is returned too, settled.
func (k keys) settle(held Holding, r provider.Resource) ([]Claim, *Record) {
	claims := held.List
	if held.Resource.Incarnation != r.Incarnation {
		claims = nil // they were on an earlier resource of this name
	}
	if held.Unsettled == nil {
		return claims, nil
	}
	record := *held.Unsettled
	if record.Incarnation != r.Incarnation {
		return claims, record.vanished()
	}
	whole := k.allLanded(record.Changes, r.Tags)
	record.Changes = k.landed(record, r.Tags)
	record.Unsettled = false
	switch {
	case whole:
		record.Outcome = Applied
		record.Reason = ""
	case record.Outcome == Intended:
		record.Outcome = Failed
		record.Reason = "the run was stopped before the write was complete"
	}
	for _, change := range record.Changes {
		claims = k.withClaim(claims, change.Key, change.NewClaim)
	}
	return claims, &record
}

func (r Record) vanished() *Record {
	return &Record{Run: r.Run, Owner: r.Owner, Ref: r.Ref, Outcome: Gone}
}

func (k keys) allLanded(changes []Change, tags tag.Set) bool {
	return !slices.ContainsFunc(changes, func(c Change) bool { return !slices.Equal(k.values(tags, c.Key), c.To) })
}

// landed returns a record's changes as far as tags show them to have happened.
func (k keys) landed(record Record, tags tag.Set) []Change {
	var landed []Change
	for _, change := range record.Changes {
		switch now := k.values(tags, change.Key); {
		case slices.Equal(now, change.To) && k.isStranded(change, tags):
			// The value is in neither key. Its claim gives it back unless the move is finished.
			change.NewClaim = &Claim{Key: change.Key, Owner: record.Owner, Before: change.From}
			landed = append(landed, change)
		case slices.Equal(now, change.To):
			landed = append(landed, change)
		case k.dialect.SeveralValues() && change.isHalfway(now):
			landed = append(landed, change.stoppedAt(now, record.Owner))
		}
	}
	return landed
}

// isStranded reports that a key was removed, as a full resource needs first, and
// that the key which takes its place was not written.
func (k keys) isStranded(change Change, tags tag.Set) bool {
	return slices.ContainsFunc(change.MovesTo, func(key string) bool { return len(k.values(tags, key)) == 0 })
}

// isHalfway reports whether values lie between From and To, as they do where a
// cloud detaches one tag and attaches the next in separate calls.
func (c Change) isHalfway(values []string) bool {
	foreign := func(v string) bool { return !slices.Contains(c.From, v) && !slices.Contains(c.To, v) }
	return !slices.Equal(values, c.From) && !slices.ContainsFunc(values, foreign)
}

// stoppedAt returns the part of c that led to values. The owner keeps the key,
// so that the next run finishes the change and the first value is not lost.
func (c Change) stoppedAt(values []string, owner string) Change {
	claim := Claim{Key: c.Key, Owner: owner, Values: values, Before: c.To}
	if c.NewClaim != nil {
		claim.Before = c.NewClaim.Before
	}
	claim.Removed = c.OldClaim != nil && c.NewClaim != nil && c.OldClaim.Removed && c.NewClaim.Removed
	c.To = values
	c.NewClaim = &claim
	return c
}

// recheck holds a step against the resource and its claims as they are now. It
// returns the changes that are still to make, or why the step is stale.
func (k keys) recheck(step Step, owner string, tags tag.Set, claims []Claim) (todo []Change, stale string) {
	for _, change := range step.Changes {
		now := k.values(tags, change.Key)
		claim := k.claim(claims, change.Key)
		switch {
		case slices.Equal(now, change.To):
			continue
		case change.isHalfway(now) && claim.equal(change.stoppedAt(now, owner).NewClaim):
			change.From, change.OldClaim = now, claim // an earlier run of this plan was stopped here
		case !slices.Equal(now, change.From):
			return nil, changedSince(change.Key, change.From, now)
		case !claim.equal(change.OldClaim):
			return nil, fmt.Sprintf("the ledger's entry for %s is not the one that was planned with", change.Key)
		}
		todo = append(todo, change)
	}
	for _, fact := range step.Given {
		if now := k.values(tags, fact.Key); len(todo) > 0 && !slices.Equal(now, fact.Values) {
			return nil, changedSince(fact.Key, fact.Values, now)
		}
	}
	return todo, ""
}

func changedSince(key string, then, now []string) string {
	return fmt.Sprintf("%s was %s, and is now %s", key, Quote(then), Quote(now))
}

// forget drops the owner's claims on those of the keys that tags no longer bear out.
func (k keys) forget(claims []Claim, owner string, keys []string, tags tag.Set) []Claim {
	for _, key := range keys {
		claim := k.claim(claims, key)
		if claim != nil && claim.Owner == owner && (!k.holds(*claim, tags) || slices.Equal(claim.Values, claim.Before)) {
			claims = k.withClaim(claims, key, nil)
		}
	}
	return claims
}

// leave makes the owner's claims on some keys idle.
func (k keys) leave(claims []Claim, owner string, keys []string) []Claim {
	for _, key := range keys {
		switch claim := k.claim(claims, key); {
		case claim == nil || claim.Owner != owner:
		case len(claim.Values) == 0:
			claims = k.withClaim(claims, key, nil)
		default:
			claims = k.withClaim(claims, key, &Claim{Key: claim.Key, Owner: owner, Values: claim.Values, Before: claim.Values})
		}
	}
	return claims
}
