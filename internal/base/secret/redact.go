package secret

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Redacted stands in for a secret.
const Redacted = "REDACTED"

// RedactYAML replaces each secret that is written into a template, or into the
// cloud-init and shell text inside it. It returns the lines that it changed,
// counted from 1. Every line keeps its number, and valid YAML stays valid.
func RedactYAML(text string) (redacted string, lines []int) {
	return redact(text, slices.Concat(inAnyText(text), inYAML(text), assignments(text, false)))
}

// RedactScript is RedactYAML for a program, in which only quoted text is a value.
func RedactScript(text string) (redacted string, lines []int) {
	return redact(text, slices.Concat(inAnyText(text), assignments(text, true)))
}

// span is the bytes of one secret.
type span struct{ from, to int }

func redact(text string, spans []span) (redacted string, lines []int) {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Or(a.from-b.from, b.to-a.to) })
	var out strings.Builder
	done := 0
	line := 1
	for _, s := range spans {
		if s.from < done || !isLiteral(text[s.from:s.to]) {
			continue
		}
		replaced := eachLine().ReplaceAllString(text[s.from:s.to], Redacted)
		if replaced == text[s.from:s.to] {
			continue
		}
		out.WriteString(text[done:s.from])
		line += strings.Count(text[done:s.from], "\n")
		lines = append(lines, line)
		out.WriteString(replaced)
		line += strings.Count(text[s.from:s.to], "\n")
		done = s.to
	}
	return out.String() + text[done:], slices.Compact(lines)
}

func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

const (
	quoted = `"(?:[^"\\\n]|\\.)*"|'(?:[^'\n]|'')*'`
	// shellWord is one argument, in which an expression may hold spaces.
	shellWord = quoted + `|(?:\$\{[^}\n]*\}|[^\s'"\\;|&])+`
)

var (
	eachLine  = pattern(`\S(?:[^\r\n]*\S)?`)
	reference = pattern(`\$\{.*\}|\$\(.*\)|\{\{.*\}\}|^\$(?:env:)?[A-Za-z_]\w*$|^%\w+%$|^%s$|^\{\w*\}$`)
	// inContext find a secret, their one group, by what stands around it.
	inContext = []func() *regexp.Regexp{
		pattern(`(?s)PRIVATE KEY(?: BLOCK)?-----(?:\s|\\n)*(.*?)(?:\s|\\n)*-----END`),
		pattern(`(\(\((?:secret|sensitive)[^)\n]*\)\))`),
		pattern(`://[^/\s:@]*:([^/\s'"]+)@`),
		pattern(`\b[\w.-]+:([^\s'"@]+)@(?:tcp|unix)\(`),
		pattern(`(?i)[?&;'"](?:sig|signature|sharedaccesssignature|x-(?:amz|goog)-(?:signature|credential))=([^\s&;'"\\]+)`),
		pattern(`(?:hooks\.slack\.com/services|webhook\.office\.com/webhookb2)/([^\s'"\\]+)`),
		pattern(`\b(?:Bearer|Basic) +([\w.~+/-]*[\d=.][\w.~+/=-]{7,}|[\w.~+/-]{20,}=*)`),
		pattern(`\bcurl\b.*\s(?:-u|--user)[ =]+\\?['"]?[^\s:'"]+:([^\s'"\\]+)`),
		pattern(`\bsshpass +-p *(` + shellWord + `)`),
		pattern(`\b(?:mysql|mysqladmin|mysqldump|mariadb)\b.* -p(` + shellWord + `)`),
		pattern(`\b(?:echo|printf) +(?:-\w+ +)?\\?['"]?[^\s:'"]+:(.+?)(?:\\?['"])? *\| *(?:sudo +)?(?:\S*/)?chpasswd`),
		pattern(`\bchpasswd *<<< *['"]?[^\s:'"]+:([^\s'"]+)`),
		pattern(`\becho +(?:-\w+ +)?(` + shellWord + `) *\| *(?:sudo +)?(?:passwd|realm|kinit|adcli|sudo +-S)\b`),
		pattern(`\bpassword +([^\s'"]+)['"] *\| *(?:sudo +)?debconf-set-selections`),
		pattern(`(?i)\bnet user +\S+ +(` + quoted + `|[^\s/'"*][^\s'"]*)`),
		pattern(`(?i)\bConvertTo-SecureString +(?:-(?:String|AsPlainText|Force) +)*(` + quoted + `)`),
		pattern(`\b(?:SHA[12]|MD5|PASSWORD)\('([^'\n]+)'`),
		pattern(`(?i)\b(?:IDENTIFIED(?: WITH \w+)? BY|(?:WITH|ENCRYPTED|LOGIN) PASSWORD) +'([^'\n]+)'`),
	}
	option     = pattern(`(?:^|[\s'"])--?([A-Za-z][\w-]*) +(` + quoted + `|[^\s'"\\;|&-](?:[^\s'"\\;|&])*)`)
	assignment = pattern(`([A-Za-z_][\w.-]*)(\\?['"]?\]?[ \t]*[=:][ \t]*)`)
	quotedText = pattern(`^[rbf]?(` + quoted + `|\\"[^"\\\n]*\\")`)
	bareText   = pattern(`^(?:\$\{[^}\n]*\}|[^\s'"\\;&=])+`)
)

