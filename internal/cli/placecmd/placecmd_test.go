package placecmd_test

import (
	"testing"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/cli/clitest"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/cli/placecmd"
	"github.com/tagplane/tagplane/internal/hook/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.RunIfChild()
	clitest.Main(m, "tagplane", func(c *console.Console) []*cobra.Command {
		return []*cobra.Command{placecmd.Simulate(c), placecmd.Replay(c)}
	})
}

func TestScripts(t *testing.T) { clitest.Run(t) }
