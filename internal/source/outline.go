package source

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/tagplane/tagplane/diag"
)

// Mark is a value that is kept in far less memory than its tree would take.
type Mark interface {
	// Node builds the tree, for the caller to keep.
	Node() *Node
}

// Outline is a file's documents, in which some lists are packed.
type Outline struct {
	// Documents have a packed list without its Items. Entries gives those.
	Documents []*Node
	packed    map[*Node][]packedNode
}

// Entries is Node.Entries for a value of one of the documents.
func (o Outline) Entries(list *Node) iter.Seq2[*Node, Mark] {
	return func(yield func(*Node, Mark) bool) {
		for _, n := range list.Entries() {
			if !yield(n, unpacked{n}) {
				return
			}
		}
		packed := o.packed[list]
		for i := range packed {
			if !yield(packed[i].Node(), &packed[i]) {
				return
			}
		}
	}
}

type unpacked struct{ node *Node }

func (u unpacked) Node() *Node { return u.node }

// partSize is how much YAML is parsed at once. Its trees take some fifty times that.
const partSize = 64 << 10

// Outline is Documents for a file that may be large. It packs the lists under the
// top-level keys that long accepts.
//
// The YAML library builds a document's whole tree, so it is given the file in parts,
// cut between the items of top-level lists. A file with an error, or whose parts
// the library does not find to be what they looked like, is read whole instead.
func (f File) Outline(long func(key string) bool) (Outline, diag.List) {
	if outline, warnings, ok := f.outline(long, partSize); ok {
		return outline, warnings
	}
	documents, problems := f.Documents()
	return Outline{Documents: documents}, problems
}

func (f File) outline(long func(key string) bool, size int) (_ Outline, warnings diag.List, ok bool) {
	// A %TAG holds for its whole document, and the library takes the others for ends of lines.
	wholeOnly := []string{"%TAG", "\u0085", "\u2028", "\u2029"}
	if f.startsWith("{[") || slices.ContainsFunc(wholeOnly, func(s string) bool { return bytes.Contains(f.Text, []byte(s)) }) {
		return Outline{}, nil, false
	}
	text, escaped := escapeNegations(f.Text, func(int) bool { return true })
	o := outliner{outline: Outline{packed: map[*Node][]packedNode{}}, converter: newConverter(f, nil), long: long}
	for part := range cut(withKnownVersion(text), size) {
		if !o.read(part) {
			return Outline{}, nil, false
		}
	}
	c := o.converter
	for _, document := range o.outline.Documents {
		checkDuplicates(document.Fields, &c.problems)
	}
	ok = c.problems.Err() == nil && !slices.ContainsFunc(escaped, func(line int) bool { return !c.negated[line] })
	return o.outline, c.problems, ok
}

// part is some whole lines of a file.
type part struct {
	text []byte
	// line is the first one's number. Unless it is 1, that line seems to start an item
	// of a top-level list, with its dash in this column.
	line, column int
}

// cut yields parts of at least size bytes, but for the last. It goes by how lines
// start, and so may be misled by quoted text.
func cut(text []byte, size int) iter.Seq[part] {
	const (
		noList   = -1
		afterKey = -2
	)
	return func(yield func(part) bool) {
		current := part{line: 1}
		listIndent := noList
		var start, offset, number int
		for line := range bytes.Lines(text) {
			number++
			rest := bytes.TrimLeft(line, " ")
			indent := len(line) - len(rest)
			isItem := len(rest) > 1 && rest[0] == '-' && strings.IndexByte(" \r\n", rest[1]) >= 0
			switch {
			case len(bytes.TrimSpace(rest)) == 0, rest[0] == '#':
			case isItem && listIndent == afterKey:
				listIndent = indent
			case isItem && listIndent == indent && offset-start >= size:
				if current.text = text[start:offset]; !yield(current) {
					return
				}
				current = part{line: number, column: indent + 1}
				start = offset
			case indent == 0 && !isItem && strings.IndexByte(".-%?:", rest[0]) < 0:
				listIndent = afterKey
			case indent == 0 && !isItem, listIndent == afterKey:
				listIndent = noList
			}
			offset += len(line)
		}
		current.text = text[start:]
		yield(current)
	}
}

