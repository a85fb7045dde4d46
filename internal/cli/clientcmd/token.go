package clientcmd

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server/auth"
)

type tokenList struct {
	Tokens []auth.Token `json:"tokens"`
}

func token(c *console.Console) *cobra.Command {
	whoami := connect(c, &cobra.Command{
		Use: "whoami", Short: "Say whom the server takes you for", Example: "  tagplane token whoami", Args: cobra.NoArgs,
	}, func(ctx context.Context, s session) error {
		who, err := s.server.Caller(ctx)
		if err != nil {
			return err
		}
		return show(s, who, sentence("%s (%s); expires %s", who.Name, who.Summary(), apitypes.Minute(who.ExpiresAt)))
	})
	return group(&cobra.Command{
		Use: "token", Short: "Create, list and revoke tokens", Example: "  tagplane token create ci --role member --project web",
	}, createToken(c), listTokens(c), revokeToken(c), whoami)
}

func createToken(c *console.Console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "create NAME", Short: "Create a token, and print its secret once",
		Example: `  tagplane token create ci --role member --project web --expires 90d
  tagplane token create auditor --role viewer --project '*'
  tagplane token create ana --role admin`,
		Args: cobra.ExactArgs(1),
	}
	role := console.ChoiceFlag(cmd, "role", "", auth.Member, "what it may do", auth.Admin, auth.Member, auth.Viewer)
	projects := cmd.Flags().StringArray("project", nil, "a project's `NAME`, or * for all; repeatable")
	expires := cmd.Flags().String("expires", "30d", "how long it lasts, as a `TIME` such as 12h or 90d")
	return connect(c, cmd, func(ctx context.Context, s session) error {
		lifetime, err := parseLifetime(*expires)
		if err != nil {
			return err
		}
		req := apitypes.TokenRequest{Name: s.args[0], LifetimeSeconds: int64(lifetime.Seconds())}
		for _, project := range *projects {
			req.Grants = append(req.Grants, auth.Grant{Role: *role, Project: project})
		}
		if len(*projects) == 0 {
			if req.Grants = (auth.Grants{{Role: *role}}); *role != auth.Admin {
				return fmt.Errorf("a %s needs --project NAME, or --project '*' for all", *role)
			}
		}
		made, err := s.server.CreateToken(ctx, req)
		if err != nil {
			return err
		}
		s.Notef("%s (%s) lasts until %s; its secret is shown only now", made.Name, made.Grants.Summary(), apitypes.Minute(made.ExpiresAt))
		return show(s, made, made.Secret+"\n")
	})
}

func parseLifetime(text string) (time.Duration, error) {
	lifetime, err := time.ParseDuration(text)
	if digits, ok := strings.CutSuffix(text, "d"); ok {
		var days int64
		days, err = strconv.ParseInt(digits, 10, 16)
		lifetime = time.Duration(days) * 24 * time.Hour
	}
	if err != nil || lifetime < time.Second {
		return 0, fmt.Errorf("--expires takes a time such as 12h or 90d, not %q", text)
	}
	return lifetime, nil
}

func listTokens(c *console.Console) *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List tokens, without their secrets", Example: "  tagplane token list --all", Args: cobra.NoArgs}
	all := cmd.Flags().Bool("all", false, "also those that have expired or were revoked")
	return connect(c, cmd, func(ctx context.Context, s session) error {
		tokens, err := s.server.Tokens(ctx)
		if err != nil {
			return err
		}
		tokens = slices.DeleteFunc(tokens, func(t auth.Token) bool { return !*all && hasEnded(t, s.Now()) })
		text := table(s, "tokens", tokens, []string{"ID", "NAME", "EXPIRES", "ROLES"}, func(t auth.Token) []string {
			expires := t.ExpiresAt.Format(time.DateOnly)
			if state := t.State(s.Now()); state != auth.Active {
				expires = string(state)
			}
			return []string{t.ID, t.Name, expires, t.Grants.Summary()}
		})
		return show(s, tokenList{tokens}, text)
	})
}

func hasEnded(t auth.Token, now time.Time) bool {
	return t.State(now) == auth.Expired || t.State(now) == auth.Revoked
}

func revokeToken(c *console.Console) *cobra.Command {
	return connect(c, &cobra.Command{
		Use: "revoke NAME-or-ID", Short: "End a token and its sessions at once", Example: "  tagplane token revoke ci", Args: cobra.ExactArgs(1),
	}, func(ctx context.Context, s session) error {
		id, err := tokenID(ctx, s, s.args[0])
		if err != nil {
			return err
		}
		revoked, err := s.server.RevokeToken(ctx, id)
		if err != nil {
			return err
		}
		return show(s, revoked, sentence("Revoked %s.", revoked.Name))
	})
}

func tokenID(ctx context.Context, s session, wanted string) (string, error) {
	if strings.HasPrefix(wanted, auth.TokenPrefix) {
		return "", errors.New("that is a token's secret; put it in TAGPLANE_TOKEN, and `tagplane token whoami` says its name")
	}
	who, err := s.server.Caller(ctx)
	if err != nil {
		return "", err
	}
	if !who.IsAdmin() {
		if own, isToken := strings.CutPrefix(who.Subject, "token:"); isToken && who.Name == wanted {
			return own, nil
		}
		return wanted, nil
	}
	tokens, err := s.server.Tokens(ctx)
	if err != nil {
		return "", err
	}
	var ids []string
	for _, t := range tokens {
		if t.ID == wanted {
			return wanted, nil
		}
		if t.Name == wanted && !hasEnded(t, s.Now()) {
			ids = append(ids, t.ID)
		}
	}
	switch len(ids) {
	case 0:
		return "", errors.New("no active token has that name or id; `tagplane token list` shows them")
	case 1:
		return ids[0], nil
	}
	return "", fmt.Errorf("several tokens are named %q; give the id %s", wanted, words.Any(ids))
}
