package expr

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/diag"
)

// Expression is one compiled expression. It is safe for concurrent use.
type Expression struct {
	source string // with its ${ and }, if it had them
	origin Origin
	root   *node
	// misuse is an unknown name or a wrong call. Evaluating reports it.
	misuse *diag.Problem
}

// Program is a compiled scalar: text with any number of ${...} in it. It is safe
// for concurrent use.
type Program struct {
	// texts go around expressions, so there is one more of them.
	texts       []string
	expressions []*Expression
	unparsed    diag.List
}

// Compile compiles an expression that has no ${ } around it.
func Compile(text string, origin Origin, names Names) (*Program, error) {
	p := parser{lexer: lexer{src: text}, names: names}
	p.advance()
	e := &Expression{source: text, origin: origin, root: p.expression()}
	if p.token.kind != tokenEnd {
		p.expected("an operator")
	}
	if f := p.fault(); f != nil {
		return nil, e.problem(f)
	}
	return &Program{texts: []string{"", ""}, expressions: []*Expression{e}}, nil
}

func (p *parser) fault() *fault {
	if p.err != nil {
		return p.err
	}
	if f := p.misuse; f != nil && f.name != "" {
		f.message = fmt.Sprintf("the name %q is not known%s", f.name, p.names.hint(f.name))
	}
	return p.misuse
}

// maxUnparsed bounds the problems kept for one scalar.
const maxUnparsed = 100

// CompileText compiles a scalar. A ${...} that is not in this language, such as
// a shell's, stays text: see Program.Unparsed and Marks.Unparsed.
func CompileText(text string, origin Origin, names Names) *Program {
	program := &Program{}
	var pending strings.Builder
	done := 0 // text[:done] is in pending or in the program
	for at := 0; ; at += len("${") {
		gap := strings.Index(text[at:], "${")
		if gap < 0 {
			break
		}
		at += gap
		// The nth ${ of the text is the nth of the file, whatever the quoting.
		if next := strings.Index(origin.Raw, "${"); next >= 0 {
			origin = origin.skip(next)
		} else {
			origin.Raw = "" // it is written with an escape
		}
		here := origin
		origin = origin.skip(min(len("${"), len(origin.Raw)))
		switch {
		case at < done:
		case at > done && (text[at-1] == '$' || text[at-1] == '\\'):
			pending.WriteString(text[done : at-1])
			done = at
		default:
			if e := program.compile(text[at:], at == 0, here, names); e != nil {
				program.texts = append(program.texts, pending.String()+text[done:at])
				program.expressions = append(program.expressions, e)
				pending.Reset()
				done = at + len(e.source)
			}
		}
	}
	program.texts = append(program.texts, pending.String()+text[done:])
	return program
}

// compile reads the ${...} that text starts with, or returns nil if it stays text.
func (program *Program) compile(text string, first bool, origin Origin, names Names) *Expression {
	p := parser{lexer: lexer{src: text, next: len("${")}, names: names}
	p.advance()
	e := &Expression{source: text, origin: origin, root: p.expression()}
	if !p.is("}") {
		p.expected(`an operator or "}"`)
	}
	if p.err == nil {
		e.source = text[:p.next]
		alone := first && len(e.source) == len(text)
		if !alone && p.misuse == nil && isShellWord(e) {
			p.err = faultf(len("${"), "%s inside text is read as a shell variable", e.source)
		}
	}
	if p.err == nil && (p.misuse == nil || p.usesRoots) {
		if f := p.fault(); f != nil {
			e.misuse = new(e.problem(f))
		}
		return e
	}
	if len(program.unparsed) < maxUnparsed {
		f := p.fault()
		// The text after the brace is not the expression's, and may be private.
		if end := strings.IndexByte(e.source[f.at:], '}'); end >= 0 {
			e.source = e.source[:f.at+end+1]
		}
		program.unparsed.Add(e.problem(f))
	}
	return nil
}

// isShellWord reports whether e is like ${1} or ${count}, which parse but mean
// nothing in the middle of a text.
func isShellWord(e *Expression) bool {
	word := e.source[len("${") : len(e.source)-1]
	return nameLength(word) == len(word) && (e.root.op != opLiteral || e.root.value.kind == KindNumber)
}

// Constant returns the program's value if it holds no expression.
func (program *Program) Constant() (Value, bool) {
	return Text(program.texts[0]).With(program.marks()), len(program.expressions) == 0
}

func (program *Program) marks() Marks {
	if len(program.unparsed) == 0 {
		return Marks{}
	}
	return Marks{unparsed: &program.unparsed[0]}
}

// Varies reports whether the value may differ between the instances of a resource.
func (program *Program) Varies() bool {
	return slices.ContainsFunc(program.expressions, func(e *Expression) bool { return e.root.varies })
}

// Unparsed says, for each ${...} that stays text, why it is not an expression.
func (program *Program) Unparsed() diag.List { return program.unparsed }

// Problems returns the errors that can be seen without evaluating, in any branch.
func (program *Program) Problems() diag.List {
	var problems diag.List
	for _, e := range program.expressions {
		if e.misuse != nil {
			problems.Add(*e.misuse)
		} else {
			e.checkConstants(e.root, &problems)
		}
	}
	return problems
}

// checkConstants evaluates the largest parts that refer to nothing, and reports
// whether n is such a part, in which case its caller evaluates it.
func (e *Expression) checkConstants(n *node, problems *diag.List) (constant bool) {
	var constants []*node
	for _, arg := range n.args {
		if e.checkConstants(arg, problems) {
			constants = append(constants, arg)
		}
	}
	constant = len(constants) == len(n.args) && n.op != opRoot && !n.varies && n.name != "now" && n.op != opLambda
	switch {
	case constant && n != e.root:
		return true
	case constant:
		constants = []*node{n}
	}
	for _, part := range constants {
		r := run{Evaluator: &Evaluator{spent: maxWork - maxWork/1000}}
		if _, err := r.eval(part); err != nil && placed(err, part.at).code != OverLimit {
			problems.Add(e.problem(placed(err, part.at)))
		}
	}
	return false
}
