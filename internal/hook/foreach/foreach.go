// Package foreach rewrites Orchestrator's "for each (x in y)" as standard
// JavaScript. It works on tokens, so strings, comments and regular expressions
// stay as they are, and it keeps every line where it was.
package foreach

import "strings"

// Helper is the function that the rewritten loops call. It must return an
// iterable over the values of its argument.
const Helper = "__tagplaneValuesOf"

// loop is a "for each" whose closing parenthesis is yet to come.
type loop struct {
	depth int
	sawIn bool
}

// Rewrite turns each "for each (x in y)" into "for (x of Helper((y)))". What is
// not well-formed is left for the parser to report.
//
// It also makes Helper, which is truthy, the test of "for (;;)" and "while
// (true)". goja keeps no position for a constant, so a script stopped in such a
// loop would be reported on an earlier line.
func Rewrite(script string) string {
	var (
		out    strings.Builder
		copied int
		loops  []loop
	)
	replace := func(t token, text string) {
		out.WriteString(script[copied:t.start] + text)
		copied = t.start + len(t.text)
	}
	tokens := tokenize(script)
	for i, t := range tokens {
		if i > 0 && i+1 < len(tokens) && tokens[i-1].isWord("for") && t.isWord("each") && tokens[i+1].text == "(" {
			replace(t, "")
			loops = append(loops, loop{depth: t.depth + 1})
		}
		if endless, ok := endlessTest(tokens, i); ok {
			replace(t, endless)
		}
		if len(loops) == 0 {
			continue
		}
		switch current := &loops[len(loops)-1]; {
		case t.isWord("in") && t.depth == current.depth && !current.sawIn:
			replace(t, " of "+Helper+"((")
			current.sawIn = true
		case t.text == ")" && t.depth == current.depth-1:
			if current.sawIn {
				replace(t, ")))")
			}
			loops = loops[:len(loops)-1]
		}
	}
	return out.String() + script[copied:]
}

// endlessTest returns what replaces token i if it is, or ends, the test of an endless loop.
func endlessTest(tokens []token, i int) (text string, ok bool) {
	switch t := tokens[i]; {
	case i < 2 || i+1 == len(tokens):
	case t.isWord("true", "1") && tokens[i-2].isWord("while") && tokens[i-1].text == "(" && tokens[i+1].text == ")":
		return Helper, true
	case t.text == ";" && tokens[i-1].text == ";" && t.inHead:
		return Helper + ";", true
	}
	return "", false
}
