package aria

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/rest"
)

// get logs in again when the server stops accepting the token.
func (c *Client) get(ctx context.Context, route string, query url.Values) (json.RawMessage, error) {
	const maxRenewals = 3
	query.Set("apiVersion", apiVersion)
	for refused, renewals := "", 0; ; renewals++ {
		token, err := c.tokenOtherThan(ctx, refused)
		if err != nil {
			return nil, err
		}
		var reply json.RawMessage
		if err = c.withToken(token).Get(ctx, route+"?"+query.Encode(), &reply); err == nil {
			return reply, nil
		}
		if !errors.Is(err, provider.ErrUnauthenticated) || renewals == maxRenewals {
			return nil, c.advise(err)
		}
		refused = token
	}
}

// tokenOtherThan logs in, unless another request has done so in the meantime.
func (c *Client) tokenOtherThan(ctx context.Context, refused string) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.token != refused {
		return c.token, nil
	}
	var login struct {
		Token string `json:"token"`
	}
	credentials := map[string]string{"refreshToken": c.refreshToken}
	err := c.withToken("").Do(ctx, http.MethodPost, iaas+"login?apiVersion="+apiVersion, credentials, &login)
	if err != nil || login.Token == "" {
		return "", c.adviseOnLogin(err)
	}
	c.token = login.Token
	return c.token, nil
}

func (c *Client) withToken(token string) *rest.Client {
	api := c.api
	api.Authorize = func(request *http.Request) error {
		if token != "" {
			request.Header.Set("Authorization", "Bearer "+token)
		}
		return nil
	}
	api.Explain = func(body []byte) string { return serverMessage(body, token, c.refreshToken) }
	return &api
}

// serverMessage returns the words of a refusal, which may quote a token.
func serverMessage(body []byte, secrets ...string) string {
	var refusal struct {
		Message text `json:"message"`
	}
	if json.Unmarshal(body, &refusal) != nil {
		return ""
	}
	message := refusal.Message.trimmed()
	for _, secret := range secrets {
		if secret != "" {
			message = strings.ReplaceAll(message, secret, "(hidden)")
		}
	}
	return fmt.Sprintf("%.200s", message)
}

// advise adds what to do about a failed request.
func (c *Client) advise(err error) error {
	if bad, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("the certificate of %s is not trusted: %w\n"+
			"check the address, and give the certificate of the authority that signed it with --ca-file", c.api.Base, bad.Err)
	}
	if _, ok := errors.AsType[*json.SyntaxError](err); ok {
		// An unknown route can answer with the web console's page.
		return notOffered{fmt.Errorf("%w; check that this release of Aria has the route", err)}
	}
	answer, ok := errors.AsType[*rest.Error](err)
	switch {
	case !ok:
		return fmt.Errorf("%w\ncheck the address, the network and HTTPS_PROXY", err)
	case answer.Status == http.StatusTooManyRequests, answer.Status >= 500 && answer.Status != http.StatusNotImplemented:
		return fmt.Errorf("%w; try again later", err)
	case answer.Status == http.StatusUnauthorized, answer.Status == http.StatusForbidden:
		return notOffered{fmt.Errorf("%w; give the token's user a role that may read it", err)}
	default:
		return notOffered{fmt.Errorf("%w; check that this release of Aria has the route", err)}
	}
}

// adviseOnLogin never returns an errNotOffered: without a login, nothing can be read.
func (c *Client) adviseOnLogin(err error) error {
	answer, _ := errors.AsType[*rest.Error](err)
	switch {
	case answer != nil && answer.Status >= http.StatusBadRequest && answer.Status <= http.StatusForbidden:
		return fmt.Errorf("%s refused the login: %w\n"+
			"the token must be a refresh (API) token of this server that has not expired; get a new one", c.api.Base, err)
	case err == nil || errors.Is(c.advise(err), errNotOffered):
		return fmt.Errorf("%s does not answer %slogin as Aria does; check the address", c.api.Base, iaas)
	}
	return c.advise(err)
}
