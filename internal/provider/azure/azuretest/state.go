package azuretest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/tag"
)

// Types of resource.
const (
	VM             = "Microsoft.Compute/virtualMachines"
	ScaleSet       = "Microsoft.Compute/virtualMachineScaleSets"
	Disk           = "Microsoft.Compute/disks"
	SSHKey         = "Microsoft.Compute/sshPublicKeys"
	NIC            = "Microsoft.Network/networkInterfaces"
	PublicIP       = "Microsoft.Network/publicIPAddresses"
	VirtualNetwork = "Microsoft.Network/virtualNetworks"
	SecurityGroup  = "Microsoft.Network/networkSecurityGroups"
	LoadBalancer   = "Microsoft.Network/loadBalancers"
	StorageAccount = "Microsoft.Storage/storageAccounts"
)

// Group and Region are where a Resource goes unless it says otherwise. The
// region has three zones; the subscription's other one, "westus", has none.
const (
	Group  = "Main-RG"
	Region = "westeurope"
)

const root = "/subscriptions/" + Subscription

// Resource is a resource as Azure holds it.
type Resource struct {
	ID         string            `json:"id"`
	Name       string            `json:"name"`
	Type       string            `json:"type"`
	Group      string            `json:"-"`
	Location   string            `json:"location"`
	Zones      []string          `json:"zones,omitempty"`
	SKU        SKU               `json:"sku,omitzero"`
	Tags       map[string]string `json:"tags,omitempty"`
	ManagedBy  string            `json:"managedBy,omitempty"`
	Properties Properties        `json:"properties,omitzero"`
}

// SKU is a resource's class.
type SKU struct {
	Name string `json:"name"`
}

// Ref points at another resource.
type Ref struct {
	ID string `json:"id"`
}

// Add puts in a resource as someone else would, with no checks. It returns the
// id in lower case, as the provider spells it.
func (a *ARM) Add(r Resource) string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.store(r)
}

func (a *ARM) store(r Resource) string {
	r.Group = cmp.Or(r.Group, Group)
	r.Location = cmp.Or(r.Location, Region)
	r.ID = root + "/resourceGroups/" + r.Group + "/providers/" + r.Type + "/" + r.Name
	r.Properties.State = cmp.Or(r.Properties.State, "Succeeded")
	a.serial++
	if r.Type == VM && r.Properties.VMID == "" {
		r.Properties.VMID = fmt.Sprintf("00000000-0000-4000-8000-%012d", a.serial)
	}
	if r.Type == Disk && r.Properties.UniqueID == "" {
		r.Properties.UniqueID = fmt.Sprintf("00000000-0000-4000-9000-%012d", a.serial)
	}
	id := strings.ToLower(r.ID)
	a.groups[strings.ToLower(r.Group)] = true
	a.Put(provider.Resource{ID: id, NativeType: provider.Type(r.Type), Scope: r.Group, Tags: provider.FromMap(r.Tags)})
	r.Tags = nil // the Cloud keeps them
	a.details[id] = &r
	return id
}

// Create implements providertest.Fake with a virtual machine.
func (a *ARM) Create(name string, tags tag.Set) string {
	return a.Add(Resource{Type: VM, Name: name, Tags: provider.ToMap(tags)})
}

// AddNetwork puts in a virtual network with one subnet, and returns the subnet's id.
func (a *ARM) AddNetwork(name, subnet, prefix string) string {
	id := root + "/resourceGroups/" + Group + "/providers/" + VirtualNetwork + "/" + name + "/subnets/" + subnet
	a.Add(Resource{Type: VirtualNetwork, Name: name, Properties: Properties{
		Subnets: []Resource{{ID: id, Name: subnet, Properties: Properties{Prefix: prefix}}},
	}})
	return id
}

// Resource returns the resource with that id, in any letter case.
func (a *ARM) Resource(id string) (Resource, bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.find(id)
}

func (a *ARM) find(id string) (Resource, bool) {
	tagged, ok := a.Get(strings.ToLower(id))
	if !ok {
		return Resource{}, false
	}
	return a.join(tagged), true
}

