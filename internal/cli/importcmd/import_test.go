package importcmd

import (
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/cli/clitest"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/provider/aria/ariatest"
)

func TestMain(m *testing.M) {
	clitest.Main(m, "tagplane", func(c *console.Console) []*cobra.Command { return []*cobra.Command{Command(c)} })
}

// Scripts get a sound server, its saved replies, and one that refuses a listing.
func TestScripts(t *testing.T) {
	sound, refusing := ariatest.Start(t, ariatest.Habits{}), ariatest.Start(t, ariatest.Habits{})
	refusing.Fail("/iaas/api/zones/z-aws/computes", ariatest.Fault{Status: 403})
	clitest.Run(t, func(env *testscript.Env) error {
		env.Setenv("ARIA", sound.URL)
		env.Setenv("REFUSING", refusing.URL)
		env.Setenv("CA", sound.CAFile)
		env.Setenv("TAGPLANE_ARIA_TOKEN", ariatest.RefreshToken)
		sound.Save(filepath.Join(env.WorkDir, "replies"))
		return nil
	})
}
