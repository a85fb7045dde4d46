package hook

import (
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"runtime"

	"github.com/tagplane/tagplane/internal/hook/protocol"
	"github.com/tagplane/tagplane/inventory"
)

var (
	//go:embed drivers/abx.py
	pythonDriver string
	//go:embed drivers/abx.ps1
	powerShellDriver string
)

// command returns the process that serves a language's jobs.
func command(language inventory.Language) (*exec.Cmd, error) {
	var cmd *exec.Cmd
	switch language {
	case inventory.Python:
		cmd = exec.Command("python3", "-B", "-X", "utf8", "-c", pythonDriver) //nolint:noctx // a child outlives the job that starts it
		cmd.Env = []string{}
	case inventory.PowerShell:
		cmd = exec.Command("pwsh", "-NoProfile", "-NonInteractive", "-Command", powerShellDriver) //nolint:noctx // likewise
		// The driver removes these before any script runs.
		cmd.Env = []string{
			"POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off", "DOTNET_EnableDiagnostics=0",
			fmt.Sprintf("DOTNET_GCHeapHardLimit=%X", protocol.MemoryLimit+64<<20), // with room for PowerShell itself
		}
	default:
		path, err := executable()
		return &exec.Cmd{Path: path, Args: []string{"tagplane", protocol.ChildFlag}, Env: []string{}}, err
	}
	return cmd, cmd.Err
}

// executable prefers the link that still leads to this very program after an
// upgrade has replaced its file. On other systems that path could be anybody's.
func executable() (string, error) {
	const self = "/proc/self/exe"
	if _, err := os.Stat(self); err == nil && runtime.GOOS == "linux" {
		return self, nil
	}
	return os.Executable()
}
