// Command manual writes the manual pages and shell completions of both
// programs under a folder, laid out as /usr/share is.
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"

	"github.com/tagplane/tagplane/internal/cli"
	"github.com/tagplane/tagplane/internal/cli/agentcmd"
	"github.com/tagplane/tagplane/internal/cli/console"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: manual FOLDER")
		os.Exit(2)
	}
	c := console.System()
	if err := errors.Join(write(cli.Root(c), os.Args[1]), write(agentcmd.Root(c), os.Args[1])); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func write(root *cobra.Command, share string) (err error) {
	in := func(folder, file string) string {
		err = errors.Join(err, os.MkdirAll(filepath.Join(share, folder), 0o755))
		return filepath.Join(share, folder, file)
	}
	root.DisableAutoGenTag = true
	keepLayout(root)
	name := root.Name()
	failures := errors.Join(
		root.GenBashCompletionFileV2(in("bash-completion/completions", name), true),
		root.GenZshCompletionFile(in("zsh/vendor-completions", "_"+name)),
		root.GenFishCompletionFile(in("fish/vendor_completions.d", name+".fish"), true),
		doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "tagplane", Manual: "tagplane"}, in("man/man1", "")),
	)
	return errors.Join(err, failures)
}

// keepLayout indents help's tables and samples far enough for the generator,
// which reads Markdown, to leave them as they are.
func keepLayout(cmd *cobra.Command) {
	cmd.Long = strings.ReplaceAll(cmd.Long, "\n  ", "\n    ")
	for _, child := range cmd.Commands() {
		keepLayout(child)
	}
}
