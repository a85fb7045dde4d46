package azuretest

import (
	"net/http"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/provider/providertest"
)

func (a *ARM) serveResource(c call) *fault {
	id := c.id("")
	running := a.busy(id)
	if running != nil {
		running.advance()
	}
	r, exists := a.find(id)
	switch {
	case c.Method == http.MethodGet && !exists:
		return notFound(id)
	case c.Method == http.MethodGet:
		if c.URL.Query().Get("$expand") == "instanceView" && r.Properties.Power != "" {
			r.Properties.InstanceView.Statuses = []map[string]string{
				{"code": "ProvisioningState/succeeded"}, {"code": "PowerState/" + r.Properties.Power},
			}
		}
		providertest.WriteJSON(c.w, http.StatusOK, r.withoutSecrets())
		return nil
	case running != nil && !running.done:
		return faultf(http.StatusConflict, "AnotherOperationInProgress", "Another operation on '%s' is in progress.", r.Name)
	case c.Method == http.MethodPut && exists && c.Header.Get("If-None-Match") == "*":
		return faultf(http.StatusPreconditionFailed, "PreconditionFailed", "The resource exists.")
	case c.Method == http.MethodPut:
		return a.put(c)
	case c.Method == http.MethodDelete && !exists:
		c.w.WriteHeader(http.StatusNoContent)
		return nil
	case c.Method == http.MethodDelete:
		return a.remove(c, r)
	}
	return faultf(http.StatusMethodNotAllowed, "MethodNotAllowed", "%s is not served.", c.Method)
}

// put creates a resource, or silently replaces the one with that name.
func (a *ARM) put(c call) *fault {
	var r Resource
	if failure := readJSON(c.Body, &r); failure != nil {
		return failure
	}
	parts := strings.Split(c.URL.Path, "/")
	r.Group = parts[4]
	r.Type = parts[6] + "/" + parts[7]
	r.Name = parts[8]
	if failure := a.validate(&r); failure != nil {
		return failure
	}
	r.Properties.State = "Creating"
	id := a.store(r)
	a.begin(c, id, func() *fault {
		made := a.details[id]
		made.Properties.State = "Succeeded"
		if made.Type == VM {
			return a.boot(made)
		}
		return nil
	})
	stored, _ := a.find(id)
	providertest.WriteJSON(c.w, http.StatusCreated, stored.withoutSecrets())
	return nil
}

// boot makes the boot disk, with no tags, and starts the machine.
func (a *ARM) boot(vm *Resource) *fault {
	boot := &vm.Properties.Storage.OSDisk
	disk := Resource{Type: Disk, Group: vm.Group, Name: boot.Name, Location: vm.Location, Zones: vm.Zones, SKU: SKU{boot.Managed.Type}}
	disk.Properties.SizeGB = max(boot.SizeGB, 30)
	boot.Managed.ID = a.store(disk)
	if a.FailAllocations > 0 {
		a.FailAllocations--
		vm.Properties.State = "Failed"
		return faultf(http.StatusOK, "AllocationFailed", "The region has no room for this size at present.")
	}
	vm.Properties.Power = "running"
	return nil
}

func (a *ARM) remove(c call, r Resource) *fault {
	if user, ok := a.userOf(r.ID, ""); ok {
		return faultf(http.StatusConflict, "OperationNotAllowed", "'%s' is in use by '%s'.", r.Name, user.Name)
	}
	id := c.id("")
	a.details[id].Properties.State = "Deleting"
	a.begin(c, id, func() *fault {
		storage := r.Properties.Storage
		for _, disk := range append([]AttachedDisk{storage.OSDisk}, storage.DataDisks...) {
			if disk.DeleteOption == "Delete" {
				a.Delete(strings.ToLower(disk.Managed.ID))
			}
		}
		a.Delete(id)
		return nil
	})
	c.w.WriteHeader(http.StatusAccepted)
	return nil
}

func (a *ARM) power(c call, action string) *fault {
	id := c.id("/" + action)
	state := map[string]string{"start": "running", "deallocate": "deallocated"}[action]
	if r, ok := a.find(id); !ok || r.Type != VM || state == "" {
		return notFound(id)
	}
	if running := a.busy(id); running != nil {
		return faultf(http.StatusConflict, "AnotherOperationInProgress", "Another operation is in progress.")
	}
	a.begin(c, id, func() *fault {
		a.details[id].Properties.Power = state
		return nil
	})
	c.w.WriteHeader(http.StatusAccepted)
	return nil
}

// uses returns the ids of what a resource has attached.
func (r Resource) uses() []string {
	ids := []string{r.Properties.Storage.OSDisk.Managed.ID, r.Properties.SecurityGroup.ID}
	for _, disk := range r.Properties.Storage.DataDisks {
		ids = append(ids, disk.Managed.ID)
	}
	for _, nic := range r.Properties.Network.Interfaces {
		ids = append(ids, nic.ID)
	}
	for _, config := range r.Properties.Configurations {
		ids = append(ids, config.Properties.PublicIP.ID)
	}
	return slices.DeleteFunc(ids, func(id string) bool { return id == "" })
}

// userOf returns a resource that has id attached, other than the one called except.
func (a *ARM) userOf(id, except string) (Resource, bool) {
	for _, r := range a.all() {
		if r.Name != except && slices.ContainsFunc(r.uses(), func(used string) bool { return strings.EqualFold(used, id) }) {
			return r, true
		}
	}
	return Resource{}, false
}
