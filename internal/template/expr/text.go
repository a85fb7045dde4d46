package expr

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"hash"
	"net/url"
	"strings"
	"unicode/utf8"
)

func onText(f func(string) string) func(call) (Value, error) {
	return func(c call) (Value, error) { return Text(f(c.text(0))), nil }
}

func testText(f func(string, string) bool) func(call) (Value, error) {
	return func(c call) (Value, error) { return Bool(f(c.text(0), c.text(1))), nil }
}

func split(c call) (Value, error) {
	if strings.Count(c.text(0), c.text(1)) >= maxItems {
		return Value{}, tooManyItems()
	}
	return texts(strings.Split(c.text(0), c.text(1))), nil
}

func join(c call) (Value, error) {
	items := c.args[0].Items()
	if int64(len(items))*int64(len(c.text(1))) > maxWeight {
		return Value{}, tooLarge()
	}
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = item.Reveal()
	}
	return Text(strings.Join(parts, c.text(1))), nil
}

func replace(c call) (Value, error) {
	text := c.text(0)
	old := c.text(1)
	replacement := c.text(2)
	if int64(strings.Count(text, old))*int64(len(replacement)) > maxWeight {
		return Value{}, tooLarge()
	}
	return Text(strings.ReplaceAll(text, old, replacement)), nil
}

func substring(c call) (Value, error) {
	characters := []rune(c.text(0))
	from, to := c.bounds(len(characters))
	return Text(string(characters[from:to])), nil
}

// toKubernetesName makes text a DNS label of at most some length.
func toKubernetesName(c call) (Value, error) {
	longest := 63
	if len(c.args) > 1 {
		if longest = int(min(c.args[1].number, maxWeight)); longest < 1 {
			return Value{}, c.wrong(1, "a length of 1 or more")
		}
	}
	isGap := func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }
	name := strings.Join(strings.FieldsFunc(strings.ToLower(c.text(0)), isGap), "-")
	return Text(strings.TrimSuffix(name[:min(len(name), longest)], "-")), nil
}

func toNumber(c call) (Value, error) {
	number, ok := c.args[0].Numeric()
	if !ok {
		return Value{}, c.wrong(0, "the text of a number")
	}
	return number, nil
}

func toJSON(c call) (Value, error) { return Text(string(c.args[0].appendJSON(nil, true))), nil }

func fromJSON(c call) (Value, error) {
	if err := c.Spend(len(c.text(0))); err != nil {
		return Value{}, err
	}
	v, err := FromJSON(c.text(0))
	if err != nil {
		return Value{}, c.wrong(0, "JSON")
	}
	return v, nil
}

func base64Encode(c call) (Value, error) {
	return Text(base64.StdEncoding.EncodeToString([]byte(c.text(0)))), nil
}

func base64Decode(c call) (Value, error) {
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(c.text(0), "= \r\n"))
	if err != nil || !utf8.Valid(data) {
		return Value{}, c.wrong(0, "text in base64")
	}
	return Text(string(data)), nil
}

func urlEncode(c call) (Value, error) { return Text(url.QueryEscape(c.text(0))), nil }

func digest(c call) (Value, error) {
	var h hash.Hash
	switch strings.ReplaceAll(strings.ToLower(c.text(1)), "-", "") {
	case "md5":
		h = md5.New()
	case "sha1":
		h = sha1.New()
	case "sha256":
		h = sha256.New()
	case "sha384":
		h = sha512.New384()
	case "sha512":
		h = sha512.New()
	default:
		return Value{}, c.wrong(1, "md5, sha1, sha256, sha384 or sha512")
	}
	h.Write([]byte(c.text(0)))
	return Text(hex.EncodeToString(h.Sum(nil))), nil
}

// TimeLayout is how the language writes a time, in UTC.
const TimeLayout = "2006-01-02T15:04:05.000000Z"

func now(c call) (Value, error) { return Text(c.scope.Now().UTC().Format(TimeLayout)), nil }

func uuid(c call) (Value, error) { return Text(c.scope.UUID(c.expression.origin.Pos)), nil }
