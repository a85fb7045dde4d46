package deployment

import (
	"time"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/engine/lease"
)

// maxTermDays keeps every date in years of four digits.
const maxTermDays = 1000 * 365

// Term is when a deployment's lease takes effect. A zero time means never.
type Term struct {
	// ExpiresAt is when its machines are powered off.
	ExpiresAt time.Time `json:"expiresAt,omitzero"`
	// DeleteAt is the end of the grace period.
	DeleteAt time.Time `json:"deleteAt,omitzero"`
}

// LongestTerm is the longest that a lease allows, now, for a deployment made at created.
func LongestTerm(l *lease.Lease, created, now time.Time) Term {
	if l == nil {
		return Term{}
	}
	return termUntil(l, earliest(daysAfter(now, l.MaxDays), daysAfter(created, l.MaxTotalDays)))
}

func termUntil(l *lease.Lease, expiry time.Time) Term {
	if l == nil || expiry.IsZero() {
		return Term{ExpiresAt: expiry}
	}
	return Term{expiry, daysAfter(expiry, l.GraceDays)}
}

// Extended returns the term with more days, counted from now if it has run out.
// For 0 days it returns the longest that the lease allows.
func (t Term) Extended(l *lease.Lease, created, now time.Time, days int64) (Term, error) {
	if t.ExpiresAt.IsZero() {
		return t, apitypes.Refused.Errorf("it never expires, so there is nothing to extend")
	}
	from := t.ExpiresAt
	longest := LongestTerm(l, created, now)
	if from.Before(now) {
		from = now
	}
	wanted := longest
	if days > 0 {
		wanted = termUntil(l, daysAfter(from, &days))
	}
	limit := longest.ExpiresAt
	switch {
	case limit.IsZero() && wanted.ExpiresAt.Year() < 9000:
		return wanted, nil
	case limit.IsZero():
		return t, apitypes.Invalid.Errorf("%d more days is too far off", days)
	case limit.After(from) && !wanted.ExpiresAt.After(limit):
		return wanted, nil
	case limit.Equal(daysAfter(created, l.MaxTotalDays)):
		return t, apitypes.Refused.Errorf("its lease allows %d days in all, which end at %s", *l.MaxTotalDays, Stamp(limit))
	}
	return t, apitypes.Refused.Errorf("the lease can be extended to %s at the latest (%d days at a time)", Stamp(limit), *l.MaxDays)
}

func daysAfter(t time.Time, days *int64) time.Time {
	if days == nil {
		return time.Time{}
	}
	return t.AddDate(0, 0, int(min(*days, maxTermDays)))
}

// earliest returns the earliest of the times that are not zero.
func earliest(times ...time.Time) (first time.Time) {
	for _, t := range times {
		if !t.IsZero() && (first.IsZero() || t.Before(first)) {
			first = t
		}
	}
	return first
}

// Reached reports whether a time that is not zero has come.
func Reached(t, now time.Time) bool { return !t.IsZero() && !t.After(now) }

// Stamp words a time for a message.
func Stamp(t time.Time) string { return t.Format(time.RFC3339) }
