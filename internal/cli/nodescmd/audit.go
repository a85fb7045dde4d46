package nodescmd

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/cli/nodeui"
	"github.com/tagplane/tagplane/internal/kube"
	"github.com/tagplane/tagplane/internal/node/audit"
	"github.com/tagplane/tagplane/internal/node/capi"
	"github.com/tagplane/tagplane/internal/node/catalog"
	"github.com/tagplane/tagplane/internal/node/manifest"
)

func auditCommand(c *console.Console, domain *nodeui.Domain) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "Hold a cluster, or saved manifests, against the catalogue",
		Long: `Hold a cluster's Nodes and Cluster API objects, or saved manifests, against the
catalogue of keys. Exit 1 if a finding is an error.`,
		Example: `  tagplane nodes audit
  kubectl get nodes -o yaml | tagplane nodes audit -f -`,
		Args: cobra.NoArgs,
	}
	from := originFlags(cmd)
	var options audit.Options
	cmd.Flags().DurationVar(&options.MaxPending, "max-pending", 15*time.Minute, "how long a step of joining may be pending")
	format := console.FormatFlag(cmd, console.Text, console.JSON)
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if options.Keys, err = domain.Catalog(); err != nil {
			return err
		}
		if options.Now, err = from.now(c); err != nil {
			return err
		}
		objects, err := auditedObjects(cmd.Context(), c, from)
		if err != nil {
			return err
		}
		findings := audit.Run(objects, options)
		if err := printFindings(c, *format, findings, len(objects)); err != nil {
			return err
		}
		if slices.ContainsFunc(findings, func(f audit.Finding) bool { return f.Severity == diag.Error || c.Strict() }) {
			return console.ErrNo
		}
		return nil
	}
	return cmd
}

func auditedObjects(ctx context.Context, c *console.Console, from *origin) ([]manifest.Object, error) {
	if len(from.files) > 0 {
		return from.load(c)
	}
	client, err := from.Connect()
	if err != nil {
		return nil, err
	}
	objects, err := manifest.List(ctx, client, catalog.Node, kube.NodesPath)
	if err != nil {
		return nil, console.Unavailable(err)
	}
	management, err := capi.Read(ctx, client, "")
	if apierrors.IsForbidden(err) {
		c.Warn(diag.Warningf(diag.Pos{}, "only Nodes were audited: %v", err))
		return objects, nil
	}
	if err != nil {
		return nil, console.Unavailable(err)
	}
	for _, kind := range capi.Kinds() {
		objects = append(objects, management.ByKind[kind]...)
	}
	return objects, nil
}

func printFindings(c *console.Console, format console.Format, findings []audit.Finding, objects int) error {
	if format == console.JSON {
		return c.JSON(struct {
			Objects  int             `json:"objects"`
			Findings []audit.Finding `json:"findings"`
		}{objects, findings})
	}
	style := c.Styles()
	var out strings.Builder
	errs := 0
	for _, f := range findings {
		severity := style.Caution("warning")
		if f.Severity == diag.Error {
			severity = style.Bad("error")
			errs++
		}
		if place := f.Pos; place.File != "" {
			out.WriteString(console.Safe(place.String()) + ": ")
		}
		fmt.Fprintf(&out, "%s: %s %s\n", severity, style.Bold(console.Safe(f.Object)), style.Dim("["+string(f.Rule)+"]"))
		out.WriteString(paragraph(c, "    ", console.Safe(f.Message)))
	}
	if len(findings) > 0 {
		out.WriteString("\n")
	}
	_, err := fmt.Fprintf(c.Stdout, "%s%s: %s, %s.\n", &out, words.Count(objects, "object"),
		words.Count(errs, "error"), words.Count(len(findings)-errs, "warning"))
	return err
}
