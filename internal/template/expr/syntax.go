package expr

import "strings"

// Form is the kind of a Syntax.
type Form uint8

// The forms.
const (
	FormOther   Form = iota // such as a lambda, or a call that is wrong
	FormLiteral             // Text; null has none
	FormRoot                // Text names it
	FormField               // Args[0].Text
	FormIndex               // Args[0][Args[1]]
	FormList
	FormMap    // Args are key, value, key, value...
	FormChoice // Args[0] ? Args[1] : Args[2]
	FormCall   // Text is the function or the operator
	FormText   // Args are joined
)

// Syntax is a program as it is written, for a tool that edits it.
type Syntax struct {
	Form Form
	Text string
	// Offset is where a literal's text starts in the scalar.
	Offset int
	Args   []*Syntax
}

// Syntax returns the tree of the program, which was compiled from scalar.
func (program *Program) Syntax(scalar string) *Syntax {
	whole := &Syntax{Form: FormText}
	offset := 0
	for i, text := range program.texts {
		if text != "" {
			whole.Args = append(whole.Args, &Syntax{Form: FormLiteral, Text: text, Offset: offset})
		}
		if i < len(program.expressions) {
			e := program.expressions[i]
			offset += len(text)
			offset += max(strings.Index(scalar[offset:], e.source), 0) // past the escapes that text has lost
			whole.Args = append(whole.Args, e.syntax(e.root, offset))
			offset += len(e.source)
		}
	}
	if program.isWhole() {
		return whole.Args[0]
	}
	return whole
}

var forms = map[op]Form{
	opLiteral: FormLiteral, opRoot: FormRoot, opField: FormField, opIndex: FormIndex, opList: FormList, opMap: FormMap,
	opChoose: FormChoice, opCall: FormCall, opBinary: FormCall,
}

func (e *Expression) syntax(n *node, offset int) *Syntax {
	s := &Syntax{Form: forms[n.op], Text: n.name, Offset: offset + n.at}
	if n.op == opLiteral && !n.value.IsNull() {
		s.Text = n.value.Reveal()
		if quote := e.source[n.at]; quote == '"' || quote == '\'' {
			s.Offset++
		}
	}
	for _, arg := range n.args {
		s.Args = append(s.Args, e.syntax(arg, offset))
	}
	return s
}
