// Package nsxtest is a strict fake of an NSX manager.
package nsxtest

import (
	"encoding/json"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/providertest"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// PageSize is the most results on a page.
const PageSize = 3

const (
	username, password = "admin", "fake-nsx-password"
	policy             = "/policy/api/v1"
)

// Manager is a running fake. Its Create makes machines.
type Manager struct {
	*providertest.Cloud
	// Account, which is named "nsx", and Env reach it.
	Account inventory.Account
	Env     provider.Env

	mu         sync.Mutex
	fields     map[string]map[string]any // of policy objects and interfaces, beside their tags
	operations map[string]*operation
	quirks     Quirks
}

// Quirks are ways in which managers differ.
type Quirks struct {
	// NoFabric hides the fabric API, as VMware Cloud on AWS does.
	NoFabric bool
	// NoCursor lists machines with neither a cursor nor a count.
	NoCursor bool
	// NoSorting ignores sort_by.
	NoSorting bool
	// Deny is a resource type that the user may not search for.
	Deny string
	// Reject is a tag that every operation fails to apply.
	Reject tag.Tag
}

// Start runs an empty manager until the test ends.
func Start(tb testing.TB) *Manager {
	m := &Manager{fields: map[string]map[string]any{}, operations: map[string]*operation{}}
	m.Cloud = providertest.NewCloud(func(name string) provider.Resource {
		return provider.Resource{ID: "5003-" + name, Name: name, Type: "VirtualMachine"}
	})
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+policy+"/infra/realized-state/virtual-machines", m.listMachines)
	mux.HandleFunc("GET /api/v1/fabric/virtual-machines", m.fabric("VirtualMachine", "external_id"))
	mux.HandleFunc("GET /api/v1/fabric/vifs", m.fabric("VirtualNetworkInterface", "owner_vm_id"))
	mux.HandleFunc("GET "+policy+"/search/query", m.search)
	mux.HandleFunc("PUT "+policy+"/infra/tags/tag-operations/{id}", m.startOperation)
	mux.HandleFunc("GET "+policy+"/infra/tags/tag-operations/{id}/status", m.operationStatus)
	mux.HandleFunc("GET "+policy+"/infra/sites/default", func(w http.ResponseWriter, _ *http.Request) {
		providertest.WriteJSON(w, http.StatusOK, map[string]string{"unique_id": m.ID()})
	})
	mux.HandleFunc("GET "+policy+"/infra/", m.getObject)
	mux.HandleFunc("PUT "+policy+"/infra/", m.putObject)
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		tb.Errorf("NSX got %s %s, which may replace tags that are not ours", r.Method, r.URL.Path)
		fail(w, http.StatusMethodNotAllowed, 282, "Method is not allowed")
	})
	m.Account = inventory.Account{Meta: inventory.Meta{Name: "nsx"}, Type: inventory.NSX}
	m.Account.Connection = providertest.ServeTLS(tb, m.guard(mux))
	m.Account.UsernameEnv = "NSX_USERNAME"
	m.Account.PasswordEnv = "NSX_PASSWORD"
	m.Env = providertest.Env(Variables())
	return m
}

// Variables are the environment variables that Account names.
func Variables() map[string]string {
	return map[string]string{"NSX_USERNAME": username, "NSX_PASSWORD": password}
}

func (m *Manager) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch u, p, _ := r.BasicAuth(); {
		case !m.Admit():
			fail(w, http.StatusTooManyRequests, 102, "Client 'admin' exceeded request rate of 100 per second")
		case u != username || p != password:
			fail(w, http.StatusForbidden, 403, "The credentials were incorrect or the account specified has been locked.")
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// SetQuirks changes how the manager behaves.
func (m *Manager) SetQuirks(q Quirks) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.quirks = q
}

func (m *Manager) currentQuirks() Quirks {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.quirks
}

// Add makes a policy object, such as a Segment, Group or LBService, with further
// fields given as a JSON object or "". It returns the path.
func (m *Manager) Add(resourceType, path, name, fields string, tags tag.Set) string {
	extra := map[string]any{}
	if fields != "" {
		if err := json.Unmarshal([]byte(fields), &extra); err != nil {
			panic(err)
		}
	}
	m.mu.Lock()
	m.fields[path] = extra
	m.mu.Unlock()
	m.Put(provider.Resource{ID: path, Name: name, Type: provider.Type(resourceType), Tags: tags})
	return path
}

// Field returns one of a policy object's fields as JSON.
func (m *Manager) Field(path, name string) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	text, _ := json.Marshal(m.fields[path][name])
	return string(text)
}

// See makes the manager notice a machine that vCenter made, and returns the
// paths of its ports.
func (m *Manager) See(machine provider.Machine) (ports []string) {
	m.Put(provider.Resource{ID: machine.InstanceUUID, Name: machine.Name, Type: "VirtualMachine"})
	for i, nic := range machine.Interfaces {
		id := machine.InstanceUUID + "-400" + string(rune('0'+i))
		attachment := "attachment-" + id
		vif, _ := json.Marshal(map[string]string{
			"owner_vm_id": machine.InstanceUUID, "mac_address": strings.ToLower(nic.MAC), "lport_attachment_id": attachment,
		})
		m.Add("VirtualNetworkInterface", id, "Network adapter", string(vif), nil)
		port := m.Add("SegmentPort", "/infra/segments/app/ports/default:"+id, machine.Name,
			`{"attachment": {"id": "`+attachment+`"}}`, nil)
		ports = append(ports, port)
	}
	return ports
}

func reply(w http.ResponseWriter, body any) { providertest.WriteJSON(w, http.StatusOK, body) }

func fail(w http.ResponseWriter, status, code int, message string) {
	providertest.WriteJSON(w, status, map[string]any{"error_code": code, "error_message": message, "module_name": "common-services"})
}
