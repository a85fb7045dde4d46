package provider

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/inventory"
)

// Type is a type of resource. The constants mean the same on every cloud; any
// other value is a cloud's own name for a type.
type Type string

// The types that every cloud shares.
const (
	VM            Type = "vm"
	ScaleSet      Type = "scaleSet"
	Disk          Type = "disk"
	NIC           Type = "nic"
	PublicIP      Type = "publicIP"
	Network       Type = "network"
	LoadBalancer  Type = "loadBalancer"
	SecurityGroup Type = "securityGroup"
	Node          Type = "node"
)

// ResourceGroup is Azure's. A listing has them only if it names the type: a
// policy may copy their tags to all that they hold.
const ResourceGroup Type = "Microsoft.Resources/resourceGroups"

// CommonTypes lists the types that every cloud shares.
func CommonTypes() []Type {
	return []Type{VM, ScaleSet, Disk, NIC, PublicIP, Network, LoadBalancer, SecurityGroup, Node}
}

// listedTypes returns the types that a cloud's provider lists, by both their
// names. They are here so that rules can be checked without a cloud's SDK; the
// providers' contract holds each provider to them.
func listedTypes(cloud inventory.AccountType) []string {
	const public = "vm scaleSet disk nic publicIP network loadBalancer securityGroup"
	const vCenter = "vm disk network VirtualMachine VStorageObject DistributedVirtualPortgroup OpaqueNetwork " +
		"ClusterComputeResource HostSystem ResourcePool Datastore"
	return strings.Fields(map[inventory.AccountType]string{
		inventory.AWS:        public + " instance auto-scaling-group volume network-interface elastic-ip subnet vpc security-group",
		inventory.Azure:      public,
		inventory.GCP:        "vm disk publicIP loadBalancer instance address forwardingRule snapshot image",
		inventory.Kubernetes: "node",
		inventory.NSX:        "vm nic network loadBalancer securityGroup VirtualMachine Segment SegmentPort Group LBService",
		inventory.VSphere:    vCenter,
		inventory.VMC:        vCenter,
		inventory.Hetzner: "vm disk publicIP network loadBalancer securityGroup server volume primary_ip floating_ip " +
			"load_balancer firewall image placement_group certificate ssh_key",
	}[cloud])
}

// The shapes of the names by which two clouds' tagging APIs serve any type.
var (
	awsType   = regexp.MustCompile(`^[\w-]+:[\w-]+$`)
	azureType = regexp.MustCompile(`^\w+(\.\w+)+(/[\w.-]+)+$`)
)

// ListedBy reports whether an account of a cloud can list the type.
func (t Type) ListedBy(cloud inventory.AccountType) bool {
	name := string(t)
	return cloud == inventory.AWS && awsType.MatchString(name) || cloud == inventory.Azure && azureType.MatchString(name) ||
		slices.ContainsFunc(listedTypes(cloud), func(listed string) bool { return strings.EqualFold(listed, name) })
}

// Check refuses a type that none of the accounts can list, since it would select
// nothing and look like being in order.
func (t Type) Check(accounts ...inventory.Account) error {
	var names, known []string
	for _, account := range accounts {
		if t.ListedBy(account.Type) {
			return nil
		}
		names = append(names, account.Name)
		known = append(known, listedTypes(account.Type)...)
	}
	if len(accounts) == 0 {
		return nil
	}
	slices.Sort(known)
	return fmt.Errorf("there is no type %q in %s%s", t, words.Any(names), suggest.HintOrList(string(t), slices.Compact(known)))
}
