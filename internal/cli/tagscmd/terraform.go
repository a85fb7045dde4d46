package tagscmd

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tagplane/tagplane/tag"
)

// attribute is "name = value" in HCL, where the value is an expression or else
// a map of more attributes.
type attribute struct {
	name       string
	expression string
	fields     []attribute
}

// tagMap is a map of strings. Where a key may have several values it is always
// a map of lists, so that the variable's type does not depend on the tags.
func tagMap(name string, tags tag.Set, severalValues bool) attribute {
	result := attribute{name: name}
	for i, t := range tags {
		if i > 0 && t.Key == tags[i-1].Key {
			continue
		}
		values := tags.Values(t.Key)
		for j, value := range values {
			values[j] = hclString(value)
		}
		expression := strings.Join(values, ", ")
		if severalValues {
			expression = "[" + expression + "]"
		}
		result.fields = append(result.fields, attribute{name: hclString(t.Key), expression: expression})
	}
	return result
}

func tfvars(variables []attribute) string {
	var out strings.Builder
	writeAttributes(&out, variables, "")
	return out.String()
}

// writeAttributes lines up the equals signs as terraform fmt does.
func writeAttributes(out *strings.Builder, attributes []attribute, indent string) {
	width := 0
	for _, a := range attributes {
		if a.expression != "" {
			width = max(width, utf8.RuneCountInString(a.name))
		}
	}
	for _, a := range attributes {
		switch {
		case a.expression != "":
			fmt.Fprintf(out, "%s%-*s = %s\n", indent, width, a.name, a.expression)
		case len(a.fields) == 0:
			fmt.Fprintf(out, "%s%s = {}\n", indent, a.name)
		default:
			fmt.Fprintf(out, "%s%s = {\n", indent, a.name)
			writeAttributes(out, a.fields, indent+"  ")
			fmt.Fprintf(out, "%s}\n", indent)
		}
	}
}

// hclString quotes text so that Terraform finds no ${...} or %{...} in it.
func hclString(text string) string {
	var out strings.Builder
	for i, r := range text {
		switch {
		case r == '"', r == '\\':
			out.WriteString(`\` + string(r))
		case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
			fmt.Fprintf(&out, `\u%04x`, r)
		case (r == '$' || r == '%') && strings.HasPrefix(text[i+1:], "{"):
			out.WriteString(string(r) + string(r))
		default:
			out.WriteRune(r)
		}
	}
	return `"` + out.String() + `"`
}
