// Package inventory says what exists and what it can do: accounts, computes,
// zones, networks and the projects that may use them.
//
// [Load] reads an inventory from files and folders, and [Parse] from memory.
// Both merge, check and sort it, and report every problem with its place.
// [Inventory.YAML] and encoding/json write what they read back. Do not read one
// with encoding/json, which knows only some of the forms and checks nothing.
//
// The types mirror the file format, and their struct tags define it: reading,
// merging and writing all follow them. A json tag names the field, and a ref
// tag names the list that its value must be found in.
//
// Later releases may add fields, kinds and choices, so name the fields in a
// struct literal.
package inventory

import (
	"strings"

	"github.com/tagplane/tagplane/diag"
)

// Version is the version of the file format.
const Version = 1

// Inventory is a whole estate. After Load or Parse it is valid, and each list
// is sorted by region and name; zones go by name alone. To check one that was
// built by hand, Parse its YAML.
//
// Its methods may run concurrently, but for LoadScripts. Those that find an
// object by name search the list, and return a pointer into it.
type Inventory struct {
	Org             string           `json:"org,omitempty"`
	Settings        Settings         `json:"settings,omitzero"`
	Imports         []Import         `json:"imports,omitempty"`
	Accounts        []Account        `json:"accounts,omitempty"`
	Computes        []Compute        `json:"computes,omitempty"`
	Zones           []Zone           `json:"zones,omitempty"`
	Flavors         []Flavor         `json:"flavors,omitempty"`
	Images          []Image          `json:"images,omitempty"`
	Networks        []Network        `json:"networks,omitempty"`
	NetworkProfiles []NetworkProfile `json:"networkProfiles,omitempty"`
	StorageProfiles []StorageProfile `json:"storageProfiles,omitempty"`
	Datastores      []Datastore      `json:"datastores,omitempty"`
	SecurityGroups  []SecurityGroup  `json:"securityGroups,omitempty"`
	LoadBalancers   []LoadBalancer   `json:"loadBalancers,omitempty"`
	KubernetesZones []KubernetesZone `json:"kubernetesZones,omitempty"`
	Integrations    []Integration    `json:"integrations,omitempty"`
	PropertyGroups  []PropertyGroup  `json:"propertyGroups,omitempty"`
	Projects        []Project        `json:"projects,omitempty"`
	LeasePolicies   []LeasePolicy    `json:"leasePolicies,omitempty"`
	Hooks           []Hook           `json:"hooks,omitempty"`
	Taxonomy        []TagKey         `json:"taxonomy,omitempty"`
	Machines        []Machine        `json:"machines,omitempty"`
	// NotImported lists the kinds that an import could not read in any account; see Lacks.
	NotImported []Kind   `json:"notImported,omitempty"`
	Caveats     []Caveat `json:"caveats,omitempty"`

	// AddedTags are empty unless some file is an import.
	AddedTags []AddedTag `json:"-"`
	// Warnings are what reading found odd but could use.
	Warnings diag.List `json:"-"`
}

// Kind names one of an inventory's lists.
type Kind string

// The kinds of object.
const (
	Accounts        Kind = "accounts"
	Computes        Kind = "computes"
	Zones           Kind = "zones"
	Flavors         Kind = "flavors"
	Images          Kind = "images"
	Networks        Kind = "networks"
	NetworkProfiles Kind = "networkProfiles"
	StorageProfiles Kind = "storageProfiles"
	Datastores      Kind = "datastores"
	SecurityGroups  Kind = "securityGroups"
	LoadBalancers   Kind = "loadBalancers"
	KubernetesZones Kind = "kubernetesZones"
	Integrations    Kind = "integrations"
	PropertyGroups  Kind = "propertyGroups"
	Projects        Kind = "projects"
	LeasePolicies   Kind = "leasePolicies"
	Hooks           Kind = "hooks"
	Taxonomy        Kind = "taxonomy"
	Machines        Kind = "machines"
)

