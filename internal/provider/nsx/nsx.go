// Package nsx is the provider for an NSX manager, through its REST API.
package nsx

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"iter"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/rest"
	"github.com/tagplane/tagplane/inventory"
)

const policyAPI = "/policy/api/v1"

// Manager is an open NSX account.
type Manager struct {
	account inventory.Account
	env     provider.Env
	api     *rest.Client
}

var (
	_ provider.Provider    = (*Manager)(nil)
	_ provider.Replicator  = (*Manager)(nil)
	_ provider.GroupKeeper = (*Manager)(nil)
)

// Open checks the account's settings. It makes no request.
func Open(_ context.Context, account inventory.Account, env provider.Env) (*Manager, error) {
	address, err := provider.Endpoint(account, "")
	if err != nil {
		return nil, err
	}
	authorize, err := authorizer(account, env)
	if err != nil {
		return nil, err
	}
	// NSX allows each client 100 requests a second; half is left for whoever shares our address.
	client, err := env.HTTPClient(account, provider.Limits{Rate: 50, Burst: 20})
	if err != nil {
		return nil, err
	}
	base := strings.TrimSuffix(address.String(), policyAPI)
	return &Manager{account, env, &rest.Client{HTTP: client, Base: base, Authorize: authorize, Explain: explain}}, nil
}

// Close releases idle connections.
func (m *Manager) Close() error {
	m.api.HTTP.CloseIdleConnections()
	return nil
}

func authorizer(account inventory.Account, env provider.Env) (func(*http.Request) error, error) {
	if account.TokenEnv != "" {
		token, err := env.Token("tokenEnv", account.TokenEnv)
		return func(req *http.Request) error {
			req.Header.Set("Authorization", "Bearer "+token)
			return nil
		}, err
	}
	username, password, err := env.Login(account)
	return func(req *http.Request) error {
		req.SetBasicAuth(username, password)
		return nil
	}, err
}

type failure struct {
	Code    int       `json:"error_code"`
	Message string    `json:"error_message"`
	Related []failure `json:"related_errors"`
}

func explain(body []byte) string {
	var f failure
	if json.Unmarshal(body, &f) != nil {
		return ""
	}
	for _, related := range f.Related {
		f.Message += "; " + related.Message
	}
	return f.Message
}

// call sends one request. Only the body tells wrong credentials from a missing
// permission, and a deleted object from a wrong address.
func call[T any](ctx context.Context, m *Manager, method, path string, in any) (T, error) {
	var out T
	err := m.api.Do(ctx, method, path, in, &out)
	if answer, ok := errors.AsType[*rest.Error](err); ok {
		var f failure
		_ = json.Unmarshal(answer.Body, &f) // a proxy's page leaves the code 0
		switch {
		case f.Code == http.StatusForbidden:
			err = provider.Mark(provider.ErrUnauthenticated, answer)
		case answer.Status == http.StatusNotFound && (f.Code == 0 || strings.Contains(path, "?")):
			err = answer
		}
	}
	return out, err
}

// listed is an item of a listing.
type listed interface{ id() string }

type page[T any] struct {
	Results []T    `json:"results"`
	Cursor  string `json:"cursor"`
	Count   int    `json:"result_count"`
}

// pages yields a listing, sorted by a field that is unique: unsorted, NSX may order
// each page's request differently, which skips items and repeats others. Its
// listings end in different ways: search keeps its cursor after the last page,
// and some versions list machines with no cursor at all but take an offset for one.
func pages[T listed](ctx context.Context, m *Manager, address string, query url.Values) iter.Seq2[[]T, error] {
	var read, total int
	var seen map[string]bool
	return provider.Pages(func(cursor string) ([]T, string, error) {
		if query.Set("cursor", cursor); cursor == "" {
			query.Del("cursor")
			read = 0
			total = 0
			seen = map[string]bool{}
		}
		p, err := call[page[T]](ctx, m, http.MethodGet, address+"?"+query.Encode(), nil)
		if err != nil {
			return nil, "", err
		}
		read += len(p.Results)
		total = max(total, p.Count)
		for _, item := range p.Results {
			if seen[item.id()] {
				return nil, "", errors.New("NSX's pages overlap, so the listing would miss some objects; try again")
			}
		}
		for _, item := range p.Results {
			seen[item.id()] = true
		}
		if len(p.Results) == 0 || total > 0 && read >= total {
			return p.Results, "", nil
		}
		return p.Results, cmp.Or(p.Cursor, strconv.Itoa(read)), nil
	})
}

// search lists from the manager's index, which trails changes by a few seconds.
func search[T listed](ctx context.Context, m *Manager, resourceType, sortBy string, terms ...string) iter.Seq2[[]T, error] {
	query := strings.Join(append([]string{"resource_type:" + resourceType}, terms...), " AND ")
	return pages[T](ctx, m, policyAPI+"/search/query", url.Values{"query": {query}, "sort_by": {sortBy}})
}

// searchLocal lists the manager's own policy objects. Its index also holds those
// of tenants' projects, under /orgs, and of a global manager, under /global-infra.
func searchLocal(ctx context.Context, m *Manager, resourceType string, terms ...string) iter.Seq2[[]object, error] {
	found := search[object](ctx, m, resourceType, "path", append(terms, `path:\/infra*`)...)
	return func(yield func([]object, error) bool) {
		for page, err := range found {
			if !yield(slices.DeleteFunc(page, func(o object) bool { return !isLocal(o.Path) }), err) {
				return
			}
		}
	}
}

func isLocal(policyPath string) bool { return strings.HasPrefix(path.Clean(policyPath), "/infra/") }

// term is a search for one value of one field, whatever characters it has.
func term(field, value string) string {
	return field + `:"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(value) + `"`
}

// fabric looks up machines or interfaces by one field. The fabric API has no
// lag, but VMware Cloud on AWS hides it; there the index has to do.
func fabric[T listed](ctx context.Context, m *Manager, collection, resourceType, field, value string) ([]T, error) {
	p, err := call[page[T]](ctx, m, http.MethodGet, "/api/v1/fabric/"+collection+"?"+url.Values{field: {value}}.Encode(), nil)
	answer, answered := errors.AsType[*rest.Error](err)
	if answered && answer.Status == http.StatusNotFound || errors.Is(err, provider.ErrDenied) {
		return provider.All(search[T](ctx, m, resourceType, "external_id", term(field, value)))
	}
	return p.Results, err
}
