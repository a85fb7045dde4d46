package sso

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server/auth"
)

// Begin starts a browser's sign-in, with PKCE. Send the browser to address, and
// keep attempt in a short-lived HttpOnly, SameSite=Lax cookie for Finish.
func (p *Provider) Begin(ctx context.Context, redirectURL string) (address, attempt string, _ error) {
	client, err := p.client(ctx, redirectURL)
	if err != nil {
		return "", "", err
	}
	state := rand.Text()
	nonce := rand.Text()
	verifier := oauth2.GenerateVerifier()
	address = client.AuthCodeURL(state, oidc.Nonce(nonce), oauth2.S256ChallengeOption(verifier))
	return address, strings.Join([]string{state, nonce, verifier}, "."), nil
}

// Finish takes the query that the browser brings back to redirectURL. The
// principal has no expiry: its session sets one.
func (p *Provider) Finish(ctx context.Context, redirectURL, attempt string, query url.Values) (auth.Principal, error) {
	parts := strings.Split(attempt, ".")
	if len(parts) != 3 || slices.Contains(parts, "") || !same(parts[0], query.Get("state")) {
		return auth.Principal{}, apitypes.Unauthenticated.Errorf("this sign-in was not begun in this browser, or took too long; try again")
	}
	if refusal := query.Get("error"); refusal != "" {
		return auth.Principal{}, apitypes.Unauthenticated.Errorf("the identity provider refused the sign-in: %.100s", refusal)
	}
	raw, err := p.exchange(ctx, redirectURL, query.Get("code"), parts[2])
	if err != nil {
		return auth.Principal{}, err
	}
	token, err := p.verify(ctx, raw, p.config.ClientID)
	if err != nil {
		return auth.Principal{}, err
	}
	if !same(token.Nonce, parts[1]) {
		return auth.Principal{}, apitypes.Unauthenticated.Errorf("the identity provider answered another sign-in; try again")
	}
	return p.principal(token)
}

func (p *Provider) exchange(ctx context.Context, redirectURL, code, verifier string) (idToken string, _ error) {
	client, err := p.client(ctx, redirectURL)
	if err != nil {
		return "", err
	}
	tokens, err := client.Exchange(oidc.ClientContext(ctx, p.config.HTTPClient), code, oauth2.VerifierOption(verifier))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refusal.Response.StatusCode < http.StatusInternalServerError {
		return "", apitypes.Unauthenticated.Errorf("the identity provider refused the sign-in: %.100s", refusal.ErrorCode)
	} else if err != nil {
		return "", unreachable(err)
	}
	idToken, _ = tokens.Extra("id_token").(string)
	return idToken, nil
}

func (p *Provider) client(ctx context.Context, redirectURL string) (*oauth2.Config, error) {
	provider, err := p.discover(ctx)
	if err != nil {
		return nil, err
	}
	return &oauth2.Config{
		ClientID: p.config.ClientID, ClientSecret: p.config.ClientSecret, Endpoint: provider.Endpoint(), RedirectURL: redirectURL,
		Scopes: append([]string{oidc.ScopeOpenID, "profile", "email"}, p.config.Scopes...),
	}, nil
}

func same(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }
