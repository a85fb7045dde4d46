package servecmd

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/server/auth"
	"github.com/tagplane/tagplane/internal/server/auth/sso"
)

type oidcFlags struct {
	sso.Config
	groups []string
}

func (o *oidcFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&o.Issuer, "oidc-issuer", "", "the OpenID Connect provider's `URL`")
	flags.StringVar(&o.ClientID, "oidc-client-id", "", "tagplane's `ID` there; the secret is in "+clientSecretVariable)
	flags.StringArrayVar(&o.groups, "oidc-group", nil, "a group's role, as `GROUP=ROLE`: admin, member:PROJECT or viewer:PROJECT; repeatable")
	flags.StringVar(&o.Audience, "oidc-audience", "", "the `AUDIENCE` of bearer tokens (default: the client id)")
	flags.StringArrayVar(&o.Scopes, "oidc-scope", nil, "a further `SCOPE` to ask for, such as groups; repeatable")
	flags.StringVar(&o.NameClaim, "oidc-name-claim", "email", "the `CLAIM` that names a person")
	flags.StringVar(&o.GroupsClaim, "oidc-groups-claim", "groups", "the `CLAIM` that lists their groups")
	cmd.MarkFlagsRequiredTogether("oidc-issuer", "oidc-client-id", "oidc-group")
}

func (o *oidcFlags) config(c *console.Console) (*sso.Config, error) {
	if o.Issuer == "" {
		return nil, nil
	}
	o.ClientSecret = strings.TrimSpace(c.Getenv(clientSecretVariable))
	o.Now = c.Now
	o.Groups = map[string]auth.Grants{}
	for _, text := range o.groups {
		// The last one counts, since a group may be a name such as cn=ops,dc=example.
		at := strings.LastIndex(text, "=")
		if at < 1 {
			return nil, fmt.Errorf("--oidc-group takes GROUP=ROLE, as in web-team=member:web, not %q", text)
		}
		grant, err := auth.ParseGrant(text[at+1:])
		if err != nil {
			return nil, fmt.Errorf("--oidc-group %s: %w", text, err)
		}
		group := strings.TrimSpace(text[:at])
		o.Groups[group] = append(o.Groups[group], grant)
	}
	return &o.Config, nil
}
