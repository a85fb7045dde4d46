// Package gcptest is a strict fake of the part of Compute Engine that tagplane uses.
package gcptest

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/providertest"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

const (
	// Token is the one access token that the fake accepts.
	Token  = "fake-gcp-token"
	prefix = "/compute/v1/projects/acme/"
	// Links is how every link starts. As with Google's, its host is not the API's.
	Links = "https://www.googleapis.invalid" + prefix
)

// Fields are an object's JSON fields.
type Fields map[string]any

// Fake is the project "acme", in which Create makes an instance in europe-west3-a.
// Set its fields before the first request.
type Fake struct {
	*providertest.Cloud
	Account inventory.Account
	Env     provider.Env
	// PageSize lowers the size of a page below what was asked for.
	PageSize int
	// Denied are the collections that get a 403, and Unreachable the scopes that are down.
	Denied, Unreachable []string
	// LateConflicts reports a stale fingerprint in the operation, not in the answer.
	LateConflicts bool

	ids        atomic.Int64
	fields     sync.Map // Fields by path
	operations sync.Map // func() Fields by path
}

// Start serves a fake until the test ends.
func Start(tb testing.TB) *Fake {
	f := &Fake{PageSize: 500, Env: providertest.Env(map[string]string{"GCP_TOKEN": Token})}
	f.Cloud = providertest.NewCloud(func(name string) provider.Resource { return f.describe("zones/europe-west3-a/instances/" + name) })
	f.Account = providertest.Account("gcp", inventory.GCP)
	f.Account.Connection = providertest.ServeTLS(tb, f)
	f.Account.Project = "acme"
	f.Account.TokenEnv = "GCP_TOKEN"
	return f
}

func (f *Fake) describe(id string) provider.Resource {
	collection := provider.Type(path.Base(path.Dir(id)))
	return provider.Resource{ID: id, Name: path.Base(id), Type: collection, Incarnation: fmt.Sprint(f.ids.Add(1))}
}

// Add adds an object at a path such as regions/europe-west3/subnetworks/app.
func (f *Fake) Add(id string, fields Fields, labels ...string) {
	r := f.describe(id)
	r.Tags = providertest.Tags(labels...)
	f.fields.Store(id, fields)
	f.Put(r)
}

func (f *Fake) render(r provider.Resource) Fields {
	object := Fields{"id": r.Incarnation, "name": r.Name, "selfLink": Links + r.ID, "labelFingerprint": "fp" + r.Version}
	if len(r.Tags) > 0 {
		object["labels"] = provider.ToMap(r.Tags)
	}
	if more, ok := f.fields.Load(r.ID); ok {
		maps.Copy(object, more.(Fields))
	}
	return object
}

func (f *Fake) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	status, body := f.answer(req)
	providertest.WriteJSON(w, status, body)
}

func fail(status int, reason, message string) (int, Fields) {
	return status, Fields{"error": Fields{"code": status, "message": message, "errors": []Fields{{"reason": reason, "message": message}}}}
}

func (f *Fake) answer(req *http.Request) (int, Fields) {
	id, inProject := strings.CutPrefix(req.URL.Path, prefix)
	switch {
	case req.Header.Get("Authorization") != "Bearer "+Token:
		return fail(http.StatusUnauthorized, "authError", "Invalid Credentials")
	case !f.Admit():
		return fail(http.StatusForbidden, "rateLimitExceeded", "Rate Limit Exceeded")
	case !inProject || slices.Contains(f.Denied, path.Base(id)):
		return fail(http.StatusForbidden, "forbidden", "a permission is missing for "+id)
	case req.Method == http.MethodPost && path.Base(id) == "setLabels":
		return f.setLabels(path.Dir(id), req)
	case req.Method != http.MethodGet:
		return fail(http.StatusMethodNotAllowed, "badRequest", req.Method)
	case id == "zones" || path.Dir(id) == "aggregated" || path.Dir(id) == "global" || path.Base(id) == "machineTypes":
		return f.list(id, req)
	}
	if finish, ok := f.operations.Load(id); ok {
		return http.StatusOK, finish.(func() Fields)()
	}
	if r, ok := f.Get(id); ok {
		return http.StatusOK, f.render(r)
	}
	return fail(http.StatusNotFound, "notFound", "the resource "+id+" was not found")
}

