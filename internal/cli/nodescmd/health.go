package nodescmd

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/cli/nodeui"
	"github.com/tagplane/tagplane/internal/kube"
	"github.com/tagplane/tagplane/internal/node/catalog"
	"github.com/tagplane/tagplane/internal/node/fleet"
	"github.com/tagplane/tagplane/internal/node/health"
	"github.com/tagplane/tagplane/internal/node/manifest"
	"github.com/tagplane/tagplane/internal/node/nodeinfo"
)

func healthCommand(c *console.Console, domain *nodeui.Domain) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "health [NODE]...",
		Short: "Show each node's health, and the detail behind each problem",
		Long: `Show each node's status, which is the worst of the kubelet's own conditions,
the five health domains and your own checks, and the detail behind each problem.
Exit 1 if a node is failing, or with --strict if any is not ok.`,
		Example: `  tagplane nodes health
  tagplane nodes health -l autopilot.syself.com/machine-type=baremetal -o json`,
	}
	from := originFlags(cmd)
	selector := cmd.Flags().StringP("selector", "l", "", "show only the nodes whose labels match `SELECTOR`")
	format := console.FormatFlag(cmd, console.Text, console.JSON)
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		keys, err := domain.Catalog()
		if err != nil {
			return err
		}
		nodes, err := readNodes(cmd.Context(), c, from, keys, *selector)
		if err != nil {
			return err
		}
		if nodes, err = named(nodes, names); err != nil {
			return err
		}
		if *format == console.JSON {
			err = c.JSON(struct {
				Nodes []nodeinfo.Node `json:"nodes"`
			}{nodes})
		} else {
			_, err = fmt.Fprint(c.Stdout, overview(c, nodes), problems(c, nodes))
		}
		isBad := func(n nodeinfo.Node) bool {
			return n.Status == health.Failing || c.Strict() && n.Status != health.OK
		}
		if err == nil && slices.ContainsFunc(nodes, isBad) {
			return console.ErrNo
		}
		return err
	}
	return cmd
}

func readNodes(ctx context.Context, c *console.Console, from *origin, keys *catalog.Catalog, selectorText string) ([]nodeinfo.Node, error) {
	selector, err := labels.Parse(selectorText)
	if err != nil {
		return nil, fmt.Errorf("--selector: %w", err)
	}
	now, err := from.now(c)
	if err != nil {
		return nil, err
	}
	if len(from.files) == 0 {
		client, err := from.Connect()
		if err != nil {
			return nil, err
		}
		nodes, err := fleet.Read(ctx, client, keys, selectorText, now)
		return nodes, console.Unavailable(err)
	}
	objects, err := from.load(c)
	if err == nil && !slices.ContainsFunc(objects, func(o manifest.Object) bool { return o.Kind == catalog.Node }) {
		err = fmt.Errorf("the manifests hold no Node; their first object is a %q", objects[0].Kind)
	}
	var nodes []kube.Node
	for _, object := range objects {
		if object.Kind == catalog.Node && selector.Matches(labels.Set(object.Labels)) {
			nodes = append(nodes, object.AsNode())
		}
	}
	return fleet.Describe(nodes, keys, now), err
}

func named(nodes []nodeinfo.Node, names []string) ([]nodeinfo.Node, error) {
	var known []string
	for _, node := range nodes {
		known = append(known, node.Name)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("there is no Node %q%s", name, suggest.Hint(name, known))
		}
	}
	return slices.DeleteFunc(nodes, func(node nodeinfo.Node) bool { return len(names) > 0 && !slices.Contains(names, node.Name) }), nil
}

func overview(c *console.Console, nodes []nodeinfo.Node) string {
	if len(nodes) == 0 {
		return "There are no nodes to show.\n"
	}
	style := c.Styles()
	var table console.Table
	hasChecks := slices.ContainsFunc(nodes, func(node nodeinfo.Node) bool { return node.Checks().Status != "" })
	header := []string{style.Bold("NODE"), style.Bold("STATUS"), style.Bold("TYPE"), style.Bold("KUBELET")}
	for _, domain := range catalog.Domains() {
		header = append(header, style.Bold(strings.ToUpper(string(domain))))
	}
	if hasChecks {
		header = append(header, style.Bold("CHECKS"))
	}
	table.Row(header...)
	for _, node := range nodes {
		row := []string{
			console.Safe(node.Name), nodeui.Status(style, node.Status),
			console.Safe(cmp.Or(string(node.MachineType), "-")), nodeui.Status(style, node.Kubelet.Status),
		}
		for _, part := range node.Parts()[:len(catalog.Domains())] {
			if part.Off {
				row = append(row, style.Dim("off"))
			} else {
				row = append(row, nodeui.Status(style, part.Status))
			}
		}
		if checks := node.Checks(); checks.Status != "" {
			row = append(row, nodeui.Status(style, checks.Status))
		} else if hasChecks {
			row = append(row, style.Dim("-"))
		}
		table.Row(row...)
	}
	return table.String()
}

// problems shows the worst nodes first.
func problems(c *console.Console, nodes []nodeinfo.Node) string {
	nodes = slices.DeleteFunc(slices.Clone(nodes), func(node nodeinfo.Node) bool {
		return node.Status == health.OK && len(node.TaintedFor) == 0
	})
	slices.SortStableFunc(nodes, func(a, b nodeinfo.Node) int { return cmp.Compare(b.Status.Rank(), a.Status.Rank()) })
	var out strings.Builder
	for _, node := range nodes {
		table := console.Table{Indent: "  ", Width: c.Width()}
		if node.Kubelet.Status != health.OK {
			nodeui.AddDomain(&table, c.Styles(), "kubelet", health.Document{Verdict: node.Kubelet})
		}
		if len(node.Health) == 0 {
			table.Row("agent", nodeui.Status(c.Styles(), health.Unknown), nodeinfo.Silent)
		}
		for _, part := range node.Parts() {
			if len(node.Health) > 0 && !part.Off && part.Status != health.OK {
				nodeui.AddDomain(&table, c.Styles(), part.Domain, part.Document)
			}
		}
		if len(node.TaintedFor) > 0 {
			table.Row("guard", "tainted", console.Safe("takes no new Pods, for "+words.All(node.TaintedFor)))
		}
		out.WriteString("\n" + c.Styles().Bold(console.Safe(node.Name)) + "\n" + table.String())
	}
	return out.String()
}
