package template

import (
	"cmp"

	"github.com/tagplane/tagplane/internal/template/expr"
	"github.com/tagplane/tagplane/placement"
)

// readStorage reads a machine's storage block. A disk under it goes by the boot
// disk's constraints and rules, unless it has its own.
func (in *instanceState) readStorage(storage expr.Value, out *Instance) {
	if storage.Kind() != expr.KindMap {
		in.e.report(errorf(BadValue, storage.Pos(), "the storage of %s must be a map, not %s", in.id.Name, storage.Describe()))
		return
	}
	out.BootDisk = append(out.BootDisk, in.constraints(storage.Get("constraints"), false)...)
	out.StorageGB = min(out.StorageGB+in.gigabytes(storage.Get("bootDiskCapacityInGB"), "bootDiskCapacityInGB"), placement.MaxSize)
	out.Storage = in.storageRules(storage.Get, out.Storage)
	in.eachNeeded(storage.Get("disks"), "storage.disks", func(entry expr.Value) {
		disk := placement.Disk{
			SizeGB:       in.gigabytes(entry.Get("capacityGb"), "capacityGb"),
			Constraints:  in.constraints(entry.Get("constraints"), false),
			StorageRules: in.storageRules(entry.Get, out.Storage),
		}
		if len(disk.Constraints) == 0 {
			disk.Constraints = out.BootDisk
		}
		out.DataDisks = append(out.DataDisks, disk)
	})
}

// storageRules lays the rules that get finds over the inherited ones.
func (in *instanceState) storageRules(get func(name string) expr.Value, inherited placement.StorageRules) placement.StorageRules {
	text := func(name string) string { return in.textOf(in.ifKnown(get(name), name), name) }
	rules := placement.StorageRules{
		Datastore:     cmp.Or(text("dataStore"), inherited.Datastore),
		StoragePolicy: cmp.Or(text("storagePolicy"), inherited.StoragePolicy),
		Encrypted:     inherited.Encrypted,
	}
	if v := in.ifKnown(get("encrypted"), "encrypted"); !isBlank(v) {
		rules.Encrypted = in.flag(v, "encrypted")
	}
	return rules
}

// ifKnown returns v, or null with a warning if it is unknown. It is for a rule
// that placement can do without, though the answer then says less.
func (in *instanceState) ifKnown(v expr.Value, name string) expr.Value {
	in.e.reached = in.e.reached.Union(v.Marks())
	why := v.Why()
	if why == nil || hasFailed(v) {
		return v
	}
	in.e.report(warningf(placement.NotChecked, v.Pos(), "the %s of %s was not checked: it needs %s", name, in.id.Name, why))
	return expr.Value{}
}
