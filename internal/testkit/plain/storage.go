package plain

import (
	"cmp"
	"errors"
	"slices"

	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
)

// disks returns an instance's, with the project's constraints laid over theirs.
func (q *question) disks(r *placement.Resource) (disks []placement.Disk) {
	switch r.Type.Kind() {
	case placement.Machine:
		disks = append([]placement.Disk{{SizeGB: r.StorageGB, Constraints: r.BootDisk, StorageRules: r.Storage}}, r.DataDisks...)
	case placement.Volume:
		disks = []placement.Disk{{SizeGB: r.StorageGB, Constraints: r.Constraints, StorageRules: r.Storage}}
	case placement.StorageHelper:
		disks = []placement.Disk{{Constraints: r.Constraints, StorageRules: r.Storage}}
	}
	for i := range disks {
		disks[i].Constraints = inForce(disks[i].Constraints, q.project.Constraints.Storage)
	}
	return disks
}

func storageOf(p *placement.Placement) []placement.Storage {
	return append([]placement.Storage{{Profile: p.StorageProfile, Datastore: p.Datastore}}, p.DataDisks...)
}

func (q *question) checkDisks(r *placement.Resource, p *placement.Placement) error {
	got := storageOf(p)
	for n, d := range q.disks(r) {
		if n >= len(got) || !q.inReach(d, got[n], p) {
			return errors.New("a disk has storage that does not do")
		}
	}
	return nil
}

// inReach reports whether a disk may have some storage from its instance's compute
// or, if that has none, from some compute of its zone.
func (q *question) inReach(d placement.Disk, s placement.Storage, p *placement.Placement) bool {
	return q.availableIn(p.Zone, func(c *inventory.Compute) bool {
		return cmp.Or(p.Compute, c) == c && slices.Contains(q.storageAt(d, c), s)
	})
}

// storageAt lists all that a disk may have from a compute.
func (q *question) storageAt(d placement.Disk, c *inventory.Compute) (options []placement.Storage) {
	listed := orNone(q.inv.Datastores, func(s *inventory.Datastore) bool { return s.Region == c.Region })[1:]
	profiles := orNone(q.inv.StorageProfiles, func(p *inventory.StorageProfile) bool { return p.Region == c.Region })[1:]
	someProfile := func(has func(*inventory.StorageProfile) bool) bool { return slices.ContainsFunc(profiles, has) }
	if !someProfile(func(p *inventory.StorageProfile) bool { return p.StoragePolicy != "" }) {
		d.StoragePolicy = ""
	}
	named := q.inv.Datastore(c.Region, d.Datastore)
	checkable := len(listed) > 0 || someProfile(func(p *inventory.StorageProfile) bool { return len(p.DatastoreNames()) > 0 })
	known := named != nil || someProfile(func(p *inventory.StorageProfile) bool { return slices.Contains(p.DatastoreNames(), d.Datastore) })
	if d.Datastore != "" && checkable && !known || named != nil && !lists(named.Computes, c.Name) {
		return nil
	}
	mounted := slices.DeleteFunc(slices.Clone(listed), func(s *inventory.Datastore) bool { return !lists(s.Computes, c.Name) })
	for _, p := range profiles {
		ofProfile := func(s *inventory.Datastore) bool { return slices.Contains(p.DatastoreNames(), s.Name) }
		switch {
		case !lists(p.Computes, c.Name) || !suits(p, d):
		case !slices.ContainsFunc(listed, ofProfile), d.Datastore != "" && slices.ContainsFunc(mounted, ofProfile):
			options = append(options, placement.Storage{Profile: p, Datastore: named})
		case d.Datastore == "":
			for _, s := range mounted {
				if ofProfile(s) {
					options = append(options, placement.Storage{Profile: p, Datastore: s})
				}
			}
		}
	}
	if len(options) > 0 || anyHard(d.Constraints) || d.StoragePolicy != "" {
		return options
	}
	for _, s := range mounted {
		if d.Datastore == "" && !s.Local {
			options = append(options, placement.Storage{Datastore: s})
		}
	}
	if len(options) == 0 {
		return []placement.Storage{{Datastore: named}}
	}
	return options
}

func suits(p *inventory.StorageProfile, d placement.Disk) bool {
	calledFor := len(d.Constraints) > 0 || p.Default || d.StoragePolicy != "" ||
		slices.Contains(p.DatastoreNames(), d.Datastore) || d.Encrypted && p.SupportsEncryption != nil
	return calledFor && meets(p.AllTags(), d.Constraints) && (!d.Encrypted || p.MayEncrypt()) &&
		(d.StoragePolicy == "" || d.StoragePolicy == p.StoragePolicy) && (d.Datastore == "" || lists(p.DatastoreNames(), d.Datastore))
}
