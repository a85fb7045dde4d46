package foreach

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

type kind uint8

const (
	punctuation kind = iota
	word             // a keyword, a name or a number
	literal          // a string, a regular expression, a piece of a template, or a name after a dot
)

type token struct {
	kind  kind
	text  string
	start int
	// depth counts the brackets around the token. A bracket is outside itself.
	depth int
	// endsValue is set if a slash after the token would divide.
	endsValue bool
	// inHead is set directly inside the parentheses of an if or a loop.
	inHead bool
}

func (t token) isWord(words ...string) bool { return t.kind == word && slices.Contains(words, t.text) }

// bracket is an open (, [, { or ${.
type bracket struct {
	template, head bool
	// holdsValue is false for a block and for the head of an if or a loop.
	holdsValue bool
}

type scanner struct {
	script string
	at     int
	tokens []token
	open   []bracket
}

// tokenize leaves out space and comments.
func tokenize(script string) []token {
	s := scanner{script: script}
	for s.at < len(script) {
		s.scan(script[s.at:])
	}
	return s.tokens
}

func (s *scanner) scan(rest string) {
	first, size := utf8.DecodeRuneInString(rest)
	switch {
	case unicode.IsSpace(first) || first == '\ufeff':
		s.at += size
	case strings.HasPrefix(rest, "//"), s.at == 0 && strings.HasPrefix(rest, "#!"):
		s.at += lengthUntil(rest, endsLine)
	case strings.HasPrefix(rest, "/*"):
		comment, _, _ := strings.Cut(rest[2:], "*/")
		s.at += len(comment) + len("/**/")
	case first == '"', first == '\'':
		s.emit(literal, stringLength(rest), true)
	case first == '`':
		s.templatePiece(rest)
	case first == '/' && !s.back(1).endsValue && regexpLength(rest) > 0:
		s.emit(literal, regexpLength(rest), true)
	case inWord(first):
		s.word(rest[:lengthUntil(rest, func(r rune) bool { return !inWord(r) })])
	case strings.ContainsRune("([{", first):
		opened := bracket{holdsValue: s.opensValue(first)}
		opened.head = first == '(' && !opened.holdsValue
		s.emit(punctuation, 1, false)
		s.open = append(s.open, opened)
	case strings.ContainsRune(")]}", first) && len(s.open) > 0:
		s.closeBracket(rest)
	case strings.HasPrefix(rest, "++"), strings.HasPrefix(rest, "--"):
		s.emit(punctuation, 2, s.back(1).endsValue)
	case strings.HasPrefix(rest, "=>"):
		s.emit(punctuation, 2, false)
	case strings.HasPrefix(rest, "..."):
		s.emit(punctuation, 3, false)
	default:
		s.emit(punctuation, size, false)
	}
}

func (s *scanner) emit(k kind, length int, endsValue bool) {
	inHead := len(s.open) > 0 && s.open[len(s.open)-1].head
	s.tokens = append(s.tokens, token{k, s.script[s.at : s.at+length], s.at, len(s.open), endsValue, inHead})
	s.at += length
}

// back returns the token n before the next, or the zero token.
func (s *scanner) back(n int) token {
	if n > len(s.tokens) {
		return token{}
	}
	return s.tokens[len(s.tokens)-n]
}

func (s *scanner) word(text string) {
	if s.back(1).text == "." {
		s.emit(literal, len(text), true)
		return
	}
	switch text {
	case "await", "case", "delete", "do", "else", "in", "instanceof", "new", "of", "return", "throw", "typeof", "void", "yield":
		s.emit(word, len(text), false)
	default:
		s.emit(word, len(text), true)
	}
}

func (s *scanner) opensValue(open rune) bool {
	before := s.back(1)
	switch open {
	case '(':
		return !before.isWord("if", "while", "for", "with") && !s.back(2).isWord("for")
	case '{':
		startsStatement := slices.Contains([]string{"", ";", "{", "}", ")", "=>", "else", "do"}, before.text)
		return !startsStatement && !before.endsValue
	}
	return true
}

func (s *scanner) closeBracket(rest string) {
	closed := s.open[len(s.open)-1]
	s.open = s.open[:len(s.open)-1]
	if closed.template {
		s.templatePiece(rest)
		return
	}
	s.emit(punctuation, 1, closed.holdsValue)
}

// templatePiece reads from a backquote or a closing brace to a backquote or ${.
func (s *scanner) templatePiece(rest string) {
	for i := 1; i < len(rest); i++ {
		switch {
		case rest[i] == '\\':
			i++
		case rest[i] == '`':
			s.emit(literal, i+1, true)
			return
		case strings.HasPrefix(rest[i:], "${"):
			s.emit(literal, i+2, false)
			s.open = append(s.open, bracket{template: true})
			return
		}
	}
	s.emit(literal, len(rest), true)
}

func stringLength(rest string) int {
	for i := 1; i < len(rest); i++ {
		switch rest[i] {
		case '\\':
			i++
		case rest[0]:
			return i + 1
		}
	}
	return len(rest)
}

// regexpLength is 0 if no regular expression ends on this line.
func regexpLength(rest string) int {
	inClass := false
	for i := 1; i < len(rest) && rest[i] != '\n'; i++ {
		switch c := rest[i]; {
		case c == '\\':
			i++
		case c == '[', c == ']':
			inClass = c == '['
		case c == '/' && !inClass:
			return i + 1
		}
	}
	return 0
}

func lengthUntil(text string, stop func(rune) bool) int {
	if i := strings.IndexFunc(text, stop); i >= 0 {
		return i
	}
	return len(text)
}

func endsLine(r rune) bool { return r == '\n' || r == '\r' || r == '\u2028' || r == '\u2029' }

func inWord(r rune) bool {
	return r == '_' || r == '$' || unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark)
}
