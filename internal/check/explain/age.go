package explain

import (
	"fmt"
	"time"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/inventory"
)

// Age warns of requests that the inventory is older or newer than. written is
// when its file was, which a checkout makes too late; then the newest request
// that the import saw still tells.
func Age(inv *inventory.Inventory, written time.Time, requests []Request) (warnings diag.List) {
	// The estate seldom changes within an hour, and clocks differ by less than a minute.
	const sameEstate, skew = time.Hour, time.Minute
	seen := written
	for _, from := range inv.Imports {
		if last, err := time.Parse(time.RFC3339, from.LastRequest); err == nil && (seen.IsZero() || last.Before(seen)) {
			seen = last
		}
	}
	var older, newer int
	var longest time.Duration
	for _, r := range requests {
		switch age := written.Sub(r.At); {
		case r.At.IsZero() || seen.IsZero():
		case r.At.After(seen.Add(skew)):
			older++
		case age > sameEstate:
			newer++
			longest = max(longest, age)
		}
	}
	subject := func(n int) string {
		if len(requests) == 1 {
			return "the request"
		}
		return fmt.Sprintf("%s of the %s requests", words.Number(n), words.Number(len(requests)))
	}
	if older > 0 {
		warnings.Warningf(diag.Pos{}, "the inventory is older than %s; import again, as the estate may have changed in between", subject(older))
	}
	if by := "by"; newer > 0 {
		if newer > 1 {
			by = "by up to"
		}
		warnings.Warningf(diag.Pos{}, "the inventory is newer than %s, %s %s; the estate may have changed since", subject(newer), by, Span(longest))
	}
	return warnings
}

// Span words a length of time in its largest unit of which there are at least two.
func Span(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d >= 2*day:
		return words.Count(int(d/day), "day")
	case d >= 2*time.Hour:
		return words.Count(int(d/time.Hour), "hour")
	}
	return words.Count(int(d/time.Minute), "minute")
}
