// Package ariatest is a strict, stateful fake of Aria's API. It demands a live
// token and each service's apiVersion, serves short pages, and fails the test on
// any write. A test holds its replies to the vendor's OpenAPI files.
package ariatest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tagplane/tagplane/internal/provider/providertest"
)

// Habits are the ways in which real servers differ.
type Habits struct {
	// VCF9 logs in only as VCF Automation 9 does, and otherwise only as Aria 8 does.
	VCF9 bool
	// ReplacesTokens makes each refresh token good for one login.
	ReplacesTokens bool
	// PageSize is the most items in a reply, whatever was asked for; 0 means 2.
	PageSize int
	// TokenUses is how many requests a bearer token lasts; 0 means any number.
	TokenUses     int
	NoTotals      bool
	IgnoresPaging bool
	// OnlyPageNumbers makes every service but IaaS ignore $top and $skip.
	OnlyPageNumbers bool
	Reversed        bool
	Latency         time.Duration
	// Observe, if set, sees each request with its reply, one at a time.
	Observe func(request *http.Request, status int, reply []byte)
}

// Fault is an answer in place of the right one.
type Fault struct {
	Status     int
	RetryAfter string
	// Times is how often it happens; 0 means always.
	Times int
}

// Server is a running fake.
type Server struct {
	URL    string
	CAFile string

	tb     testing.TB
	habits Habits

	mu           sync.Mutex
	replies      Site
	items        map[string][]item // of the listings that have been asked for
	faults       map[string]*Fault
	uses         map[string]int // of each bearer token that was handed out
	refreshToken string
	after        map[string]func()
	inFlight     int
	mostAtOnce   int
}

// Start serves the Sample site over TLS until the test ends.
func Start(tb testing.TB, habits Habits) *Server {
	tb.Helper()
	return Serve(tb, Sample(), habits)
}

// Serve is Start for any site.
func Serve(tb testing.TB, site Site, habits Habits) *Server {
	tb.Helper()
	if habits.PageSize == 0 {
		habits.PageSize = 2
	}
	s := &Server{
		tb: tb, habits: habits, replies: site, refreshToken: RefreshToken,
		items: map[string][]item{}, faults: map[string]*Fault{}, uses: map[string]int{}, after: map[string]func(){},
	}
	connection := providertest.ServeTLS(tb, s)
	s.URL = connection.Endpoint
	s.CAFile = connection.CAFile
	return s
}

func (s *Server) check(err error) {
	if err != nil {
		s.tb.Errorf("fake Aria: %v", err)
	}
}

// Set replaces a route's reply with JSON text.
func (s *Server) Set(route, reply string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.replies[route] = json.RawMessage(reply)
	delete(s.items, route)
}

// Edit replaces text in a route's reply, as an administrator's change would.
func (s *Server) Edit(route, from, to string) {
	s.mu.Lock()
	reply := string(s.replies[route])
	s.mu.Unlock()
	if !strings.Contains(reply, from) {
		s.tb.Errorf("fake Aria: %s does not hold %s", route, from)
	}
	s.Set(route, strings.ReplaceAll(reply, from, to))
}

// Fail makes a route answer with a fault.
func (s *Server) Fail(route string, fault Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults[route] = &fault
}

// AfterFirstPage calls change once, between two pages of a route.
func (s *Server) AfterFirstPage(route string, change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.after[route] = change
}

// Logins counts the bearer tokens that were handed out.
func (s *Server) Logins() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.uses)
}

// MostAtOnce returns the most requests that were ever in flight.
func (s *Server) MostAtOnce() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.mostAtOnce
}

// Save writes each reply below dir, in a file named after its whole route.
func (s *Server) Save(dir string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for route, reply := range s.replies {
		if items, _ := s.listing(route); route == deployments {
			reply = s.array(route, items, []string{"resources"})
		}
		path := filepath.Join(dir, filepath.FromSlash(route)+".json")
		s.check(os.MkdirAll(filepath.Dir(path), 0o755))
		s.check(os.WriteFile(path, reply, 0o600))
	}
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	s.inFlight++
	s.mostAtOnce = max(s.mostAtOnce, s.inFlight)
	status, reply := s.answer(w.Header(), r)
	if s.habits.Observe != nil {
		s.habits.Observe(r, status, reply)
	}
	change := s.after[r.URL.Path]
	delete(s.after, r.URL.Path)
	s.mu.Unlock()
	if change != nil {
		change()
	}
	time.Sleep(s.habits.Latency)
	s.mu.Lock()
	s.inFlight--
	s.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(reply) // the client may have given up
}

func refuse(status int, message string) (int, []byte) {
	return status, fmt.Appendf(nil, `{"message": %q, "statusCode": %d}`, message, status)
}

var apiVersions = map[string]string{
	"iaas": "2021-07-15", "blueprint": "2019-09-12", "properties": "2019-09-12", "abx": "2019-09-12",
	"deployment": "2020-08-25", "catalog": "2020-08-25", "policy": "2020-08-25",
}

func (s *Server) answer(header http.Header, r *http.Request) (status int, reply []byte) {
	route := r.URL.Path
	token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	service, _, _ := strings.Cut(route[1:], "/")
	uses, known := s.uses[token]
	switch fault := s.faults[route]; {
	case fault != nil:
		if fault.Times--; fault.Times == 0 {
			delete(s.faults, route)
		}
		header.Set("Retry-After", fault.RetryAfter)
		return refuse(fault.Status, "not for "+token)
	case r.URL.Query().Get("apiVersion") != apiVersions[service]:
		return refuse(http.StatusBadRequest, "the apiVersion is not this service's")
	case r.Method == http.MethodPost && isLogin(route):
		return s.login(r)
	case r.Method != http.MethodGet:
		s.tb.Errorf("fake Aria: %s %s would change something", r.Method, route)
		return refuse(http.StatusMethodNotAllowed, "read only")
	case !known || s.habits.TokenUses > 0 && uses >= s.habits.TokenUses:
		return refuse(http.StatusUnauthorized, "the token has expired")
	}
	s.uses[token]++
	if items, ok := s.listing(route); ok {
		return s.page(r, items)
	}
	if reply = s.object(r); reply == nil {
		return refuse(http.StatusNotFound, "no such route")
	}
	return http.StatusOK, reply
}
