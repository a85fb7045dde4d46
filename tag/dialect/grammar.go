package dialect

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"unicode"
	"unicode/utf8"
)

// grammar is the rule for a key or for a value.
type grammar struct {
	max   int
	lower bool
	// allows is nil if every character is allowed.
	allows func(rune) bool
	// finish, if set, mends the ends of a text whose characters are all allowed.
	finish func(string) string
}

// spell makes text follow the grammar, and appends suffix. What is too long
// and has no suffix ends in the hash of given.
func (g grammar) spell(text, given, suffix string) string {
	text = strings.Map(g.replace, strings.ToValidUTF8(text, "_"))
	if g.finish != nil {
		text = g.finish(text)
	}
	if suffix == "" {
		if utf8.RuneCountInString(text) <= g.max {
			return text
		}
		suffix = digest(given)
	}
	if text == "" {
		return suffix
	}
	return firstRunes(text, g.max-len(suffix)-1) + "-" + suffix
}

func (g grammar) replace(r rune) rune {
	if g.lower {
		r = unicode.ToLower(r)
	}
	if g.allows != nil && !g.allows(r) {
		return '_'
	}
	return r
}

// digest is the first 8 hex digits of the SHA-256 of text.
func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:4])
}

func firstRunes(text string, n int) string {
	for i := range text {
		if n == 0 {
			return text[:i]
		}
		n--
	}
	return text
}

// cutDNSPrefix splits a label's key after its first slash. What comes before
// is a prefix only if it is a DNS name, because _ cannot mend one; otherwise
// the whole key is the name.
func cutDNSPrefix(key, given string) (prefix, name string) {
	const maxPrefix = 253
	prefix, name, found := strings.Cut(key, "/")
	if !found || !isDNSName(prefix) {
		return "", key
	}
	if len(prefix) > maxPrefix {
		suffix := "-" + digest(given)
		prefix = strings.TrimSuffix(prefix[:maxPrefix-len(suffix)], ".") + suffix
	}
	return strings.ToLower(prefix) + "/", name
}

func isDNSName(text string) bool {
	for label := range strings.SplitSeq(text, ".") {
		foreign := strings.ContainsFunc(label, func(r rune) bool { return r != '-' && !isASCIIAlphanumeric(r) })
		if label == "" || foreign || trimToAlphanumeric(label) != label {
			return false
		}
	}
	return true
}

func trimToAlphanumeric(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return !isASCIIAlphanumeric(r) })
}

func startWithLetter(text string) string {
	if first, _ := utf8.DecodeRuneInString(text); !unicode.IsLetter(first) {
		return "x" + text
	}
	return text
}

func replaceLeadingDigit(text string) string {
	if first, size := utf8.DecodeRuneInString(text); unicode.IsDigit(first) {
		return "_" + text[size:]
	}
	return text
}

func isASCIIAlphanumeric(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}

func oneOf(characters string) func(rune) bool {
	return func(r rune) bool { return strings.ContainsRune(characters, r) }
}

func either(classes ...func(rune) bool) func(rune) bool {
	return func(r rune) bool {
		for _, in := range classes {
			if in(r) {
				return true
			}
		}
		return false
	}
}
