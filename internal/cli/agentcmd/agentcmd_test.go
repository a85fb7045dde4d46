package agentcmd

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tagplane/tagplane/internal/cli/clitest"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/node/catalog"
	"github.com/tagplane/tagplane/internal/node/policy"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"tagplane-agent": func() {
		c := console.System()
		os.Exit(c.Execute(console.SignalContext(), Root(c), os.Args[1:]))
	}})
}

func TestScripts(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the agent runs on Linux")
	}
	clitest.Run(t)
}

// The agent runs on every node, so what it links is paid for many times.
func TestTheAgentLinksNothingHeavy(t *testing.T) {
	output, err := exec.Command("go", "list", "-deps", "github.com/tagplane/tagplane/cmd/tagplane-agent").Output()
	if err != nil || !strings.Contains(string(output), "\nk8s.io/client-go/rest\n") {
		t.Fatalf("listing the imports: %v\n%s", err, output)
	}
	for _, heavy := range []string{
		"github.com/aws/", "github.com/Azure/", "github.com/vmware/", "github.com/hetznercloud/", "cloud.google.com/",
		"database/sql\n", "modernc.org/", "github.com/jackc/", "github.com/dop251/goja", "k8s.io/api/", "k8s.io/client-go/kubernetes",
	} {
		if strings.Contains(string(output), "\n"+heavy) {
			t.Errorf("the agent links %s", heavy)
		}
	}
}

func TestTheShippedPolicyIsTheGeneratedOne(t *testing.T) {
	shipped, err := os.ReadFile(filepath.Join(clitest.Root(), "deploy/agent/admission-policy.yaml"))
	if err != nil || string(shipped) != policy.Generate(catalog.Default(), nil) {
		t.Errorf("deploy/agent/admission-policy.yaml should be the output of tagplane-agent policy (%v)", err)
	}
}
