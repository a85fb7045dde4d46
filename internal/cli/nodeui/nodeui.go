// Package nodeui is what tagplane-agent and tagplane nodes share: flags, and the
// way that health is shown.
package nodeui

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/kube"
	"github.com/tagplane/tagplane/internal/node/catalog"
	"github.com/tagplane/tagplane/internal/node/health"
)

// Domain is --domain.
type Domain struct{ name string }

// DomainFlag adds --domain to cmd and the commands below it.
func DomainFlag(cmd *cobra.Command) *Domain {
	d := &Domain{}
	cmd.PersistentFlags().StringVar(&d.name, "domain", catalog.DefaultDomain, "the DNS `DOMAIN` in the keys")
	return d
}

// Catalog returns the keys for the domain.
func (d *Domain) Catalog() (*catalog.Catalog, error) {
	keys, err := catalog.New(d.name)
	if err != nil {
		return nil, fmt.Errorf("--domain: %w", err)
	}
	return keys, nil
}

// Cluster is --kubeconfig and --context.
type Cluster struct{ Kubeconfig, Context string }

// ClusterFlags adds them to cmd.
func ClusterFlags(cmd *cobra.Command) *Cluster {
	c := &Cluster{}
	cmd.Flags().StringVar(&c.Kubeconfig, "kubeconfig", "", "the kubeconfig `FILE` (or KUBECONFIG)")
	cmd.Flags().StringVar(&c.Context, "context", "", "the `NAME` of a context in the kubeconfig")
	return c
}

// Connect returns a client for the cluster.
func (c *Cluster) Connect() (*kube.Client, error) { return kube.Connect(c.Kubeconfig, c.Context) }

// Status returns a status in its colour.
func Status(style console.Styles, status health.Status) string {
	switch status {
	case health.OK:
		return style.Good(string(status))
	case health.Failing:
		return style.Bad(string(status))
	}
	return style.Caution(string(status))
}

// AddDomain adds the rows of one domain to a table: its status, and each reason or else the summary.
func AddDomain(table *console.Table, style console.Styles, domain catalog.Domain, doc health.Document) {
	if len(doc.Reasons) == 0 {
		table.Row(console.Safe(string(domain)), Status(style, doc.Status), console.Safe(doc.Summary))
		return
	}
	table.Row(console.Safe(string(domain)), Status(style, doc.Status), console.Safe(doc.Reasons[0]))
	for _, reason := range doc.Reasons[1:] {
		table.Row("", "", console.Safe(reason))
	}
	if doc.Truncated {
		table.Row("", "", "(cut short; tagplane-agent health on the node shows all)")
	}
}
