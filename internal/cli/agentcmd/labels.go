package agentcmd

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/node/catalog"
	"github.com/tagplane/tagplane/internal/node/config"
	"github.com/tagplane/tagplane/internal/node/hardware"
)

const kubeletFormat console.Format = "kubelet"

// labelFlags are those that decide labels.
type labelFlags struct {
	role        *catalog.Role
	machineType *catalog.MachineType
	datacenter  string
	gpus        []string
}

func roleFlag(cmd *cobra.Command) *catalog.Role {
	return console.ChoiceFlag(cmd, "role", "", "", "the node's role", catalog.Worker, catalog.ControlPlane)
}

func (f *labelFlags) add(cmd *cobra.Command) {
	f.role = roleFlag(cmd)
	f.machineType = console.ChoiceFlag(cmd, "machine-type", "", "", "in place of the type that is found",
		catalog.BareMetal, catalog.HetznerCloud, catalog.Virtual, catalog.UnknownType)
	cmd.Flags().StringVar(&f.datacenter, "datacenter", "", "the `DATACENTER`, such as fsn1-dc14, which gives zone and region")
	cmd.Flags().StringSliceVar(&f.gpus, "gpu", nil, "add the card `VENDOR:DEVICE` to the allowlist; repeatable")
}

func (f *labelFlags) options(settings config.Config) (hardware.Options, error) {
	options := hardware.Options{MachineType: *f.machineType, GPUs: slices.Clone(settings.GPUs), Rules: settings.Labels}
	for _, text := range f.gpus {
		id, err := hardware.ParsePCIID(text)
		if err != nil {
			return options, fmt.Errorf("--gpu: %w", err)
		}
		options.GPUs = append(options.GPUs, id)
	}
	zone, region := hardware.Topology(f.datacenter)
	for _, value := range []string{zone, region} {
		if err := catalog.CheckValue(value); err != nil {
			return options, fmt.Errorf("--datacenter: %w", err)
		}
	}
	return options, nil
}

func labelsCommand(s *shared) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "labels --role worker|control-plane",
		Short: "Print the labels that this host should have, and the evidence",
		Long: `Print the labels that this host should have, and the evidence for each.
It reads files only, and needs no cluster.`,
		Example: `  tagplane-agent labels --role worker --datacenter fsn1-dc14
  kubelet --node-labels "$(tagplane-agent labels --role worker -o kubelet)" ...`,
		Args: cobra.NoArgs,
	}
	var flags labelFlags
	flags.add(cmd)
	name := cmd.Flags().String("hostname", "", "the host's `NAME` (default the one that it has)")
	format := console.FormatFlag(cmd, console.Text, console.JSON, kubeletFormat)
	cmd.RunE = func(*cobra.Command, []string) error {
		in, err := s.open()
		if err != nil {
			return err
		}
		labels, err := detect(in, flags, *name)
		if err != nil {
			return err
		}
		for _, warning := range labels.Warnings() {
			s.Warn(diag.Warningf(diag.Pos{}, "%s", warning))
		}
		return printLabels(s.Console, *format, in.keys, labels)
	}
	return cmd
}

func detect(in environment, flags labelFlags, name string) (hardware.Labels, error) {
	if *flags.role == "" {
		return hardware.Labels{}, errors.New("the role is needed: give --role worker or --role control-plane")
	}
	identity := hardware.Identity{
		Role:     hardware.Finding[catalog.Role]{Value: *flags.role, Evidence: "--role"},
		Hostname: hostname(in.host), Datacenter: flags.datacenter,
	}
	if name = strings.ToLower(strings.TrimSpace(name)); name != "" {
		if err := catalog.CheckValue(name); err != nil {
			return hardware.Labels{}, fmt.Errorf("--hostname: %w", err)
		}
		identity.Hostname = hardware.Finding[string]{Value: name, Evidence: "--hostname"}
	}
	options, err := flags.options(in.config)
	if err != nil {
		return hardware.Labels{}, err
	}
	return hardware.Detect(in.host, options).Labels(in.keys, identity), nil
}

func printLabels(c *console.Console, format console.Format, keys *catalog.Catalog, labels hardware.Labels) error {
	switch format {
	case console.JSON:
		return c.JSON(struct {
			Labels   map[string]string `json:"labels"`
			Evidence map[string]string `json:"evidence"`
			Warnings []string          `json:"warnings"`
		}{labels.Values, labels.Evidence, labels.Warnings()})
	case kubeletFormat:
		_, err := fmt.Fprintln(c.Stdout, labels.KubeletFlag(keys))
		return err
	}
	style := c.Styles()
	var set, unset strings.Builder
	for _, name := range keys.Names() {
		evidence, ok := labels.Evidence[name]
		if !ok {
			continue
		}
		why := "\n    " + strings.Join(console.Wrap(console.Safe(evidence), c.Width()-4), "\n    ") + "\n"
		if value, ok := labels.Values[name]; ok {
			set.WriteString(style.Bold(name+"="+value) + why)
		} else {
			unset.WriteString(style.Dim("no "+name) + why)
		}
	}
	_, err := fmt.Fprint(c.Stdout, strings.TrimSpace(set.String()+"\n"+unset.String()), "\n")
	return err
}
