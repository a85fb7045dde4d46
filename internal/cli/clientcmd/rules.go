package clientcmd

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/cli/reconcilecmd"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
)

type rulesList struct {
	Rules []apitypes.Rules `json:"rules"`
}

// Rules returns `tags rules`.
func Rules(c *console.Console) *cobra.Command {
	list := connect(c, &cobra.Command{
		Use: "list", Short: "List the stored rules, with their last scheduled run", Example: "  tagplane tags rules list", Args: cobra.NoArgs,
	}, func(ctx context.Context, s session) error {
		all, err := s.server.ListRules(ctx)
		if err != nil {
			return err
		}
		text := table(s, "rules", all, []string{"NAME", "CHECKED", "OUTCOME"}, func(r apitypes.Rules) []string {
			if !r.Enforce {
				return []string{r.Name, "-", "not enforced"}
			}
			return []string{r.Name, apitypes.Minute(r.CheckedAt), cmp.Or(r.Outcome, "awaiting the schedule")}
		})
		return show(s, rulesList{all}, text)
	})
	read := connect(c, &cobra.Command{
		Use: "show NAME", Short: "Print stored rules", Example: "  tagplane tags rules show cost.yaml", Args: cobra.ExactArgs(1),
	}, func(ctx context.Context, s session) error {
		rules, err := s.server.Rules(ctx, s.args[0])
		if err != nil {
			return err
		}
		return show(s, rules, s.Document(rules.Text))
	})
	remove := connect(c, &cobra.Command{
		Use: "delete NAME", Short: "Delete stored rules; the tags that they wrote stay",
		Example: "  tagplane tags rules delete cost.yaml", Args: cobra.ExactArgs(1),
	}, func(ctx context.Context, s session) error { return deleted(s, s.server.DeleteRules(ctx, s.args[0])) })
	return group(&cobra.Command{
		Use: "rules", Short: "Keep tag rules on the server, and enforce them on its schedule",
		Example: "  tagplane tags rules store cost.yaml --enforce",
	}, storeRules(c), list, read, remove)
}

func storeRules(c *console.Console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "store FILE", Short: "Store a rules file or a Shoot",
		Example: "  tagplane tags rules store cost.yaml --enforce --max-removals 10", Args: cobra.ExactArgs(1),
	}
	var spec apitypes.RulesSpec
	flags := cmd.Flags()
	name := flags.String("name", "", "the `NAME` to store it under (default: the file's)")
	flags.BoolVar(&spec.Enforce, "enforce", false, "apply it on the server's schedule, without asking")
	flags.IntVar(&spec.MaxRemovals, "max-removals", reconcile.DefaultMaxRemovals, "refuse a scheduled run with more than `N` removals and overwrites")
	reconcilecmd.ShootFlags(cmd, &spec.Shoot)
	return connect(c, cmd, func(ctx context.Context, s session) error {
		if s.args[0] == "-" && *name == "" {
			return errors.New("rules from standard input need --name")
		}
		file, err := source.Read(s.args[0], s.Stdin, source.Limit{Kind: "a rules file", MiB: 8})
		if err != nil {
			return err
		}
		spec.Text = string(file.Text)
		rules, err := s.server.StoreRules(ctx, cmp.Or(*name, filepath.Base(file.Name)), spec)
		if err != nil {
			return err
		}
		return show(s, rules, sentence("Stored %s.", rules.Name))
	})
}
