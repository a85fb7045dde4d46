package console

import (
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
)

// TakesExpression is the annotation of a command whose one argument may start
// with a minus sign.
const TakesExpression = "takes-expression"

// protectExpression moves such an argument behind "--", so that it is not read as flags.
func protectExpression(root *cobra.Command, args []string) []string {
	at := slices.IndexFunc(args, isNegation)
	if at < 0 || slices.Contains(args, "--") {
		return args
	}
	if cmd, _, err := root.Find(args); err != nil || cmd.Annotations[TakesExpression] == "" {
		return args
	}
	return slices.Concat(args[:at], args[at+1:], []string{"--", args[at]})
}

func isNegation(arg string) bool {
	rest, dashed := strings.CutPrefix(arg, "-")
	if !dashed || rest == "" || rest[0] == '-' {
		return false
	}
	return !unicode.IsLetter(rune(rest[0])) || strings.Contains(rest, "(") || strings.HasPrefix(rest, "input.")
}
