package edit

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/source"
)

// Replacement changes a word wherever it stands in one scalar.
type Replacement struct {
	At   diag.Pos `json:"at"`
	From string   `json:"from"`
	To   string   `json:"to"`
	// Input is set if the scalar is a default or a choice of that input.
	Input string `json:"input,omitempty"`
}

// Slip is a misspelt word, and where to look for it.
type Slip struct {
	From, To string
	// Property is the key under which a resource has it, such as "constraints".
	Property string
	// Places, if not nil, keep the search to the entries that are written there,
	// and to the variables and inputs that those read.
	Places []diag.Pos
}

var reference = regexp.MustCompile(`\b(input|variable)(?:\.([\w-]+)|\[\s*['"]([^'"]+))`)

// Find returns the replacements that mend a slip in a template, and the inputs
// that may bring it in. Where it changes an input's choices, it also changes the
// expressions that compare the input with the old one.
func Find(root *source.Node, slip Slip) (replacements []Replacement, inputs []string) {
	f := finder{root: root, slip: slip, seen: map[*source.Node]bool{}}
	for _, resource := range root.Get("resources").Fields {
		under(resource.Value, slip.Property, f.search)
	}
	for _, name := range f.inputs {
		before := len(f.found)
		for _, key := range []string{"default", "enum", "const"} {
			under(root.Get("inputs").Get(name), key, func(n *source.Node) {
				eachScalar(n, func(scalar *source.Node) { f.add(scalar, name) })
			})
		}
		if len(f.found) > before {
			f.comparisons(name)
		}
	}
	slices.SortFunc(f.found, func(a, b Replacement) int { return a.At.Compare(b.At) })
	return f.found, f.inputs
}

type finder struct {
	root   *source.Node
	slip   Slip
	seen   map[*source.Node]bool
	found  []Replacement
	inputs []string
}

func (f *finder) search(property *source.Node) {
	for _, entry := range property.Entries() {
		if f.slip.Places == nil || slices.ContainsFunc(f.slip.Places, func(at diag.Pos) bool { return holds(entry, at) }) {
			f.follow(entry)
		}
	}
}

// follow searches a value, and what its expressions read.
func (f *finder) follow(n *source.Node) {
	eachScalar(n, func(scalar *source.Node) {
		if f.seen[scalar] {
			return
		}
		f.seen[scalar] = true
		f.add(scalar, "")
		for _, match := range reference.FindAllStringSubmatch(scalar.Text, -1) {
			if name := match[2] + match[3]; match[1] == "variable" {
				f.follow(f.root.Get("variables").Get(name))
			} else if !slices.Contains(f.inputs, name) {
				f.inputs = append(f.inputs, name)
			}
		}
	})
}

func (f *finder) comparisons(input string) {
	eachScalar(f.root, func(scalar *source.Node) {
		quoted := strings.Contains(scalar.Text, "'"+f.slip.From+"'") || strings.Contains(scalar.Text, `"`+f.slip.From+`"`)
		reads := func(match []string) bool { return match[1] == "input" && match[2]+match[3] == input }
		if quoted && slices.ContainsFunc(reference.FindAllStringSubmatch(scalar.Text, -1), reads) {
			f.add(scalar, "")
		}
	})
}

func (f *finder) add(scalar *source.Node, input string) {
	known := slices.ContainsFunc(f.found, func(r Replacement) bool { return r.At == scalar.Pos })
	if _, count := ReplaceWord(scalar.Text, f.slip.From, f.slip.To, -1); count > 0 && !known {
		f.found = append(f.found, Replacement{At: scalar.Pos, From: f.slip.From, To: f.slip.To, Input: input})
	}
}

// under visits the value of each field with a key, at any depth.
func under(n *source.Node, key string, visit func(*source.Node)) {
	if n == nil {
		return
	}
	for _, field := range n.Fields {
		if field.Key == key {
			visit(field.Value)
		} else {
			under(field.Value, key, visit)
		}
	}
	for _, item := range n.Items {
		under(item, key, visit)
	}
}

func eachScalar(n *source.Node, visit func(*source.Node)) {
	if n.IsScalar() {
		visit(n)
	} else if n != nil {
		for _, child := range children(n) {
			eachScalar(child, visit)
		}
	}
}

// ReplaceWord replaces up to limit occurrences of from, or with -1 all, that are
// neither part of a longer word nor a field's name in an expression.
func ReplaceWord(text, from, to string, limit int) (_ string, count int) {
	inWord := func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r == '-' || r == '.'
	}
	var out strings.Builder
	done := 0
	for next := 0; from != "" && count != limit; {
		at := strings.Index(text[next:], from)
		if at < 0 {
			break
		}
		start := next + at
		end := start + len(from)
		before, _ := utf8.DecodeLastRuneInString(text[:start])
		after, _ := utf8.DecodeRuneInString(text[end:])
		if inWord(before) || inWord(after) {
			next = start + 1
			continue
		}
		out.WriteString(text[done:start] + to)
		done = end
		next = end
		count++
	}
	return out.String() + text[done:], count
}

// Apply returns the file with the replacements made. It reports false unless the
// result reads as the same document with just those changes.
func Apply(file source.File, replacements []Replacement) (source.File, bool) {
	root, _ := file.Document("a template")
	if root == nil || len(replacements) == 0 {
		return source.File{}, false
	}
	counts := make([]int, len(replacements))
	// From the end, so that the earlier places stay true.
	ordered := slices.SortedStableFunc(slices.Values(replacements), func(a, b Replacement) int { return b.At.Compare(a.At) })
	want := outline(root, func(n *source.Node) *source.Node {
		changed := *n
		for i, r := range ordered {
			if n.IsScalar() && n.Pos == r.At {
				changed.Text, counts[i] = ReplaceWord(changed.Text, r.From, r.To, -1)
			}
		}
		return &changed
	})
	text := string(file.Text)
	for i, r := range ordered {
		if counts[i] == 0 {
			return source.File{}, false
		}
		start := offset(file.Text, r.At)
		rest, _ := ReplaceWord(text[start:], r.From, r.To, counts[i])
		text = text[:start] + rest
	}
	edited := source.File{Name: file.Name, Text: []byte(text)}
	return edited, readsAs(edited, want)
}
