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
func (c *Client) get(ctx context.Context, route string, query url.Values, reply json.Unmarshaler) error {
	const maxRenewals = 3
	path, own, _ := strings.Cut(route, "?")
	if version := serviceOf(path).apiVersion; version != "" {
		query.Set("apiVersion", version)
	}
	if all := strings.Trim(own+"&"+query.Encode(), "&"); all != "" {
		path += "?" + strings.ReplaceAll(all, "+", "%20") // not every service reads + as a space
	}
	refused := ""
	for renewals := 0; ; renewals++ {
		token, err := c.tokenOtherThan(ctx, refused)
		if err != nil {
			return err
		}
		err = c.session(token).Get(ctx, path, reply)
		switch expired := errors.Is(err, provider.ErrUnauthenticated); {
		case err == nil:
			return nil
		case expired && c.given.Bearer != "":
			return fmt.Errorf("%w\nthe bearer token is not this server's, or has expired; get a new one, or log in with a refresh token", err)
		case !expired || renewals == maxRenewals:
			return c.advise(err)
		}
		refused = token
	}
}

// tokenOtherThan logs in, unless another request has done so in the meantime.
// A refused login is not repeated, as that could lock the account.
func (c *Client) tokenOtherThan(ctx context.Context, refused string) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.token == refused && c.refusal == nil {
		c.token, c.refusal = c.login(ctx)
	}
	return c.token, c.refusal
}

// session returns the API as seen with a bearer token, or with none. Its errors
// quote no credential: neither a given one nor one of others.
func (c *Client) session(token string, others ...string) *rest.Client {
	api := c.api
	api.Authorize = func(request *http.Request) error {
		if token != "" {
			request.Header.Set("Authorization", "Bearer "+token)
		}
		return nil
	}
	api.Explain = func(body []byte) string {
		return serverMessage(body, append(others, token, c.given.RefreshToken, c.given.Password))
	}
	return &api
}

// serverMessage returns the words of a refusal, which may quote a token.
func serverMessage(body []byte, secrets []string) string {
	var refusal struct {
		Message text `json:"message"`
		OAuth   text `json:"error_description"`
	}
	if json.Unmarshal(body, &refusal) != nil {
		return ""
	}
	message := (refusal.Message + refusal.OAuth).trimmed()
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
	if _, ok := errors.AsType[*json.SyntaxError](err); ok || errors.Is(err, errNotAList) {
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
