package importcmd

import (
	"context"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/cli/clitest"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/cli/placecmd"
	"github.com/tagplane/tagplane/internal/hook/sandbox"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/aria/ariatest"
	"github.com/tagplane/tagplane/internal/provider/gcp"
	"github.com/tagplane/tagplane/internal/provider/gcp/gcptest"
	"github.com/tagplane/tagplane/inventory"
)

func TestMain(m *testing.M) {
	sandbox.RunIfChild()
	open := func(ctx context.Context, account inventory.Account, env provider.Env) (provider.Provider, error) {
		return gcp.Open(ctx, account, env)
	}
	clitest.Main(m, "tagplane", func(c *console.Console) []*cobra.Command {
		return []*cobra.Command{Command(c, open), placecmd.Simulate(c)}
	})
}

func startGCP(t *testing.T) *gcptest.Fake {
	fake := gcptest.Start(t)
	fake.Add("zones/europe-west3-a", gcptest.Fields{"status": "UP"})
	fake.Add("zones/europe-west3-b", gcptest.Fields{"status": "UP"})
	fake.Add("zones/europe-west3-a/machineTypes/e2", gcptest.Fields{"guestCpus": 2, "memoryMb": 4096})
	fake.Add("regions/europe-west3/subnetworks/app", gcptest.Fields{"network": gcptest.Links + "global/networks/main"})
	fake.Add("regions/europe-west3/forwardingRules/front", nil, "lb:internal")
	return fake
}

// Scripts get a sound Aria, its saved replies, one that refuses a listing, and a
// Google Cloud project. All have the same certificate.
func TestScripts(t *testing.T) {
	sound, refusing := ariatest.Start(t, ariatest.Habits{}), ariatest.Start(t, ariatest.Habits{})
	refusing.Fail("/iaas/api/zones/z-aws/computes", ariatest.Fault{Status: 403})
	project := startGCP(t)
	clitest.Run(t, func(env *testscript.Env) error {
		env.Setenv("ARIA", sound.URL)
		env.Setenv("REFUSING", refusing.URL)
		env.Setenv("CA", sound.CAFile)
		env.Setenv("TAGPLANE_ARIA_TOKEN", ariatest.RefreshToken+"\r\n")
		env.Setenv("GCP", project.Account.Endpoint)
		env.Setenv("GCP_TOKEN", gcptest.Token+"\n")
		sound.Save(filepath.Join(env.WorkDir, "replies"))
		return nil
	})
}