// outliner joins the parts' trees.
type outliner struct {
	outline   Outline
	converter *converter
	long      func(key string) bool
	anchors   anchors
	// openColumn is that of the list that the last part ended in, or 0.
	openColumn int
}

// continuation is put before a later part, so that it is a document of its own.
const continuation = "(continued):\n"

func (o *outliner) read(p part) (ok bool) {
	var text io.Reader = bytes.NewReader(p.text)
	continues := p.line > 1
	if continues {
		if p.column != o.openColumn {
			return false
		}
		text = io.MultiReader(strings.NewReader(continuation), text)
		o.converter.linesBefore = p.line - 2
	}
	o.anchors.continues = continues
	loader, err := yaml.NewLoader(text, yaml.WithV3Defaults(), yaml.WithPlugin(&o.anchors))
	for ; err == nil; continues = false {
		var document yaml.Node
		if err = loader.Load(&document); err == nil && !o.add(document.Content[0], continues) {
			return false
		}
	}
	return errors.Is(err, io.EOF)
}

// add takes a document, or the next piece of the last one.
func (o *outliner) add(y *yaml.Node, continues bool) (ok bool) {
	root := o.converter.root(y)
	if o.converter.stopped {
		return false
	}
	o.openColumn = 0
	if !isPlainBlock(y, yaml.MappingNode) || y.Column != 1 || merges(y) || len(root.Fields) != len(y.Content)/2 {
		if !root.IsNull() {
			o.outline.Documents = append(o.outline.Documents, root)
		}
		return !continues
	}
	if last := y.Content[len(y.Content)-1]; isPlainBlock(last, yaml.SequenceNode) {
		o.openColumn = last.Column
	}
	changed := root.Fields
	if continues {
		document := o.outline.Documents[len(o.outline.Documents)-1]
		last := len(document.Fields) - 1
		list := document.Fields[last].Value
		list.Items = append(list.Items, root.Fields[0].Value.Items...)
		document.Fields = append(document.Fields, root.Fields[1:]...)
		changed = document.Fields[last:]
	} else {
		o.outline.Documents = append(o.outline.Documents, root)
	}
	for _, field := range changed {
		if list := field.Value; list.Kind == List && !list.Anchored && o.long(field.Key) {
			o.outline.packed[list] = appendPacked(o.outline.packed[list], list.Items)
			list.Items = nil
		}
	}
	return true
}

// isPlainBlock reports whether y is written with indentation, and has no anchor or type.
func isPlainBlock(y *yaml.Node, kind yaml.Kind) bool {
	return y.Kind == kind && y.Style == 0 && y.Anchor == ""
}

func merges(y *yaml.Node) bool {
	return slices.ContainsFunc(y.Content, func(child *yaml.Node) bool { return child.Tag == "!!merge" })
}

// anchors carries a document's anchors from one part to the next. It is the
// library's AliasDataPlugin and AliasDataContext.
type anchors struct {
	named     map[string]*yaml.Node
	continues bool
}

func (a *anchors) NewAliasDataContext(yaml.AliasDataServices) (yaml.AliasDataContext, error) {
	return a, nil
}

func (a *anchors) BeginDocument() error {
	if !a.continues {
		a.named = map[string]*yaml.Node{}
	}
	return nil
}

func (a *anchors) DefineAnchor(name string, y *yaml.Node) error {
	a.named[name] = y
	return nil
}

func (a *anchors) ResolveAlias(name string) (*yaml.Node, bool, error) {
	y, found := a.named[name]
	return y, found, nil
}

func (a *anchors) EndDocument() error {
	a.continues = false
	return nil
}
