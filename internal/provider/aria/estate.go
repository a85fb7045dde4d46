package aria

import (
	"encoding/json"

	"github.com/tagplane/tagplane/inventory"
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

	// unread has the reason for each kind that was not offered.
	unread map[inventory.Kind]error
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

	computes []compute
}

type compute struct {
	object
	Type           text `json:"type"`
	PowerState     text `json:"powerState"`
	LifecycleState text `json:"lifecycleState"`
}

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
		} `json:"mapping"`
	} `json:"imageMappings"`
}

type networkProfile struct {
	regional
	Isolation text `json:"isolationType"`
}

type network struct {
	object
	CIDR    text `json:"cidr"`
	Public  flag `json:"isPublic"`
	Default flag `json:"isDefault"`
}

type storageProfile struct {
	regional
	Default flag `json:"defaultItem"`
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
	Properties json.RawMessage `json:"properties"`
}

type policy struct {
	object
	TypeID        text                       `json:"typeId"`
	Enforcement   text                       `json:"enforcementType"`
	ProjectID     text                       `json:"projectId"`
	Criteria      map[string]json.RawMessage `json:"criteria"`
	ScopeCriteria map[string]json.RawMessage `json:"scopeCriteria"`
	Definition    struct {
		Max      amount  `json:"leaseTermMax"`
		MaxTotal amount  `json:"leaseTotalTermMax"`
		Grace    *amount `json:"leaseGrace"`
	} `json:"definition"`
}

const leasePolicyType = "com.vmware.policy.deployment.lease"

func (p policy) hasLeaseTerms() bool {
	return p.Definition.Max > 0 || p.Definition.MaxTotal > 0 || p.Definition.Grace != nil
}

type blueprint struct {
	object
	Content   text `json:"content"`
	ProjectID text `json:"projectId"`
	// Shared lets every project of the organization request it.
	Shared flag `json:"requestScopeOrg"`
}
