package azure_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/azure/azuretest"
)

// interrupt runs work, and loses the answer to its nth request, and all after
// it, as a killed process would. It reports whether work got that far.
func (s site) interrupt(t *testing.T, n int64, work func(context.Context) error) bool {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var count atomic.Int64
	s.fake.Intercept = func(w http.ResponseWriter, r *http.Request) bool {
		if count.Add(1) != n {
			return false
		}
		s.fake.ServeHTTP(httptest.NewRecorder(), r)
		cancel()
		azuretest.Refuse(w, http.StatusBadGateway, "Lost")
		return true
	}
	err := work(ctx)
	if err != nil && count.Load() < n {
		t.Fatal(err)
	}
	return err != nil
}

// retry tries again as the control plane does.
func retry(t *testing.T, work func(context.Context) error) {
	t.Helper()
	err := work(t.Context())
	for i := 0; i < 3 && errors.Is(err, provider.ErrNotYet); i++ {
		err = work(t.Context())
	}
	must(t, err)
}

func TestInterruptedAtEveryRequest(t *testing.T) {
	create := func(s site) func(context.Context) error {
		return func(ctx context.Context) error { _, err := s.create(ctx); return err }
	}
	for name, scenario := range map[string]func(*testing.T, site, int64) bool{
		"creation is finished": func(t *testing.T, s site, n int64) bool {
			stopped := s.interrupt(t, n, create(s))
			retry(t, create(s))
			s.wantMade(t, complete...)
			retry(t, s.destroy)
			return stopped
		},
		"creation is rolled back": func(t *testing.T, s site, n int64) bool {
			stopped := s.interrupt(t, n, create(s))
			retry(t, s.destroy)
			return stopped
		},
		"deletion is finished": func(t *testing.T, s site, n int64) bool {
			retry(t, create(s))
			stopped := s.interrupt(t, n, s.destroy)
			retry(t, s.destroy)
			return stopped
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, n := newSite(t), int64(1)
			for ; scenario(t, s, n); n++ {
				s.wantMade(t)
			}
			if n < 20 {
				t.Errorf("there were only %d places to stop at", n)
			}
		})
	}
}
