package nodescmd

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/cli/nodeui"
	"github.com/tagplane/tagplane/internal/kube"
	"github.com/tagplane/tagplane/internal/node/capi"
	"github.com/tagplane/tagplane/internal/node/catalog"
)

type keepHostnames struct {
	*console.Console
	cluster   *nodeui.Cluster
	namespace string
	dryRun    bool
}

func keepHostnamesCommand(c *console.Console, domain *nodeui.Domain) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "keep-hostnames MACHINEDEPLOYMENT",
		Short: "Let a deployment's bare-metal hosts keep their names through rollouts",
		Long: `Mark a bare-metal MachineDeployment, its template, and its MachineSets, Machines
and HetznerBareMetalMachines, so that each host is named after its server. Run
it against the management cluster. It never touches a Node.`,
		Example: `  tagplane nodes keep-hostnames prod-metal -n prod --dry-run
  tagplane nodes keep-hostnames prod-metal -n prod`,
		Args: cobra.ExactArgs(1),
	}
	k := keepHostnames{Console: c, cluster: nodeui.ClusterFlags(cmd)}
	cmd.Flags().StringVarP(&k.namespace, "namespace", "n", "", "the deployment's `NAMESPACE` (default that of the context)")
	cmd.Flags().BoolVar(&k.dryRun, "dry-run", false, "show what would be marked, and change nothing")
	format := console.FormatFlag(cmd, console.Text, console.JSON)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		keys, err := domain.Catalog()
		if err != nil {
			return err
		}
		plan, err := k.keep(cmd.Context(), keys, args[0])
		if err != nil {
			return err
		}
		for _, warning := range plan.Warnings {
			c.Warn(diag.Warningf(diag.Pos{}, "%s", warning))
		}
		if *format == console.JSON {
			return c.JSON(struct {
				DryRun bool `json:"dryRun"`
				capi.Plan
			}{k.dryRun, plan})
		}
		return k.print(plan)
	}
	return cmd
}

func (k keepHostnames) keep(ctx context.Context, keys *catalog.Catalog, name string) (capi.Plan, error) {
	objects, namespace, err := k.read(ctx)
	if err != nil {
		return capi.Plan{}, err
	}
	plan, err := capi.NewPlan(objects.ByKind, name, keys.ConstantHostname)
	if err != nil {
		return plan, fmt.Errorf("in the namespace %s, %w", namespace, err)
	}
	if keys.DNSDomain != catalog.DefaultDomain {
		plan.Warnings = append(plan.Warnings, fmt.Sprintf("the Hetzner provider reads only %s, not %s",
			catalog.Default().ConstantHostname.Name, keys.ConstantHostname.Name))
	}
	for _, target := range plan.Targets {
		if k.dryRun || target.Marked {
			continue
		}
		if err := objects.Mark(ctx, target, keys.ConstantHostname); apierrors.IsNotFound(err) {
			plan.Warnings = append(plan.Warnings, fmt.Sprintf("the %s %s was deleted meanwhile", target.Kind, target.Name))
		} else if err != nil {
			return plan, console.Unavailable(fmt.Errorf("%w\nrun the command again to mark the rest", err))
		}
	}
	return plan, nil
}

func (k keepHostnames) read(ctx context.Context) (objects *capi.Objects, namespace string, err error) {
	client, err := k.cluster.Connect()
	if err != nil {
		return nil, "", err
	}
	namespace = cmp.Or(k.namespace, client.Namespace)
	if err := kube.CheckName(namespace); err != nil {
		return nil, "", fmt.Errorf("--namespace: %w", err)
	}
	if objects, err = capi.Read(ctx, client, namespace); err != nil {
		return nil, "", console.Unavailable(err)
	}
	if !objects.Serves(catalog.MachineDeployment) {
		return nil, "", errors.New("this cluster has no Cluster API; give the kubeconfig of the management cluster")
	}
	return objects, namespace, nil
}

func (k keepHostnames) print(plan capi.Plan) error {
	var table console.Table
	for _, target := range plan.Targets {
		state := "marked"
		switch {
		case target.Marked:
			state = "already marked"
		case k.dryRun:
			state = "would be marked"
		}
		table.Row(string(target.Kind), target.Name, state)
	}
	text := table.String() + "\nA host gets its lasting name when it is next provisioned.\n"
	if patch := plan.ClusterPatch; patch != nil {
		operations, err := json.Marshal(patch.Operations)
		if err != nil {
			return err
		}
		command := "kubectl"
		for _, flag := range [][2]string{{"--kubeconfig", k.cluster.Kubeconfig}, {"--context", k.cluster.Context}} {
			if flag[1] != "" {
				command += " " + flag[0] + " " + words.Shell(flag[1])
			}
		}
		text += fmt.Sprintf("\nA ClusterClass manages this deployment. Put the marker in its source as well:\n\n"+
			"  %s patch clusters.cluster.x-k8s.io %s -n %s --type json \\\n    -p %s\n",
			command, patch.Name, patch.Namespace, words.Shell(string(operations)))
	}
	_, err := fmt.Fprint(k.Stdout, text)
	return err
}
