package expr

import (
	"slices"

	"github.com/tagplane/tagplane/diag"
)

// Reference is a mention of a root, whether or not it is ever evaluated.
type Reference struct {
	Root string
	// Path holds the names that follow the root, up to the first index. It is
	// empty where the root is used whole or with a computed name.
	Path []string
	// Whole is set if the reference is the entire scalar.
	Whole bool

	in *Expression
	at int
}

// Name returns the first name after the root, or "".
func (r Reference) Name() string {
	if len(r.Path) == 0 {
		return ""
	}
	return r.Path[0]
}

// Pos returns the place of the reference.
func (r Reference) Pos() diag.Pos { return r.in.origin.follow(r.in.source, r.at) }

// Errorf returns an error that points at the reference.
func (r Reference) Errorf(code diag.Code, format string, args ...any) diag.Problem {
	return r.in.problem(faultf(r.at, format, args...)).WithCode(code)
}

// References returns the references in written order.
func (program *Program) References() []Reference {
	var found []Reference
	var walk func(e *Expression, n *node)
	walk = func(e *Expression, n *node) {
		ref := Reference{in: e, at: n.at, Whole: n == e.root && program.isWhole()}
		for ; n.op == opField; n = n.args[0] {
			ref.Path = append(ref.Path, n.name)
			ref.at = n.at
		}
		if n.op == opRoot {
			ref.Root = n.name
			slices.Reverse(ref.Path)
			found = append(found, ref)
		}
		for _, arg := range n.args {
			walk(e, arg)
		}
	}
	for _, e := range program.expressions {
		walk(e, e.root)
	}
	return found
}

// Comparands returns the literals that a reference is compared with by == or !=
// or looked for by contains: the values that make a difference to free text.
func (r Reference) Comparands() []Value {
	var found []Value
	var walk func(n *node)
	walk = func(n *node) {
		if len(n.args) == 2 && (n.name == "==" || n.name == "!=" || n.op == opCall && n.name == "contains") {
			for i, side := range n.args {
				if other := n.args[1-i]; r.isAt(side) && other.op == opLiteral && other.value.IsScalar() {
					found = append(found, other.value)
				}
			}
		}
		for _, arg := range n.args {
			walk(arg)
		}
	}
	walk(r.in.root)
	return found
}

func (r Reference) isAt(n *node) bool {
	for n.op == opField && n.at != r.at {
		n = n.args[0]
	}
	return n.op == opField
}
