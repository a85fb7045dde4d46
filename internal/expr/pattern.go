package expr

import (
	"regexp"
	"time"

	"github.com/dlclark/regexp2/v2"
)

// Pattern is a regular expression as templates write them, which is for Java or
// a browser. It is safe for concurrent use.
type Pattern struct {
	linear *regexp.Regexp
	// backtracking is only for what package regexp cannot read, such as the
	// look-aheads that rules for passwords are made of.
	backtracking *regexp2.Regexp
}

// CompilePattern compiles a pattern that may match any part of a text.
func CompilePattern(text string) (*Pattern, error) {
	linear, err := regexp.Compile(text)
	if err == nil {
		return &Pattern{linear: linear}, nil
	}
	backtracking, otherErr := regexp2.Compile(text, regexp2.RE2)
	if otherErr != nil {
		return nil, err
	}
	backtracking.MatchTimeout = time.Second
	return &Pattern{backtracking: backtracking}, nil
}

func compileWhole(text string) (*Pattern, error) {
	// Alone first, or the group around it would make "a)(b" valid.
	if _, err := CompilePattern(text); err != nil {
		return nil, err
	}
	return CompilePattern(`\A(?:` + text + `)\z`)
}

// Match reports whether the pattern is found in text.
func (p *Pattern) Match(text string) (bool, error) {
	if p.linear != nil {
		return p.linear.MatchString(text), nil
	}
	found, err := p.backtracking.MatchString(text)
	if err != nil {
		// The library's error repeats the text, which may be secret.
		return false, overLimit("matching the pattern takes more than the limit of 1 s")
	}
	return found, nil
}