// isLiteral tells a value from a switch, and from a reference to a value kept elsewhere.
func isLiteral(value string) bool {
	switch strings.ToLower(strings.TrimSpace(reference().ReplaceAllString(value, ""))) {
	case "", "true", "false", "yes", "no", "null", "none", "~", "enabled", "disabled", "random":
		return false
	}
	return true
}

// inside leaves a value's quotes out.
func inside(text string, from, to int) span {
	for _, quote := range []string{`\"`, `"`, `'`} {
		if value := text[from:to]; len(value) >= 2*len(quote) && strings.HasPrefix(value, quote) && strings.HasSuffix(value, quote) {
			return span{from + len(quote), to - len(quote)}
		}
	}
	return span{from, to}
}

func inAnyText(text string) []span {
	var spans []span
	for _, context := range inContext {
		for _, at := range context().FindAllStringSubmatchIndex(text, -1) {
			spans = append(spans, inside(text, at[2], at[3]))
		}
	}
	for _, at := range option().FindAllStringSubmatchIndex(text, -1) {
		if name := text[at[2]:at[3]]; IsName(name) && !strings.HasSuffix(name, "stdin") && !strings.HasPrefix(text[at[4]:], "$") {
			spans = append(spans, inside(text, at[4], at[5]))
		}
	}
	return spans
}

// assignments finds NAME="text", "NAME": "text", and NAME=text. In a program the
// last is code, unless it is part of a connection string or an address.
func assignments(text string, program bool) []span {
	var spans []span
	for _, at := range assignment().FindAllStringSubmatchIndex(text, -1) {
		operator := text[at[4]:at[5]]
		if !IsName(text[at[2]:at[3]]) {
			continue
		}
		before := text[max(at[0]-1, 0):at[0]]
		inText := strings.ContainsAny(before, `;?&"'`) && operator == "="
		isYAMLKey := !program && operator[0] == ':'
		value := quotedText().FindStringSubmatchIndex(text[at[1]:])
		switch {
		case value != nil && operator == "=" && isJoin(text[at[1]+value[2]+1:]):
			// In "password=" + name, the quote ends a text.
		case value != nil && !isYAMLKey:
			spans = append(spans, inside(text, at[1]+value[2], at[1]+value[3]))
		case inText, !program && strings.TrimSpace(operator) == "=" && before != "$":
			spans = append(spans, span{at[1], at[1] + len(bareText().FindString(text[at[1]:]))})
		}
	}
	return spans
}

// isJoin reports whether what follows a quote is code that continues a text.
func isJoin(rest string) bool {
	return strings.HasPrefix(rest, " +") || strings.HasPrefix(rest, "+") || strings.HasPrefix(rest, ", ") || strings.HasPrefix(rest, ")")
}
