package expr

import (
	"regexp"
	"regexp/syntax"
	"strings"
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
	// size is the most work for one byte of text. A count, as in a{500}, multiplies it.
	size int
}

// CompilePattern compiles a pattern that may match any part of a text.
func CompilePattern(text string) (*Pattern, error) {
	text = withoutJavaClasses(text)
	linear, err := regexp.Compile(text)
	if err == nil {
		parsed, _ := syntax.Parse(text, syntax.Perl) // neither can fail, as it compiled
		program, _ := syntax.Compile(parsed.Simplify())
		return &Pattern{linear: linear, size: len(program.Inst)}, nil
	}
	backtracking, otherErr := regexp2.Compile(text, regexp2.RE2)
	if otherErr != nil {
		return nil, err
	}
	backtracking.MatchTimeout = time.Second
	return &Pattern{backtracking: backtracking, size: len(text)}, nil
}

// patternToken matches quoted text, a POSIX class in Java's spelling or in ours,
// an escape, or a bracket. A ] that comes first in a class does not end it.
var patternToken = regexp.MustCompile(`(?s)\\Q.*?(?:\\E|$)|\\[pP]\{(Lower|Upper|ASCII|Alpha|Digit|Alnum|Punct|Graph|Print|Blank|Cntrl|XDigit|Space)\}|\[:\^?[a-z]+:\]|\\.|\[\^?\]?|\]`)

// withoutJavaClasses respells Java's \p{Alpha} and its like, and \h. The libraries
// here refuse them, or give them another meaning: $ is in Java's \p{Punct} alone.
func withoutJavaClasses(pattern string) string {
	inClass := false
	return patternToken.ReplaceAllStringFunc(pattern, func(token string) string {
		var members string
		switch name := strings.ToLower(patternToken.FindStringSubmatch(token)[1]); {
		case name != "" && token[1] == 'P':
			members = "[:^" + name + ":]"
		case name != "":
			members = "[:" + name + ":]"
		case token == `\h`:
			members = `\t\p{Zs}`
		case token == "]":
			inClass = false
		case token[0] == '[' && !strings.HasPrefix(token, "[:"):
			inClass = !inClass || !strings.HasSuffix(token, "]")
		}
		switch {
		case members == "":
			return token
		case inClass:
			return members
		}
		return "[" + members + "]"
	})
}

func compileWhole(text string) (*Pattern, error) {
	// Alone first, or the group around it would make "a)(b" valid.
	if _, err := CompilePattern(text); err != nil {
		return nil, err
	}
	return CompilePattern(`\A(?:` + text + `)\z`)
}

// Match reports whether the pattern is found in text. An error uses up the budget.
func (ev *Evaluator) Match(p *Pattern, text string) (bool, error) {
	const workPerStep = 4
	if err := ev.Spend(int(min(int64(len(text))*int64(p.size)/workPerStep, maxWork+1))); err != nil {
		return false, err
	}
	if p.linear != nil {
		return p.linear.MatchString(text), nil
	}
	found, took, err := p.backtrack(text)
	if err != nil {
		ev.spent += maxWork + 1 // or each instance and each item would wait as long again
		// The library's error repeats the text, which may be secret.
		return false, overLimit("matching the pattern takes more than the limit of 1 s")
	}
	const timePerStep = 100 * time.Nanosecond
	return found, ev.Spend(int(took / timePerStep))
}

// backtrack is timed, since the library does not count its steps.
func (p *Pattern) backtrack(text string) (found bool, took time.Duration, err error) {
	start := time.Now()
	found, err = p.backtracking.MatchString(text)
	return found, time.Since(start), err
}

func matches(c call) (Value, error) {
	pattern := c.patterns[c.text(1)]
	if pattern == nil {
		var err error
		if pattern, err = compileWhole(c.text(1)); err != nil {
			return Value{}, c.wrong(1, "a regular expression")
		}
		if c.patterns == nil {
			c.patterns = map[string]*Pattern{}
		}
		c.patterns[c.text(1)] = pattern
		c.spent += 1000 + stepsPerItem*pattern.size
	}
	found, err := c.Match(pattern, c.text(0))
	return Bool(found), err
}
