// Package spelling tells when two keys, or two values, are spellings of one: they
// differ by letter case, a separator, a slip of the hand or a common short form.
package spelling

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tagplane/tagplane/internal/base/suggest"
)

// Bare returns text in lower case and without its separators. One between two
// digits stays, so that 1.10 is not 11.0.
func Bare(text string) string {
	runes := []rune(strings.ToLower(text))
	bare := make([]rune, 0, len(runes))
	for i, r := range runes {
		inNumber := i > 0 && i+1 < len(runes) && unicode.IsDigit(runes[i-1]) && unicode.IsDigit(runes[i+1])
		if inNumber || !isSeparator(r) {
			bare = append(bare, r)
		}
	}
	return string(bare)
}

func isSeparator(r rune) bool { return unicode.IsSpace(r) || r == '-' || r == '_' || r == '.' }

// shortForms are what people abbreviate in tags, by their bare long forms.
var shortForms = map[string]string{
	"environment": "env", "production": "prod", "prd": "prod", "development": "dev", "testing": "test", "tst": "test",
	"staging": "stage", "stg": "stage", "nonproduction": "nonprod", "preproduction": "preprod", "sandbox": "sbx",
	"application": "app", "applicationname": "appname", "applicationid": "appid", "department": "dept",
	"organization": "org", "organisation": "org", "costcentre": "costcenter", "businessunit": "bu",
	"database": "db", "service": "svc", "management": "mgmt", "kubernetes": "k8s", "operatingsystem": "os",
	"description": "desc", "project": "proj", "location": "loc", "operations": "ops",
}

// Stem is Bare, with a common word in its short form.
func Stem(text string) string {
	bare := Bare(text)
	if short, ok := shortForms[bare]; ok {
		return short
	}
	return bare
}

// Alike reports whether two texts look like spellings of one.
func Alike(a, b string) bool { return Stem(a) == Stem(b) || isSlip(Bare(a), Bare(b)) }

// isSlip reports whether two bare texts differ by one slip of the hand, and not
// as the members of a series do: rack1 and rack2, zone-a and zone-b, ssd and hdd.
func isSlip(a, b string) bool {
	long := []rune(a)
	short := []rune(b)
	if len(long) < len(short) {
		long, short = short, long
	}
	if len(long) < 4 || len(long)-len(short) > 1 || !maySlip(a) || !maySlip(b) || suggest.Distance(a, b) != 1 {
		return false
	}
	differing := 0
	for i := range short {
		if long[i] != short[i] {
			differing++
		}
	}
	switch last := len(long) - 1; {
	case len(long) > len(short): // a letter more, but not at either end, as in vsan and san
		return string(long[1:]) != string(short) && (differing > 0 || long[last] == 's')
	case differing == 1:
		return len(long) >= 6 && long[0] == short[0] && long[last] == short[last]
	}
	return true // two letters swapped
}

// maySlip is false of numbers and long names, where one character tells two things apart.
func maySlip(bare string) bool {
	const maxWord = 32
	return utf8.RuneCountInString(bare) <= maxWord && !strings.ContainsFunc(bare, unicode.IsDigit)
}
