package words

import (
	"strings"
	"unicode"
)

// Shell returns text as one word of a POSIX shell, in quotes if it needs them.
func Shell(text string) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("=:._-/@+,", r)
	}
	if text != "" && !strings.ContainsFunc(text, special) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
