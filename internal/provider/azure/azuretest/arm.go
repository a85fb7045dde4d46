package azuretest

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tagplane/tagplane/internal/provider/providertest"
	"github.com/tagplane/tagplane/inventory"
)

// ARM is one subscription's Resource Manager. Like Azure it ignores the case of
// ids and of tag keys, respells ids in lists, and finishes each write only
// after it has been asked how the operation is going.
type ARM struct {
	*providertest.Cloud
	Endpoint

	// These may be set before the first request, or between calls.

	// PageSize is the most resources on a page.
	PageSize int
	// Intercept, if set, sees each request first, and reports whether it answered.
	Intercept func(w http.ResponseWriter, r *http.Request) bool
	// SubscriptionTags are the tags of the subscription itself.
	SubscriptionTags map[string]string
	// GroupTags are the tags of the resource group Group.
	GroupTags map[string]string
	// FreeCores is what is left of each region's quota.
	FreeCores int64
	// FailAllocations is how many of the next machines fail after being accepted.
	FailAllocations int

	mu         sync.Mutex
	details    map[string]*Resource // by lower-case id
	groups     map[string]bool
	policies   map[string]json.RawMessage
	operations map[string]*operation
	serial     int
}

// NewARM starts a Resource Manager that stops with the test. It has the
// resource group Group, and nothing in it.
func NewARM(tb testing.TB) *ARM {
	a := &ARM{
		Cloud:      providertest.NewCloud(nil),
		PageSize:   5,
		FreeCores:  100,
		details:    map[string]*Resource{},
		groups:     map[string]bool{strings.ToLower(Group): true},
		policies:   map[string]json.RawMessage{},
		operations: map[string]*operation{},
	}
	a.Endpoint = serve(tb, a)
	return a
}

// Account returns an account that reaches the fake, given Env.
func (a *ARM) Account(name string) inventory.Account {
	return inventory.Account{Meta: inventory.Meta{Name: name}, Type: inventory.Azure, Connection: inventory.Connection{
		Endpoint: a.URL, CAFile: a.CAFile, TokenEnv: TokenEnv, Subscription: Subscription, ResourceGroup: Group,
	}}
}

// Refuse answers as Azure does when it refuses, for use in Intercept.
func Refuse(w http.ResponseWriter, status int, code string) {
	providertest.WriteJSON(w, status, map[string]*fault{"error": faultf(status, code, "The request was refused.")})
}

// call is a request, with its path in lower case and without the subscription.
type call struct {
	*http.Request
	w     http.ResponseWriter
	group string
	rest  string // what follows the subscription or the group
}

// id returns the lower-case id that the path names, without a suffix.
func (c call) id(suffix string) string {
	return strings.TrimSuffix(strings.ToLower(c.URL.Path), suffix)
}

func (a *ARM) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if a.Intercept != nil && a.Intercept(w, r) {
		return
	}
	if failure := a.admit(w, r); failure != nil {
		providertest.WriteJSON(w, failure.status, map[string]*fault{"error": failure})
	}
}

