package checkcmd

import (
	"testing"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/cli/clitest"
	"github.com/tagplane/tagplane/internal/cli/console"
)

func TestMain(m *testing.M) {
	clitest.Main(m, "tagplane", func(c *console.Console) []*cobra.Command { return []*cobra.Command{Command(c)} })
}

func TestScripts(t *testing.T) { clitest.Run(t) }
