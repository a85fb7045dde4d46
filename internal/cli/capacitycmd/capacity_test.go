package capacitycmd_test

import (
	"testing"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/cli/capacitycmd"
	"github.com/tagplane/tagplane/internal/cli/clitest"
	"github.com/tagplane/tagplane/internal/cli/console"
)

func TestMain(m *testing.M) {
	clitest.Main(m, "tagplane", func(c *console.Console) []*cobra.Command {
		return []*cobra.Command{capacitycmd.Drain(c), capacitycmd.Fit(c)}
	})
}

func TestScripts(t *testing.T) { clitest.Run(t) }
