// Package hetznertest is a strict, stateful fake of the Hetzner Cloud API.
package hetznertest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/providertest"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// The tokens that the fake accepts, and the most items on a page.
const (
	Token         = "fake-hetzner-token"
	ReadOnlyToken = "fake-hetzner-reader"
	PageSize      = 50
)

// Env returns an environment that holds the token.
func Env() provider.Env { return providertest.Env(map[string]string{"HCLOUD_TOKEN": Token}) }

// API is one project.
type API struct {
	*providertest.Cloud
	URL string
	// Intercept, if set, sees each request first, and reports whether it answered.
	Intercept func(w http.ResponseWriter, r *http.Request) bool

	mu     sync.Mutex
	fields map[string]string // by id
}

// Start starts an empty project that stops with the test.
func Start(tb testing.TB) *API {
	a := &API{Cloud: providertest.NewCloud(nil), fields: map[string]string{}}
	server := httptest.NewServer(a)
	tb.Cleanup(server.Close)
	a.URL = server.URL
	return a
}

// Account returns an account that reaches the fake, given Env.
func (a *API) Account(name string) inventory.Account {
	account := providertest.Account(name, inventory.Hetzner)
	account.Endpoint = a.URL
	return account
}

// Add puts an item in a collection, and returns its id, as in servers/1. fields
// is a JSON object with what it has beside an id, a name and labels.
func (a *API) Add(collection, name string, labels tag.Set, fields string) string {
	a.mu.Lock()
	defer a.mu.Unlock()
	id := fmt.Sprintf("%s/%d", collection, len(a.fields)+1)
	a.fields[id] = cmp.Or(fields, "{}")
	a.Put(provider.Resource{ID: id, Name: name, NativeType: provider.Type(collection), Tags: labels})
	return id
}

// Create implements providertest.Fake with a server.
func (a *API) Create(name string, labels tag.Set) string {
	return a.Add("servers", name, labels, `{"location": {"name": "fsn1", "network_zone": "eu-central"}}`)
}

type object = map[string]any

// Refuse answers as the API does when it refuses.
func Refuse(w http.ResponseWriter, status int, code string) {
	providertest.WriteJSON(w, status, object{"error": object{"code": code, "message": strings.ReplaceAll(code, "_", " ")}})
}

var route = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^/v1/((server|volume|primary_ip|floating_ip|network|load_balancer|firewall|image|` +
		`placement_group|certificate|ssh_key|location|server_type)s(/\d+)?)$`)
})

func (a *API) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if a.Intercept != nil && a.Intercept(w, r) {
		return
	}
	token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	path := route().FindStringSubmatch(r.URL.Path)
	switch {
	case token != Token && token != ReadOnlyToken:
		Refuse(w, http.StatusUnauthorized, "unauthorized")
	case !a.Admit():
		w.Header().Set("RateLimit-Remaining", "0") // and no Retry-After
		Refuse(w, http.StatusTooManyRequests, "rate_limit_exceeded")
	case path == nil:
		Refuse(w, http.StatusNotFound, "not_found")
	case r.Method == http.MethodGet && path[3] == "":
		a.list(w, r, path[1])
	case r.Method == http.MethodGet:
		a.get(w, path[1], path[2])
	case token == ReadOnlyToken:
		Refuse(w, http.StatusForbidden, "token_readonly")
	case r.Method == http.MethodPut && path[3] != "":
		a.put(w, r, path[1], path[2])
	default:
		Refuse(w, http.StatusMethodNotAllowed, "method_not_allowed")
	}
}

func (a *API) show(r provider.Resource) object {
	a.mu.Lock()
	defer a.mu.Unlock()
	_, number, _ := strings.Cut(r.ID, "/")
	item := object{"id": json.Number(number), "name": r.Name, "labels": provider.ToMap(r.Tags)}
	if err := json.Unmarshal([]byte(a.fields[r.ID]), &item); err != nil {
		panic(fmt.Sprintf("the fields of %s: %v", r.ID, err))
	}
	return item
}

func (a *API) get(w http.ResponseWriter, id, field string) {
	if r, ok := a.Get(id); ok {
		providertest.WriteJSON(w, http.StatusOK, object{field: a.show(r)})
	} else {
		Refuse(w, http.StatusNotFound, "not_found")
	}
}

// list also shows one of Hetzner's own images, unless the type rules it out.
func (a *API) list(w http.ResponseWriter, r *http.Request, collection string) {
	query := r.URL.Query()
	number, _ := strconv.Atoi(query.Get("page"))
	size, _ := strconv.Atoi(query.Get("per_page"))
	number = max(number, 1)
	size = min(cmp.Or(size, 25), PageSize)
	upTo, more := a.Page(provider.Query{Types: []provider.Type{provider.Type(collection)}}, 0, number*size)
	items := []object{}
	if collection == "images" && !query.Has("type") {
		items = append(items, object{"id": 900001, "name": "debian-13", "type": "system"})
	}
	for _, item := range upTo[min((number-1)*size, len(upTo)):] {
		items = append(items, a.show(item))
	}
	paging := object{"page": number, "per_page": size, "next_page": nil}
	if more > 0 {
		paging["next_page"] = number + 1
	}
	providertest.WriteJSON(w, http.StatusOK, object{collection: items, "meta": object{"pagination": paging}})
}

var labelSyntax = sync.OnceValue(func() *regexp.Regexp {
	const name = `[A-Za-z0-9]([-_.A-Za-z0-9]{0,61}[A-Za-z0-9])?`
	return regexp.MustCompile(`^([-.a-z0-9]{1,253}/)?` + name + `=(` + name + `)?$`)
})

// put replaces all labels, or with null keeps them. It refuses other fields,
// which tagplane must never send.
func (a *API) put(w http.ResponseWriter, r *http.Request, id, field string) {
	var update struct{ Labels map[string]string }
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	if decoder.Decode(&update) != nil {
		Refuse(w, http.StatusBadRequest, "json_error")
		return
	}
	for key, value := range update.Labels {
		if !labelSyntax().MatchString(key+"="+value) || strings.HasPrefix(key, "hetzner.cloud/") {
			details := object{"fields": []object{{"name": "labels", "messages": []string{"the label " + key + " is malformed"}}}}
			failure := object{"code": "invalid_input", "message": "invalid input", "details": details}
			providertest.WriteJSON(w, http.StatusUnprocessableEntity, object{"error": failure})
			return
		}
	}
	_ = a.Update(id, func(current provider.Resource) (tag.Set, error) { // get reports a resource that is gone
		if update.Labels == nil {
			return current.Tags, nil
		}
		return provider.FromMap(update.Labels), nil
	})
	a.get(w, id, field)
}
