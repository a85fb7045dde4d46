// Package lintcmd is the commands that check templates and an inventory
// together: lint, impact, tags usage and schema.
package lintcmd

import (
	"fmt"

	"github.com/tagplane/tagplane/internal/cli/console"
)

// The formats that only these commands have.
const (
	sarifFormat    console.Format = "sarif"
	githubFormat   console.Format = "github"
	markdownFormat console.Format = "markdown"
	taxonomyFormat console.Format = "taxonomy"
)

func printText(c *console.Console, text string) error {
	_, err := fmt.Fprint(c.Stdout, text)
	return err
}