func (f *Fake) list(id string, req *http.Request) (int, Fields) {
	query := req.URL.Query()
	collection := path.Base(id)
	size, _ := strconv.Atoi(query.Get("maxResults"))
	if size < 1 || size > 500 {
		return fail(http.StatusBadRequest, "invalid", "maxResults is from 1 to 500")
	}
	cursor, _ := strconv.Atoi(strings.TrimPrefix(query.Get("pageToken"), "a+b/"))
	page, next := f.Page(provider.Query{Types: []provider.Type{provider.Type(collection)}}, cursor, min(size, f.PageSize))
	body := Fields{}
	byScope := map[string][]Fields{}
	if next > 0 {
		body["nextPageToken"] = "a+b/" + strconv.Itoa(next)
	}
	for _, r := range page {
		if strings.HasPrefix(r.Name, "custom-") {
			continue // such a machine type can only be asked for by name
		}
		scope := path.Dir(path.Dir(r.ID))
		byScope[scope] = append(byScope[scope], f.render(r))
	}
	if path.Dir(id) != "aggregated" {
		if items := byScope[path.Dir(id)]; len(items) > 0 {
			body["items"] = items
		}
		return http.StatusOK, body
	}
	items := Fields{"zones/us-east1-b": Fields{"warning": Fields{"code": "NO_RESULTS_ON_PAGE"}}}
	for scope, objects := range byScope {
		if scope != "global" || query.Get("includeAllScopes") == "true" {
			items[scope] = Fields{collection: objects}
		}
	}
	body["items"] = items
	body["unreachables"] = f.Unreachable
	return http.StatusOK, body
}

var (
	labelKey   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\p{Ll}\p{Lo}][\p{Ll}\p{Lo}\p{N}_-]{0,62}$`) })
	labelValue = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\p{Ll}\p{Lo}\p{N}_-]{0,63}$`) })
)

// setLabels starts an operation, which takes effect only when it is asked after.
func (f *Fake) setLabels(id string, req *http.Request) (int, Fields) {
	var body struct {
		Labels           map[string]string
		LabelFingerprint string
	}
	if err := json.NewDecoder(req.Body).Decode(&body); err != nil || len(body.Labels) > 64 {
		return fail(http.StatusBadRequest, "invalid", "at most 64 labels, as JSON")
	}
	for key, value := range body.Labels {
		if !labelKey().MatchString(key) || !labelValue().MatchString(value) {
			return fail(http.StatusBadRequest, "invalid", "the label "+key+" violates format constraints")
		}
	}
	const stale = "the label fingerprint is not current"
	switch r, ok := f.Get(id); {
	case !ok:
		return fail(http.StatusNotFound, "notFound", "the resource "+id+" was not found")
	case body.LabelFingerprint != "fp"+r.Version && !f.LateConflicts:
		return fail(http.StatusPreconditionFailed, "conditionNotMet", stale)
	}
	link := fmt.Sprintf("%s/operations/op-%d", path.Dir(path.Dir(id)), f.ids.Add(1))
	f.operations.Store(link, sync.OnceValue(func() Fields {
		done := Fields{"selfLink": Links + link, "status": "DONE"}
		err := f.Update(id, func(r provider.Resource) (tag.Set, error) {
			if body.LabelFingerprint != "fp"+r.Version {
				return nil, errors.New(stale)
			}
			return provider.FromMap(body.Labels), nil
		})
		if err != nil {
			done["httpErrorStatusCode"] = http.StatusPreconditionFailed
			done["error"] = Fields{"errors": []Fields{{"message": err.Error()}}}
		}
		if errors.Is(err, provider.ErrGone) {
			done["httpErrorStatusCode"] = http.StatusNotFound
		}
		return done
	}))
	return http.StatusOK, Fields{"selfLink": Links + link, "status": "RUNNING"}
}
