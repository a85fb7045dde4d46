// Package agentcmd is the command line of tagplane-agent.
package agentcmd

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/cli/nodeui"
	"github.com/tagplane/tagplane/internal/kube"
	"github.com/tagplane/tagplane/internal/node/catalog"
	"github.com/tagplane/tagplane/internal/node/config"
	"github.com/tagplane/tagplane/internal/node/hardware"
	"github.com/tagplane/tagplane/internal/node/host"
	"github.com/tagplane/tagplane/internal/source"
)

// defaultConfig is read if it exists. It is a path of the agent's, not of the host's.
const defaultConfig = "/etc/tagplane/agent.yaml"

// Root returns the whole tree of commands.
func Root(c *console.Console) *cobra.Command {
	root := &cobra.Command{
		Use:   "tagplane-agent",
		Short: "Tell Kubernetes what this node is, what it can do and how it is",
		Long: `tagplane-agent tells Kubernetes what a node is, what it can do and how it is.

Exit codes: 0 done; 1 a warning under --strict; 2 bad usage or input; 3 the API
server or the kubelet failed.`,
		Example: `  tagplane-agent labels --role worker
  tagplane-agent health`,
	}
	s := &shared{Console: c, domain: nodeui.DomainFlag(root)}
	flags := root.PersistentFlags()
	flags.StringVar(&s.root, "root", "/", "the `DIR` with the host's files, mounted or saved")
	flags.StringVar(&s.tools, "tools", "", "run smartctl, vgs, lvs, systemctl and your checks from `DIRS`, a list like PATH")
	flags.StringVar(&s.configPath, "config", "", "the configuration `FILE` (default "+defaultConfig+")")
	root.AddCommand(labelsCommand(s), healthCommand(s), baselineCommand(s), runCommand(s), joinCommand(s), policyCommand(s))
	c.AddVersion(root)
	return root
}

// shared holds the flags of all commands.
type shared struct {
	*console.Console
	domain                  *nodeui.Domain
	root, tools, configPath string
}

// environment is what those flags stand for.
type environment struct {
	keys   *catalog.Catalog
	host   *host.Host
	config config.Config
}

func (s *shared) open() (environment, error) {
	if s.root == "" {
		return environment{}, errors.New("--root is empty; give / for this machine")
	}
	keys, keysErr := s.domain.Catalog()
	h, hostErr := host.Open(s.root, filepath.SplitList(s.tools))
	settings, configErr := s.loadConfig(cmp.Or(keys, catalog.Default()))
	if err := errors.Join(keysErr, hostErr, configErr); err != nil {
		return environment{}, err
	}
	settings.AddKeys(keys)
	return environment{keys, h, settings}, nil
}

func (s *shared) loadConfig(keys *catalog.Catalog) (config.Config, error) {
	if _, err := os.Lstat(defaultConfig); s.configPath == "" && host.Absent(err) {
		return config.Default(), nil
	}
	file, err := source.Read(cmp.Or(s.configPath, defaultConfig), s.Stdin, source.Limit{Kind: "a configuration", MiB: 1})
	if err != nil {
		return config.Config{}, err
	}
	settings, problems := config.Parse(file, keys)
	s.Warn(problems.Only(diag.Warning)...)
	return settings, problems.Err()
}

// hostname returns the name that a kubelet would register under. Under another
// root /etc/hostname comes first, because /proc gives a container its own name.
func hostname(h *host.Host) hardware.Finding[string] {
	files := []string{"/etc/hostname", "/proc/sys/kernel/hostname"}
	if h.IsLocal() {
		files = files[1:]
	}
	for _, file := range files {
		text, _ := h.Value(file)
		for line := range strings.Lines(text) {
			if name := strings.TrimSpace(line); name != "" && name[0] != '#' {
				return hardware.Finding[string]{Value: strings.ToLower(name), Evidence: file}
			}
		}
	}
	return hardware.Finding[string]{Err: fmt.Errorf("no host name in %s; give --hostname", strings.Join(files, " or "))}
}

// nodeFlags name the Node to write to.
type nodeFlags struct{ node, hostname string }

func (f *nodeFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.node, "node", "", "the `NAME` of this host's Node (or NODE_NAME; default the host name)")
	cmd.Flags().StringVar(&f.hostname, "hostname", "", "the host's `NAME`, if the kubelet was given another")
}

func (f *nodeFlags) name(s *shared, h *host.Host) (string, error) {
	name := cmp.Or(f.node, strings.ToLower(f.hostname), s.Getenv("NODE_NAME"), hostname(h).Value)
	if name == "" {
		return "", errors.New("the name of the Node is needed: give --node, or set NODE_NAME")
	}
	return name, kube.CheckName(name)
}
