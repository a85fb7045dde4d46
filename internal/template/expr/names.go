package expr

import (
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/base/suggest"
)

// The roots, which every reference starts from. A bare resource name is short
// for resource.NAME.
const (
	RootInput    = "input"
	RootVariable = "variable"
	RootResource = "resource"
	RootSelf     = "self"
	RootCount    = "count"
	RootGroup    = "propgroup"
	RootSecret   = "secret"
	RootEnv      = "env"
)

var roots = []string{RootInput, RootVariable, RootResource, RootSelf, RootCount, RootGroup, RootSecret, RootEnv}

// Names are what a template declares. They decide whether a dash is part of a name.
type Names struct {
	Inputs, Variables, Resources map[string]bool
}

func (p *parser) named() *node {
	p.joinDashes(nil)
	t := p.token
	p.advance()
	slot := len(p.parameters) - 1
	for slot >= 0 && p.parameters[slot] != t.text {
		slot--
	}
	switch {
	case p.accept("("):
		return p.call(t)
	case t.text == "true", t.text == "false":
		return p.literal(t.at, Bool(t.text == "true"))
	case t.text == "null":
		return p.literal(t.at, Value{})
	case slot >= 0:
		n := p.node(opVariable, t.at, t.text)
		n.slot = slot
		n.varies = true
		return n
	case slices.Contains(roots, t.text):
		n := p.node(opRoot, t.at, t.text)
		p.usesRoots = true
		n.varies = t.text == RootSelf || t.text == RootCount
		return n
	case p.names.Resources[t.text]:
		p.usesRoots = true
		return p.node(opField, t.at, t.text, p.node(opRoot, t.at, RootResource))
	}
	p.misused(&fault{at: t.at, name: t.text})
	return p.literal(t.at, Value{})
}

func (p *parser) misused(f *fault) {
	if p.misuse == nil {
		p.misuse = f
	}
}

// hint proposes what was meant by a name that is no root.
func (n Names) hint(name string) string {
	switch {
	case n.Inputs[name]:
		return `; did you mean "input.` + name + `"?`
	case n.Variables[name]:
		return `; did you mean "variable.` + name + `"?`
	}
	known := append(slices.Clone(roots), "true", "false", "null")
	if len(n.Resources) <= 1000 {
		for resource := range n.Resources {
			known = append(known, resource)
		}
	}
	if hint := suggest.Hint(name, known); hint != "" {
		return hint
	}
	return "; put text in quotes"
}

// joinDashes extends the current name over the dashes that belong to it. Of is
// the value that it is a field of, or nil.
func (p *parser) joinDashes(of *node) {
	const maxDashes = 16
	declared := p.names.Resources
	under := RootResource
	if of != nil {
		under = ""
		if of.op == opRoot {
			under = of.name
		}
	}
	switch under {
	case RootInput:
		declared = p.names.Inputs
	case RootVariable:
		declared = p.names.Variables
	}
	for end, dashes := p.next, 0; dashes < maxDashes && strings.HasPrefix(p.src[end:], "-"); dashes++ {
		word := p.src[end+1:][:nameLength(p.src[end+1:])]
		end += 1 + len(word)
		name := p.src[p.token.at:end]
		switch under {
		case RootInput, RootVariable, RootResource:
			if !declared[name] {
				continue
			}
		case RootGroup, RootSecret:
			if word == "" {
				return
			}
		default:
			// Deeper names are not declared, so a dash joins where subtracting could not work.
			if p.startsValue(word, p.src[end:]) {
				return
			}
		}
		p.token.text = name
		p.next = end
	}
}

func (p *parser) startsValue(word, after string) bool {
	if word == "" || isDigit(word[0]) || strings.HasPrefix(after, "(") || slices.Contains(p.parameters, word) {
		return true
	}
	reference := strings.HasPrefix(after, ".") || strings.HasPrefix(after, "[")
	return reference && (slices.Contains(roots, word) || p.names.Resources[word])
}

func (p *parser) call(name token) *node {
	var args []*node
	p.separated(")", func() { args = append(args, p.argument()) })
	n := p.node(opCall, name.at, name.text, args...)
	n.varies = n.varies || name.text == "uuid"
	if n.function = functions()[name.text]; n.function == nil {
		p.misused(faultf(n.at, "there is no function %q%s", n.name, suggest.Hint(n.name, FunctionNames())))
	} else if !n.function.accepts(args) {
		p.misused(faultf(n.at, "%s is called as %[1]s(%s)", n.name, n.function.usage))
	}
	return n
}

func (p *parser) argument() *node {
	at := p.token.at
	parameters := p.lambdaHead()
	if parameters == nil {
		return p.expression()
	}
	outer := len(p.parameters)
	p.parameters = append(p.parameters, parameters...)
	n := p.node(opLambda, at, "", p.expression())
	p.parameters = p.parameters[:outer]
	n.slot, n.varies = len(parameters), dependsOnCaller(n, outer)
	return n
}

// lambdaHead reads "x =>" or "(k, v) =>" if that comes next.
func (p *parser) lambdaHead() []string {
	start := p.lexer
	var parameters []string
	bracketed := p.accept("(")
	for p.token.kind == tokenName {
		parameters = append(parameters, p.token.text)
		if p.advance(); !bracketed || !p.accept(",") {
			break
		}
	}
	if parameters != nil && (!bracketed || p.accept(")")) && p.accept("=>") {
		return parameters
	}
	p.lexer = start
	return nil
}

// dependsOnCaller reports whether a lambda varies for any reason but its own
// parameters, which start at slot outer.
func dependsOnCaller(n *node, outer int) bool {
	switch {
	case !n.varies:
		return false
	case n.op == opVariable:
		return n.slot < outer
	case len(n.args) == 0:
		return true
	}
	return slices.ContainsFunc(n.args, func(arg *node) bool { return dependsOnCaller(arg, outer) })
}