// Choices lists the kinds.
func (Kind) Choices() []Kind {
	return []Kind{
		Accounts, Computes, Zones, Flavors, Images, Networks, NetworkProfiles, StorageProfiles, Datastores, SecurityGroups,
		LoadBalancers, KubernetesZones, Integrations, PropertyGroups, Projects, LeasePolicies, Hooks, Taxonomy, Machines,
	}
}

// Noun names one object of the kind, as in "network profile". It is empty for
// what is not a kind.
func (k Kind) Noun() string { return nouns[k] }

var nouns = map[Kind]string{
	Accounts: "account", Computes: "compute", Zones: "zone", Flavors: "flavor mapping", Images: "image mapping",
	Networks: "network", NetworkProfiles: "network profile", StorageProfiles: "storage profile",
	SecurityGroups: "security group", LoadBalancers: "load balancer", KubernetesZones: "Kubernetes zone",
	Integrations: "integration", PropertyGroups: "property group", Projects: "project",
	LeasePolicies: "lease policy", Hooks: "hook", Taxonomy: "taxonomy entry", Datastores: "datastore", Machines: "machine",
}

// Meta is what every object has.
type Meta struct {
	Name string `json:"name"`
	// ID is the object's id in its cloud.
	ID string `json:"id,omitempty"`
	// AriaID is its id in Aria.
	AriaID      string `json:"ariaId,omitempty"`
	Description string `json:"description,omitempty"`
	// Planned lets a hand-written object stand beside those that an import listed.
	Planned bool `json:"planned,omitempty"`
	// Pos is where the object is first written.
	Pos diag.Pos `json:"-"`
}

// Region is "ACCOUNT/REGION", split at the first slash.
type Region string

// NewRegion joins an account's name and the name of one of its regions.
func NewRegion(account, name string) Region { return Region(account + "/" + name) }

// Account returns the name of the region's account.
func (r Region) Account() string {
	account, _, _ := strings.Cut(string(r), "/")
	return account
}

// Name returns the region's name within its account.
func (r Region) Name() string {
	_, name, _ := strings.Cut(string(r), "/")
	return name
}

// Settings are the switches of an organization.
type Settings struct {
	// NSXTagging copies machines' tags to NSX. Nil means true.
	NSXTagging  *bool           `json:"nsxt.vm.tagging.enable,omitempty"`
	OnCollision CollisionPolicy `json:"onCollision,omitempty"`
	SoftLease   SoftLeaseRule   `json:"softLease,omitempty"`
	Target      Target          `json:"target,omitempty"`
}

// Target says whose placement an answer is about. Empty means TargetTagplane.
type Target string

// The targets. With TargetAria, only what Aria enforces counts.
const (
	TargetTagplane Target = "tagplane"
	TargetAria     Target = "aria"
)

// Choices lists the targets.
func (Target) Choices() []Target { return []Target{TargetTagplane, TargetAria} }

// ReplicatesToNSX reports whether machines' tags are copied to NSX.
func (s Settings) ReplicatesToNSX() bool { return unlessFalse(s.NSXTagging) }

func unlessFalse(flag *bool) bool { return flag == nil || *flag }

// CollisionPolicy says what happens when two tags become one key in a cloud.
// Empty means CollisionLast.
type CollisionPolicy string

// The collision policies.
const (
	CollisionLast   CollisionPolicy = "last"
	CollisionError  CollisionPolicy = "error"
	CollisionSuffix CollisionPolicy = "suffix"
)

// Choices lists the collision policies.
func (CollisionPolicy) Choices() []CollisionPolicy {
	return []CollisionPolicy{CollisionLast, CollisionError, CollisionSuffix}
}

// SoftLeaseRule says which soft lease policy wins. Empty means SoftLeaseProject.
type SoftLeaseRule string

// The rules for soft lease policies.
const (
	SoftLeaseProject  SoftLeaseRule = "project"
	SoftLeaseTightest SoftLeaseRule = "tightest"
)

// Choices lists the rules for soft lease policies.
func (SoftLeaseRule) Choices() []SoftLeaseRule {
	return []SoftLeaseRule{SoftLeaseProject, SoftLeaseTightest}
}
