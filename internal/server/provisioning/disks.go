package provisioning

import (
	"cmp"
	"math"
	"net/netip"
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/server/deployment"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/inventory"
)

// propertyReader reads an instance's properties, and collects what is wrong with
// them. A secret or an unknown value reads as its mask, and so is wrong too.
type propertyReader struct {
	in       *template.Instance
	problems diag.List
}

// flag never takes what it cannot read for false.
func (r *propertyReader) flag(properties *source.Node, name string, fallback bool) bool {
	written := properties.Get(name)
	if len(provider.Entries(written)) == 0 {
		return fallback
	}
	value, ok := written.Bool()
	if !ok {
		r.problems.Errorf(cmp.Or(written.Pos, r.in.Pos), "%s of %s must be true or false, and not secret", name, r.in.ID.Name)
	}
	return value
}

func (r *propertyReader) diskOptions(properties *source.Node, profile inventory.StorageProfile) provider.DiskOptions {
	options, problems := provider.ReadDiskOptions(properties, profile.DiskProperties)
	for _, p := range problems {
		r.problems.Errorf(cmp.Or(p.Pos, r.in.Pos), "%s: %s", r.in.ID.Name, p.Message)
	}
	return options
}

// ownDisks reads a machine's storage.
func (r *propertyReader) ownDisks(
	inv *inventory.Inventory, of *deployment.Resource, properties *source.Node,
) (boot provider.DiskSpec, others []provider.DiskSpec) {
	boot = of.DiskIn(inv, of.DiskPlace, r.in.Storage)
	// Storage may be a list of blocks, which add up.
	merged := &source.Node{Kind: source.Map}
	for _, storage := range provider.Entries(properties.Get("storage")) {
		merged.Fields = slices.Concat(storage.Fields, merged.Fields)
		boot.Encrypted = r.flag(storage, "encrypted", boot.Encrypted)
		for _, written := range provider.Entries(storage.Get("disks")) {
			place := of.DiskPlace
			rules := r.in.Storage
			if i := len(others); i < len(of.DataDisks) {
				place = of.DataDisks[i]
			}
			if i := len(others); i < len(r.in.DataDisks) {
				rules = r.in.DataDisks[i].StorageRules
			}
			disk := of.DiskIn(inv, place, rules)
			disk.Name = written.Get("name").Scalar()
			disk.CapacityGB = gigabytes(written.Get("capacityGb"))
			disk.Encrypted = r.flag(written, "encrypted", boot.Encrypted)
			disk.Persistent = r.flag(written, "persistent", false)
			disk.Options = r.diskOptions(written, disk.Storage)
			others = append(others, disk)
		}
	}
	boot.CapacityGB = gigabytes(merged.Get("bootDiskCapacityInGB"))
	boot.Options = r.diskOptions(merged, boot.Storage)
	return boot, others
}

// gigabytes rounds up, as the reservation did.
func gigabytes(size *source.Node) int64 {
	amount, _ := size.Float()
	return int64(math.Ceil(amount))
}

// overrideNetwork gives an interface the gateway and DNS servers that the template writes.
func (r *propertyReader) overrideNetwork(written *source.Node, network *inventory.Network) {
	addresses := func(name string) (all []netip.Addr) {
		for _, entry := range provider.Entries(written.Get(name)) {
			address, err := netip.ParseAddr(entry.Scalar())
			if err != nil {
				r.problems.Errorf(cmp.Or(entry.Pos, r.in.Pos), "the %s of %s must be an IP address, not %q", name, r.in.ID.Name, entry.Scalar())
			}
			all = append(all, address)
		}
		return all
	}
	if gateways := addresses("gateway"); len(gateways) > 0 {
		network.Gateway = gateways[0]
	}
	if servers := addresses("dns"); len(servers) > 0 {
		network.DNS = servers
	}
}
