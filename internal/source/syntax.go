package source

import (
	"errors"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/tagplane/tagplane/diag"
)

// syntaxError rewords the YAML library's error so that it says what to do. It
// never quotes the line, which could hold a password.
func (f File) syntaxError(err error) diag.Problem {
	failure, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return diag.Errorf(diag.Pos{File: f.Name}, "this is not valid YAML: %v", err)
	}
	pos := diag.Pos{File: f.Name, Line: failure.Mark.Line, Column: failure.Mark.Column}
	if pos.Line == 0 {
		pos = f.posAt(min(failure.Mark.Index, len(f.Text)))
	}
	context := diag.Pos{File: f.Name, Line: failure.ContextMark.Line, Column: failure.ContextMark.Column}
	line := f.Line(pos.Line)
	message := failure.Message
	indent := line[:len(line)-len(strings.TrimLeft(line, " \t"))]
	switch {
	case strings.Contains(message, "depth"):
		return tooDeep(pos)
	case strings.Contains(message, "unknown anchor"):
		return diag.Errorf(pos, "YAML reads a value that starts with * as an alias, and there is no such anchor; if it is text, put it in quotes")
	case strings.HasPrefix(line[len(indent):], "```"):
		return diag.Errorf(pos, "this is a Markdown code fence, pasted with the text; remove it, and the one at the end")
	case f.nearby(pos.Line, func(line string) bool { return strings.Contains(line, "\u00a0") }):
		return diag.Errorf(pos, "there is a no-break space near here, as text copied from a page has; type a plain space in its place")
	case f.nearby(pos.Line, func(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "//") }):
		return diag.Errorf(pos, "there is a // comment near here, which neither JSON nor YAML has; remove it, or start it with #")
	case strings.Contains(indent, "\t"):
		return diag.Errorf(pos, "YAML does not allow a tab in the indentation, and it is not clear how deep this one is; indent with spaces")
	case strings.HasPrefix(message, "mapping values are not allowed") && strings.Count(line+" ", ": ") > 1:
		return diag.Errorf(pos, `YAML reads ": " inside this value as the start of a map; quote it, or remove the space`)
	case strings.Contains(message, "in a YAML tag"):
		return diag.Errorf(pos, "%s", readAsType)
	case strings.Contains(failure.ContextMsg, "scanning a tag"), strings.Contains(message, "tag handle"):
		return diag.Errorf(context, "%s", readAsType)
	case strings.Contains(failure.ContextMsg, "quoted scalar") && strings.Contains(message, "unexpected"):
		return diag.Errorf(context, "the quote that opens here is never closed")
	case strings.Contains(failure.ContextMsg, "flow") && strings.Contains(line, "${"):
		return diag.Errorf(pos, "an expression inside [ ] or { } must be in quotes")
	case strings.HasPrefix(message, "mapping values are not allowed"), strings.Contains(failure.ContextMsg, "block"):
		return diag.Errorf(pos, "this is not valid YAML: %s; check the indentation and the quotes here", message)
	case context.Line > 0 && context.Line != pos.Line:
		return diag.Errorf(pos, "this is not valid YAML: %s %s that starts on line %d", message, failure.ContextMsg, context.Line)
	}
	return diag.Errorf(pos, "this is not valid YAML: %s", message)
}

// nearby tests a line and the two before it: YAML often notices a slip only on
// the next line.
func (f File) nearby(line int, test func(string) bool) bool {
	return test(f.Line(line)) || test(f.Line(line-1)) || test(f.Line(line-2))
}
