package dialect

import (
	"fmt"
	"slices"
)

// settle decides between the entries that share a key.
func (r *renderer) settle(rivals []int) {
	if len(rivals) == 1 {
		return
	}
	if r.severalValues {
		// A cloud that folds keys has one spelling of each.
		for _, i := range rivals {
			entry := &r.entries[i]
			entry.Written.Key = r.entries[rivals[0]].Written.Key
		}
		return
	}
	winner := r.entries[r.winner(rivals)]
	renamed := map[string]string{} // by value, so that a repeated tag stays one tag
	for _, i := range rivals {
		entry := &r.entries[i]
		if entry.Written.Value == winner.Written.Value {
			entry.Written = winner.Written
			continue
		}
		if r.OnCollision == Suffix {
			if renamed[entry.Written.Value] == "" {
				renamed[entry.Written.Value] = r.freeKey(i)
			}
			entry.Written.Key = renamed[entry.Written.Value]
		} else {
			entry.Written = winner.Written
			entry.Dropped = true
		}
		r.reportCollision(i, winner)
	}
}

func (r *renderer) winner(rivals []int) int {
	protected := slices.DeleteFunc(slices.Clone(rivals), func(i int) bool { return !r.protects(r.entries[i].Given) })
	if len(protected) > 0 {
		rivals = protected
	}
	if r.OnCollision == Suffix || r.OnCollision == Refuse {
		return rivals[0]
	}
	return rivals[len(rivals)-1]
}

// freeKey returns a key that ends in the hash of the entry's given key. If that
// is taken too, as when one key is given three times, the value joins the hash.
func (r *renderer) freeKey(i int) string {
	entry := r.entries[i]
	text := entry.Given.Key
	for attempt := 1; ; attempt++ {
		key := r.spellKey(entry.Written.Key, entry.Given.Key, digest(text))
		if folded := r.FoldKey(key); r.byKey[folded] == nil {
			r.byKey[folded] = []int{i}
			return key
		}
		text = fmt.Sprintf("%s=%s#%d", entry.Given.Key, entry.Given.Value, attempt)
	}
}

func (r *renderer) reportCollision(i int, winner Entry) {
	loser := r.entries[i]
	clash := fmt.Sprintf("on %s, %s and %s share the key %s",
		r.name, quote(loser.Given), quote(winner.Given), quoteText(winner.Written.Key))
	outranked := r.protects(winner.Given) && !r.protects(loser.Given)
	switch {
	case outranked && loser.Dropped:
		r.warnf(Collision, i, "%s; %s is protected and wins", clash, quote(winner.Given))
	case outranked:
		r.warnf(Collision, i, "%s; %s is protected and wins, and the other becomes %s",
			clash, quote(winner.Given), quoteText(loser.Written.Key))
	case r.OnCollision == Refuse:
		r.refusals = append(r.refusals, notef(Collision, i, "%s; rename or remove one of them, or set onCollision", clash))
	case loser.Dropped:
		r.warnf(Collision, i, "%s; %s is written last and wins", clash, quote(winner.Given))
	}
}
