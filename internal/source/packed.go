package source

import (
	"encoding/binary"

	"github.com/tagplane/tagplane/diag"
)

// packedNode is a tree in about as many bytes as its text took.
type packedNode struct {
	block  *block
	offset int
}

// block holds trees of one file, each in prefix order. A node is its kind and
// style, its place, and then its text or its children.
type block struct {
	file string
	data string // which the nodes' strings share
	// anchored are not packed, since aliases share them.
	anchored []*Node
}

// isAnchored stands in place of a kind and style, before an index in block.anchored.
const isAnchored = 0xff

func appendPacked(packed []packedNode, nodes []*Node) []packedNode {
	p := packer{block: &block{}}
	for _, n := range nodes {
		packed = append(packed, packedNode{p.block, len(p.data)})
		p.block.file = n.Pos.File
		p.line = 0
		p.node(n)
	}
	p.block.data = string(p.data)
	return packed
}

type packer struct {
	block *block
	data  []byte
	line  int // of the last place, from which the next one counts
}

func (p *packer) number(n int) { p.data = binary.AppendVarint(p.data, int64(n)) }

func (p *packer) text(text string) {
	p.number(len(text))
	p.data = append(p.data, text...)
}

func (p *packer) pos(pos diag.Pos) {
	p.number(pos.Line - p.line)
	p.number(pos.Column)
	p.line = pos.Line
}

func (p *packer) node(n *Node) {
	if n.Anchored {
		p.data = append(p.data, isAnchored)
		p.number(len(p.block.anchored))
		p.block.anchored = append(p.block.anchored, n)
		return
	}
	p.data = append(p.data, byte(n.Kind)<<4|byte(n.Style))
	p.pos(n.Pos)
	switch n.Kind {
	case List:
		p.number(len(n.Items))
		for _, item := range n.Items {
			p.node(item)
		}
	case Map:
		p.number(len(n.Fields))
		for _, field := range n.Fields {
			p.text(field.Key)
			p.pos(field.Pos)
			p.node(field.Value)
		}
	default:
		p.text(n.Text)
	}
}

// Node implements Mark.
func (p *packedNode) Node() *Node {
	u := unpacker{block: p.block, rest: p.block.data[p.offset:]}
	return u.node()
}

type unpacker struct {
	block *block
	rest  string
	line  int
}

func (u *unpacker) take(size int) (taken string) {
	taken = u.rest[:size]
	u.rest = u.rest[size:]
	return taken
}

func (u *unpacker) number() int {
	n, size := binary.Varint([]byte(u.rest[:min(len(u.rest), binary.MaxVarintLen64)]))
	u.take(size)
	return int(n)
}

func (u *unpacker) text() string { return u.take(u.number()) }

func (u *unpacker) pos() diag.Pos {
	u.line += u.number()
	return diag.Pos{File: u.block.file, Line: u.line, Column: u.number()}
}

func (u *unpacker) node() *Node {
	first := u.take(1)[0]
	if first == isAnchored {
		return u.block.anchored[u.number()]
	}
	n := &Node{Kind: Kind(first >> 4), Style: Style(first & 0xf), Pos: u.pos()}
	switch n.Kind {
	case List:
		n.Items = make([]*Node, u.number())
		for i := range n.Items {
			n.Items[i] = u.node()
		}
	case Map:
		n.Fields = make([]Field, u.number())
		for i := range n.Fields {
			n.Fields[i] = Field{Key: u.text(), Pos: u.pos(), Value: u.node()}
		}
	default:
		n.Text = u.text()
	}
	return n
}
