// Package templatecmd has the commands that work on templates alone: render,
// eval and init.
package templatecmd

import (
	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/placement"
)

// Commands returns render, eval and init.
func Commands(c *console.Console) []*cobra.Command {
	return []*cobra.Command{renderCommand(c), evalCommand(c), initCommand(c)}
}

func completeTemplates(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return []string{"yaml", "yml", "json"}, cobra.ShellCompDirectiveFilterFileExt
}

// surroundings are the optional flags that give propgroup.* and the project's name.
type surroundings struct {
	inventory *console.InventoryFlag
	project   string
}

func addSurroundings(c *console.Console, cmd *cobra.Command) *surroundings {
	s := &surroundings{inventory: c.InventoryFlag(cmd)}
	cmd.Flags().StringVar(&s.project, "project", "", "the project's `NAME`, for env.*")
	return s
}

func (s *surroundings) apply(options *template.Options) error {
	options.Env.Project = s.project
	if !s.inventory.Given() {
		return nil
	}
	inv, err := s.inventory.Load()
	if err != nil {
		return err
	}
	options.Groups = template.NewGroups(inv.PropertyGroups)
	options.Env.Org = inv.Org
	if s.project == "" && len(inv.Projects) != 1 {
		return nil
	}
	project, err := placement.NewIndex(inv).Project(s.project)
	if err != nil {
		return err
	}
	options.Env.Project = project.Name
	options.Env.ProjectID = project.ID
	options.ProjectProperties = project.Properties
	return nil
}
