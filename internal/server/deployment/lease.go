package deployment

import (
	"time"

	"github.com/tagplane/tagplane/internal/engine/lease"
	"github.com/tagplane/tagplane/internal/server/store"
)

const (
	// missedAfter is how late a deadline must be noticed to count as missed in an outage.
	missedAfter = 5 * time.Minute
	// reprieve is the least time that owners get to extend, when they could not before.
	reprieve = 24 * time.Hour
)

// nextDeadline is when the lease next changes the status, or zero.
func (r *Record) nextDeadline() time.Time {
	switch {
	case r.Status == store.Reserved, r.Status == store.Ready, r.Status == store.Updating:
		return r.ExpiresAt
	case r.ReserveOnly:
		return time.Time{} // another tool's machines may still run on its room and addresses
	case r.Status == store.Expiring && r.Blocked:
		return time.Time{} // they still run, so their owners have had no warning
	case r.isExpired():
		return r.DeleteAt
	}
	return time.Time{}
}

func (r *Record) isExpired() bool { return r.Status == store.Expiring || r.Status == store.Expired }

// IsLive reports whether the deployment is neither gone nor going.
func (r *Record) IsLive() bool {
	return r.Status != store.RollingBack && r.Status != store.Failed && r.Status != store.Deleting && r.Status != store.Deleted
}

// ApplyLease lets the lease take effect, and says how if the status changes. A
// missed deadline never deletes at once, since owners could not extend meanwhile.
func (r *Record) ApplyLease(policy *lease.Lease, now time.Time) string {
	if !Reached(r.nextDeadline(), now) {
		return ""
	}
	// Dates without LeasedAt may come from a policy that was lifted without moving them.
	if r.LeasedAt.IsZero() && r.SetTerm(r.loosened(policy, LongestTerm(policy, r.CreatedAt, r.CreatedAt).ExpiresAt), now) {
		return "its lease policy had been lifted or lengthened"
	}
	late := now.Sub(r.nextDeadline())
	switch {
	case !Reached(r.nextDeadline(), now):
		return ""
	case r.isExpired() && late > missedAfter:
		r.DeleteAt = now.Add(reprieve)
		return ""
	case r.isExpired():
		r.SetStatus(store.Deleting)
		return "the grace period ended"
	case late > missedAfter:
		r.restartGrace(now)
	}
	r.SetStatus(store.Expiring)
	return "the lease expired"
}

// restartGrace counts the grace period from now, if the lease has expired, and
// makes it no shorter than the reprieve.
func (r *Record) restartGrace(now time.Time) {
	if !r.DeleteAt.IsZero() {
		r.DeleteAt = later(r.ExpiresAt, now).Add(max(r.DeleteAt.Sub(r.ExpiresAt), reprieve))
	}
}

// SetTerm moves the dates, and reports whether that revives an expired deployment.
func (r *Record) SetTerm(term Term, now time.Time) (revived bool) {
	r.Term = term
	if r.ReserveOnly {
		r.DeleteAt = time.Time{}
	}
	revived = r.isExpired() && !Reached(r.ExpiresAt, now)
	if revived {
		r.SetStatus(store.Updating)
	}
	return revived
}

// TermAfterChange returns the dates once one policy has replaced another. They
// move only outwards.
func (r *Record) TermAfterChange(before, after *lease.Lease) Term {
	granted := r.LeasedAt
	if granted.IsZero() {
		granted = r.CreatedAt
		if before != nil && before.MaxDays != nil && !r.ExpiresAt.IsZero() {
			granted = later(granted, daysAfter(r.ExpiresAt, new(-min(*before.MaxDays, maxTermDays))))
		}
	}
	was := LongestTerm(before, r.CreatedAt, granted).ExpiresAt
	is := LongestTerm(after, r.CreatedAt, granted).ExpiresAt
	if !is.IsZero() && later(was, is).Equal(was) {
		is = r.ExpiresAt // only the grace period may have grown
	}
	return r.loosened(after, is)
}

// loosened returns the term with an expiry and a policy's grace, where they are later.
func (r *Record) loosened(policy *lease.Lease, expiry time.Time) Term {
	term := termUntil(policy, later(r.ExpiresAt, expiry))
	term.DeleteAt = later(r.DeleteAt, term.DeleteAt)
	return term
}

// Within returns the term cut to what a policy allows now, with a day's notice.
func (t Term) Within(policy *lease.Lease, created, now time.Time) Term {
	notice := now.Add(reprieve)
	t.ExpiresAt = earliest(t.ExpiresAt, later(LongestTerm(policy, created, now).ExpiresAt, notice))
	t.DeleteAt = earliest(t.DeleteAt, later(termUntil(policy, t.ExpiresAt).DeleteAt, notice))
	return t
}

// Resume readies a restored deployment for the clouds, which have moved on. Its
// lease may have been extended since the backup, so its grace period starts anew,
// and machines that were started again are stopped again before they are deleted.
func (r *Record) Resume(now time.Time) {
	if !r.IsLive() {
		return
	}
	r.restartGrace(now)
	if Reached(r.ExpiresAt, now) && r.Status != store.Provisioning {
		r.SetStatus(store.Expiring)
	}
}

// later returns the later of two times, of which zero means never.
func later(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && a.After(b) {
		return a
	}
	return b
}

// Equal reports whether two terms have the same dates.
func (t Term) Equal(u Term) bool {
	return t.ExpiresAt.Equal(u.ExpiresAt) && t.DeleteAt.Equal(u.DeleteAt)
}