func (a *ARM) admit(w http.ResponseWriter, r *http.Request) *fault {
	rest, ours := strings.CutPrefix(strings.ToLower(r.URL.Path), root+"/")
	switch {
	case r.Header.Get("Authorization") != "Bearer "+Token:
		return faultf(http.StatusUnauthorized, "InvalidAuthenticationToken", "The access token is invalid.")
	case !a.Admit():
		w.Header().Set("Retry-After", "7")
		return faultf(http.StatusTooManyRequests, "SubscriptionRequestsThrottled", "Try again in 7 seconds.")
	case !ours:
		return faultf(http.StatusNotFound, "SubscriptionNotFound", "The subscription could not be found.")
	case len(r.URL.Query().Get("api-version")) < len("2006-01-02"):
		return invalid("MissingApiVersionParameter", "The api-version parameter is required.")
	}
	c := call{Request: r, w: w, rest: rest}
	if inside, ok := strings.CutPrefix(rest, "resourcegroups/"); ok {
		c.group, c.rest, _ = strings.Cut(inside, "/")
	}
	if r.Method == http.MethodPatch && strings.HasSuffix(rest, tagsSuffix) {
		return a.patchTags(c) // outside the lock, since it may run a test's BeforeWrite
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.route(c)
}

func (a *ARM) route(c call) *fault {
	parts := strings.Split(c.rest, "/")
	get := c.Method == http.MethodGet
	switch {
	case c.group != "" && !a.groups[c.group]:
		return faultf(http.StatusNotFound, "ResourceGroupNotFound", "Resource group '%s' could not be found.", c.group)
	case get && parts[0] == "operations":
		return a.poll(c, parts[len(parts)-1])
	case get && c.group != "" && c.rest == "":
		return a.getGroup(c)
	case get && c.rest == "resourcegroups":
		return a.listGroups(c)
	case get && c.rest == "resources":
		return a.listAny(c)
	case get && c.group == "" && a.describeSubscription(c):
		return nil
	case parts[0] != "providers" || len(parts) < 3:
		return invalid("InvalidRequestUri", "%s %s is not served.", c.Method, c.URL.Path)
	case get && len(parts) == 3:
		return a.listType(c, parts[1]+"/"+parts[2])
	case c.group != "" && len(parts) == 4:
		return a.serveResource(c)
	case c.Method == http.MethodPost && len(parts) == 5:
		return a.power(c, parts[4])
	case get && strings.HasSuffix(c.rest, tagsSuffix):
		return a.getTags(c)
	case strings.HasSuffix(c.rest, policySuffix):
		return a.servePolicy(c)
	}
	return invalid("InvalidRequestUri", "%s %s is not served.", c.Method, c.URL.Path)
}

func (a *ARM) group(name string) Resource {
	group := Resource{Name: name, Location: Region}
	if strings.EqualFold(name, Group) {
		group.Name = Group
		group.Tags = a.GroupTags
	}
	group.ID = root + "/resourceGroups/" + group.Name
	return group
}

func (a *ARM) getGroup(c call) *fault {
	providertest.WriteJSON(c.w, http.StatusOK, a.group(c.group))
	return nil
}

func (a *ARM) listGroups(c call) *fault {
	var answer list
	for _, name := range slices.Sorted(maps.Keys(a.groups)) {
		answer.Value = append(answer.Value, a.group(name))
	}
	providertest.WriteJSON(c.w, http.StatusOK, answer)
	return nil
}

func notFound(id string) *fault {
	return faultf(http.StatusNotFound, "ResourceNotFound", "The resource '%s' was not found.", id)
}

// operation is work that Azure has accepted.
type operation struct {
	id     string // of the resource that it keeps busy, if any
	finish func() *fault
	polled bool
	done   bool
	result *fault
}

// advance counts one look at the operation; the second finds it done.
func (o *operation) advance() {
	if o.polled && !o.done {
		o.done, o.result = true, o.finish()
	}
	o.polled = true
}

// begin accepts an operation, and tells the client where to follow it.
func (a *ARM) begin(c call, id string, finish func() *fault) {
	a.serial++
	name := fmt.Sprint(a.serial)
	a.operations[name] = &operation{id: id, finish: finish}
	c.w.Header().Set("Azure-AsyncOperation", "https://"+c.Host+root+"/operations/"+name+"?api-version=2024-01-01")
	c.w.Header().Set("Retry-After", "5")
}

// busy returns the unfinished operation on a resource, or nil.
func (a *ARM) busy(id string) *operation {
	for _, o := range a.operations {
		if o.id == id && !o.done {
			return o
		}
	}
	return nil
}

func (a *ARM) poll(c call, name string) *fault {
	o := a.operations[name]
	if o == nil {
		return faultf(http.StatusNotFound, "OperationNotFound", "There is no such operation.")
	}
	o.advance()
	answer := struct {
		Status string `json:"status"`
		Error  *fault `json:"error,omitempty"`
	}{"InProgress", o.result}
	switch {
	case o.result != nil:
		answer.Status = "Failed"
	case o.done:
		answer.Status = "Succeeded"
	}
	providertest.WriteJSON(c.w, http.StatusOK, answer)
	return nil
}
