package expr

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

type tokenKind uint8

const (
	tokenEnd tokenKind = iota
	tokenName
	tokenNumber
	tokenText
	tokenSymbol
)

type token struct {
	kind tokenKind
	text string // for tokenText, without its quotes and escapes
	at   int
}

// lexer reads one token at a time, because what follows an expression's closing
// brace is not in the language.
type lexer struct {
	src   string
	next  int // the offset after token
	token token
	err   *fault // the first; after it every token is tokenEnd
}

func (l *lexer) fail(at int, format string, args ...any) {
	if l.err == nil {
		l.err = faultf(at, format, args...)
	}
	l.token = token{kind: tokenEnd, at: at}
}

func (l *lexer) is(symbol string) bool { return l.token.kind == tokenSymbol && l.token.text == symbol }

func (l *lexer) accept(symbol string) bool {
	if !l.is(symbol) {
		return false
	}
	l.advance()
	return true
}

func (l *lexer) advance() {
	if l.err != nil {
		return
	}
	rest := strings.TrimLeftFunc(l.src[l.next:], unicode.IsSpace)
	at := len(l.src) - len(rest)
	first, _ := utf8.DecodeRuneInString(rest)
	take := func(kind tokenKind, length int) { l.token, l.next = token{kind, rest[:length], at}, at+length }
	switch {
	case rest == "":
		take(tokenEnd, 0)
	case first == '"' || first == '\'':
		l.quoted(at)
	case isDigit(rest[0]) && !l.is("."):
		take(tokenNumber, numberLength(rest))
	case isNameRune(first):
		take(tokenName, nameLength(rest))
	case len(rest) > 1 && isPair(rest[:2]):
		take(tokenSymbol, 2)
	case strings.ContainsRune("+-*/%<>!?:.,()[]{}", first):
		take(tokenSymbol, 1)
	case strings.ContainsRune("=&|", first):
		l.fail(at, "a single %c is not an operator; write %[1]c%[1]c", first)
	case strings.HasPrefix(rest, "${"):
		l.fail(at, "${ cannot be inside an expression; leave it and its } out")
	case strings.ContainsRune("‘’“”", first):
		l.fail(at, "%c is a typographic quote; write ' or \"", first)
	default:
		l.fail(at, "%q has no meaning in an expression", first)
	}
}

func isPair(text string) bool {
	switch text {
	case "==", "!=", "<=", ">=", "&&", "||", "=>":
		return true
	}
	return false
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isNameRune(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

func nameLength(text string) int { return len(text) - len(strings.TrimLeftFunc(text, isNameRune)) }

func numberLength(text string) int {
	digits := func(from int) int {
		for from < len(text) && isDigit(text[from]) {
			from++
		}
		return from
	}
	end := digits(0)
	if strings.HasPrefix(text[end:], ".") && digits(end+1) > end+1 {
		end = digits(end + 1)
	}
	if end+1 < len(text) && (text[end] == 'e' || text[end] == 'E') {
		exponent := end + 1
		if text[exponent] == '+' || text[exponent] == '-' {
			exponent++
		}
		if digits(exponent) > exponent {
			end = digits(exponent)
		}
	}
	return end
}

func (l *lexer) quoted(at int) {
	var text strings.Builder
	for i := at + 1; i < len(l.src); i++ {
		switch c := l.src[i]; {
		case c == l.src[at]:
			l.token = token{tokenText, text.String(), at}
			l.next = i + 1
			return
		case c == '\\' && i+1 < len(l.src):
			r, length := unescape(l.src[i+1:])
			text.WriteRune(r)
			i += length
		default:
			text.WriteByte(c)
		}
	}
	l.fail(at, "this text has no closing %c", l.src[at])
}

// unescape reads what follows a backslash. One that starts no escape stands for
// itself, so that patterns such as '\d+' work as typed.
func unescape(text string) (r rune, length int) {
	if i := strings.IndexByte(`\'"nrt`, text[0]); i >= 0 {
		return rune("\\'\"\n\r\t"[i]), 1
	}
	unit, ok := codeUnit(text)
	if !ok {
		return '\\', 0
	}
	if rest, escaped := strings.CutPrefix(text[5:], `\`); escaped {
		if low, _ := codeUnit(rest); utf16.DecodeRune(unit, low) != unicode.ReplacementChar {
			return utf16.DecodeRune(unit, low), 11
		}
	}
	return unit, 5
}

// codeUnit reads the u and four hex digits that text starts with.
func codeUnit(text string) (unit rune, ok bool) {
	if len(text) < 5 || text[0] != 'u' {
		return 0, false
	}
	code, err := strconv.ParseUint(text[1:5], 16, 16)
	return rune(code), err == nil
}
