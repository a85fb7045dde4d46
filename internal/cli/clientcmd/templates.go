package clientcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/template"
)

type templateList struct {
	Templates []apitypes.Template `json:"templates"`
}

func templates(c *console.Console) *cobra.Command {
	list := connect(c, &cobra.Command{
		Use: "list", Short: "List the stored templates", Example: "  tagplane templates list", Args: cobra.NoArgs,
	}, func(ctx context.Context, s session) error {
		all, err := s.server.Templates(ctx)
		if err != nil {
			return err
		}
		text := table(s, "templates", all, []string{"PATH", "PROJECT", "UPDATED", "BY"}, func(t apitypes.Template) []string {
			return []string{t.Path, cmp.Or(t.Project, "(shared)"), apitypes.Minute(t.UpdatedAt), t.UpdatedBy}
		})
		return show(s, templateList{all}, text)
	})
	read := connect(c, &cobra.Command{
		Use: "show PATH", Short: "Print a stored template", Example: "  tagplane templates show web/app.yaml", Args: cobra.ExactArgs(1),
	}, func(ctx context.Context, s session) error {
		t, err := s.server.Template(ctx, s.args[0])
		if err != nil {
			return err
		}
		return show(s, t, s.Document(t.Text))
	})
	remove := connect(c, &cobra.Command{
		Use: "delete PATH", Short: "Delete a stored template", Example: "  tagplane templates delete web/app.yaml", Args: cobra.ExactArgs(1),
	}, func(ctx context.Context, s session) error { return deleted(s, s.server.DeleteTemplate(ctx, s.args[0])) })
	return group(&cobra.Command{
		Use: "templates", Short: "Keep templates on the server, for apply's impact and for the pages",
		Example: "  tagplane templates store templates/",
	}, storeTemplates(c), list, read, remove)
}

type deletion struct {
	Deleted string `json:"deleted"`
}

func deleted(s session, err error) error {
	if err != nil {
		return err
	}
	return show(s, deletion{s.args[0]}, sentence("Deleted %s.", s.args[0]))
}

func storeTemplates(c *console.Console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "store TEMPLATE-or-DIR...", Short: "Store templates under their files' names",
		Example: "  tagplane templates store templates/\n  tagplane templates store app.yaml --project web", Args: cobra.MinimumNArgs(1),
	}
	project := cmd.Flags().String("project", "", "the `NAME` of the project that owns them (default: all share them)")
	name := cmd.Flags().String("name", "", "the `NAME` to store a single template under")
	return connect(c, cmd, func(ctx context.Context, s session) error {
		files, err := findTemplates(s, *name)
		if err != nil {
			return err
		}
		var stored []apitypes.Template
		var text string
		for _, file := range files {
			t, err := s.server.StoreTemplate(ctx, *project, file.Name, file.Text)
			if err != nil {
				s.Notef("%d of %d were stored", len(stored), len(files))
				return err
			}
			t.Text = ""
			stored = append(stored, *t)
			text += sentence("Stored %s.", t.Path)
		}
		return show(s, templateList{stored}, text)
	})
}

// findTemplates refuses them all if any is broken, so that a folder is not half stored.
func findTemplates(s session, name string) (files []apitypes.File, _ error) {
	found := choices.Find(s.Stdin, s.args...)
	for _, path := range found.PassedOver {
		s.Notef("%s: not a template; passed over", path)
	}
	problems := found.Problems
	taken := map[string]string{}
	for _, file := range found.Files {
		problems.Add(file.Problems...)
		stored := cmp.Or(name, filepath.Base(file.Name))
		if name == "" && len(found.Files) > 1 {
			stored = template.FileName(file.Name)
		}
		if other, clash := taken[stored]; clash {
			return nil, fmt.Errorf("%s and %s would both be stored as %s; store one alone, with --name", other, file.Name, stored)
		}
		taken[stored] = file.Name
		files = append(files, apitypes.File{Name: stored, Text: string(file.Text)})
	}
	switch {
	case problems.Err() != nil:
		return nil, problems.Err()
	case len(files) == 0:
		return nil, errors.New("there is no template to store")
	case name == "" && slices.Contains(s.args, "-"):
		return nil, errors.New("a template from standard input needs --name")
	}
	return files, nil
}
