// Package servertest runs whole servers on loopback, for tests and benchmarks.
package servertest

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tagplane/tagplane/internal/client"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server"
	"github.com/tagplane/tagplane/internal/server/auth"
)

// AdminToken is every server's configured token.
const AdminToken = "an-administrator-for-tests"

const secretKey = "testtesttesttesttesttesttesttest"

// Server is a running replica. Its methods fail the test on an error.
type Server struct {
	*server.Server
	URL   string
	Admin *client.Client
	// Stop ends it gracefully, as the end of the test does.
	Stop func()

	tb   testing.TB
	log  *lockedBuffer
	http *http.Client
}

// Start runs a server, in a new folder unless config names a database.
func Start(tb testing.TB, config server.Config) *Server {
	tb.Helper()
	s := &Server{tb: tb, log: new(lockedBuffer), http: &http.Client{Transport: new(http.Transport)}}
	if config.Data == "" && config.Database == "" {
		config.Data = tb.TempDir()
	}
	config.SecretKey = secretKey
	config.Control.AdminToken = AdminToken
	config.Control.Engine.Poll = 100 * time.Millisecond
	if config.Control.Engine.Logger == nil {
		config.Control.Engine.Logger = slog.New(slog.NewTextHandler(s.log, nil))
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	s.Must(err)
	s.Server, err = server.Open(tb.Context(), config)
	s.Must(err)
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() { done <- s.Serve(ctx, listener, 0) }()
	s.Stop = sync.OnceFunc(func() {
		s.http.CloseIdleConnections()
		cancel()
		s.Must(<-done)
		s.Must(s.Close())
	})
	tb.Cleanup(s.Stop)
	s.URL = "http://" + listener.Addr().String()
	s.Admin = s.Client(AdminToken)
	return s
}

// Must fails the test on an error.
func (s *Server) Must(err error) {
	s.tb.Helper()
	if err != nil {
		s.tb.Fatal(err)
	}
}

// Client returns a client with a token.
func (s *Server) Client(token string) *client.Client {
	s.tb.Helper()
	c, err := client.New(client.Config{Server: s.URL, Token: token})
	s.Must(err)
	return c
}

// Inventory returns an inventory of one file.
func Inventory(text string) apitypes.Inventory {
	return apitypes.Inventory{Files: []apitypes.File{{Name: "inventory.yaml", Text: text}}}
}

// Apply stores an inventory of one file.
func (s *Server) Apply(text string) {
	s.tb.Helper()
	_, err := s.Admin.Apply(s.tb.Context(), apitypes.Application{Inventory: Inventory(text)})
	s.Must(err)
}

// Token makes a token with a grant such as "member:web".
func (s *Server) Token(name, grant string) *apitypes.NewToken {
	s.tb.Helper()
	parsed, err := auth.ParseGrant(grant)
	s.Must(err)
	token, err := s.Admin.CreateToken(s.tb.Context(), apitypes.TokenRequest{Name: name, Grants: auth.Grants{parsed}})
	s.Must(err)
	return token
}

// Answer is what a request got. Its Status is 0 if it got nothing.
type Answer struct {
	Status int
	Header http.Header
	Body   string
}

// Do sends one request, such as "GET /v1/me", and never repeats it. Any goroutine may call it.
func (s *Server) Do(token, line, body string) Answer {
	method, path, _ := strings.Cut(line, " ")
	req, err := http.NewRequestWithContext(s.tb.Context(), method, s.URL+path, strings.NewReader(body))
	if err != nil {
		return Answer{Body: err.Error()}
	}
	if req.Header.Set("Content-Type", "application/json"); token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := s.http.Do(req)
	if err != nil {
		return Answer{Body: err.Error()}
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return Answer{Body: err.Error()}
	}
	return Answer{response.StatusCode, response.Header, string(text)}
}

// Log returns all that the server has logged.
func (s *Server) Log() string {
	s.log.mu.Lock()
	defer s.log.mu.Unlock()
	return s.log.text.String()
}

type lockedBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *lockedBuffer) Write(line []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(line)
}
