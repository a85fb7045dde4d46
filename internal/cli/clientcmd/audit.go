package clientcmd

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server/auth"
)

type auditList struct {
	Entries []auth.Entry `json:"entries"`
}

func audit(c *console.Console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "audit", Short: "Read the server's audit log, newest first", Args: cobra.NoArgs,
		Example: "  tagplane audit --project web\n  tagplane audit --action deployment.delete --limit 0 -o json",
	}
	var q apitypes.AuditQuery
	flags := cmd.Flags()
	flags.StringVar(&q.Project, "project", "", "only the entries of the project `NAME`")
	flags.StringVar(&q.Actor, "actor", "", "only what `NAME` did")
	flags.StringVar(&q.Action, "action", "", "only this `ACTION`, such as inventory.apply")
	flags.StringVar(&q.TargetID, "id", "", "only the entries of the deployment or token with this `ID`")
	flags.IntVar(&q.Limit, "limit", 50, "at most `N` entries; 0 for all")
	return connect(c, cmd, func(ctx context.Context, s session) error {
		if q.Limit < 0 {
			return errors.New("--limit cannot be negative")
		}
		entries, err := s.server.Audit(ctx, q)
		if err != nil {
			return err
		}
		text := table(s, "entries", entries, []string{"TIME", "ACTOR", "ACTION", "WHAT"}, func(e auth.Entry) []string {
			what := strings.TrimPrefix(e.Project+"/"+e.Target, "/")
			if what != "" && e.Detail != "" {
				what += ": "
			}
			return []string{apitypes.Minute(e.At), cmp.Or(e.Actor, "(server)"), string(e.Action), what + e.Detail}
		})
		return show(s, auditList{entries}, text)
	})
}
