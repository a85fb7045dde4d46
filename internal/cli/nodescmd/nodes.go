// Package nodescmd is tagplane nodes: the operator's view of what the agents publish.
package nodescmd

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/cli/nodeui"
	"github.com/tagplane/tagplane/internal/node/manifest"
)

// Command returns tagplane nodes.
func Command(c *console.Console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "nodes",
		Short: "Explain, audit and act on the labels and health of Kubernetes nodes",
		Example: `  tagplane nodes health
  tagplane nodes explain gpu`,
	}
	domain := nodeui.DomainFlag(cmd)
	cmd.AddCommand(explainCommand(c, domain), auditCommand(c, domain), healthCommand(c, domain), guardCommand(c, domain), keepHostnamesCommand(c, domain))
	return cmd
}

// origin is where objects come from: files, or else a cluster.
type origin struct {
	*nodeui.Cluster
	files []string
	at    string
}

func originFlags(cmd *cobra.Command) *origin {
	o := &origin{Cluster: nodeui.ClusterFlags(cmd)}
	cmd.Flags().StringArrayVarP(&o.files, "filename", "f", nil, "read saved manifests from `PATH`, a file or a folder; repeatable")
	cmd.Flags().StringVar(&o.at, "at", "", "judge ages as of `TIME` (RFC 3339), when the manifests were saved")
	cmd.MarkFlagsMutuallyExclusive("filename", "kubeconfig")
	cmd.MarkFlagsMutuallyExclusive("filename", "context")
	return o
}

func (o *origin) now(c *console.Console) (time.Time, error) {
	if o.at == "" {
		return c.Now(), nil
	}
	at, err := time.Parse(time.RFC3339, o.at)
	if err != nil {
		return at, fmt.Errorf("--at: %q is not a time such as 2026-01-31T12:00:00Z", o.at)
	}
	return at, nil
}

func (o *origin) load(c *console.Console) ([]manifest.Object, error) {
	objects, problems := manifest.Load(c.Stdin, o.files...)
	c.Warn(problems.Only(diag.Warning)...)
	return objects, problems.Err()
}

// paragraph wraps text, which must be safe, under an indent.
func paragraph(c *console.Console, indent, text string) string {
	return indent + strings.Join(console.Wrap(text, c.Width()-len(indent)), "\n"+indent) + "\n"
}
