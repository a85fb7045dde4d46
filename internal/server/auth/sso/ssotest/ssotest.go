// Package ssotest is a strict OpenID Connect provider for tests. It demands the
// registered client and redirect address, PKCE and a nonce, and takes each code once.
package ssotest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"golang.org/x/oauth2"

	"github.com/tagplane/tagplane/internal/server/auth"
	"github.com/tagplane/tagplane/internal/server/auth/sso"
)

// The one registered client.
const (
	ClientID     = "tagplane"
	ClientSecret = "fake-client-secret"
)

// Claims go over those of a valid token. A nil value removes its claim.
type Claims map[string]any

// User returns the claims of someone at example.com.
func User(name string, groups ...string) Claims {
	return Claims{"sub": "id-" + name, "email": name + "@example.com", "email_verified": true, "groups": groups}
}

// Provider is a running provider.
type Provider struct {
	*httptest.Server
	tb testing.TB

	mu       sync.Mutex
	key      jose.JSONWebKey
	redirect string
	user     Claims
	codes    map[string]url.Values
}

// Start runs a provider until the test ends.
func Start(tb testing.TB) *Provider {
	p := &Provider{tb: tb, codes: map[string]url.Values{}}
	mux := http.NewServeMux()
	p.RotateKey()
	for pattern, handle := range map[string]http.HandlerFunc{
		"GET /.well-known/openid-configuration": p.describe, "GET /keys": p.keys, "GET /authorize": p.authorize, "POST /token": p.token,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			p.mu.Lock()
			defer p.mu.Unlock()
			handle(w, r)
		})
	}
	p.Server = httptest.NewServer(mux)
	tb.Cleanup(p.Close)
	return p
}

// Config returns the configuration of a server that trusts the provider.
func (p *Provider) Config(groups map[string]auth.Grants) *sso.Config {
	return &sso.Config{Issuer: p.URL, ClientID: ClientID, ClientSecret: ClientSecret, Groups: groups}
}

// SignInAs registers the redirect address, and says who is at the browser. With
// nil claims, the sign-in is denied.
func (p *Provider) SignInAs(redirectURL string, user Claims) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.redirect = redirectURL
	p.user = user
}

// RotateKey withdraws the signing key for a new one.
func (p *Provider) RotateKey() {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	p.must(err)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.key = jose.JSONWebKey{Key: key, KeyID: rand.Text(), Algorithm: string(jose.ES256), Use: "sig"}
}

// Token returns a signed token that lasts an hour.
func (p *Provider) Token(claims Claims) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.sign(Claims{}, claims)
}

func (p *Provider) sign(all, over Claims) string {
	maps.Copy(all, Claims{"iss": p.URL, "aud": ClientID, "iat": time.Now().Unix(), "exp": time.Now().Add(time.Hour).Unix()})
	maps.Copy(all, over)
	maps.DeleteFunc(all, func(_ string, value any) bool { return value == nil })
	payload, err := json.Marshal(all)
	p.must(err)
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: p.key}, nil)
	p.must(err)
	signed, err := signer.Sign(payload)
	p.must(err)
	token, err := signed.CompactSerialize()
	p.must(err)
	return token
}

func (p *Provider) must(err error) {
	if err != nil {
		p.tb.Error(err)
	}
}

func reply[T any](w http.ResponseWriter, status int, document T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(document)
}

func (p *Provider) describe(w http.ResponseWriter, _ *http.Request) {
	reply(w, http.StatusOK, Claims{
		"issuer": p.URL, "authorization_endpoint": p.URL + "/authorize", "token_endpoint": p.URL + "/token", "jwks_uri": p.URL + "/keys",
		"response_types_supported": []string{"code"}, "subject_types_supported": []string{"public"},
		"id_token_signing_alg_values_supported": []string{"ES256"}, "code_challenge_methods_supported": []string{"S256"},
	})
}

func (p *Provider) keys(w http.ResponseWriter, _ *http.Request) {
	reply(w, http.StatusOK, jose.JSONWebKeySet{Keys: []jose.JSONWebKey{p.key.Public()}})
}

func (p *Provider) authorize(w http.ResponseWriter, r *http.Request) {
	q := r.URL.Query()
	if q.Get("client_id") != ClientID || p.redirect == "" || q.Get("redirect_uri") != p.redirect {
		http.Error(w, "the client or its redirect_uri is not registered", http.StatusBadRequest)
		return
	}
	back := url.Values{"state": {q.Get("state")}}
	switch {
	case q.Get("response_type") != "code" || !slices.Contains(strings.Fields(q.Get("scope")), "openid"),
		q.Get("state") == "" || q.Get("nonce") == "" || q.Get("code_challenge_method") != "S256":
		back.Set("error", "invalid_request")
	case p.user == nil:
		back.Set("error", "access_denied")
	default:
		back.Set("code", rand.Text())
		p.codes[back.Get("code")] = q
	}
	http.Redirect(w, r, p.redirect+"?"+back.Encode(), http.StatusFound)
}

func (p *Provider) token(w http.ResponseWriter, r *http.Request) {
	if id, secret, _ := r.BasicAuth(); id != ClientID || secret != ClientSecret {
		reply(w, http.StatusUnauthorized, Claims{"error": "invalid_client"})
		return
	}
	asked, known := p.codes[r.PostFormValue("code")]
	delete(p.codes, r.PostFormValue("code"))
	if !known || r.PostFormValue("grant_type") != "authorization_code" || r.PostFormValue("redirect_uri") != asked.Get("redirect_uri") ||
		oauth2.S256ChallengeFromVerifier(r.PostFormValue("code_verifier")) != asked.Get("code_challenge") {
		reply(w, http.StatusBadRequest, Claims{"error": "invalid_grant"})
		return
	}
	idToken := p.sign(Claims{"nonce": asked.Get("nonce")}, p.user)
	reply(w, http.StatusOK, Claims{"access_token": rand.Text(), "token_type": "Bearer", "expires_in": 3600, "id_token": idToken})
}
