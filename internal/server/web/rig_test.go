package web_test

import (
	"context"
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tagplane/tagplane/internal/base/grade"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server/auth"
	"github.com/tagplane/tagplane/internal/server/demo"
	"github.com/tagplane/tagplane/internal/server/deploy"
	"github.com/tagplane/tagplane/internal/server/seal"
	"github.com/tagplane/tagplane/internal/server/service"
	"github.com/tagplane/tagplane/internal/server/store"
	"github.com/tagplane/tagplane/internal/server/web"
)

var admin = auth.Principal{Name: "test", Grants: auth.Grants{{Role: auth.Admin}}}

type site struct {
	testing.TB
	*service.Service
	url string
	// ahead is added to the service's clock.
	ahead *atomic.Int64
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// emptySite serves the pages of a service that has no inventory.
func emptySite(tb testing.TB, config web.Config, adjust ...func(*service.Config)) site {
	db := must(store.OpenFolder(tb.Context(), tb.TempDir(), service.Schemas()...))
	engine := deploy.Config{Store: db, Key: must(seal.NewKey(strings.Repeat("ab", 32))), Open: new(demo.Clouds).Open, Poll: 20 * time.Millisecond}
	ahead := new(atomic.Int64)
	engine.Now = func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) }
	backend := service.Config{Engine: engine}
	for _, change := range adjust {
		change(&backend)
	}
	if config.Service = must(service.New(backend)); config.Patience == 0 {
		config.Patience = time.Hour
	}
	server := httptest.NewServer(must(web.New(config)))
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { _ = config.Service.Run(ctx) })
	tb.Cleanup(func() { server.Close(); cancel(); running.Wait(); db.Close() })
	return site{tb, config.Service, server.URL, ahead}
}

func stockedSite(t *testing.T, config web.Config, adjust ...func(*service.Config)) site {
	t.Parallel()
	s := emptySite(t, config, adjust...)
	must(demo.Stock(t.Context(), s.Service))
	return s
}

func (s site) token(grant string) string {
	grants := auth.Grants{must(auth.ParseGrant(grant))}
	return must(s.CreateToken(s.Context(), admin, apitypes.TokenRequest{Name: "someone", Grants: grants})).Secret
}

// visitor is a browser without scripts.
type visitor struct {
	site
	client *http.Client
	header http.Header
}

func (s site) stranger() *visitor {
	return &visitor{s, &http.Client{Jar: must(cookiejar.New(nil))}, http.Header{"Origin": {s.url}}}
}

func (s site) as(grant string) *visitor {
	v := s.stranger()
	v.post("/sign-in", "token", s.token(grant), "next", "/audit").has(http.StatusOK, "Sign out")
	return v
}

func (v *visitor) stayPut() *visitor {
	v.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return v
}

type answer struct {
	testing.TB
	status  int
	header  http.Header
	address string
	html    string
}

func (v *visitor) get(address string) answer {
	return v.send(must(http.NewRequest(http.MethodGet, v.url+address, nil)))
}

func (v *visitor) post(address string, pairs ...string) answer {
	form := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		form.Set(pairs[i], pairs[i+1])
	}
	r := must(http.NewRequest(http.MethodPost, v.url+address, strings.NewReader(form.Encode())))
	r.Header = v.header.Clone()
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	return v.send(r)
}

func (v *visitor) send(r *http.Request) answer {
	response, err := v.client.Do(r)
	if err != nil {
		v.Fatal(err)
	}
	defer response.Body.Close()
	return answer{v.TB, response.StatusCode, response.Header, response.Request.URL.RequestURI(), string(must(io.ReadAll(response.Body)))}
}

var markup = regexp.MustCompile(`<[^>]*>`)

// text is roughly what a reader sees.
func (a answer) text() string {
	return strings.Join(strings.Fields(html.UnescapeString(markup.ReplaceAllString(a.html, " "))), " ")
}

func (a answer) has(status int, texts ...string) answer {
	a.Helper()
	if a.status != status {
		a.Fatalf("%s: status %d, want %d: %s", a.address, a.status, status, a.text())
	}
	for _, text := range texts {
		if !strings.Contains(a.text(), text) {
			a.Errorf("%s lacks %q: %s", a.address, text, a.text())
		}
	}
	return a
}

func (a answer) lacks(texts ...string) answer {
	a.Helper()
	for _, text := range texts {
		if strings.Contains(a.html, text) {
			a.Errorf("%s holds %q: %s", a.address, text, a.text())
		}
	}
	return a
}

// all returns the first group of each match in the page's source.
func (a answer) all(pattern string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(a.html, -1) {
		found = append(found, html.UnescapeString(match[1]))
	}
	return found
}

func (a answer) one(pattern string) string {
	a.Helper()
	found := a.all(pattern)
	if found == nil {
		a.Fatalf("%s has no %s: %s", a.address, pattern, a.text())
	}
	return found[0]
}

// graded checks the colour of the page's first verdict.
func (a answer) graded(want grade.Grade) answer {
	a.Helper()
	if got := a.one(`class="verdict (\w+)"`); got != string(want) {
		a.Errorf("%s is %s, want %s: %s", a.address, got, want, a.text())
	}
	return a
}

// awaiting asks for a page until it says something.
func (v *visitor) awaiting(address, text string) answer {
	v.Helper()
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if a := v.get(address); strings.Contains(a.text(), text) || time.Now().After(deadline) {
			return a.has(http.StatusOK, text)
		}
	}
}
