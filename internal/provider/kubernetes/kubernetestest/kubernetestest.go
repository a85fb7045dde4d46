// Package kubernetestest is a strict fake of the part of an API server that the
// Kubernetes provider uses.
package kubernetestest

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/providertest"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

const (
	// Token is the one bearer token that the fake accepts.
	Token = "fake-kubernetes-token"
	// PageSize is the most nodes on a page: a server may give fewer than were asked for.
	PageSize = 3
)

type object = map[string]any

// Fake is a cluster in which Create makes a ready node with 4 processors and
// 8 GiB. Set its fields before the first request.
type Fake struct {
	*providertest.Cloud
	Account inventory.Account
	Env     provider.Env
	// Lists has the items of "pods" and "storageclasses", as a JSON array.
	Lists map[string]string
	// Cordoned are nodes that take no pods, and Denied collections that get a 403.
	Cordoned, Denied []string
}

// Start serves a fake until the test ends.
func Start(tb testing.TB) *Fake {
	var uids atomic.Int64
	f := &Fake{Env: providertest.Env(map[string]string{"KUBE_TOKEN": Token})}
	f.Lists = map[string]string{"pods": "[]", "storageclasses": "[]"}
	f.Cloud = providertest.NewCloud(func(name string) provider.Resource {
		return provider.Resource{ID: name, Incarnation: fmt.Sprint("uid-", uids.Add(1))}
	})
	f.Account = providertest.Account("cluster", inventory.Kubernetes)
	f.Account.Connection = providertest.ServeTLS(tb, f)
	f.Account.TokenEnv = "KUBE_TOKEN"
	return f
}

func (f *Fake) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	code, body := f.answer(req)
	if code == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", "1")
	}
	providertest.WriteJSON(w, code, body)
}

func status(code int, name, message string) (int, object) {
	return code, object{"kind": "Status", "status": "Failure", "code": code, "message": message, "details": object{"name": name}}
}

func (f *Fake) answer(req *http.Request) (int, object) {
	folder, name := path.Split(req.URL.Path)
	switch {
	case req.Header.Get("Authorization") != "Bearer "+Token:
		return status(http.StatusUnauthorized, "", "Unauthorized")
	case !f.Admit():
		return status(http.StatusTooManyRequests, "", "too many requests")
	case slices.Contains(f.Denied, name):
		return status(http.StatusForbidden, "", name+" is forbidden")
	case folder == "/api/v1/nodes/" && req.Method == http.MethodPatch:
		return f.patch(name, req)
	case req.Method != http.MethodGet:
		return status(http.StatusMethodNotAllowed, "", req.Method)
	case folder == "/api/v1/nodes/":
		return f.get(name)
	case req.URL.Path == "/api/v1/namespaces/kube-system":
		return http.StatusOK, object{"metadata": object{"uid": f.ID()}}
	case req.URL.Path == "/api/v1/nodes":
		return http.StatusOK, f.list(req.URL.Query().Get("continue"))
	case f.Lists[name] != "":
		return http.StatusOK, object{"metadata": object{"resourceVersion": "1"}, "items": json.RawMessage(f.Lists[name])}
	}
	return status(http.StatusNotFound, "", "no such path")
}

func (f *Fake) get(name string) (int, object) {
	if r, ok := f.Get(name); ok {
		return http.StatusOK, f.node(r)
	}
	return status(http.StatusNotFound, name, fmt.Sprintf("nodes %q not found", name))
}

func (f *Fake) list(token string) object {
	cursor, _ := strconv.Atoi(token)
	page, next := f.Page(provider.Query{}, cursor, PageSize)
	metadata := object{"resourceVersion": "1"}
	items := []object{}
	if next > 0 {
		metadata["continue"] = strconv.Itoa(next)
	}
	for _, r := range page {
		items = append(items, f.node(r))
	}
	return object{"metadata": metadata, "items": items}
}

func (f *Fake) node(r provider.Resource) object {
	return object{
		"metadata": object{"name": r.ID, "uid": r.Incarnation, "resourceVersion": r.Version, "labels": provider.ToMap(r.Tags)},
		"spec":     object{"unschedulable": slices.Contains(f.Cordoned, r.ID)},
		"status": object{
			"allocatable": object{"cpu": "4", "memory": "8Gi"},
			"conditions":  []object{{"type": "Ready", "status": "True"}},
		},
	}
}

func (f *Fake) patch(name string, req *http.Request) (int, object) {
	var patch struct {
		Metadata struct {
			ResourceVersion string
			Labels          map[string]*string
		}
	}
	decoder := json.NewDecoder(req.Body)
	decoder.DisallowUnknownFields()
	if req.Header.Get("Content-Type") != "application/merge-patch+json" || decoder.Decode(&patch) != nil {
		return status(http.StatusUnsupportedMediaType, name, "only a merge patch of labels is served")
	}
	err := f.Update(name, func(r provider.Resource) (tag.Set, error) {
		if version := patch.Metadata.ResourceVersion; version != "" && version != r.Version {
			return nil, provider.ErrConflict
		}
		return mergeLabels(provider.ToMap(r.Tags), patch.Metadata.Labels)
	})
	switch {
	case errors.Is(err, provider.ErrConflict):
		return status(http.StatusConflict, name, "the object has been modified")
	case err != nil && !errors.Is(err, provider.ErrGone):
		return status(http.StatusUnprocessableEntity, name, err.Error())
	}
	return f.get(name)
}

func mergeLabels(labels map[string]string, patch map[string]*string) (tag.Set, error) {
	for key, value := range patch {
		if value == nil {
			delete(labels, key)
			continue
		}
		if faults := append(validation.IsQualifiedName(key), validation.IsValidLabelValue(*value)...); len(faults) > 0 {
			return nil, fmt.Errorf("metadata.labels: %s: %s", key, faults[0])
		}
		labels[key] = *value
	}
	return provider.FromMap(labels), nil
}
