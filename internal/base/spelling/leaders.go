package spelling

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Word is a key, or a value of one key.
type Word struct {
	Text string
	Uses int
	// Declared is set if the taxonomy has it, and so it is no slip.
	Declared bool
	// Values are a key's. A key that starts another is its short form if they share one.
	Values []string
}

// Leaders gives each word the index of the best established one that it is a
// spelling of, or its own: a declared one, or else the most used. Words are never
// joined through a third, and the work grows with their number, not its square.
func Leaders(words []Word) []int {
	order := make([]int, len(words))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return words[i].compare(words[j]) })
	leaders := make([]int, len(words))
	byStem := map[string]int{}
	// Two words that are alike have one of their fragments in common. It leads to
	// the leaders' places in the order.
	byFragment := map[string][]int{}
	for rank, i := range order {
		word := words[i]
		stem := Stem(word.Text)
		if leader, ok := byStem[stem]; ok && !word.Declared {
			leaders[i] = leader
			continue
		}
		fragments := word.fragments()
		best := rank
		for _, fragment := range fragments {
			for _, earlier := range byFragment[fragment] {
				if earlier < best && !word.Declared && word.resembles(words[order[earlier]]) {
					best = earlier
				}
			}
		}
		leaders[i] = order[best]
		if _, ok := byStem[stem]; !ok {
			byStem[stem] = leaders[i]
		}
		for j := 0; best == rank && j < len(fragments); j++ {
			byFragment[fragments[j]] = append(byFragment[fragments[j]], rank)
		}
	}
	return leaders
}

// compare puts the better established first, and of equals the one in lower case.
func (w Word) compare(other Word) int {
	rank := func(first bool) int {
		if first {
			return 0
		}
		return 1
	}
	if order := cmp.Or(rank(w.Declared)-rank(other.Declared), other.Uses-w.Uses); order != 0 {
		return order
	}
	return rank(w.Text == strings.ToLower(w.Text)) - rank(other.Text == strings.ToLower(other.Text))
}

const minShortForm = 3

// fragments returns the bare word, what is left of it without each character, and for a key its start.
func (w Word) fragments() []string {
	bare := Bare(w.Text)
	if !maySlip(bare) {
		return nil
	}
	all := []string{bare}
	for i, r := range bare {
		all = append(all, bare[:i]+bare[i+utf8.RuneLen(r):])
	}
	if len(w.Values) > 0 && len(bare) > minShortForm {
		all = append(all, bare[:minShortForm])
	}
	return all
}

func (w Word) resembles(other Word) bool {
	return isSlip(Bare(w.Text), Bare(other.Text)) || w.isShortFor(other) || other.isShortFor(w)
}

// isShortFor reports whether a key is the start of a one-word key that has a value in common with it.
func (w Word) isShortFor(long Word) bool {
	short := Bare(w.Text)
	if len(w.Values) == 0 || len(short) < minShortForm || !strings.HasPrefix(Bare(long.Text), short) ||
		strings.ContainsFunc(long.Text, func(r rune) bool { return !unicode.IsLetter(r) }) {
		return false
	}
	telling := map[string]bool{}
	for _, value := range w.Values {
		telling[Stem(value)] = true
	}
	return slices.ContainsFunc(long.Values, func(value string) bool {
		stem := Stem(value)
		return telling[stem] && stem != "" && stem != "true" && stem != "false"
	})
}
