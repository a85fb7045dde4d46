package ariacmd

import (
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/cli/clitest"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/cli/importcmd"
	"github.com/tagplane/tagplane/internal/provider/aria/ariatest"
)

func TestMain(m *testing.M) {
	clitest.Main(m, "tagplane", func(c *console.Console) []*cobra.Command {
		return []*cobra.Command{Explain(c), Verify(c), importcmd.Command(c, nil)}
	})
}

// Scripts get the shop on VCF 9 and as saved replies, and the sample site on Aria 8.
func TestScripts(t *testing.T) {
	shop := ariatest.Serve(t, ariatest.Shop(ariatest.VCenter{Clusters: [2]string{"domain-c1", "domain-c2"}}), ariatest.Habits{VCF9: true})
	sample := ariatest.Start(t, ariatest.Habits{})
	clitest.Run(t, func(env *testscript.Env) error {
		env.Setenv("TAGPLANE_ARIA_URL", shop.URL)
		env.Setenv("TAGPLANE_ARIA_ORG", ariatest.Org)
		env.Setenv("TAGPLANE_ARIA_TOKEN", ariatest.RefreshToken)
		env.Setenv("CA", shop.CAFile)
		env.Setenv("SAMPLE", sample.URL)
		env.Setenv("ARIA_USER", ariatest.Username)
		env.Setenv("ARIA_PASSWORD", ariatest.Password)
		shop.Save(filepath.Join(env.WorkDir, "replies"))
		return nil
	})
}
