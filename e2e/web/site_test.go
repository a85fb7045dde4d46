//go:build e2e

package web_test

import (
	"context"
	"errors"
	"iter"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/server/auth"
	sample "github.com/tagplane/tagplane/internal/server/demo"
	"github.com/tagplane/tagplane/internal/server/deploy"
	"github.com/tagplane/tagplane/internal/server/seal"
	"github.com/tagplane/tagplane/internal/server/service"
	"github.com/tagplane/tagplane/internal/server/store"
	"github.com/tagplane/tagplane/internal/server/web"
	"github.com/tagplane/tagplane/inventory"
)

var admin = auth.Principal{Name: "test", Grants: auth.Grants{{Role: auth.Admin}}}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// site is a server on the demo's clouds, which a test can make fail or wait.
type site struct {
	*service.Service
	server *httptest.Server
	url    string
	// ahead is added to the clock.
	ahead atomic.Int64
	// unreadable fails the listing of AWS, and writing is held to make writes wait.
	unreadable atomic.Bool
	writing    sync.RWMutex
}

func startSite(t *testing.T) *site {
	s, clouds := &site{}, new(sample.Clouds)
	db := must(store.OpenFolder(t.Context(), t.TempDir(), service.Schemas()...))
	s.Service = must(service.New(service.Config{ReconcileEvery: time.Hour, Engine: deploy.Config{
		Store: db, Key: must(seal.NewKey(strings.Repeat("ab", 32))), Poll: 50 * time.Millisecond,
		Now: func() time.Time { return time.Now().Add(time.Duration(s.ahead.Load())) },
		Open: func(ctx context.Context, account inventory.Account, env provider.Env) (provider.Provider, error) {
			opened := must(clouds.Open(ctx, account, env))
			if account.Type == inventory.Azure || account.Type == inventory.AWS && s.unreadable.Load() {
				return troubled{opened, s, account.Type}, nil
			}
			return opened, nil
		},
	}}))
	s.server = httptest.NewServer(must(web.New(web.Config{Service: s.Service, Demo: true})))
	s.url = s.server.URL
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { _ = s.Run(ctx) })
	t.Cleanup(func() { s.server.Close(); cancel(); running.Wait(); db.Close() })
	return s
}

func (s *site) signIn(b browser, grant string) {
	grants := auth.Grants{must(auth.ParseGrant(grant))}
	token := must(s.CreateToken(b.Context(), admin, apitypes.TokenRequest{Name: strings.Split(grant, ":")[0], Grants: grants})).Secret
	b.open(s.url + "/sign-in?next=/audit")
	b.set("[name=token]", token)
	b.click("#sign-in button")
	b.sees("h1", "Audit log")
}

type troubled struct {
	provider.Provider
	site  *site
	cloud inventory.AccountType
}

func (c troubled) List(ctx context.Context, q provider.Query) iter.Seq2[[]provider.Resource, error] {
	if c.cloud != inventory.AWS {
		return c.Provider.List(ctx, q)
	}
	return func(yield func([]provider.Resource, error) bool) { yield(nil, errors.New("the key has expired")) }
}

func (c troubled) Write(ctx context.Context, current provider.Resource, change provider.Change) error {
	c.site.writing.RLock()
	defer c.site.writing.RUnlock()
	return c.Provider.Write(ctx, current, change)
}
