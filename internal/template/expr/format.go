package expr

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"
)

// directivePattern is %[position$][flags][width][.precision]verb.
var directivePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^%(?:([1-9]\d{0,3})\$)?([-#+ 0,(<]*)(\d{1,4})?(?:\.(\d{1,3}))?([sSdfxXobBeEn%])`)
})

type directive struct {
	flags            string
	width, precision int // precision is -1 if not given
	verb             byte
}

func (d directive) has(flag string) bool { return strings.Contains(d.flags, flag) }

// format follows Java's String.format.
func format(c call) (Value, error) {
	var out strings.Builder
	rest := c.text(0)
	next := 1
	position := 0
	for out.Len() <= maxWeight {
		at := strings.IndexByte(rest, '%')
		if at < 0 {
			return Text(out.String() + rest), nil
		}
		parts := directivePattern().FindStringSubmatch(rest[at:])
		if parts == nil {
			return Value{}, errors.New("format knows %s, %d, %f, %e, %x, %o, %b and %n; write %% for a percent sign")
		}
		out.WriteString(rest[:at])
		rest = rest[at+len(parts[0]):]
		d := directive{flags: parts[2], width: digitsOr(parts[3], 0), precision: digitsOr(parts[4], -1), verb: parts[5][0]}
		if i := strings.IndexByte("%n", d.verb); i >= 0 {
			out.WriteString(d.pad("%\n"[i : i+1]))
			continue
		}
		if parts[1] != "" {
			position = digitsOr(parts[1], 0)
		} else if !d.has("<") {
			position = next
			next++
		}
		if position < 1 || position >= len(c.args) {
			return Value{}, fmt.Errorf("the format asks for value %d, but is given %d", position, len(c.args)-1)
		}
		text, need := d.apply(c.args[position])
		if need != "" {
			return Value{}, c.wrong(position, need)
		}
		if d.verb <= 'Z' {
			text = strings.ToUpper(text)
		}
		out.WriteString(d.pad(text))
	}
	return Value{}, tooLarge()
}

func digitsOr(digits string, otherwise int) int {
	if n, err := strconv.Atoi(digits); err == nil {
		return n
	}
	return otherwise
}

// apply returns v as the directive writes it, or else what the directive needs.
func (d directive) apply(v Value) (text, need string) {
	whole, isWhole := v.whole()
	precision := d.precision
	if precision < 0 {
		precision = 6
	}
	switch verb := d.verb | ' '; {
	case verb == 's' && v.IsNull():
		return d.cut("null"), ""
	case verb == 's':
		return d.cut(v.Reveal()), ""
	case verb == 'b':
		return d.cut(strconv.FormatBool(!v.IsNull() && !v.Equal(Bool(false)))), ""
	case v.kind != KindNumber:
		return "", "a number"
	case verb == 'f' && isWhole:
		return d.signed(v.number < 0, new(big.Rat).SetInt(whole.Abs(whole)).FloatString(precision)), ""
	case verb == 'f':
		// Java rounds the shortest decimal half up, where package strconv rounds the binary value.
		exact, _ := new(big.Rat).SetString(strconv.FormatFloat(math.Abs(v.number), 'f', -1, 64))
		return d.signed(v.number < 0, exact.FloatString(precision)), ""
	case verb == 'e':
		return d.signed(v.number < 0, strconv.FormatFloat(math.Abs(v.number), 'e', precision, 64)), ""
	case !isWhole:
		return "", "a whole number"
	case verb == 'd':
		return d.signed(v.number < 0, whole.Abs(whole).String()), ""
	case !whole.IsInt64():
		return "", "a whole number of at most 64 bits"
	}
	return d.unsigned(whole.Int64()), ""
}

func (d directive) unsigned(whole int64) string {
	base := 16
	prefix := "0x"
	if d.verb == 'o' {
		base = 8
		prefix = "0"
	}
	if !d.has("#") {
		prefix = ""
	}
	bits := uint64(whole)
	if whole < 0 && whole >= math.MinInt32 {
		bits = uint64(uint32(whole))
	}
	return d.zeroFill(prefix, strconv.FormatUint(bits, base))
}

func (d directive) cut(text string) string {
	if d.precision >= 0 && utf8.RuneCountInString(text) > d.precision {
		return string([]rune(text)[:d.precision])
	}
	return text
}

func (d directive) signed(negative bool, digits string) string {
	if d.has(",") {
		for end := strings.IndexAny(digits+".", ".e") - 3; end > 0; end -= 3 {
			digits = digits[:end] + "," + digits[end:]
		}
	}
	switch {
	case negative && d.has("("):
		return d.zeroFill("(", digits+")")
	case negative:
		return d.zeroFill("-", digits)
	case d.has("+"):
		return d.zeroFill("+", digits)
	case d.has(" "):
		return d.zeroFill(" ", digits)
	}
	return d.zeroFill("", digits)
}

func (d directive) zeroFill(sign, digits string) string {
	if d.has("0") && !d.has("-") {
		sign += strings.Repeat("0", max(d.width-len(sign)-len(digits), 0))
	}
	return sign + digits
}

func (d directive) pad(text string) string {
	spaces := strings.Repeat(" ", max(d.width-utf8.RuneCountInString(text), 0))
	if d.has("-") {
		return text + spaces
	}
	return spaces + text
}
