package clientcmd

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/client/apitypes"
)

type resuming struct {
	keep                 []string
	keepAll, yes, dryRun bool
}

// resumed is what resume prints as JSON.
type resumed struct {
	*apitypes.Recovery
	Resumed bool `json:"resumed"`
}

func resume(c *console.Console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "resume",
		Short: "Show what a restored server would do, then let it",
		Long: `A server that was restored from a backup is paused: it changes no cloud, expires
nothing, and takes none of the backup's tokens. Show what it would do, and what
the clouds hold that it does not know. Then ask, and resume it.

Extend or delete deployments first, where the backup is out of date. The backup's
tokens are revoked, except those that you keep.`,
		Example: "  tagplane resume --dry-run\n  tagplane resume --keep-token ci",
		Args:    cobra.NoArgs,
	}
	r := new(resuming)
	cmd.Flags().StringArrayVar(&r.keep, "keep-token", nil, "let the backup's token with this `NAME` or id work again; repeatable")
	cmd.Flags().BoolVar(&r.keepAll, "keep-all-tokens", false, "let all work again, also any that was revoked after the backup")
	cmd.Flags().BoolVarP(&r.yes, "yes", "y", false, "do not ask before resuming")
	cmd.Flags().BoolVar(&r.dryRun, "dry-run", false, "show what it would do, and leave it paused")
	return connect(c, cmd, r.run)
}

func (r *resuming) run(ctx context.Context, s session) error {
	recovery, err := s.server.Recovery(ctx)
	if err != nil {
		return err
	}
	if recovery.PausedAt.IsZero() {
		return show(s, resumed{Recovery: recovery}, sentence("The server is not paused."))
	}
	kept, err := r.keptTokens(recovery)
	if err != nil {
		return err
	}
	if s.format == console.Text {
		fmt.Fprint(s.Stdout, recoveryText(s, recovery, kept))
	} else if !r.yes && !r.dryRun {
		fmt.Fprint(s.Stderr, recoveryText(s, recovery, kept))
	}
	if r.dryRun {
		return show(s, resumed{Recovery: recovery}, "")
	}
	if !r.yes {
		if err := s.Confirm("Resume the server?"); err != nil {
			return err
		}
	}
	if _, err := s.server.Resume(ctx, apitypes.Resumption{Digest: recovery.Digest, KeepTokens: kept}); err != nil {
		return err
	}
	return show(s, resumed{recovery, true}, "\n"+sentence("The server is resumed."))
}

// keptTokens returns the ids of the tokens that the flags name.
func (r *resuming) keptTokens(recovery *apitypes.Recovery) (ids []string, _ error) {
	matches := map[string]int{}
	for _, token := range recovery.Tokens {
		if r.keepAll || slices.Contains(r.keep, token.ID) || slices.Contains(r.keep, token.Name) {
			ids = append(ids, token.ID)
		}
		matches[token.ID]++
		matches[token.Name]++
	}
	for _, name := range r.keep {
		switch n := matches[name]; {
		case n == 0: // It is not repeated, since it may be the secret itself.
			return nil, errors.New("--keep-token names no token of the backup; --dry-run lists them")
		case n > 1:
			return nil, fmt.Errorf("%d tokens are named %q; give --keep-token an id", n, name)
		}
	}
	return ids, nil
}

func recoveryText(s session, recovery *apitypes.Recovery, kept []string) string {
	text := sentence("The server was restored, and has been paused since %s.", apitypes.Minute(recovery.PausedAt))
	section := func(heading string, count int, row func(i int) []string) {
		table := console.Table{Indent: "  ", Width: s.Width()}
		for i := range count {
			table.Row(safe(row(i)...)...)
		}
		if count > 0 {
			text += "\n" + heading + "\n" + table.String()
		}
	}
	if len(recovery.Deployments) == 0 {
		text += "\nIt has nothing to do to any deployment.\n"
	}
	section("It would:", len(recovery.Deployments), func(i int) []string {
		work := recovery.Deployments[i]
		return []string{work.Project + "/" + work.Deployment, work.Action}
	})
	if len(recovery.Rules) > 0 {
		text += "\n" + sentence("It would enforce the tag rules %s.", words.All(recovery.Rules))
	}
	section("The backup's tokens:", len(recovery.Tokens), func(i int) []string {
		token := recovery.Tokens[i]
		outcome := "would be revoked"
		if slices.Contains(kept, token.ID) {
			outcome = "would work again"
		}
		return []string{token.Name, token.ID, token.Grants.Summary(), outcome}
	})
	section("It does not know these machines, and may hand out their room and static addresses.\n"+
		"Import their accounts again, and take their addresses out of ipRanges:", len(recovery.Unknown), func(i int) []string {
		machine := recovery.Unknown[i]
		return []string{machine.Account, machine.Name, machine.ID, machine.Deployment}
	})
	section("Not checked for machines that it does not know:", len(recovery.NotChecked), func(i int) []string {
		return []string{recovery.NotChecked[i]}
	})
	return text
}
