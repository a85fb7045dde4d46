package nodescmd

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/cli/clitest"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/node/catalog"
)

func TestMain(m *testing.M) {
	clitest.Main(m, "tagplane", func(c *console.Console) []*cobra.Command { return []*cobra.Command{Command(c)} })
}

func TestScripts(t *testing.T) { clitest.Run(t) }

func read(t *testing.T, name string) string {
	data, err := os.ReadFile(filepath.Join(clitest.Root(), name))
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func TestTheManualHasTheCatalogue(t *testing.T) {
	if table := markdownTable(catalog.Default().Keys()); !strings.Contains(read(t, "docs/nodes.md"), "\n\n"+table+"\n") {
		t.Errorf("docs/nodes.md should have this table, from tagplane nodes explain -o markdown:\n%s", table)
	}
}
