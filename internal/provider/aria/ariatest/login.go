package ariatest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

// The only credentials that a Server logs in.
const (
	RefreshToken = "fake-refresh-token"
	Org          = "acme"
	Username     = "ops"
	Password     = "fake pass&word"
)

const (
	passwordLogin = "/csp/gateway/am/api/login"
	tokenLogin    = "/iaas/api/login"
	tenantLogin   = "/tm/oauth/tenant/"
)

func isLogin(route string) bool {
	return route == passwordLogin || route == tokenLogin || strings.HasPrefix(route, tenantLogin)
}

// Bearer hands out a token, as a login by other means would.
func (s *Server) Bearer() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.newBearer()
}

func (s *Server) newBearer() string {
	token := "PRIVATE-bearer-" + strconv.Itoa(len(s.uses))
	s.uses[token] = 0
	return token
}

func (s *Server) login(r *http.Request) (status int, reply []byte) {
	body, err := io.ReadAll(r.Body)
	s.check(err)
	r.Body = io.NopCloser(bytes.NewReader(body)) // for Observe
	if s.habits.VCF9 {
		return s.tenantLogin(r, string(body))
	}
	var given struct{ RefreshToken, Username, Password string }
	switch {
	case strings.HasPrefix(r.URL.Path, tenantLogin):
		return refuse(http.StatusNotFound, "no such route")
	case r.Header.Get("Content-Type") != "application/json" || json.Unmarshal(body, &given) != nil:
		return refuse(http.StatusUnsupportedMediaType, "send JSON")
	case r.URL.Path == tokenLogin && given.RefreshToken == RefreshToken:
		return http.StatusOK, fmt.Appendf(nil, `{"tokenType": "Bearer", "token": %q}`, s.newBearer())
	case r.URL.Path == passwordLogin && r.URL.Query().Has("access_token") && given.Username == Username && given.Password == Password:
		return http.StatusOK, fmt.Appendf(nil, `{"refresh_token": %q}`, RefreshToken)
	}
	return refuse(http.StatusBadRequest, "invalid credentials "+given.RefreshToken+given.Password)
}

func (s *Server) tenantLogin(r *http.Request, body string) (status int, reply []byte) {
	form, _ := url.ParseQuery(body) // what is no form has no grant_type
	switch {
	case r.URL.Path != tenantLogin+Org+"/token":
		return refuse(http.StatusNotFound, "no such route")
	case r.Header.Get("Content-Type") != "application/x-www-form-urlencoded" || form.Get("grant_type") != "refresh_token":
		return refuse(http.StatusUnsupportedMediaType, "send a form")
	case form.Get("refresh_token") != s.refreshToken:
		return http.StatusBadRequest, fmt.Appendf(nil, `{"error": "invalid_grant", "error_description": "invalid token %s"}`, form.Get("refresh_token"))
	}
	token := s.newBearer()
	if s.habits.ReplacesTokens {
		s.refreshToken = "refresh-" + token
	}
	return http.StatusOK, fmt.Appendf(nil, `{"access_token": %q, "token_type": "Bearer", "expires_in": 3600, "refresh_token": %q}`, token, s.refreshToken)
}
