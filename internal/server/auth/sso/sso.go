// Package sso lets an OpenID Connect provider say who someone is: by a bearer
// token for the API, and by an authorization code for the pages.
package sso

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server/auth"
)

// Config describes the provider, and tagplane's registration with it.
type Config struct {
	Issuer, ClientID, ClientSecret string
	// Audience is what a bearer token must be for; empty means ClientID.
	Audience string
	// Scopes are asked for beside openid, profile and email.
	Scopes []string
	// NameClaim and GroupsClaim default to email and groups.
	NameClaim, GroupsClaim string
	// Groups says what the members of each group may do.
	Groups map[string]auth.Grants

	HTTPClient *http.Client
	Now        func() time.Time
}

// Provider is safe for concurrent use. Its errors are *apitypes.Problem.
type Provider struct {
	config     Config
	discovered atomic.Pointer[oidc.Provider]
}

// New contacts nobody, so that tokens go on working while the provider is down.
func New(config Config) (*Provider, error) {
	issuer, err := url.Parse(config.Issuer)
	if err != nil {
		return nil, errors.New("the OIDC issuer is not a URL")
	}
	host, _ := netip.ParseAddr(issuer.Hostname())
	switch local := host.IsLoopback() || issuer.Hostname() == "localhost"; {
	case issuer.Host == "" || issuer.Scheme != "https" && (issuer.Scheme != "http" || !local):
		return nil, errors.New("the OIDC issuer must be an https:// address")
	case config.ClientID == "":
		return nil, errors.New("OIDC needs a client id")
	case len(config.Groups) == 0:
		return nil, errors.New("OIDC needs at least one group with a role, or nobody could sign in")
	}
	config.HTTPClient = cmp.Or(config.HTTPClient, &http.Client{Timeout: 10 * time.Second})
	return &Provider{config: config}, nil
}

func (p *Provider) discover(ctx context.Context) (*oidc.Provider, error) {
	if provider := p.discovered.Load(); provider != nil {
		return provider, nil
	}
	provider, err := oidc.NewProvider(oidc.ClientContext(ctx, p.config.HTTPClient), p.config.Issuer)
	if err != nil {
		return nil, unreachable(err)
	}
	p.discovered.CompareAndSwap(nil, provider)
	return p.discovered.Load(), nil
}

// unreachable keeps the cause for the log, since the caller has not proved who they are.
func unreachable(cause error) error {
	return fmt.Errorf("%w: %w", apitypes.Upstream.Errorf("the identity provider did not answer as it should"), cause)
}

// Verify checks a bearer token's signature, issuer, audience and times.
func (p *Provider) Verify(ctx context.Context, raw string) (auth.Principal, error) {
	token, err := p.verify(ctx, raw, cmp.Or(p.config.Audience, p.config.ClientID))
	if err != nil {
		return auth.Principal{}, err
	}
	who, err := p.principal(token)
	who.ExpiresAt = token.Expiry.UTC()
	return who, err
}

func (p *Provider) verify(ctx context.Context, raw, audience string) (*oidc.IDToken, error) {
	provider, err := p.discover(ctx)
	if err != nil {
		return nil, err
	}
	token, err := provider.Verifier(&oidc.Config{ClientID: audience, Now: p.config.Now}).Verify(ctx, raw)
	_, expired := errors.AsType[*oidc.TokenExpiredError](err)
	switch {
	case expired:
		return nil, apitypes.Unauthenticated.Errorf("the token has expired; get another from the identity provider")
	case err != nil && strings.Contains(err.Error(), "fetching keys"): // The library gives this failure no type.
		return nil, unreachable(err)
	case err != nil || token.Subject == "":
		return nil, apitypes.Unauthenticated.Errorf("the token was not issued for this server by its identity provider")
	}
	return token, nil
}

func (p *Provider) principal(token *oidc.IDToken) (auth.Principal, error) {
	var claims map[string]json.RawMessage
	if err := token.Claims(&claims); err != nil {
		return auth.Principal{}, apitypes.Unauthenticated.Errorf("the token's claims cannot be read")
	}
	who := auth.Principal{Name: token.Subject, Subject: "oidc:" + token.Subject}
	nameClaim := cmp.Or(p.config.NameClaim, "email")
	// Anyone can claim an address that the provider has not verified.
	unverified := nameClaim == "email" && strings.Trim(string(claims["email_verified"]), `"`) == "false"
	if names := texts(claims[nameClaim]); len(names) == 1 && !unverified {
		who.Name = cmp.Or(names[0], who.Name)
	}
	for _, group := range texts(claims[cmp.Or(p.config.GroupsClaim, "groups")]) {
		for _, grant := range p.config.Groups[group] {
			if !slices.Contains(who.Grants, grant) {
				who.Grants = append(who.Grants, grant)
			}
		}
	}
	return who, nil
}

// texts reads a claim that is a string or a list of them.
func texts(claim json.RawMessage) (list []string) {
	if json.Unmarshal(claim, &list) == nil {
		return list
	}
	var one string
	if json.Unmarshal(claim, &one) == nil {
		return []string{one}
	}
	return nil
}
