package agentcmd

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path"
	"time"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/cli/nodeui"
	"github.com/tagplane/tagplane/internal/node/catalog"
	"github.com/tagplane/tagplane/internal/node/config"
	"github.com/tagplane/tagplane/internal/node/join"
)

// adminKubeconfig is where kubeadm leaves the administrator's credentials.
const adminKubeconfig = "/etc/kubernetes/admin.conf"

type joinFlags struct {
	join.Options
	role    *catalog.Role
	node    nodeFlags
	cluster *nodeui.Cluster
}

func joinCommand(s *shared) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "join --role control-plane",
		Short: "Give a new control plane its role, and its kubelet the local API server",
		Long: `Give a new control plane its role, and move its kubelet to the API server on
the same machine. Run it at first boot. It needs an administrator's kubeconfig,
which is ` + adminKubeconfig + ` unless another is named.

It changes nothing on a machine that has no API server.
If it is stopped, run it again. Once it has finished it changes nothing.`,
		Example: `  tagplane-agent join --role control-plane
  tagplane-agent join --role control-plane --local-server https://10.0.0.2:6443`,
		Args: cobra.NoArgs,
	}
	f := joinFlags{role: roleFlag(cmd), cluster: nodeui.ClusterFlags(cmd)}
	f.node.add(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.Kubeconfig, "kubelet-kubeconfig", "/etc/kubernetes/kubelet.conf", "the kubelet's kubeconfig `FILE`, on the host")
	flags.StringVar(&f.LocalServer, "local-server", "", "the `URL` of this machine's API server (default from its static Pod)")
	flags.StringVar(&f.Unit, "unit", "kubelet", "the kubelet's systemd `UNIT`")
	flags.DurationVar(&f.Timeout, "timeout", 10*time.Minute, "the longest wait for an API server")
	flags.DurationVar(&f.RestartTimeout, "restart-timeout", time.Minute, "the longest wait for the kubelet to come back")
	flags.DurationVar(&f.Settle, "settle", 5*time.Second, "how long the kubelet must stay up")
	format := console.FormatFlag(cmd, console.Text, console.JSON)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := cmp.Or(f.check(), f.complete(s)); err != nil {
			return err
		}
		result, err := join.Run(cmd.Context(), f.Options)
		switch {
		case errors.Is(err, join.ErrNoLocalServer):
			return err
		case err != nil:
			return console.Unavailable(err)
		case *format == console.JSON:
			return s.JSON(result)
		case result.Changed:
			_, err = fmt.Fprintf(s.Stdout, "%s has joined as a control plane.\n", result.Node)
		default:
			_, err = fmt.Fprintf(s.Stdout, "%s joined at %s; nothing was changed.\n", result.Node, console.Safe(result.DoneAt))
		}
		return err
	}
	return cmd
}

func (f *joinFlags) check() error {
	server, err := url.Parse(f.LocalServer)
	switch {
	case *f.role == catalog.Worker:
		return errors.New("a worker has no step to join: give its kubelet the output of tagplane-agent labels --role worker -o kubelet")
	case *f.role != catalog.ControlPlane:
		return errors.New("the role is needed: give --role control-plane")
	case f.LocalServer != "" && (err != nil || server.Scheme != "https" || server.Host == "" || server.User != nil):
		return errors.New("--local-server must be a URL such as https://10.0.0.2:6443")
	case !path.IsAbs(f.Kubeconfig):
		return errors.New("--kubelet-kubeconfig must be a path on the host, beginning with /")
	case f.Timeout <= 0 || f.RestartTimeout <= 0 || f.Settle < 0:
		return errors.New("--timeout and --restart-timeout must be above zero, and --settle not below it")
	}
	_, err = config.UnitName(f.Unit)
	return err
}

func (f *joinFlags) complete(s *shared) error {
	in, err := s.open()
	if err != nil {
		return err
	}
	f.Keys = in.keys
	f.Host = in.host
	f.Now = s.Now
	f.Notef = s.Notef
	if f.Node, err = f.node.name(s, in.host); err != nil {
		return err
	}
	// It never falls back on ~/.kube/config, whose cluster may be another.
	if f.cluster.Kubeconfig == "" && s.Getenv("KUBECONFIG") == "" {
		if f.cluster.Kubeconfig, err = in.host.Locate(adminKubeconfig); err != nil {
			return err
		}
	}
	f.Admin, err = f.cluster.Connect()
	return err
}
