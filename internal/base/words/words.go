// Package words puts numbers and lists into English.
package words

import (
	"strconv"
	"strings"
)

// Number writes n with a comma between thousands.
func Number[N ~int | ~int64](n N) string {
	text := strconv.FormatInt(int64(n), 10)
	for at := len(text) - 3; at > 0 && text[at-1] != '-'; at -= 3 {
		text = text[:at] + "," + text[at:]
	}
	return text
}

// Count returns "1 zone" or "1,200 zones".
func Count[N ~int | ~int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Number(n) + " " + Plural(noun)
}

// Plural returns the plural of a regular noun.
func Plural(noun string) string {
	switch {
	case strings.HasSuffix(noun, "s"), strings.HasSuffix(noun, "x"):
		return noun + "es"
	case strings.HasSuffix(noun, "y") && !strings.HasSuffix(noun, "ay") && !strings.HasSuffix(noun, "ey"):
		return strings.TrimSuffix(noun, "y") + "ies"
	}
	return noun + "s"
}

// A puts "a" or "an" before a noun, going by its first letter.
func A(noun string) string {
	if noun != "" && strings.ContainsRune("aeiou", rune(noun[0])) {
		return "an " + noun
	}
	return "a " + noun
}

// All returns "a, b and c".
func All(items []string) string { return join(items, " and ") }

// Any returns "a, b or c".
func Any(items []string) string { return join(items, " or ") }

// Some is All for a list that may be long: "a, b and 12 more".
func Some(items []string, most int) string {
	if len(items) <= most+1 {
		return All(items)
	}
	return strings.Join(items[:most], ", ") + " and " + Number(len(items)-most) + " more"
}

func join(items []string, last string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + last + items[len(items)-1]
}
