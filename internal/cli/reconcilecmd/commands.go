// Package reconcilecmd has the commands that work on the tags of live resources:
// `tags list`, `report`, `plan`, `apply`, `runs` and `undo`.
package reconcilecmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile/livetags"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile/sqlledger"
	"github.com/tagplane/tagplane/inventory"
)

// Remote adds the flags that name a server to cmd. What it returns gives that
// server's service, or nil if none is named or the local inventory goes first.
type Remote func(cmd *cobra.Command) func(local *console.InventoryFlag) (livetags.Service, error)

// Tags returns the subcommands of `tags` that work on live resources. remote may be nil.
func Tags(c *console.Console, open provider.Opener, remote Remote) []*cobra.Command {
	f := commands{c, open, remote}
	return []*cobra.Command{f.listCommand(), f.reportCommand(), f.planCommand(), f.applyCommand(), f.runsCommand(), f.undoCommand()}
}

type commands struct {
	*console.Console
	open   provider.Opener
	remote Remote
}

// ledgerUse is what a command does with the ledger.
type ledgerUse int

const (
	noLedger ledgerUse = iota
	ledgerIfAny
	ledgerMustExist
	ledgerCreate
)

// backend is where a command works: on a server, or here with an inventory and a ledger.
type backend struct {
	commands
	use        ledgerUse
	inventory  *console.InventoryFlag
	clouds     bool // whether the inventory is read, and not only a sign to work here
	ledgerFlag string
	parallel   int
	server     func(*console.InventoryFlag) (livetags.Service, error)

	ledger *sqlledger.Ledger
	local  *livetags.Local
}

func (f commands) newBackend(cmd *cobra.Command, use ledgerUse) *backend {
	w := &backend{commands: f, use: use, inventory: f.InventoryFlag(cmd), parallel: reconcile.DefaultWorkers}
	if use != noLedger {
		cmd.Flags().StringVar(&w.ledgerFlag, "ledger", "",
			"the ledger's `FILE` (or TAGPLANE_LEDGER; default ~/.local/state/tagplane/ledger.db)")
	}
	if f.remote != nil {
		w.server = f.remote(cmd)
		if use != noLedger {
			cmd.MarkFlagsMutuallyExclusive("server", "ledger")
		}
	}
	return w
}

// withClouds adds the flags of a command that reaches the clouds.
func (w *backend) withClouds(cmd *cobra.Command) *backend {
	w.clouds = true
	cmd.Flags().IntVar(&w.parallel, "parallel", w.parallel, "work on up to `N` resources at once")
	return w
}

// run calls work with the service.
func (w *backend) run(ctx context.Context, work func(livetags.Service) error) error {
	if w.server != nil && w.ledgerFlag == "" {
		if service, err := w.server(w.inventory); err != nil {
			return err
		} else if service != nil {
			return work(service)
		}
	}
	if w.parallel < 1 || w.parallel > 256 {
		return errors.New("--parallel is from 1 to 256")
	}
	inv := new(inventory.Inventory)
	var err error
	if w.clouds {
		if inv, err = w.inventory.Load(); err != nil {
			return err
		}
	}
	w.local = livetags.NewLocal(inv, reconcile.Engine{
		Open: w.open, Env: provider.Env{Getenv: w.Getenv}, Workers: w.parallel, Now: w.Now,
	})
	if w.use != noLedger {
		if err := w.openLedger(ctx, w.use); err != nil {
			return err
		}
	}
	defer func() {
		if w.ledger != nil {
			_ = w.ledger.Close() // every write has been committed
		}
	}()
	return work(w.local)
}

// openLedger opens the local ledger, unless it is open or there is a server.
func (w *backend) openLedger(ctx context.Context, use ledgerUse) error {
	if w.local == nil || w.ledger != nil {
		return nil
	}
	path, err := w.ledgerPath()
	if err != nil {
		return err
	}
	switch _, err := os.Stat(path); {
	case !errors.Is(err, fs.ErrNotExist):
	case use == ledgerIfAny:
		return nil
	case use == ledgerMustExist:
		return fmt.Errorf("there is no ledger at %s; `tagplane tags apply` starts one, and --ledger names another", path)
	default:
		w.Notef("starting a new ledger at %s; keep it, since it records which tags are yours", path)
	}
	if w.ledger, err = sqlledger.Open(ctx, path); err != nil {
		return err
	}
	w.ledger.Waiting = func() { w.Notef("waiting for another apply on %s to end", path) }
	w.local.Ledger = w.ledger
	return nil
}

func (w *backend) ledgerPath() (string, error) {
	if path := cmp.Or(w.ledgerFlag, w.Getenv("TAGPLANE_LEDGER")); path != "" {
		return path, nil
	}
	state, ok := w.StateFolder()
	if !ok {
		return "", errors.New("there is no home folder to keep the ledger in; give --ledger FILE")
	}
	return filepath.Join(state, "ledger.db"), nil
}

// progress shows how far local work has come, until the returned function is called.
func (w *backend) progress(label string) (finish func()) {
	update, finish := w.Progress(label)
	if w.local != nil {
		w.local.Progress = update
	}
	return finish
}

// unreadable is the error that lists what could not be read or written, or nil.
func unreadable(failures []reconcile.Finding) error {
	errs := make([]error, len(failures))
	for i, failure := range failures {
		errs[i] = fmt.Errorf("%s: %s", failure.Ref, failure.Reason)
	}
	return console.Unavailable(errors.Join(errs...))
}
