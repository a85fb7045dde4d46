package clientcmd

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/check/expectations"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/source"
)

type expectationsList struct {
	Expectations []apitypes.Expectations `json:"expectations"`
}

func storedExpectations(c *console.Console) *cobra.Command {
	list := connect(c, &cobra.Command{
		Use: "list", Short: "List the stored files of expectations", Example: "  tagplane expectations list", Args: cobra.NoArgs,
	}, func(ctx context.Context, s session) error {
		all, err := s.server.ListExpectations(ctx)
		if err != nil {
			return err
		}
		return show(s, expectationsList{all}, table(s, "expectations", all, []string{"NAME", "UPDATED", "BY"}, func(e apitypes.Expectations) []string {
			return []string{e.Name, apitypes.Minute(e.UpdatedAt), e.UpdatedBy}
		}))
	})
	read := connect(c, &cobra.Command{
		Use: "show NAME", Short: "Print a stored file of expectations", Example: "  tagplane expectations show pci.yaml", Args: cobra.ExactArgs(1),
	}, func(ctx context.Context, s session) error {
		stored, err := s.server.Expectations(ctx, s.args[0])
		if err != nil {
			return err
		}
		return show(s, stored, s.Document(stored.Text))
	})
	remove := connect(c, &cobra.Command{
		Use: "delete NAME", Short: "Delete a stored file of expectations", Example: "  tagplane expectations delete pci.yaml", Args: cobra.ExactArgs(1),
	}, func(ctx context.Context, s session) error {
		return deleted(s, s.server.DeleteExpectations(ctx, s.args[0]))
	})
	return group(&cobra.Command{
		Use: "expectations", Short: "Keep expectations on the server, for check --stored", Example: "  tagplane expectations store pci.yaml",
	}, storeExpectations(c), list, read, remove)
}

func storeExpectations(c *console.Console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "store FILE", Short: "Store a file of expectations", Example: "  tagplane expectations store pci.yaml", Args: cobra.ExactArgs(1),
	}
	name := cmd.Flags().String("name", "", "the `NAME` to store it under (default: the file's)")
	return connect(c, cmd, func(ctx context.Context, s session) error {
		if s.args[0] == "-" && *name == "" {
			return errors.New("expectations from standard input need --name")
		}
		file, err := source.Read(s.args[0], s.Stdin, expectations.Limit)
		if err != nil {
			return err
		}
		stored, err := s.server.StoreExpectations(ctx, cmp.Or(*name, filepath.Base(file.Name)), string(file.Text))
		if err != nil {
			return err
		}
		return show(s, stored, sentence("Stored %s.", stored.Name))
	})
}
