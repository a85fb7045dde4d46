package nodescmd

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/cli/nodeui"
	"github.com/tagplane/tagplane/internal/kube"
	"github.com/tagplane/tagplane/internal/node/catalog"
	"github.com/tagplane/tagplane/internal/node/guard"
)

type guardFlags struct {
	cluster      *nodeui.Cluster
	conditions   []string
	after        time.Duration
	maxNodes     string
	once, dryRun bool
}

func guardCommand(c *console.Console, domain *nodeui.Domain) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "guard",
		Short: "Keep new Pods off failing nodes, until they are repaired",
		Long: `Watch a cluster's Nodes, and taint one NoSchedule while a chosen condition has
been True for some time. The taint is ` + guard.TaintPrefix + `CONDITION, and goes when the
condition is False. An Unknown or stale condition changes nothing, and no Pod is
evicted. Run one guard for a cluster.

With --once or --dry-run, exit 1 if the cap leaves a failing node untainted.`,
		Example: `  tagplane nodes guard --dry-run
  tagplane nodes guard --condition DiskFailing,StorageLow --max-nodes 5%`,
		Args: cobra.NoArgs,
	}
	f := guardFlags{cluster: nodeui.ClusterFlags(cmd)}
	flags := cmd.Flags()
	flags.StringSliceVar(&f.conditions, "condition", []string{catalog.Disks.Condition()}, "taint for the Node condition `TYPE`; repeatable")
	flags.DurationVar(&f.after, "for", 5*time.Minute, "how long a condition must have been True")
	flags.StringVar(&f.maxNodes, "max-nodes", "10%", "taint at most this `NUMBER` or percentage of the nodes, and at least one")
	flags.BoolVar(&f.once, "once", false, "bring the taints up to date, and exit")
	flags.BoolVar(&f.dryRun, "dry-run", false, "show what --once would do, and change nothing")
	format := console.FormatFlag(cmd, console.Text, console.JSON)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *format == console.JSON && !f.once && !f.dryRun {
			return errors.New("-o json needs --once or --dry-run")
		}
		g, err := f.guard(c, domain)
		if err != nil {
			return err
		}
		if !f.once && !f.dryRun {
			return console.Unavailable(g.Run(cmd.Context()))
		}
		do := g.Once
		if f.dryRun {
			do = g.Preview
		}
		plan, err := do(cmd.Context())
		if plan.Changes != nil { // the Nodes were read
			err = errors.Join(err, f.print(c, *format, plan))
		}
		if err == nil && len(plan.HeldBack) > 0 {
			return console.ErrNo
		}
		return console.Unavailable(err)
	}
	return cmd
}

func (f *guardFlags) guard(c *console.Console, domain *nodeui.Domain) (*guard.Guard, error) {
	policy, err := f.policy()
	if err != nil {
		return nil, err
	}
	g := &guard.Guard{Policy: policy, Now: c.Now, Log: slog.New(slog.NewTextHandler(c.Stderr, nil))}
	if g.Keys, err = domain.Catalog(); err != nil {
		return nil, err
	}
	g.Client, err = f.cluster.Connect()
	return g, err
}

func (f *guardFlags) policy() (policy guard.Policy, err error) {
	policy.Conditions = slices.Compact(slices.Sorted(slices.Values(f.conditions)))
	if len(policy.Conditions) == 0 {
		return policy, errors.New("--condition is empty; give one such as DiskFailing")
	}
	for _, condition := range policy.Conditions {
		if err := errors.Join(kube.CheckOwnCondition(condition), checkSpelling(condition)); err != nil {
			return policy, fmt.Errorf("--condition: %w", err)
		}
	}
	if policy.For = f.after; f.after < 0 {
		return policy, errors.New("--for must not be below zero")
	}
	if policy.Cap, err = guard.ParseCap(f.maxNodes); err != nil {
		return policy, fmt.Errorf("--max-nodes: %w", err)
	}
	return policy, nil
}

// checkSpelling refuses a near miss of the agent's conditions, against which the guard would watch in vain.
func checkSpelling(condition string) error {
	for _, domain := range catalog.Domains() {
		known := domain.Condition()
		if condition != known && (strings.EqualFold(condition, string(domain)) || suggest.Distance(strings.ToLower(condition), strings.ToLower(known)) <= 1) {
			return fmt.Errorf("the agent has no condition %q; did you mean %s?", condition, known)
		}
	}
	return nil
}

func (f *guardFlags) print(c *console.Console, format console.Format, plan guard.Plan) error {
	if format == console.JSON {
		return c.JSON(struct {
			DryRun bool `json:"dryRun"`
			guard.Plan
		}{f.dryRun, plan})
	}
	taint := "tainted"
	lift := "lifted"
	if f.dryRun {
		taint = "would taint"
		lift = "would lift"
	}
	table := console.Table{Width: c.Width()}
	rows := func(node, action string, causes []guard.Cause) {
		for _, cause := range causes {
			table.Row(console.Safe(node), action, console.Safe(cause.String()))
		}
	}
	for _, change := range plan.Changes {
		rows(change.Node, lift, change.Lift)
		rows(change.Node, taint, change.Taint)
	}
	for _, change := range plan.HeldBack {
		rows(change.Node, c.Styles().Bad("over the cap"), change.Taint)
	}
	_, err := fmt.Fprintf(c.Stdout, "%s%s: %s tainted before, %s; the cap is %s.\n", table.String(),
		words.Count(plan.Nodes, "node"), words.Number(plan.Tainted), words.Count(len(plan.Changes), "change"), words.Number(plan.Cap))
	return err
}
