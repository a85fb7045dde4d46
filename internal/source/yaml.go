package source

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"github.com/tagplane/tagplane/diag"
)

// Limits on the shape of any file.
const (
	maxDepth      = 100
	maxAliasNodes = 1_000_000
	// One long text that is repeated adds few nodes.
	maxAliasMiB = 64
)

// Documents parses the file, as JSON if it is JSON and else as YAML, and
// returns its documents without the empty ones. JSON may hold several in a row.
// The problems may be only warnings; after an error, the documents may
// be incomplete.
func (f File) Documents() ([]*Node, diag.List) {
	if documents, problems, ok := f.jsonDocuments(); ok {
		return documents, problems
	}
	documents, problems := parseYAML(f, nil)
	if problems.Err() != nil {
		if documents, warnings, ok := f.tabbedDocuments(); ok {
			return documents, warnings
		}
	}
	return documents, problems
}

// parseYAML takes the columns that were added to each line off the places.
func parseYAML(f File, added []int) ([]*Node, diag.List) {
	text, escaped := escapeNegations(f.Text, func(int) bool { return true })
	documents, c := convertYAML(f, text, added)
	if slices.ContainsFunc(escaped, func(line int) bool { return !c.negated[line] }) {
		// Some were lines of a script or of other long text, which must stay as they are.
		text, _ = escapeNegations(f.Text, func(line int) bool { return c.negated[line] })
		if again, retry := convertYAML(f, text, added); retry.problems.Err() == nil || c.problems.Err() == nil {
			documents = again
			c = retry
		}
	}
	return documents, c.problems
}

func convertYAML(f File, text []byte, added []int) (documents []*Node, c *converter) {
	c = newConverter(f, added)
	decoder := yaml.NewDecoder(bytes.NewReader(withKnownVersion(text)))
	for !c.stopped {
		var document yaml.Node
		if err := decoder.Decode(&document); err != nil {
			if !errors.Is(err, io.EOF) {
				c.problems.Add(f.syntaxError(err))
			}
			break
		}
		for _, content := range document.Content {
			if root := c.root(content); !root.IsNull() && !c.stopped {
				documents = append(documents, root)
			}
		}
	}
	return documents, c
}

var versionDirective = regexp.MustCompile(`(?m)^(%YAML[ \t]+1\.)2\b`)

// withKnownVersion lets "%YAML 1.2" pass. The library takes that directive only
// for 1.1, and reads every document alike.
func withKnownVersion(text []byte) []byte {
	if !bytes.Contains(text, []byte("%YAML")) {
		return text
	}
	return versionDirective.ReplaceAll(text, []byte("${1}1"))
}

// Document is Documents for a file that must hold exactly one. What names it,
// as in "a template". The node is nil after an error.
func (f File) Document(what string) (*Node, diag.List) {
	documents, problems := f.Documents()
	switch {
	case problems.Err() != nil:
	case len(documents) == 0:
		problems.Errorf(diag.Pos{File: f.Name, Line: 1, Column: 1}, "the file is empty; it should hold %s", what)
	case len(documents) > 1:
		problems.Errorf(documents[1].Pos, "a second document starts here, but %s is one document; give each its own file", what)
	default:
		return documents[0], problems
	}
	return nil, problems
}

// converter turns the YAML library's nodes into ours.
type converter struct {
	file     File
	added    []int
	problems diag.List
	anchored map[*yaml.Node]converted
	negated  map[int]bool // the lines that have an unquoted negation
	aliased  extent
	stopped  bool
	key      string // of the map entry whose value is being converted
	// linesBefore is added to the library's lines, when it was given only a part.
	linesBefore int
}

func newConverter(f File, added []int) *converter {
	return &converter{file: f, added: added, anchored: map[*yaml.Node]converted{}, negated: map[int]bool{}}
}

func (c *converter) root(y *yaml.Node) *Node {
	c.checkGluedKey(y)
	return c.convert(y, 1).node
}

// converted is a node with the extent and height that it has once expanded.
type converted struct {
	node *Node
	extent
	height int
}

type extent struct{ nodes, bytes int }

func (e *extent) add(other extent) { e.nodes, e.bytes = e.nodes+other.nodes, e.bytes+other.bytes }

func (c *converter) pos(y *yaml.Node) diag.Pos {
	pos := diag.Pos{File: c.file.Name, Line: c.linesBefore + y.Line, Column: y.Column}
	if 0 < y.Line && y.Line <= len(c.added) {
		pos.Column = max(pos.Column-c.added[y.Line-1], 1)
	}
	return pos
}

func (c *converter) stop(problem diag.Problem) converted {
	if !c.stopped {
		c.problems.Add(problem)
	}
	c.stopped = true
	return converted{node: &Node{}}
}

func tooDeep(pos diag.Pos) diag.Problem {
	return diag.Errorf(pos, "the nesting is over the limit of %d levels", maxDepth)
}

