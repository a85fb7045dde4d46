package expr

import (
	"slices"
	"strconv"
	"strings"
)

type op uint8

const (
	opLiteral  op = iota
	opRoot        // name
	opVariable    // a lambda's parameter, at slot
	opList
	opMap   // args are key, value, key, value...
	opField // args[0].name
	opIndex
	opSplat
	opUnary
	opBinary
	opChoose
	opCall
	opLambda // slot is the number of its parameters
)

type node struct {
	op       op
	at       int
	name     string
	slot     int
	value    Value
	args     []*node
	function *function
	// varies is set if the value may differ between instances, or between calls of a lambda.
	varies bool
}

// parser is a Pratt parser. It goes on past names that it does not know, so
// that the caller can tell a mistake from text in another language.
type parser struct {
	lexer
	names        Names
	parameters   []string
	depth, nodes int

	misuse    *fault // the first unknown name, or wrong call
	usesRoots bool
}

func precedence(symbol string) int {
	switch symbol {
	case "||":
		return 1
	case "&&":
		return 2
	case "==", "!=":
		return 3
	case "<", "<=", ">", ">=":
		return 4
	case "+", "-":
		return 5
	case "*", "/", "%":
		return 6
	}
	return 0
}

func (p *parser) node(op op, at int, name string, args ...*node) *node {
	if p.nodes++; p.nodes > maxNodes {
		p.fail(at, "the expression is over the limit of %d parts", maxNodes)
	}
	varies := slices.ContainsFunc(args, func(arg *node) bool { return arg.varies })
	return &node{op: op, at: at, name: name, args: args, varies: varies}
}

func (p *parser) literal(at int, value Value) *node {
	n := p.node(opLiteral, at, "")
	n.value = value
	return n
}

func (p *parser) expect(symbol string) {
	if !p.accept(symbol) {
		p.expected(strconv.Quote(symbol))
	}
}

func (p *parser) expected(what string) {
	found := strconv.Quote(p.token.text)
	if p.token.kind == tokenEnd {
		found = "the end"
	}
	p.fail(p.token.at, "expected %s, but found %s", what, found)
}

func (p *parser) descend() {
	if p.depth++; p.depth > maxNesting {
		p.fail(p.token.at, "the expression is nested over the limit of %d levels", maxNesting)
	}
}

func (p *parser) expression() *node {
	p.descend()
	n := p.binary(1)
	if at := p.token.at; p.accept("?") {
		then := p.expression()
		p.expect(":")
		// A long chain of cases is a table, not nesting; the limit on parts bounds it.
		p.depth--
		return p.node(opChoose, at, "?", n, then, p.expression())
	}
	p.depth--
	return n
}

func (p *parser) binary(least int) *node {
	left := p.unary()
	for p.token.kind == tokenSymbol && precedence(p.token.text) >= least {
		operator := p.token
		p.advance()
		left = p.node(opBinary, operator.at, operator.text, left, p.binary(precedence(operator.text)+1))
	}
	return left
}

func (p *parser) unary() *node {
	operator := p.token
	if !p.accept("!") && !p.accept("-") {
		return p.postfix(p.primary())
	}
	p.descend()
	operand := p.unary()
	p.depth--
	return p.node(opUnary, operator.at, operator.text, operand)
}

func (p *parser) postfix(n *node) *node {
	for {
		switch at := p.token.at; {
		case p.accept("."):
			n = p.field(n)
		case !p.accept("["):
			return n
		case p.accept("*"):
			n = p.node(opSplat, at, "", n)
			p.expect("]")
		default:
			if index := p.expression(); index.op == opLiteral && index.value.kind == KindText {
				n = p.node(opField, index.at, index.value.text, n)
			} else {
				n = p.node(opIndex, at, "", n, index)
			}
			p.expect("]")
		}
	}
}

func (p *parser) field(of *node) *node {
	if p.accept("*") {
		return of
	}
	if p.token.kind != tokenName {
		p.expected("a name after the dot")
		return of
	}
	p.joinDashes(of)
	n := p.node(opField, p.token.at, p.token.text, of)
	p.advance()
	if p.is("(") {
		p.fail(n.at, "values have no methods; call a function, as in %s(value)", n.name)
	}
	return n
}

func (p *parser) primary() *node {
	t := p.token
	switch {
	case t.kind == tokenName:
		return p.named()
	case t.kind == tokenText:
		p.advance()
		return p.literal(t.at, Text(t.text))
	case t.kind == tokenNumber:
		number, ok := Text(t.text).Numeric()
		if !ok {
			p.fail(t.at, "the number is too large")
		}
		p.advance()
		return p.literal(t.at, number)
	case p.accept("("):
		n := p.expression()
		p.expect(")")
		return n
	case p.accept("["):
		var items []*node
		p.separated("]", func() { items = append(items, p.expression()) })
		return p.node(opList, t.at, "", items...)
	case p.accept("{"):
		var entries []*node
		p.separated("}", func() {
			entries = append(entries, p.key())
			p.expect(":")
			entries = append(entries, p.expression())
		})
		return p.node(opMap, t.at, "", entries...)
	}
	p.expected("a value")
	return p.literal(t.at, Value{})
}

func (p *parser) separated(closing string, item func()) {
	for p.err == nil && !p.accept(closing) {
		item()
		if !p.is(closing) && !p.accept(",") {
			p.expected(`"," or ` + strconv.Quote(closing))
		}
	}
}

// key reads a map's key: a bare name is itself, unless a lambda binds it.
func (p *parser) key() *node {
	t := p.token
	if t.kind == tokenName && !slices.Contains(p.parameters, t.text) && strings.HasPrefix(p.ahead(), ":") {
		p.advance()
		return p.literal(t.at, Text(t.text))
	}
	return p.expression()
}

// ahead returns what follows the current token.
func (p *parser) ahead() string { return strings.TrimLeft(p.src[p.next:], " \t\r\n") }
