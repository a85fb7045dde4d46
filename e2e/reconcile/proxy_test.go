//go:build e2e

package reconcile_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync"
	"testing"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/providertest"
	"github.com/tagplane/tagplane/internal/testkit/kubetest"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

const pageSize = 2

// proxy is a providertest.Fake made of a real API server, with the faults added
// on the way to it.
type proxy struct {
	t       *testing.T
	cluster *kubetest.Cluster

	mu                         sync.Mutex
	requests, writes, throttle int
	drop                       bool
	beforeWrite                func()
}

func behindProxy(t *testing.T, cluster *kubetest.Cluster) providertest.Subject {
	p := &proxy{t: t, cluster: cluster}
	target, err := url.Parse(cluster.URL)
	must(t, err)
	trust, err := provider.TLSConfig("caFile", cluster.CAFile)
	must(t, err)
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.Transport = &http.Transport{TLSClientConfig: trust}
	connection := providertest.ServeTLS(t, http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if p.admit(req) {
			forward.ServeHTTP(w, req)
		} else {
			w.WriteHeader(http.StatusTooManyRequests)
		}
	}))
	connection.TokenEnv = "TOKEN"
	opened, err := open(t.Context(), inventory.Account{Connection: connection}, providertest.Env(map[string]string{"TOKEN": token}))
	must(t, err)
	return providertest.Subject{Provider: opened, Fake: p, Cloud: inventory.Kubernetes, Type: provider.Node, PageSize: pageSize}
}

func (p *proxy) admit(req *http.Request) (admitted bool) {
	query, interfere := req.URL.Query(), func() {}
	p.locked(func() {
		p.requests++
		if admitted = p.throttle == 0; !admitted {
			p.throttle--
		} else if req.Method == http.MethodPatch {
			p.writes++
			if p.beforeWrite != nil {
				interfere, p.beforeWrite = p.beforeWrite, nil
			}
			if p.drop {
				query.Set("dryRun", "All")
			}
		}
	})
	interfere()
	if query.Has("limit") {
		query.Set("limit", fmt.Sprint(pageSize))
	}
	req.URL.RawQuery = query.Encode()
	return admitted
}

func (p *proxy) locked(f func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	f()
}

func (p *proxy) Create(name string, tags tag.Set) string {
	p.cluster.AddNode(p.t, name, provider.ToMap(tags))
	return name
}

func (p *proxy) Tags(id string) tag.Set {
	var node struct {
		Metadata struct{ Labels map[string]string }
	}
	must(p.t, json.Unmarshal(p.cluster.Must(p.t, http.MethodGet, "/api/v1/nodes/"+id, ""), &node))
	return provider.FromMap(node.Metadata.Labels)
}

func (p *proxy) SetTag(id string, t tag.Tag) {
	p.cluster.Must(p.t, http.MethodPatch, "/api/v1/nodes/"+id, fmt.Sprintf(`{"metadata": {"labels": {%q: %q}}}`, t.Key, t.Value))
}

func (p *proxy) Delete(id string)     { p.cluster.Must(p.t, http.MethodDelete, "/api/v1/nodes/"+id, "") }
func (p *proxy) Throttle(n int)       { p.locked(func() { p.throttle = n }) }
func (p *proxy) DropWrites(drop bool) { p.locked(func() { p.drop = drop }) }
func (p *proxy) BeforeWrite(f func()) { p.locked(func() { p.beforeWrite = f }) }

func (p *proxy) Requests() (n int) {
	p.locked(func() { n = p.requests })
	return n
}

func (p *proxy) Writes() (n int) {
	p.locked(func() { n = p.writes })
	return n
}
