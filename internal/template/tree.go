package template

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/secret"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/template/expr"
)

// tree is a compiled value: a scalar with its program, or a list or a map of trees.
type tree struct {
	pos        *diag.Pos
	program    *expr.Program // nil unless a scalar has ${ in it
	references []expr.Reference
	isMap      bool
	keys       []string
	children   []*tree

	constant bool
	value    expr.Value // if constant
	varies   bool       // between instances
	secret   bool
}

// scalars yields each scalar that has a program, once however often aliases repeat it.
func (t *tree) scalars() iter.Seq[*tree] {
	return func(yield func(*tree) bool) {
		seen := map[*tree]bool{}
		var walk func(t *tree) bool
		walk = func(t *tree) bool {
			if t == nil || seen[t] {
				return true
			}
			seen[t] = true
			for _, child := range t.children {
				if !walk(child) {
					return false
				}
			}
			return t.program == nil || yield(t)
		}
		walk(t)
	}
}

// at returns the part of nested maps that keys lead to, or nil.
func (t *tree) at(keys []string) *tree {
	if t == nil || len(keys) == 0 {
		return t
	}
	if i := slices.Index(t.keys, keys[0]); i >= 0 {
		return t.children[i].at(keys[1:])
	}
	return nil
}

func (t *tree) assemble(children []expr.Value) expr.Value {
	if t.isMap {
		return t.finish(expr.Map(t.keys, children))
	}
	return t.finish(expr.List(children...))
}

func (t *tree) finish(v expr.Value) expr.Value {
	hide := t.secret && !v.IsNull() && v.Kind() != expr.KindBool
	return v.At(t.pos).With(expr.Marks{Secret: hide})
}

// discreet takes the source text out of a problem if that text may be a secret.
func (t *tree) discreet(problem diag.Problem) diag.Problem {
	if t.secret {
		problem.Excerpt = ""
		problem.Caret = 0
		if problem.Code == expr.Broken {
			problem.Message = "the expression here has an error; it is in a secret value, so its text is not shown"
		}
	}
	return problem
}

// maxValues bounds memory: a value may take two bytes to write, and takes hundreds to hold.
const maxValues = 500_000

type compiler struct {
	names    expr.Names
	done     map[compiled]*tree
	overflow *diag.Pos // of the first value past maxValues
	// passwords holds the places of values that are secret wherever they are used.
	passwords map[*diag.Pos]bool

	text       string
	lineStarts []int
	last       diag.Pos // with lastOffset, saves reading a long line again and again
	lastOffset int
}

type compiled struct {
	node   *source.Node
	secret bool
}

func newCompiler(file source.File) *compiler {
	c := &compiler{text: string(file.Text), lineStarts: []int{0}, done: map[compiled]*tree{}}
	for line := range strings.Lines(c.text) {
		c.lineStarts = append(c.lineStarts, c.lineStarts[len(c.lineStarts)-1]+len(line))
	}
	return c
}

func (c *compiler) compile(n *source.Node, secret bool) *tree {
	if n == nil {
		return nil
	}
	secret = secret || c.passwords[&n.Pos]
	key := compiled{n, secret}
	if t := c.done[key]; t != nil {
		return t
	}
	t := &tree{pos: &n.Pos, secret: secret, isMap: n.Kind == source.Map, constant: true}
	if len(c.done) >= maxValues {
		c.overflow = cmp.Or(c.overflow, t.pos)
		return t
	}
	c.done[key] = t
	switch {
	case n.Kind == source.List, n.Kind == source.Map:
		c.compileChildren(n, t)
	case strings.Contains(n.Text, "${"):
		t.program = expr.CompileText(n.Text, c.origin(n), c.names)
		t.references = t.program.References()
		t.varies = t.program.Varies()
		t.value, t.constant = t.program.Constant()
		t.value = t.finish(t.value)
	default:
		t.value = t.finish(expr.FromNode(n))
	}
	return t
}

func (c *compiler) compileChildren(n *source.Node, t *tree) {
	for _, item := range n.Items {
		if t.children = append(t.children, c.compile(item, t.secret)); c.overflow != nil {
			return
		}
	}
	for _, field := range n.Fields {
		t.keys = append(t.keys, field.Key)
		t.children = append(t.children, c.compile(field.Value, t.secret || secret.IsName(field.Key)))
	}
	values := make([]expr.Value, len(t.children))
	for i, child := range t.children {
		values[i] = child.value
		t.constant = t.constant && child.constant
		t.varies = t.varies || child.varies
	}
	if t.constant {
		t.value = t.assemble(values)
	}
}

// origin finds a scalar in the file, so that an error can point inside it.
func (c *compiler) origin(n *source.Node) expr.Origin {
	pos := n.Pos
	if n.Style == source.Block {
		pos.Line++
		pos.Column = 1
	}
	if pos.Line < 1 || pos.Line >= len(c.lineStarts) {
		return expr.Origin{Pos: n.Pos}
	}
	if pos.Line != c.last.Line || pos.Column < c.last.Column {
		c.last = diag.Pos{Line: pos.Line, Column: 1}
		c.lastOffset = c.lineStarts[pos.Line-1]
	}
	for ; c.last.Column < pos.Column; c.last.Column++ {
		_, size := utf8.DecodeRuneInString(c.text[c.lastOffset:])
		c.lastOffset += size
	}
	return expr.Origin{Pos: pos, Raw: c.text[c.lastOffset:]}
}

// chomped returns n without the line break that YAML leaves after an expression
// written under > or |, which would turn a list or a link into text.
func chomped(n *source.Node) *source.Node {
	changed := *n
	if text := strings.TrimRight(n.Text, "\n"); n.Style == source.Block && strings.HasPrefix(text, "${") && strings.HasSuffix(text, "}") {
		changed.Text = text
		return &changed
	}
	if len(n.Items)+len(n.Fields) == 0 {
		return n
	}
	changed.Items = slices.Clone(n.Items)
	changed.Fields = slices.Clone(n.Fields)
	for i, item := range n.Items {
		changed.Items[i] = chomped(item)
	}
	for i, field := range n.Fields {
		changed.Fields[i].Value = chomped(field.Value)
	}
	// The same node compiles once, however often aliases repeat it.
	if slices.Equal(changed.Items, n.Items) && slices.Equal(changed.Fields, n.Fields) {
		return n
	}
	return &changed
}
