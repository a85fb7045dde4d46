// Package secret is the product's one definition of a secret. Inputs,
// properties, hook payloads, pages and imports all ask it.
package secret

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// IsName reports whether a name says that its value is a secret, as apiToken,
// api_key and password2 do. It reads whole words, so tokenization is none, and a
// name that only describes a secret, such as secretName or passwordLength, is none.
func IsName(name string) bool {
	if !hasStem(name) {
		return false
	}
	words := split(name)
	for i, word := range words {
		previous := ""
		if i > 0 {
			previous = words[i-1]
		}
		rest := words[i+1:]
		if namesSecret(previous, word, rest) && !describes(rest) {
			return true
		}
	}
	return false
}

// IsDeclared reports whether a schema's format keyword declares a secret.
func IsDeclared(format string) bool { return strings.EqualFold(format, "password") }

// IsValue reports whether a text holds a secret whatever its name: a value that
// Aria encrypted, a private key, or an address with a password in it.
func IsValue(text string) bool { return valuePattern().MatchString(text) }

var valuePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\(\((secret|sensitive)|PRIVATE KEY-----|://[^/\s:@]+:[^/\s@]+@`)
})

// MayBePastedInto reports whether an inventory's field is one that a secret gets
// into by mistake. A message has more readers than the file, so it does not
// repeat such a field's value.
func MayBePastedInto(field string) bool {
	return slices.Contains([]string{"endpoint", "blobEndpoint", "url", "script"}, field) || strings.HasSuffix(field, "Env")
}

// hasStem rules out most names without allocating: every key of every map that
// a template builds comes this way.
func hasStem(name string) bool {
	for i := range len(name) {
		var stems []string
		switch name[i] | ('a' - 'A') {
		case 'c':
			stems = []string{"cred", "connection"}
		case 'k':
			stems = []string{"key"}
		case 'p':
			stems = []string{"pass", "pw", "psk"}
		case 's':
			stems = []string{"secret"}
		case 't':
			stems = []string{"token"}
		}
		for _, stem := range stems {
			if len(name)-i >= len(stem) && strings.EqualFold(name[i:i+len(stem)], stem) {
				return true
			}
		}
	}
	return false
}

// split returns a name's words in lower case. Digits and punctuation separate
// words, and so does a change of case: DBPassword2 is db and password.
func split(name string) []string {
	var words []string
	for _, part := range strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) }) {
		letters := []rune(part)
		start := 0
		for i := 1; i < len(letters); i++ {
			endsAcronym := i+1 < len(letters) && unicode.IsLower(letters[i+1])
			if unicode.IsUpper(letters[i]) && (unicode.IsLower(letters[i-1]) || endsAcronym) {
				words = append(words, strings.ToLower(string(letters[start:i])))
				start = i
			}
		}
		words = append(words, strings.ToLower(string(letters[start:])))
	}
	return words
}

var (
	// nouns name a secret, also at the end of a longer word such as apitoken.
	nouns = []string{
		"password", "passwords", "passwd", "passphrase", "passcode", "pwd", "psk",
		"secret", "secrets", "token", "credential", "credentials", "creds", "connectionstring",
	}
	// keyKinds make a key a secret one. Other keys are public, or a map's.
	keyKinds = []string{
		"api", "private", "priv", "secret", "access", "license", "licence", "activation",
		"account", "auth", "client", "master", "shared", "signing", "encryption",
	}
	// passOwners tell dbpass from bypass.
	passOwners = []string{"", "admin", "db", "root", "user", "ssh", "sql", "mysql", "pg", "bind", "key", "store"}
	// attributes are facts about a secret that do not give it away.
	attributes = strings.Fields(`
		name names id ids arn ref refs reference path file dir directory folder url uri endpoint host server port
		env var variable source store vault manager engine provider backend namespace mount scope issuer audience header
		type kind format version algorithm mode method level class label description hint prompt owner user username
		length len size count limit min max policy rule rules pattern regex complexity strength history less
		ttl age days hours minutes seconds lifetime timeout expiry expiration expires expire interval rotation
		enabled enable disabled required auth authentication login reset bucket`)
)

// namesSecret reports whether a word, between those around it, names a secret.
func namesSecret(previous, word string, rest []string) bool {
	isOneOf := func(text string, endings []string) bool {
		return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(text, ending) })
	}
	if isOneOf(word, nouns) || slices.Contains(nouns, previous+word) {
		return true
	}
	if kind, ok := strings.CutSuffix(word, "key"); ok {
		return isOneOf(kind, keyKinds) || kind == "" && isOneOf(previous, keyKinds)
	}
	if _, after, ok := strings.Cut(word, "password"); ok {
		return !slices.Contains(attributes, after)
	}
	for _, short := range []string{"pass", "pw"} {
		if owner, ok := strings.CutSuffix(word, short); ok && slices.Contains(passOwners, owner) {
			return len(rest) == 0 // passThrough is none
		}
	}
	return false
}

// describes reports whether the words after a secret's noun make the whole name
// an attribute of it. In passwordForUser they say whose it is.
func describes(rest []string) bool {
	return len(rest) > 0 && rest[0] != "for" && rest[0] != "of" && slices.Contains(attributes, rest[len(rest)-1])
}
