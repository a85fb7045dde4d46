package vspheretest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vapi/library"
	"github.com/vmware/govmomi/vapi/tags"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/tagplane/tagplane/internal/provider/providertest"
)

// onMethod pages every answer of the property collector, and like vCenter refuses
// to detach a disk from a machine that has a snapshot.
func (v *VCenter) onMethod(ctx *simulator.Context, method *simulator.Method) (mo.Reference, types.BaseMethodFault) {
	if request, ok := method.Body.(*types.RetrievePropertiesEx); ok {
		request.Options.MaxObjects = PageSize
	}
	if request, ok := method.Body.(*types.ReconfigVM_Task); ok && slices.ContainsFunc(request.Spec.DeviceChange, detachesDisk) {
		if vm, ok := ctx.Map.Get(method.This).(*simulator.VirtualMachine); ok && vm.Snapshot != nil {
			return nil, new(types.InvalidDeviceOperation)
		}
	}
	return nil, nil
}

func detachesDisk(change types.BaseVirtualDeviceConfigSpec) bool {
	spec := change.GetVirtualDeviceConfigSpec()
	_, isDisk := spec.Device.(*types.VirtualDisk)
	return isDisk && spec.Operation == types.VirtualDeviceConfigSpecOperationRemove && spec.FileOperation == ""
}

func (v *VCenter) strict(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		operation := r.URL.Query().Get("~action")
		if method, err := simulator.UnmarshalBody(types.TypeFunc(), body); err == nil {
			operation = method.Name
		}
		fate, status := v.admit(r, operation)
		switch {
		case status != 0:
			fail(w, status, "service_unavailable")
		case fate == providertest.Deny:
			fail(w, http.StatusForbidden, "unauthorized")
		case fate == providertest.LoseRequest || v.hold(next, r, operation, body):
			w.WriteHeader(http.StatusBadGateway)
		case fate == providertest.LoseAnswer:
			next.ServeHTTP(httptest.NewRecorder(), r)
			w.WriteHeader(http.StatusBadGateway)
		case r.Method == http.MethodGet && strings.Contains(r.URL.Path, "/vm-template/library-items/"):
			v.describeLibraryTemplate(w, path.Base(r.URL.Path))
		case !strings.Contains(r.URL.Path, "/tagging/") || v.allowTagging(w, r, operation, body):
			next.ServeHTTP(w, r)
		}
	})
}

// describeLibraryTemplate names the template behind an item, which the simulator leaves out.
func (v *VCenter) describeLibraryTemplate(w http.ResponseWriter, id string) {
	item := must(library.NewManager(v.Tagging.Client).GetLibraryItem(context.Background(), id))(v)
	fmt.Fprintf(w, `{"value": {"vm_template": %q}}`, v.Ref("vm/"+item.Name).Value)
}

// admit counts a request, and strips it of a session that has expired.
func (v *VCenter) admit(r *http.Request, operation string) (fate providertest.Fate, refusal int) {
	if !v.Admit() {
		return providertest.Serve, []int{http.StatusTooManyRequests, http.StatusServiceUnavailable}[v.Requests()%2]
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if operation == "Login" {
		v.logins++
		v.expiredSOAP = false
	}
	if _, _, loggingIn := r.BasicAuth(); loggingIn {
		v.expiredREST = false
	}
	if v.expiredSOAP {
		r.Header.Del("Cookie")
	}
	if v.expiredREST {
		r.Header.Del("vmware-api-session-id")
	}
	return v.FateOf(operation), 0
}

func fail(w http.ResponseWriter, status int, kind string) bool {
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"type": "com.vmware.vapi.std.errors.%s", "value": {"messages": [{"default_message": %q}]}}`,
		kind, strings.ReplaceAll(kind, "_", " "))
	return false
}

type taggingRequest struct {
	Object struct {
		Type, ID string
	} `json:"object_id"`
	Objects []json.RawMessage `json:"object_ids"`
	Create  struct {
		Name     string
		Category string `json:"category_id"`
	} `json:"create_spec"`
}

// allowTagging answers the request itself and reports false, unless the simulator may.
func (v *VCenter) allowTagging(w http.ResponseWriter, r *http.Request, action string, body []byte) bool {
	var request taggingRequest
	_ = json.Unmarshal(body, &request) // most requests have no body
	object := types.ManagedObjectReference{Type: request.Object.Type, Value: request.Object.ID}
	switch {
	case r.Method == http.MethodDelete || r.Method == http.MethodPatch || strings.Contains(action, "multiple"):
		v.tb.Errorf("vCenter got %s %s, which changes what is shared or hides failures", r.Method, r.URL)
		return fail(w, http.StatusForbidden, "unauthorized")
	case action == "attach" || action == "detach":
		return v.allowWrite(w, action, strings.TrimPrefix(path.Base(r.URL.Path), "id:"), object)
	case action == "list-attached-tags" && v.model.Map().Get(object) == nil:
		return fail(w, http.StatusForbidden, "unauthorized")
	case len(request.Objects) > 2000:
		return fail(w, http.StatusBadRequest, "invalid_argument")
	case request.Create.Name != "" && v.nameIsTaken(request.Create.Name, request.Create.Category):
		return fail(w, http.StatusBadRequest, "already_exists")
	}
	return true
}

// nameIsTaken ignores letter case, among categories or among one category's tags.
func (v *VCenter) nameIsTaken(name, category string) bool {
	ctx := context.Background()
	if category == "" {
		return slices.ContainsFunc(must(v.Tagging.GetCategories(ctx))(v), func(c tags.Category) bool {
			return strings.EqualFold(c.Name, name)
		})
	}
	return slices.ContainsFunc(must(v.Tagging.GetTagsForCategory(ctx, category))(v), func(t tags.Tag) bool {
		return strings.EqualFold(t.Name, name)
	})
}

func (v *VCenter) allowWrite(w http.ResponseWriter, action, tagID string, object types.ManagedObjectReference) bool {
	lands := v.AdmitWrite()
	if v.model.Map().Get(object) == nil {
		return fail(w, http.StatusForbidden, "unauthorized")
	}
	if !lands || action == "detach" {
		return lands
	}
	ctx := context.Background()
	category := must(v.Tagging.GetCategory(ctx, must(v.Tagging.GetTag(ctx, tagID))(v).CategoryID))(v)
	occupied := slices.ContainsFunc(must(v.Tagging.GetAttachedTags(ctx, object))(v), func(t tags.Tag) bool {
		return t.CategoryID == category.ID && t.ID != tagID
	})
	misfit := len(category.AssociableTypes) > 0 && !slices.Contains(category.AssociableTypes, object.Type)
	if misfit || occupied && category.Cardinality == "SINGLE" {
		return fail(w, http.StatusBadRequest, "invalid_argument")
	}
	return true
}
