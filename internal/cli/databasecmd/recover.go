package databasecmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/server"
	"github.com/tagplane/tagplane/internal/server/service"
	"github.com/tagplane/tagplane/internal/server/store"
)

func pause(c *console.Console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pause",
		Short: "Mark a database as restored, so that its server starts paused",
		Long: `A server notices a restore from "tagplane database backup" or pg_dump by itself.
Run this before you start it after any other step back in time: a snapshot of
the disk, a recovery to a point in time, or a failover that lost commits.`,
		Example: "  tagplane database pause --data /var/lib/tagplane",
	}
	return onDatabase(c, cmd, "Paused. Start the server, and run `tagplane resume`.", func(ctx context.Context, db *store.Store) error {
		return db.Write(ctx, func(tx *store.Tx) error { return service.Pause(ctx, tx, c.Now()) })
	})
}

func forgetKey(c *console.Console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "forget-key",
		Short: "Let the next start take a new secret key",
		Long: `A server refuses to start with a key that is not its database's. If the key is
lost, this lets the next start take another.

A deployment that is being provisioned then waits until you delete it, and a
template with a secret in it must be stored again. Nothing is removed.`,
		Example: "  tagplane database forget-key --data /var/lib/tagplane",
	}
	return onDatabase(c, cmd, "The next start takes the key that it is given, or makes one.", server.ForgetKey)
}

// onDatabase makes cmd run work on a server's database, which must exist.
func onDatabase(c *console.Console, cmd *cobra.Command, done string, work func(context.Context, *store.Store) error) *cobra.Command {
	dir := cmd.Flags().String("data", "", "the server's data `DIR`")
	url := cmd.Flags().String("database", "", "a postgres:// `URL` (or TAGPLANE_DATABASE)")
	cmd.MarkFlagsMutuallyExclusive("data", "database")
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		db, err := open(cmd.Context(), *dir, cmp.Or(*url, strings.TrimSpace(c.Getenv("TAGPLANE_DATABASE"))))
		if err != nil {
			return err
		}
		if err := errors.Join(work(cmd.Context(), db), db.Close()); err != nil {
			return err
		}
		_, err = fmt.Fprintln(c.Stdout, done)
		return err
	}
	return cmd
}

func open(ctx context.Context, dir, url string) (*store.Store, error) {
	switch {
	case dir != "":
		if err := store.CheckFolder(dir); err != nil {
			return nil, err
		}
		return store.OpenFolder(ctx, dir, service.Schemas()...)
	case url != "":
		return store.OpenPostgres(ctx, url, service.Schemas()...)
	}
	return nil, errors.New("a database is needed: give --data DIR or --database URL")
}
