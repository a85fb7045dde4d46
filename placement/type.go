package placement

import (
	"slices"
	"strings"

	"github.com/tagplane/tagplane/inventory"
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

// Kind classifies t by how its name starts and ends, so that each cloud's own
// types count too. What it does not know is Other.
func (t Type) Kind() Kind {
	starts := func(prefix string) bool { return strings.HasPrefix(string(t), prefix) }
	ends := func(suffix string) bool { return strings.HasSuffix(string(t), suffix) }
	switch {
	case t == "Allocations.Compute":
		return ComputeHelper
	case t == "Allocations.Network":
		return NetworkHelper
	case t == "Allocations.Flavor":
		return FlavorHelper
	case t == "Allocations.Image":
		return ImageHelper
	case t == "Allocations.Storage":
		return StorageHelper
	case t == "Allocations.SecurityGroup":
		return SecurityGroupHelper
	case t == "Allocations.CloudZone":
		return ZoneHelper
	case starts("Cloud.K8S."), starts("K8S."), starts("Cloud.Tanzu."), starts("Cloud.SV."):
		return Kubernetes
	case !starts("Cloud."), strings.Count(string(t), ".") > 1 && t.clouds() == nil:
		return Other // a cloud's service, or a cloud that is not known
	case ends(".Machine"), ends(".EC2.Instance"):
		return Machine
	case ends(".Network"):
		return Network
	case ends(".Volume"), ends(".Disk"):
		return Volume
	case ends(".SecurityGroup"):
		return SecurityGroup
	case ends(".LoadBalancer"):
		return LoadBalancer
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
