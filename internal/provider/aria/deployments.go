package aria

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"

	"github.com/tagplane/tagplane/placement"
)

type deployment struct {
	ID        text `json:"id"`
	Name      text `json:"name"`
	Status    text `json:"status"`
	ProjectID text `json:"projectId"`
	Project   struct {
		ID   text `json:"id"`
		Name text `json:"name"`
	} `json:"project"`
	BlueprintID        text            `json:"blueprintId"`
	BlueprintVersion   text            `json:"blueprintVersion"`
	CatalogItemID      text            `json:"catalogItemId"`
	CatalogItemVersion text            `json:"catalogItemVersion"`
	Inputs             json.RawMessage `json:"inputs"`
	CreatedBy          text            `json:"createdBy"`
	CreatedAt          moment          `json:"createdAt"`
	UpdatedAt          moment          `json:"lastUpdatedAt"`
	Resources          []resource      `json:"resources"`
	LastRequest        *request        `json:"lastRequest"`
}

func (d deployment) base() object { return object{ID: d.ID, Name: d.Name} }

func (d deployment) projectID() text { return cmp.Or(d.ProjectID, d.Project.ID) }

func (d deployment) origin() origin {
	return newOrigin(d.BlueprintID, d.BlueprintVersion, d.CatalogItemID, d.CatalogItemVersion)
}

// A listing embeds about mostEmbedded of a deployment's resources. As the number
// is not documented, a deployment with fewestCut is asked for all of them.
const (
	mostEmbedded = 100
	fewestCut    = 20
)

// request is one thing that was asked of a deployment.
type request struct {
	ID            text            `json:"id"`
	Name          text            `json:"name"`
	ActionID      text            `json:"actionId"`
	Status        text            `json:"status"`
	Details       text            `json:"details"`
	BlueprintID   text            `json:"blueprintId"`
	CatalogItemID text            `json:"catalogItemId"`
	Inputs        json.RawMessage `json:"inputs"`
	RequestedBy   text            `json:"requestedBy"`
	CreatedAt     moment          `json:"createdAt"`
}

func (r request) base() object { return object{ID: cmp.Or(r.ID, r.Name)} }

func (r request) failed() bool { return r.Status.word() == "FAILED" }

// places reports whether the request applies a template, as an action on what runs does not.
func (r request) places() bool {
	action := strings.TrimPrefix(r.ActionID.word(), "DEPLOYMENT.")
	return action == "" || action == "CREATE" || action == "UPDATE"
}

type resource struct {
	ID, Name, Type, SyncStatus text
	// machine is nil for any other resource.
	machine *machineProperties
}

func (r resource) base() object { return object{ID: cmp.Or(r.ID, r.Name)} }

func (r resource) isMachine() bool { return r.machine != nil }

// UnmarshalJSON reads the properties of machines only. They have no schema, so
// one of an unexpected shape is passed over.
func (r *resource) UnmarshalJSON(data []byte) error {
	var reply struct {
		ID         text              `json:"id"`
		Name       text              `json:"name"`
		Type       text              `json:"type"`
		SyncStatus text              `json:"syncStatus"`
		Properties machineProperties `json:"properties"`
	}
	err := json.Unmarshal(data, &reply)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); err != nil && (!ok || !strings.HasPrefix(wrong.Field, "properties")) {
		return err
	}
	*r = resource{ID: reply.ID, Name: reply.Name, Type: reply.Type, SyncStatus: reply.SyncStatus}
	if placement.Type(reply.Type.trimmed()).Kind() == placement.Machine {
		r.machine = new(reply.Properties)
	}
	return nil
}

// machineProperties are undocumented, and any may be absent.
type machineProperties struct {
	ResourceName  text `json:"resourceName"`
	NameInRequest text `json:"__blueprint_resource_name"`
	Moref         text `json:"moref"`
	HiddenMoref   text `json:"__moref"`
	ProviderID    text `json:"providerId"`
	ExternalID    text `json:"externalId"`

	AccountID  text `json:"endpointId"`
	Account    text `json:"account"`
	Datacenter text `json:"datacenter"`
	Region     text `json:"region"`
	CloudZone  text `json:"__vmw:provisioning:cloudZone"`
	// Zone is the name of the compute, and not of a cloud zone.
	Zone          text `json:"zone"`
	HostRef       text `json:"computeHostRef"`
	PlacementLink text `json:"__placementLink"`

	CPU       text     `json:"cpuCount"`
	MemoryMB  text     `json:"totalMemoryMB"`
	Tags      wireTags `json:"tags"`
	Datastore text     `json:"datastoreName"`
	Storage   struct {
		Disks []struct {
			CapacityGB text `json:"capacityGb"`
			Datastore  text `json:"diskPlacementRef"`
		} `json:"disks"`
	} `json:"storage"`
	Networks []struct {
		Name text `json:"name"`
	} `json:"networks"`
}
