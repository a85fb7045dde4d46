// Package databasecmd holds the commands that work on a server's database itself.
package databasecmd

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/server/service"
	"github.com/tagplane/tagplane/internal/server/store"
)

// Group returns the database command.
func Group(c *console.Console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "database",
		Short: "Back up, restore and recover a server's database",
		Long: `Back up and restore the SQLite database in a server's data folder. For PostgreSQL,
use pg_dump and pg_restore.`,
		Example: "  tagplane database backup monday.db --data /var/lib/tagplane",
	}
	cmd.AddCommand(backup(c), restore(c), pause(c), forgetKey(c))
	return cmd
}

func backup(c *console.Console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Copy the database to a new file, while the server runs",
		Long: `Write a consistent copy of the database to a new file. The server may be running.

The copy does not hold the folder's secret key. Keep that apart from the backups.`,
		Example: "  tagplane database backup monday.db --data /var/lib/tagplane",
		Args:    cobra.ExactArgs(1),
	}
	dir := dataFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := store.Backup(cmd.Context(), *dir, args[0]); err != nil {
			return err
		}
		_, err := fmt.Fprintf(c.Stdout, "Backed up %s to %s.\n", console.Safe(*dir), console.Safe(args[0]))
		return err
	}
	return cmd
}

func restore(c *console.Console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Make a backup the database of a new data folder",
		Long: `Check a backup, and make it the database of a data folder that has none. An
existing database is never overwritten. The server starts paused; see "tagplane resume".`,
		Example: "  tagplane database restore monday.db --data /var/lib/tagplane",
		Args:    cobra.ExactArgs(1),
	}
	dir := dataFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := store.Restore(cmd.Context(), args[0], *dir, service.Schemas()...); err != nil {
			return err
		}
		_, err := fmt.Fprintf(c.Stdout, "Restored %s into %s. Put the secret key there, start the server, and run `tagplane resume`.\n",
			console.Safe(args[0]), console.Safe(*dir))
		return err
	}
	return cmd
}

func dataFlag(cmd *cobra.Command) *string {
	dir := cmd.Flags().String("data", "", "the server's data `DIR`")
	// These fail only for a flag that does not exist.
	_ = cmd.MarkFlagRequired("data")
	_ = cmd.MarkFlagDirname("data")
	return dir
}
