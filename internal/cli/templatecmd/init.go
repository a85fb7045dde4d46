package templatecmd

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/cli/inputflags"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/internal/template/scaffold"
)

func initCommand(c *console.Console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init TEMPLATE...",
		Short: "Print a starter inventory on which these templates place",
		Long: `Print a starter inventory, with one project, on which these templates place.

The inventory is made up: it shows what the templates need, not what a site has.
It covers every choice that their inputs offer, and each of them is placed on it
before it is printed. Give --input for free text that reaches placement. A folder
stands for the templates in it.

The exit code is 1 if a template contradicts itself, so that it cannot place.`,
		Example: `  tagplane init web.yaml > inventory.yaml
  tagplane init web.yaml db.yaml --input network=net:app > inventory.yaml`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: completeTemplates,
	}
	inputs := inputflags.Add(c, cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		templates, err := readTemplates(c, args)
		if err != nil {
			return err
		}
		options, err := inputs.Options()
		if err != nil {
			return err
		}
		result, err := scaffold.Build(templates, options)
		if err != nil {
			return err
		}
		c.Warn(result.Warnings...)
		for _, note := range result.Notes {
			c.Notef("%s", strings.Join(console.Wrap("note: "+note, 78), "\n"))
		}
		if _, err = c.Stdout.Write(result.YAML); err != nil || len(result.Unplaced) == 0 {
			return err
		}
		return console.No(fmt.Errorf("no inventory was found on which %s would place", words.All(result.Unplaced)))
	}
	return cmd
}

// readTemplates reads files and folders. In a folder, other YAML is passed over.
func readTemplates(c *console.Console, args []string) ([]*template.Template, error) {
	found := choices.Find(c.Stdin, args...)
	for _, path := range found.PassedOver {
		c.Notef("note: %s is not a template, and is passed over", path)
	}
	var templates []*template.Template
	problems := found.Problems
	for _, file := range found.Files {
		if problems.Add(file.Problems...); file.Template != nil {
			templates = append(templates, file.Template)
		}
	}
	if len(templates) == 0 && len(problems) == 0 {
		problems.Errorf(diag.Pos{}, "there is no template in %s", words.Any(args))
	}
	return templates, problems.Err()
}
