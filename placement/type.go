package placement

import (
	"slices"
	"strings"

	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// Type is a resource's type as templates write it, such as "Cloud.vSphere.Machine".
type Type string

// Kind is what a type means to placement.
type Kind uint8

// The kinds. Other is skipped.
const (
	Other Kind = iota
	Machine
	Network
	Volume
	SecurityGroup
	LoadBalancer
	Kubernetes
	ComputeHelper
	NetworkHelper
	FlavorHelper
	ImageHelper
	StorageHelper
	SecurityGroupHelper
	ZoneHelper
)

func (k Kind) isNetwork() bool { return k == Network || k == NetworkHelper }

// kinds is the one table of what is placed.
var kinds = [...]struct {
	label string
	// A type is of the kind if it is this helper, or a cloud's and has one of
	// these suffixes, or has one of these prefixes.
	helper             Type
	suffixes, prefixes []string
	class              Class
	list               inventory.Kind
	links              []Kind
}{
	Other: {label: "not placed"},
	Machine: {label: "machine", suffixes: []string{".Machine", ".EC2.Instance"}, class: OnCompute, list: inventory.Computes,
		links: []Kind{Network, NetworkHelper, SecurityGroup, Volume}},
	Network:       {label: "network", suffixes: []string{".Network"}, class: OnNetwork, list: inventory.Networks},
	Volume:        {label: "volume", suffixes: []string{".Volume", ".Disk"}, class: OnStorage, list: inventory.StorageProfiles},
	SecurityGroup: {label: "security group", suffixes: []string{".SecurityGroup"}, class: OnSecurityGroup, list: inventory.SecurityGroups},
	LoadBalancer: {label: "load balancer", suffixes: []string{".LoadBalancer"}, class: OnLoadBalancer, list: inventory.LoadBalancers,
		links: []Kind{Machine, Network, NetworkHelper}},
	Kubernetes: {label: "Kubernetes", prefixes: []string{"Cloud.K8S.", "K8S.", "Cloud.Tanzu.", "Cloud.SV."}, class: OnCompute,
		list: inventory.KubernetesZones},
	ComputeHelper:       {label: "helper", helper: "Allocations.Compute", class: OnCompute, list: inventory.Computes},
	NetworkHelper:       {label: "helper", helper: "Allocations.Network", class: OnNetwork, list: inventory.Networks},
	FlavorHelper:        {label: "helper", helper: "Allocations.Flavor"},
	ImageHelper:         {label: "helper", helper: "Allocations.Image"},
	StorageHelper:       {label: "helper", helper: "Allocations.Storage", class: OnStorage, list: inventory.StorageProfiles},
	SecurityGroupHelper: {label: "helper", helper: "Allocations.SecurityGroup", class: OnSecurityGroup, list: inventory.SecurityGroups},
	ZoneHelper:          {label: "helper", helper: "Allocations.CloudZone", class: OnCompute, list: inventory.Zones},
}

// Label names the kind for people, as in "load balancer".
func (k Kind) Label() string { return kinds[k].label }

// IsHelper reports whether the kind is an allocation helper, which chooses a
// place and makes nothing there.
func (k Kind) IsHelper() bool { return kinds[k].helper != "" }

// Class returns what a resource's own constraints are matched against. It
// reports false if they choose nothing.
func (k Kind) Class() (Class, bool) { return kinds[k].class, kinds[k].list != "" }

// List returns the inventory's list that those constraints choose from, or "".
func (k Kind) List() inventory.Kind { return kinds[k].list }

// Connects reports whether a link to another kind puts the two in one zone.
func (k Kind) Connects(to Kind) bool { return slices.Contains(kinds[k].links, to) }

// Kind classifies t by how its name starts and ends, so that each cloud's own
// types count too. A cloud's services, and the types of a cloud that it does not
// know, are Other.
func (t Type) Kind() Kind {
	if t == "Cloud.Machine" {
		return Machine // by far the most common
	}
	suffix, isCloud := strings.CutPrefix(string(t), "Cloud.")
	isCloud = isCloud && (!strings.Contains(suffix, ".") || t.clouds() != nil)
	for k := range kinds {
		switch kind := &kinds[k]; {
		case isCloud && slices.ContainsFunc(kind.suffixes, func(s string) bool { return strings.HasSuffix(string(t), s) }),
			!isCloud && slices.ContainsFunc(kind.prefixes, func(p string) bool { return strings.HasPrefix(string(t), p) }),
			t != "" && t == kind.helper:
			return Kind(k)
		}
	}
	return Other
}

var cloudsByPrefix = []struct {
	prefix string
	clouds []inventory.AccountType
}{
	{"Cloud.vSphere.", []inventory.AccountType{inventory.VSphere, inventory.VMC}},
	{"Cloud.NSX.", []inventory.AccountType{inventory.VSphere, inventory.VMC}},
	{"Cloud.AWS.", []inventory.AccountType{inventory.AWS}},
	{"Cloud.Azure.", []inventory.AccountType{inventory.Azure}},
	{"Cloud.GCP.", []inventory.AccountType{inventory.GCP}},
	{"Cloud.Hetzner.", []inventory.AccountType{inventory.Hetzner}},
}

// Clouds returns the kinds of cloud that t is tied to, or nil if it is tied to none.
func (t Type) Clouds() []inventory.AccountType { return slices.Clone(t.clouds()) }

func (t Type) clouds() []inventory.AccountType {
	for _, entry := range cloudsByPrefix {
		if strings.HasPrefix(string(t), entry.prefix) {
			return entry.clouds
		}
	}
	return nil
}

// List returns the inventory's list that constraints of the class choose from.
func (c Class) List() inventory.Kind {
	for _, kind := range kinds {
		if kind.class == c && kind.list != "" {
			return kind.list
		}
	}
	return ""
}

// Imposed returns a project's constraints of the class. A nil project has none.
func (c Class) Imposed(p *inventory.Project) tag.Constraints {
	switch {
	case p == nil:
	case c == OnCompute:
		return p.Constraints.Compute
	case c == OnNetwork:
		return p.Constraints.Network
	case c == OnStorage:
		return p.Constraints.Storage
	}
	return nil
}
