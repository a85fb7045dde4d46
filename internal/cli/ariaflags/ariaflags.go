// Package ariaflags has the flags that say how to reach Aria, or its saved replies.
package ariaflags

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/aria"
)

// Help says how to log in, for a command's long description.
const Help = `To log in, put a refresh (API) token in TAGPLANE_ARIA_TOKEN; for VCF Automation 9,
also give --org. Or name the variables that hold a user and a password of Aria 8,
or a bearer token. Apart from logging in, only GET is sent.`

// Flags are the server's address and the way to log in, or a folder of replies.
type Flags struct {
	console                                       *console.Console
	url, caFile, org, domain, saved               string
	tokenEnv, usernameEnv, passwordEnv, bearerEnv string
	timeout                                       time.Duration
}

// Add adds the flags to cmd.
func Add(c *console.Console, cmd *cobra.Command) *Flags {
	f := &Flags{console: c}
	flags := cmd.Flags()
	flags.StringVar(&f.url, "url", "", "the server's `URL` (or TAGPLANE_ARIA_URL)")
	flags.StringVar(&f.caFile, "ca-file", "", "PEM or DER `FILE` of a certificate authority to trust")
	flags.StringVar(&f.org, "org", "", "the organization's `NAME` in VCF Automation 9 (or TAGPLANE_ARIA_ORG)")
	flags.StringVar(&f.tokenEnv, "token-env", "TAGPLANE_ARIA_TOKEN", "`NAME` of the variable that holds the refresh token")
	flags.StringVar(&f.usernameEnv, "username-env", "", "`NAME` of the variable that holds a user of Aria 8")
	flags.StringVar(&f.passwordEnv, "password-env", "", "`NAME` of the variable that holds that user's password")
	flags.StringVar(&f.domain, "domain", "", "that user's `DOMAIN`, if it comes from a directory")
	flags.StringVar(&f.bearerEnv, "bearer-env", "", "`NAME` of the variable that holds a bearer token, in place of logging in")
	flags.DurationVar(&f.timeout, "timeout", time.Minute, "longest wait for one reply")
	flags.StringVar(&f.saved, "from", "", "read saved replies from `DIR` in place of a server")
	cmd.MarkFlagsMutuallyExclusive("url", "from")
	cmd.MarkFlagsMutuallyExclusive("token-env", "username-env", "bearer-env")
	cmd.MarkFlagsMutuallyExclusive("org", "username-env")
	cmd.MarkFlagsRequiredTogether("username-env", "password-env")
	return f
}

// Use calls read with the server or the folder. What goes wrong with a server
// is exit 3, and with a folder exit 2.
func (f *Flags) Use(read func(aria.Source) error) error {
	if f.saved != "" {
		saved, err := aria.OpenSaved(f.saved)
		if err != nil {
			return err
		}
		return read(saved)
	}
	client, err := f.client()
	if err != nil {
		return err
	}
	defer client.Close()
	err = read(client)
	if client.TokenReplaced() {
		f.console.Warn(diag.Warningf(diag.Pos{}, "the server replaced the token in %s, as it does a service account's, so it may not work again; a user's API token lasts", f.tokenEnv))
	}
	if errors.Is(err, aria.ErrNoFailure) {
		return err
	}
	return console.Unavailable(err)
}

func (f *Flags) client() (*aria.Client, error) {
	env := provider.Env{Getenv: f.console.Getenv, Timeout: f.timeout}
	server := cmp.Or(f.url, env.Lookup("TAGPLANE_ARIA_URL"))
	switch {
	case server == "":
		return nil, errors.New("give the server with --url, or a folder of saved replies with --from")
	case f.timeout <= 0:
		return nil, errors.New("--timeout must be more than 0, as in 30s")
	}
	address, addressErr := provider.Address("--url", server)
	credentials, credentialsErr := f.credentials(env)
	trust, trustErr := provider.TLSConfig("--ca-file", f.caFile)
	if err := errors.Join(addressErr, credentialsErr, trustErr); err != nil {
		return nil, err
	}
	return aria.NewClient(aria.Config{URL: address, TLS: trust, Credentials: credentials}, env), nil
}

func (f *Flags) credentials(env provider.Env) (credentials aria.Credentials, err error) {
	switch {
	case f.bearerEnv != "":
		credentials.Bearer, err = env.Token("--bearer-env", f.bearerEnv)
	case f.usernameEnv != "":
		username, usernameErr := env.Secret("--username-env", f.usernameEnv)
		password, passwordErr := env.Secret("--password-env", f.passwordEnv)
		return aria.Credentials{Username: strings.TrimSpace(username), Password: password, Domain: f.domain}, errors.Join(usernameErr, passwordErr)
	default:
		credentials.Org = strings.TrimSpace(cmp.Or(f.org, env.Lookup("TAGPLANE_ARIA_ORG")))
		credentials.RefreshToken, err = env.Token("--token-env", f.tokenEnv)
	}
	return credentials, err
}
