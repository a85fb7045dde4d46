package source

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"github.com/tagplane/tagplane/diag"
)

// UnquotedNegation is the code of the warning about `- tag: !pci`.
const UnquotedNegation diag.Code = "unquoted-negation"

const readAsType = "YAML reads a value that starts with ! as a type, and other tools drop it; put it in quotes"

// negation reports an unquoted value that starts with "!". Only a constraint is
// repeated in the message: anything else could be a password.
func (c *converter) negation(y *yaml.Node) diag.Problem {
	switch pos := c.pos(y); {
	case y.Value != "" && c.key == "tag":
		return diag.Errorf(pos, "YAML reads %s as a type and would drop it; quote the whole value, or remove the space", y.Tag)
	case y.Value != "":
		return diag.Errorf(pos, "%s", readAsType)
	case c.key == "tag":
		return diag.Warningf(pos, "YAML reads an unquoted %s as a type with no value, and other tools drop it; write '%s'",
			y.Tag, strings.ReplaceAll(y.Tag, "'", "''")).WithCode(UnquotedNegation)
	default:
		return diag.Warningf(pos, "%s", readAsType).WithCode(UnquotedNegation)
	}
}

// hasLocalTag reports whether y has a type tag that is not one of YAML's own,
// which is how an unquoted negation reads.
func hasLocalTag(y *yaml.Node) bool {
	switch y.Tag {
	case "!!str", "!!int", "!!float", "!!bool", "!!null", "!!map", "!!seq", "!!merge", "!!timestamp", "!!binary", "!!set", "!!omap":
		return false
	}
	return strings.HasPrefix(y.Tag, "!")
}

// negationLine is `- tag: !pci` or `- !pci`, in which only an expression has spaces.
var negationLine = regexp.MustCompile(`^[ \t]*(?:-|(?:-[ \t]+)?tag:)[ \t]+(![^!<\s](?:\{[^}]*\}|\S)*)(?:[ \t]+#.*)?\s*$`)

// escapeNegations lets `!köln` and `!env:${input.env}` through the YAML library,
// to which a type is a URI. It returns the numbers of the lines that it changed.
func escapeNegations(text []byte, wanted func(line int) bool) (escaped []byte, changed []int) {
	needsEscape := func(r rune) bool { return r >= utf8.RuneSelf || strings.ContainsRune(`%{} "|<>\^#`, r) }
	number := 0
	offset := 0
	copied := 0
	for line := range bytes.Lines(text) {
		start := offset
		number++
		offset += len(line)
		if bytes.IndexByte(line, '!') < 0 {
			continue
		}
		at := negationLine.FindSubmatchIndex(line)
		if at == nil || !bytes.ContainsFunc(line[at[2]:at[3]], needsEscape) || !wanted(number) {
			continue
		}
		escaped = append(escaped, text[copied:start+at[2]+1]...)
		for _, b := range line[at[2]+1 : at[3]] {
			escaped = fmt.Appendf(escaped, "%%%02X", b)
		}
		copied = start + at[3]
		changed = append(changed, number)
	}
	if changed == nil {
		return text, nil
	}
	return append(escaped, text[copied:]...), changed
}
