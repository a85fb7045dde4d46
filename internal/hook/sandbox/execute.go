package sandbox

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dop251/goja"
	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/parser"

	"github.com/tagplane/tagplane/internal/hook/foreach"
	"github.com/tagplane/tagplane/internal/hook/protocol"
)

const (
	// scriptName tells the script's frames from those of eval and built-ins.
	scriptName   = "hook"
	maxCallDepth = 5000
)

// execute runs a script to its end.
func (c *child) execute(vm *goja.Runtime, job protocol.Job, log *logger) (done protocol.Done) {
	// Calls from Go into the script report an interrupt or an overflow by panicking.
	defer func() {
		if cause := recover(); cause != nil {
			err, ok := cause.(error)
			if !ok {
				err = fmt.Errorf("%v", cause)
			}
			done = failed(vm, err)
		}
	}()
	program, err := c.compile(job.Script)
	if err != nil {
		return syntaxFailure(err)
	}
	vm.SetMaxCallStackSize(maxCallDepth)
	vm.SetParserOptions(parser.WithDisableSourceMaps) // or eval would read the file that a comment names
	guardStrings(vm)
	h := newHost(vm, job.Input, log)
	for _, name := range job.Attributes {
		if vm.Get(name) == nil && !slices.Contains(protocol.Outputs, name) {
			must(vm.Set(name, member(h.inputs, name)))
		}
	}
	if job.IsCriteria {
		h.defineEvent()
	}
	last, err := vm.RunProgram(program.Program)
	if err != nil {
		return failed(vm, err)
	}
	finish := func() {
		switch {
		case job.IsCriteria:
			done.Met = last.ToBoolean()
		case program.isAction:
			done = h.outputs(h.callAction(last))
		default:
			done = h.outputs(h.callHandler(job.Entrypoint))
		}
	}
	if thrown := vm.Try(finish); thrown != nil {
		return failed(vm, thrown)
	}
	return done
}

// program is a compiled script.
type program struct {
	*goja.Program
	// isAction is set for one function in parentheses, as Build Tools keeps an Orchestrator action.
	isAction bool
}

func (c *child) compile(script string) (program, error) {
	if compiled, ok := c.programs[script]; ok {
		return compiled, nil
	}
	tree, err := goja.Parse(scriptName, foreach.Rewrite(script), parser.WithDisableSourceMaps)
	if err != nil {
		return program{}, err
	}
	var compiled program
	if len(tree.Body) == 1 {
		if statement, ok := tree.Body[0].(*ast.ExpressionStatement); ok {
			_, compiled.isAction = statement.Expression.(*ast.FunctionLiteral)
		}
	}
	if compiled.Program, err = goja.CompileAST(tree, false); err == nil {
		c.programs[script] = compiled
	}
	return compiled, err
}

func syntaxFailure(err error) protocol.Done {
	if syntax, ok := errors.AsType[*goja.CompilerSyntaxError](err); ok && syntax.File != nil {
		return protocol.Done{Failure: "SyntaxError: " + syntax.Message, Line: syntax.File.Position(syntax.Offset).Line}
	}
	return protocol.Done{Failure: err.Error()}
}

func failed(vm *goja.Runtime, err error) protocol.Done {
	//nolint:errorlint // An exception unwraps by running script, and these are never wrapped.
	switch err := err.(type) {
	case *goja.InterruptedError:
		return protocol.Done{Failure: fmt.Sprint(err.Value()), Line: scriptLine(err.Stack())}
	case *goja.StackOverflowError:
		return protocol.Done{Failure: protocol.TooDeep, Line: scriptLine(err.Stack())}
	case *goja.Exception:
		return protocol.Done{Failure: describe(vm, err.Value()), Line: scriptLine(err.Stack())}
	case rejection:
		return protocol.Done{Failure: describe(vm, err.reason), Line: rejectionLine(vm, err.reason)}
	}
	return protocol.Done{Failure: protocol.Clip(err.Error())}
}

// describe words what a script threw, which need not be an Error.
func describe(vm *goja.Runtime, thrown goja.Value) (text string) {
	text = "it threw a value that cannot be shown"
	defer func() { _ = recover() }()
	if shown := show(vm, thrown); strings.TrimSpace(shown) != "" {
		text = protocol.Clip(strings.Replace(shown, "SyntaxError: SyntaxError: ", "SyntaxError: ", 1)) // as goja's eval words it
	}
	return text
}

func scriptLine(stack []goja.StackFrame) int {
	for _, frame := range stack {
		if frame.SrcName() == scriptName {
			return frame.Position().Line
		}
	}
	return 0
}

// rejectionLine reads the line from an Error's own stack, since a promise keeps none.
func rejectionLine(vm *goja.Runtime, reason goja.Value) (line int) {
	defer func() { _ = recover() }()
	stack := reason.ToObject(vm).Get("stack").String()
	if match := regexp.MustCompile(`(?m)^\s+at (?:.*\()?` + scriptName + `:(\d+):`).FindStringSubmatch(stack); match != nil {
		line, _ = strconv.Atoi(match[1])
	}
	return line
}
