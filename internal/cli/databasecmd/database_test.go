package databasecmd

import (
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/cli/clitest"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/server/store"
)

func TestMain(m *testing.M) {
	clitest.Main(m, "tagplane", func(c *console.Console) []*cobra.Command { return []*cobra.Command{Group(c)} })
}

func TestScripts(t *testing.T) {
	clitest.Run(t, func(env *testscript.Env) error {
		live, err := store.OpenFolder(t.Context(), filepath.Join(env.WorkDir, "live"))
		if err == nil {
			env.Defer(func() { _ = live.Close() })
		}
		return err
	})
}
