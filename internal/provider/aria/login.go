package aria

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/tagplane/tagplane/internal/provider/rest"
)

// Credentials are one way to log in: a Bearer token, a Username and Password,
// or a RefreshToken.
type Credentials struct {
	Bearer string
	// Domain is the user's, where it is not the system's own.
	Username, Password, Domain string
	RefreshToken               string
	// Org makes RefreshToken one of this organization in VCF Automation 9.
	Org string
}

// TokenReplaced reports whether the server has replaced the refresh token that
// was given, as it does a service account's.
func (c *Client) TokenReplaced() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.given.RefreshToken != "" && c.refreshToken != c.given.RefreshToken
}

// tokens is the reply of any of the logins.
type tokens struct {
	Token   string `json:"token"`
	Access  string `json:"access_token"`
	Refresh string `json:"refresh_token"`
}

// login returns a bearer token. The caller holds c.mu.
func (c *Client) login(ctx context.Context) (string, error) {
	if c.given.Bearer != "" {
		return c.given.Bearer, nil
	}
	var reply tokens
	if c.refreshToken == "" {
		const route = "/csp/gateway/am/api/login?access_token"
		user := map[string]string{"username": c.given.Username, "password": c.given.Password}
		if c.given.Domain != "" {
			user["domain"] = c.given.Domain
		}
		if err := c.session("").Do(ctx, http.MethodPost, route, user, &reply); err != nil || reply.Refresh == "" {
			return "", c.adviseOnLogin(err, "check the user and the password; a user of a directory needs --domain",
				"VCF Automation 9 takes no password: give a refresh (API) token, and --org")
		}
		c.refreshToken = reply.Refresh
	}
	anonymous := c.session("", c.refreshToken)
	const stale = "the token must be a refresh (API) token of this server that has not expired; get a new one"
	if c.given.Org != "" {
		form := url.Values{"grant_type": {"refresh_token"}, "refresh_token": {c.refreshToken}}
		err := anonymous.Do(ctx, http.MethodPost, "/tm/oauth/tenant/"+url.PathEscape(c.given.Org)+"/token", form, &reply)
		if err != nil || reply.Access == "" {
			return "", c.adviseOnLogin(err, stale, "check --org; Aria 8, and an organization that was upgraded from it, log in without one")
		}
		c.refreshToken = cmp.Or(reply.Refresh, c.refreshToken)
		return reply.Access, nil
	}
	route := with(iaas+"login", "apiVersion", serviceOf(iaas).apiVersion)
	err := anonymous.Do(ctx, http.MethodPost, route, map[string]string{"refreshToken": c.refreshToken}, &reply)
	if err != nil || reply.Token == "" {
		return "", c.adviseOnLogin(err, stale, "for VCF Automation 9, give the organization's name with --org")
	}
	return reply.Token, nil
}

// adviseOnLogin never returns an errNotOffered: without a login, nothing can be read.
func (c *Client) adviseOnLogin(err error, ifRefused, otherRelease string) error {
	answer, _ := errors.AsType[*rest.Error](err)
	switch {
	case answer != nil && answer.Status >= http.StatusBadRequest && answer.Status <= http.StatusForbidden:
		return fmt.Errorf("%s refused the login: %w\n%s\n%s", c.api.Base, err, ifRefused, otherRelease)
	case err == nil || errors.Is(c.advise(err), errNotOffered):
		return fmt.Errorf("%s does not answer the login as Aria does; check the address\n%s", c.api.Base, otherRelease)
	}
	return c.advise(err)
}
