package agentcmd

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"runtime/debug"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/base/version"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/cli/nodeui"
	"github.com/tagplane/tagplane/internal/node/agent"
	"github.com/tagplane/tagplane/internal/node/catalog"
	"github.com/tagplane/tagplane/internal/node/config"
	"github.com/tagplane/tagplane/internal/node/health"
	"github.com/tagplane/tagplane/internal/node/health/tamper"
)

type runFlags struct {
	labels   labelFlags
	node     nodeFlags
	cluster  *nodeui.Cluster
	interval time.Duration
	listen   string
	once     bool
	baseline bool
}

func runCommand(s *shared) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Keep this host's Node up to date with its labels and health",
		Long: `Keep this host's Node up to date: labels, health annotations, conditions and
Events. Without --role, the role is taken from the Node and the host.`,
		Example: `  tagplane-agent run --kubeconfig /etc/kubernetes/kubelet.conf
  tagplane-agent run --root /host --metrics-listen :9847`,
		Args: cobra.NoArgs,
	}
	f := runFlags{cluster: nodeui.ClusterFlags(cmd)}
	f.labels.add(cmd)
	f.node.add(cmd)
	cmd.Flags().DurationVar(&f.interval, "interval", health.DefaultInterval, "the time between cycles")
	cmd.Flags().StringVar(&f.listen, "metrics-listen", "", "serve /metrics and /healthz at `ADDRESS`")
	cmd.Flags().BoolVar(&f.once, "once", false, "make one cycle and exit")
	cmd.Flags().BoolVar(&f.baseline, "baseline-if-missing", false, "record a new host's tamper baseline once its Node is ready")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		in, err := s.open()
		if err != nil {
			return err
		}
		if cmd.Flags().Changed("interval") {
			if in.config.Interval = f.interval; f.interval < config.MinInterval {
				return fmt.Errorf("--interval must be at least %s", config.MinInterval)
			}
		}
		options, err := f.options(s, in)
		if err != nil {
			return err
		}
		if f.once {
			return console.Unavailable(agent.New(options).Once(cmd.Context()))
		}
		return f.run(cmd.Context(), options)
	}
	return cmd
}

func (f *runFlags) options(s *shared, in environment) (agent.Options, error) {
	options := agent.Options{
		Keys: in.keys, Host: in.host, Role: *f.labels.role, Datacenter: f.labels.datacenter,
		Monitor: in.config.Monitor(in.host), Log: slog.New(slog.NewTextHandler(s.Stderr, nil)),
	}
	options.Monitor.Interval = in.config.Interval
	if f.baseline && !slices.Contains(in.config.Off, catalog.Tamper) {
		options.Baseline = tamper.New(in.host, in.config.Tamper)
	}
	var hardwareErr, nodeErr, clientErr error
	options.Hardware, hardwareErr = f.labels.options(in.config)
	options.Node, nodeErr = f.node.name(s, in.host)
	options.Client, clientErr = f.cluster.Connect()
	return options, errors.Join(hardwareErr, nodeErr, clientErr)
}

func (f *runFlags) run(ctx context.Context, options agent.Options) error {
	debug.SetGCPercent(50) // memory is paid for on every node, and a cycle allocates little
	a := agent.New(options)
	if f.listen != "" {
		listener, err := net.Listen("tcp", f.listen)
		if err != nil {
			return fmt.Errorf("--metrics-listen: %w", err)
		}
		server := &http.Server{Handler: a.Handler(), ReadTimeout: 10 * time.Second, WriteTimeout: 10 * time.Second}
		defer server.Close()
		go func() {
			if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
				options.Log.Error("metrics are no longer served", "error", err)
			}
		}()
		options.Log.Info("serving metrics", "address", listener.Addr().String())
	}
	options.Log.Info("started", "version", version.String(), "node", options.Node, "interval", options.Monitor.Interval)
	a.Run(ctx)
	options.Log.Info("stopped")
	return nil
}
