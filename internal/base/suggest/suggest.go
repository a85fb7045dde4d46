// Package suggest finds the name that a user probably meant.
package suggest

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"
)

// Nearest returns the candidate closest to word, if one is close enough to be
// a slip of the hand: about one edit in three characters, with letter case
// free. Ties go to the smaller name. It never returns word itself.
func Nearest(word string, candidates iter.Seq[string]) (nearest string, ok bool) {
	folded := strings.ToLower(word)
	length := utf8.RuneCountInString(folded)
	least := min(max(length/3, 1), 5)
	for candidate := range candidates {
		if gap := utf8.RuneCountInString(candidate) - length; candidate == word || max(gap, -gap) > least {
			continue
		}
		d := Distance(folded, strings.ToLower(candidate))
		if d < length && (d < least || d == least && (!ok || candidate < nearest)) {
			nearest = candidate
			least = d
			ok = true
		}
	}
	return nearest, ok
}

// Hint returns `; did you mean "x"?` to end a message with, or "".
func Hint(word string, candidates []string) string {
	if nearest, ok := Nearest(word, slices.Values(candidates)); ok {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	return ""
}

// HintOrList is Hint, but names the candidates when none is near.
func HintOrList(word string, candidates []string) string {
	const most = 16
	if hint := Hint(word, candidates); hint != "" || len(candidates) == 0 {
		return hint
	}
	list := "; choose from " + strings.Join(candidates[:min(len(candidates), most)], ", ")
	if len(candidates) > most {
		list += fmt.Sprintf(" and %d more", len(candidates)-most)
	}
	return list
}

// Distance counts the characters to insert, delete, replace or swap with a
// neighbour to turn a into b. Only the first 256 of each are compared.
func Distance(a, b string) int {
	const longest = 256
	x := []rune(a)
	y := []rune(b)
	x = x[:min(len(x), longest)]
	y = y[:min(len(y), longest)]
	var rows [3][longest + 1]uint16
	older := &rows[0]
	previous := &rows[1]
	row := &rows[2]
	for j := range len(y) + 1 {
		previous[j] = uint16(j)
	}
	for i := range x {
		row[0] = uint16(i + 1)
		for j := range y {
			replace := previous[j]
			if x[i] != y[j] {
				replace++
			}
			row[j+1] = min(replace, previous[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && x[i] == y[j-1] && x[i-1] == y[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
		older, previous, row = previous, row, older
	}
	return int(previous[len(y)])
}
