package aria

import (
	"encoding/json"
	"slices"
)

// estate is Aria's replies, decoded. Each list is in the order of its ids.
type estate struct {
	accounts        []account
	regions         []regional
	zones           []zone
	projects        []project
	flavorProfiles  []flavorProfile
	imageProfiles   []imageProfile
	networkProfiles []networkProfile
	networks        []network
	securityGroups  []regional
	storageProfiles []storageProfile
	loadBalancers   []loadBalancer
	integrations    []object
	kubernetesZones []kubernetesZone
	propertyGroups  []propertyGroup
	policies        []policy
	blueprints      []blueprint
	computes        []compute
	datastores      []datastore
	storagePolicies []object
	ipRanges        []ipRange
	externalRanges  []ipRange
	settings        []setting
	deployments     []deployment
	catalogItems    []object
	requests        []blueprintRequest
	subscriptions   []subscription
	actions         []action
	library         *library

	// unread has the reason for each part that was not offered.
	unread map[part]error
}

type account struct {
	object
	Type          text `json:"cloudAccountType"`
	InMaintenance flag `json:"inMaintenanceMode"`
}

type zone struct {
	regional
	TagsToMatch     wireTags `json:"tagsToMatch"`
	PlacementPolicy text     `json:"placementPolicy"`
	Folder          text     `json:"folder"`

	computes []compute
}

type compute struct {
	regional
	ExternalZoneID   text   `json:"externalZoneId"`
	MaxCPUPercent    amount `json:"maximumAllowedCpuAllocationPercent"`
	MaxMemoryPercent amount `json:"maximumAllowedMemoryAllocationPercent"`
	Type             text   `json:"type"`
	PowerState       text   `json:"powerState"`
	LifecycleState   text   `json:"lifecycleState"`

	// unlisted is set if it is known only as a machine's.
	unlisted bool
}

// setting is one of the organization's configuration properties.
type setting struct {
	Key   text `json:"key"`
	Value text `json:"value"`
}

func (s setting) base() object { return object{ID: s.Key} }

type project struct {
	object
	PlacementPolicy  text                    `json:"placementPolicy"`
	CustomProperties map[string]text         `json:"customProperties"`
	Constraints      map[string][]constraint `json:"constraints"`
	Zones            []projectZone           `json:"zones"`

	metadata object
}

type projectZone struct {
	ZoneID       text   `json:"zoneId"`
	Priority     amount `json:"priority"`
	MaxInstances amount `json:"maxNumberInstances"`
	MaxCPU       amount `json:"cpuLimit"`
	MaxMemoryMB  amount `json:"memoryLimitMB"`
	MaxStorageGB amount `json:"storageLimitGB"`
	Instances    amount `json:"allocatedInstancesCount"`
	CPU          amount `json:"allocatedCpu"`
	MemoryMB     amount `json:"allocatedMemoryMB"`
	StorageGB    amount `json:"allocatedStorageGB"`
}

type flavorProfile struct {
	regional
	Mappings struct {
		Mapping map[string]struct {
			InstanceType text   `json:"name"`
			CPU          amount `json:"cpuCount"`
			MemoryMB     amount `json:"memoryInMB"`
		} `json:"mapping"`
	} `json:"flavorMappings"`
}

type imageProfile struct {
	regional
	Mappings struct {
		Mapping map[string]struct {
			Name        text         `json:"name"`
			ExternalID  text         `json:"externalId"`
			Constraints []constraint `json:"constraints"`
			CloudConfig text         `json:"cloudConfig"`
		} `json:"mapping"`
	} `json:"imageMappings"`
}

type networkProfile struct {
	regional
	Isolation text `json:"isolationType"`
}

type network struct {
	regional
	// ZoneID is the availability zone of a subnet.
	ZoneID  text `json:"zoneId"`
	CIDR    text `json:"cidr"`
	Public  flag `json:"isPublic"`
	Default flag `json:"isDefault"`

	ranges []ipRange
}

type ipRange struct {
	object
	Available *amount `json:"numberOfAvailableIPs"`
}

func (r ipRange) networks() []text {
	return slices.Compact(slices.Sorted(slices.Values(append(r.linked("fabric-network"), r.linked("fabric-networks")...))))
}

type storageProfile struct {
	regional
	Default            flag            `json:"defaultItem"`
	Priority           *amount         `json:"priority"`
	SupportsEncryption *flag           `json:"supportsEncryption"`
	ComputeID          text            `json:"computeHostId"`
	Filter             text            `json:"storageFilterType"`
	TagsToMatch        wireTags        `json:"tagsToMatch"`
	DiskProperties     map[string]text `json:"diskProperties"`

	associations []association
}

// association is one datastore of a storage profile.
type association struct {
	object
	DatastoreID   text `json:"dataStoreId"`
	DatastoreName text `json:"dataStoreName"`
}

type datastore struct {
	regional
	FreeGB     text   `json:"freeSizeGB"`
	MaxPercent amount `json:"maximumAllowedStorageAllocationPercent"`
}

type loadBalancer struct {
	regional
	DeploymentID text `json:"deploymentId"`
}

type kubernetesZone struct {
	object
	ProviderID text `json:"providerId"`
	Projects   []struct {
		ProjectID text   `json:"projectId"`
		Priority  amount `json:"priority"`
	} `json:"projects"`
	// The parts of a zone can have tags of their own.
	Clusters             []object `json:"clusters"`
	Resources            []object `json:"resources"`
	SupervisorClusters   []object `json:"supervisorClusters"`
	SupervisorNamespaces []object `json:"supervisorNamespaces"`
}

type propertyGroup struct {
	object
	Type       text            `json:"type"`
	ProjectID  text            `json:"projectId"`
	Properties json.RawMessage `json:"properties"`
}
