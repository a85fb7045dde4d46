package nsxtest

import (
	"maps"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/tagplane/tagplane/internal/provider"
)

type wireObject = map[string]any

func (m *Manager) wire(r provider.Resource) wireObject {
	o := wireObject{"resource_type": r.Type, "display_name": r.Name}
	m.mu.Lock()
	maps.Copy(o, m.fields[r.ID])
	m.mu.Unlock()
	if len(r.Tags) > 0 {
		o["tags"] = toWire(r.Tags)
	}
	if strings.HasPrefix(r.ID, "/") {
		o["path"] = r.ID
		o["parent_path"] = path.Dir(path.Dir(r.ID))
		o["_revision"], _ = strconv.Atoi(r.Version)
	} else {
		o["external_id"] = r.ID
	}
	return o
}

func (m *Manager) everything(resourceType string) []wireObject {
	resources, _ := m.Page(provider.Query{Types: []provider.Type{provider.Type(resourceType)}}, 0, -1)
	objects := make([]wireObject, len(resources))
	for i, r := range resources {
		objects[i] = m.wire(r)
	}
	return objects
}

// pageOf cuts out the page that the request's cursor asks for. As in NSX's
// search, the last page has a cursor too. Without sort_by, each page is cut from
// another order.
func (m *Manager) pageOf(r *http.Request, objects []wireObject) wireObject {
	from, _ := strconv.Atoi(r.FormValue("cursor"))
	if field := r.FormValue("sort_by"); field != "" && !m.currentQuirks().NoSorting {
		slices.SortFunc(objects, func(a, b wireObject) int { return strings.Compare(text(a, field), text(b, field)) })
	} else if from/PageSize%2 == 1 {
		slices.Reverse(objects)
	}
	from = min(from, len(objects))
	to := min(from+PageSize, len(objects))
	page := wireObject{"results": objects[from:to], "cursor": strconv.Itoa(to)}
	if from == 0 {
		page["result_count"] = len(objects)
	}
	return page
}

func (m *Manager) listMachines(w http.ResponseWriter, r *http.Request) {
	page := m.pageOf(r, m.everything("VirtualMachine"))
	if m.currentQuirks().NoCursor {
		page = wireObject{"results": page["results"]}
	}
	reply(w, page)
}

func (m *Manager) fabric(resourceType, field string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if m.currentQuirks().NoFabric {
			fail(w, http.StatusNotFound, 202, "The requested URI could not be found.")
			return
		}
		other := func(o wireObject) bool { return o[field] != r.FormValue(field) }
		reply(w, wireObject{"results": slices.DeleteFunc(m.everything(resourceType), other)})
	}
}

// search matches loosely, as a full-text index does: by prefix, in any case.
func (m *Manager) search(w http.ResponseWriter, r *http.Request) {
	terms := strings.Split(r.FormValue("query"), " AND ")
	resourceType := strings.TrimPrefix(terms[0], "resource_type:")
	if resourceType == m.currentQuirks().Deny {
		fail(w, http.StatusForbidden, 401, "User is not authorized to perform this operation on the application.")
		return
	}
	objects := m.everything(resourceType)
	for _, term := range terms[1:] {
		field, quoted, _ := strings.Cut(term, ":")
		wanted, err := strconv.Unquote(quoted)
		if start, ok := strings.CutSuffix(quoted, "*"); ok && !strings.Contains(strings.ReplaceAll(start, `\/`, ""), "/") {
			wanted = strings.ReplaceAll(start, `\/`, "/")
			err = nil
		}
		if err != nil {
			fail(w, http.StatusBadRequest, 60506, "Unable to parse the search query")
			return
		}
		objects = slices.DeleteFunc(objects, func(o wireObject) bool {
			return !strings.HasPrefix(strings.ToLower(text(o, field)), strings.ToLower(wanted))
		})
	}
	reply(w, m.pageOf(r, objects))
}

func text(o wireObject, field string) string {
	if outer, inner, nested := strings.Cut(field, "."); nested {
		child, _ := o[outer].(wireObject)
		return text(child, inner)
	}
	value, _ := o[field].(string)
	return value
}

func (m *Manager) getObject(w http.ResponseWriter, r *http.Request) {
	if found, ok := m.Get(strings.TrimPrefix(r.URL.Path, policy)); ok {
		reply(w, m.wire(found))
		return
	}
	fail(w, http.StatusNotFound, 500090, "The policy object does not exist.")
}