func (c *converter) convert(y *yaml.Node, depth int) converted {
	if y.Kind == yaml.AliasNode {
		return c.alias(y, depth)
	}
	result := converted{node: &Node{Pos: c.pos(y)}, extent: extent{nodes: 1, bytes: len(y.Value)}}
	if y.Kind == yaml.ScalarNode {
		c.scalar(y, result.node)
	} else {
		if depth > maxDepth || c.stopped {
			return c.stop(tooDeep(c.pos(y)))
		}
		if hasLocalTag(y) {
			c.problems.Errorf(c.pos(y), "%s", readAsType)
		}
		children := make([]*Node, len(y.Content))
		for i, content := range y.Content {
			if c.key = ""; y.Kind == yaml.MappingNode && i%2 == 1 {
				c.key = children[i-1].Text
			}
			if y.Kind == yaml.SequenceNode || i%2 == 0 || content.Line > y.Content[i-1].Line {
				c.checkGluedKey(content)
			}
			child := c.convert(content, depth+1)
			children[i] = child.node
			result.add(child.extent)
			result.height = max(result.height, child.height)
		}
		result.height++
		if y.Kind == yaml.SequenceNode {
			result.node.Kind = List
			result.node.Items = children
		} else {
			result.node.Kind = Map
			result.node.Fields = c.fields(y, children)
		}
	}
	if y.Anchor != "" {
		c.anchored[y] = result
		result.node.Anchored = true
	}
	return result
}

// checkGluedKey takes a node that stands where a map could start. A map's only
// entry with a no-break space after its colon is valid YAML, but reads as text.
func (c *converter) checkGluedKey(y *yaml.Node) {
	key, _, glued := strings.Cut(y.Value, ":\u00a0")
	if glued && y.Kind == yaml.ScalarNode && y.Style == 0 && key != "" && !strings.ContainsFunc(key, unusualInKey) {
		c.problems.Errorf(c.pos(y), "a no-break space follows this key's colon, as in text copied from a page; type a plain space, or put it in quotes if it is text")
	}
}

func unusualInKey(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !strings.ContainsRune("_.-", r)
}

func (c *converter) alias(y *yaml.Node, depth int) converted {
	target, done := c.anchored[y.Alias]
	c.aliased.add(target.extent)
	switch {
	case !done:
		return c.stop(diag.Errorf(c.pos(y), "the alias *%s is inside its own anchor", y.Value))
	case c.aliased.nodes > maxAliasNodes:
		return c.stop(diag.Errorf(c.pos(y), "aliases add more than the limit of 1,000,000 nodes"))
	case c.aliased.bytes > maxAliasMiB<<20:
		return c.stop(diag.Errorf(c.pos(y), "aliases add more than the limit of %d MiB of text", maxAliasMiB))
	case depth+target.height-1 > maxDepth:
		return c.stop(tooDeep(c.pos(y)))
	}
	return target
}

func (c *converter) scalar(y *yaml.Node, n *Node) {
	n.Kind = String
	n.Text = y.Value
	switch {
	case y.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		n.Style = Block
	case y.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0:
		n.Style = Quoted
	}
	switch {
	case hasLocalTag(y):
		n.Text = y.Tag
		c.negated[n.Pos.Line] = true
		c.problems.Add(c.negation(y))
	case y.Tag == "!!null":
		n.Kind = Null
		n.Text = ""
	case y.Tag == "!!bool":
		n.Kind = Bool
	case y.Tag == "!!int", y.Tag == "!!float":
		n.Kind = Number
	}
}

// fields pairs up a map's children. Its own keys win over merged ones, and an
// earlier merged map over a later one.
func (c *converter) fields(y *yaml.Node, children []*Node) []Field {
	fields := make([]Field, 0, len(children)/2)
	var merged []*Node
	for i := 0; i+1 < len(children); i += 2 {
		key := children[i]
		value := children[i+1]
		switch {
		case y.Content[i].Tag == "!!merge":
			merged = append(merged, value.Entries()...)
		case key.Kind == List, key.Kind == Map:
			c.problems.Errorf(key.Pos, "a key must be text, not %s; if this is one value, put it in quotes", key.Kind)
		case key.Style == Plain && startsUnseen(key.Text):
			// Once is enough: such a file has one on every line.
			c.stop(diag.Errorf(key.Pos, "this key starts with a no-break space or another invisible character, as text copied from a page has; indent with plain spaces"))
		case key.Kind == Null:
			fields = append(fields, Field{y.Content[i].Value, key.Pos, value})
		default:
			fields = append(fields, Field{key.Text, c.pos(y.Content[i]), value})
		}
	}
	checkDuplicates(fields, &c.problems)
	if len(merged) == 0 || c.stopped {
		return fields
	}
	taken := map[string]bool{}
	for _, field := range fields {
		taken[field.Key] = true
	}
	var inherited []Field
	for _, base := range merged {
		if base.Kind != Map {
			c.problems.Errorf(base.Pos, "<< merges maps, not %s", base.Kind)
		}
		for _, field := range base.Fields {
			if !taken[field.Key] {
				taken[field.Key] = true
				inherited = append(inherited, field)
			}
		}
	}
	return append(inherited, fields...)
}

// startsUnseen reports whether a key starts with what looks like indentation or
// like nothing. To YAML it is part of the name, and the key is at another depth.
func startsUnseen(key string) bool {
	first, _ := utf8.DecodeRuneInString(key)
	return first >= utf8.RuneSelf && unicode.In(first, unicode.Zs, unicode.Cf)
}

func checkDuplicates(fields []Field, problems *diag.List) {
	report := func(again, first Field) {
		problems.Errorf(again.Pos, "the key %q is already on line %d; keep one of them", again.Key, first.Pos.Line)
	}
	// Most maps are so small that comparing every pair beats building a set.
	if len(fields) <= 24 {
		for i, field := range fields {
			for _, earlier := range fields[:i] {
				if earlier.Key == field.Key {
					report(field, earlier)
					break
				}
			}
		}
		return
	}
	first := make(map[string]int, len(fields))
	for i, field := range fields {
		if earlier, seen := first[field.Key]; seen {
			report(field, fields[earlier])
		} else {
			first[field.Key] = i
		}
	}
}