func (a *ARM) join(tagged provider.Resource) Resource {
	r := *a.details[tagged.ID]
	r.Tags = provider.ToMap(tagged.Tags)
	return r
}

// All returns the resources of some types, or of every type, oldest first.
func (a *ARM) All(types ...string) []Resource {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.all(types...)
}

func (a *ARM) all(types ...string) (found []Resource) {
	tagged, _ := a.Page(provider.Query{}, 0, -1)
	for _, t := range tagged {
		if len(types) == 0 || slices.Contains(types, string(t.NativeType)) {
			found = append(found, a.join(t))
		}
	}
	return found
}

// Properties has the properties of every type that the fake knows.
type Properties struct {
	State string `json:"provisioningState,omitempty"`

	VMID     string `json:"vmId,omitempty"`
	ScaleSet Ref    `json:"virtualMachineScaleSet,omitzero"`
	Hardware struct {
		Size string `json:"vmSize"`
	} `json:"hardwareProfile,omitzero"`
	Storage struct {
		Image     map[string]string `json:"imageReference"`
		OSDisk    AttachedDisk      `json:"osDisk"`
		DataDisks []AttachedDisk    `json:"dataDisks"`
	} `json:"storageProfile,omitzero"`
	OS      OSProfile `json:"osProfile,omitzero"`
	Network struct {
		Interfaces []Resource `json:"networkInterfaces"`
	} `json:"networkProfile,omitzero"`
	InstanceView struct {
		Statuses []map[string]string `json:"statuses"`
	} `json:"instanceView,omitzero"`
	// Power is running or deallocated.
	Power string `json:"-"`

	SizeGB   int64             `json:"diskSizeGB,omitempty"`
	UniqueID string            `json:"uniqueId,omitempty"`
	Tier     string            `json:"tier,omitempty"`
	Creation map[string]string `json:"creationData,omitempty"`

	Primary        bool       `json:"primary,omitempty"`
	Machine        Ref        `json:"virtualMachine,omitzero"`
	MAC            string     `json:"macAddress,omitempty"`
	SecurityGroup  Ref        `json:"networkSecurityGroup,omitzero"`
	Configurations []Resource `json:"ipConfigurations,omitempty"`
	Subnet         Ref        `json:"subnet,omitzero"`
	Allocation     string     `json:"privateIPAllocationMethod,omitempty"`
	Address        string     `json:"privateIPAddress,omitempty"`
	PublicIP       Ref        `json:"publicIPAddress,omitzero"`

	PublicAllocation string `json:"publicIPAllocationMethod,omitempty"`
	PublicAddress    string `json:"ipAddress,omitempty"`
	Configuration    Ref    `json:"ipConfiguration,omitzero"`

	Subnets     []Resource          `json:"subnets,omitempty"`
	DHCP        map[string][]string `json:"dhcpOptions,omitempty"`
	Prefix      string              `json:"addressPrefix,omitempty"`
	Prefixes    []string            `json:"addressPrefixes,omitempty"`
	Delegations []Ref               `json:"delegations,omitempty"`

	PublicKey string `json:"publicKey,omitempty"`
}

// AttachedDisk is a disk as a machine refers to it.
type AttachedDisk struct {
	Name         string `json:"name,omitempty"`
	LUN          *int   `json:"lun,omitempty"`
	CreateOption string `json:"createOption"`
	DeleteOption string `json:"deleteOption"`
	Caching      string `json:"caching,omitempty"`
	SizeGB       int64  `json:"diskSizeGB,omitempty"`
	Managed      struct {
		ID   string `json:"id,omitempty"`
		Type string `json:"storageAccountType,omitempty"`
	} `json:"managedDisk"`
}

// OSProfile is what a machine's guest is set up with.
type OSProfile struct {
	ComputerName string `json:"computerName"`
	Username     string `json:"adminUsername"`
	Password     string `json:"adminPassword,omitempty"`
	CustomData   []byte `json:"customData,omitempty"`
	Linux        struct {
		NoPasswords bool `json:"disablePasswordAuthentication"`
		SSH         struct {
			Keys []map[string]string `json:"publicKeys"`
		} `json:"ssh"`
	} `json:"linuxConfiguration,omitzero"`
}
