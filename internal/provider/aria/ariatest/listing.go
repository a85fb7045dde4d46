package ariatest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
)

const (
	deployments  = "/deployment/api/deployments"
	mostEmbedded = 100
)

// item is an entry of a listing, with the fields that a query can select by.
type item struct {
	data                           json.RawMessage
	ID, Name, Status, DeploymentID string
}

// listing reports false for a route that is none.
func (s *Server) listing(route string) ([]item, bool) {
	if items, ok := s.items[route]; ok {
		return items, true
	}
	var entries []json.RawMessage
	if json.Unmarshal(s.replies[route], &entries) != nil {
		return nil, false
	}
	items := make([]item, len(entries))
	for i, data := range entries {
		_ = json.Unmarshal(data, &items[i]) // a test may serve a broken one
		items[i].data = data
	}
	s.items[route] = items
	return items, true
}

func (s *Server) object(r *http.Request) []byte {
	parent, id := path.Split(r.URL.Path)
	if parent != deployments+"/" {
		return s.replies[r.URL.Path]
	}
	items, _ := s.listing(deployments)
	if i := slices.IndexFunc(items, func(d item) bool { return d.ID == id }); i >= 0 {
		return s.expanded(items[i], r.URL.Query()["expand"])
	}
	return nil
}

// expanded adds to a deployment what is kept under its own routes.
func (s *Server) expanded(d item, expand []string) []byte {
	reply := slices.Clone(d.data[:len(d.data)-1])
	below := deployments + "/" + d.ID
	if resources, _ := s.listing(below + "/resources"); slices.Contains(expand, "resources") {
		reply = fmt.Appendf(reply, `, "resources": %s`, s.array("", resources[:min(len(resources), mostEmbedded)], nil))
	}
	if requests, _ := s.listing(below + "/requests"); slices.Contains(expand, "lastRequest") && len(requests) > 0 {
		reply = fmt.Appendf(reply, `, "lastRequest": %s`, requests[0].data)
	}
	return append(reply, '}')
}

func (s *Server) array(route string, items []item, expand []string) []byte {
	entries := make([][]byte, len(items))
	for i, entry := range items {
		if entries[i] = entry.data; route == deployments {
			entries[i] = s.expanded(entry, expand)
		}
	}
	return slices.Concat([]byte("["), bytes.Join(entries, []byte(",")), []byte("]"))
}

func (s *Server) page(r *http.Request, items []item) (status int, reply []byte) {
	route := r.URL.Path
	query := r.URL.Query()
	number := func(name string) int {
		value, _ := strconv.Atoi(query.Get(name))
		return value
	}
	if strings.HasPrefix(route, "/cmx/") && query.Get("expandTags") != "true" {
		return refuse(http.StatusBadRequest, "without expandTags there are only links to tags")
	}
	name := query.Get("name")
	wantedStatus := query.Get("status")
	deployment := query.Get("deploymentId")
	items = slices.DeleteFunc(slices.Clone(items), func(i item) bool {
		return cmp.Or(name, i.Name) != i.Name || cmp.Or(wantedStatus, i.Status) != i.Status || cmp.Or(deployment, i.DeploymentID) != i.DeploymentID
	})
	if s.habits.Reversed {
		slices.Reverse(items)
	}
	isIaaS := strings.HasPrefix(route, "/iaas/")
	skip := number("$skip")
	size := min(cmp.Or(number("$top"), 20), s.habits.PageSize)
	if query.Has("page") || !isIaaS && s.habits.OnlyPageNumbers {
		size = min(cmp.Or(number("size"), 20), s.habits.PageSize)
		skip = size * number("page")
	}
	if s.habits.IgnoresPaging {
		skip = 0
	}
	reply = fmt.Appendf(nil, `{"content": %s`, s.array(route, items[min(skip, len(items)):min(skip+size, len(items))], query["expand"]))
	if !s.habits.NoTotals {
		reply = fmt.Appendf(reply, `, "totalElements": %d`, len(items))
		if !isIaaS {
			reply = fmt.Appendf(reply, `, "last": %v`, skip+size >= len(items))
		}
	}
	return http.StatusOK, append(reply, '}')
}
