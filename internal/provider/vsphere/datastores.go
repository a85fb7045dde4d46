package vsphere

import (
	"slices"

	"github.com/vmware/govmomi/vim25/types"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/inventory"
)

// addStorage adds the datastores that a compute mounts, and makes a profile of
// each of them and of each datastore cluster, with its tags.
func (s *datacenterImport) addStorage() {
	summaries := map[ref]*types.DatastoreSummary{}
	for i := range s.datastores {
		summaries[s.datastores[i].Self] = &s.datastores[i].Summary
	}
	mounts := s.reachers()
	local := s.localDatastores()
	members := map[ref][]string{}
	for _, r := range s.sorted(kindDatastore) {
		object := s.objects[r]
		if summaries[r] == nil || len(mounts[r]) == 0 || s.isVMC() && object.name == vmcManagementDatastore {
			continue
		}
		datastore := inventory.Datastore{
			Meta: s.meta(r), Region: s.region, Local: local[r], CapacityGB: summaries[r].Capacity >> 30, FreeGB: new(int64(0)),
		}
		if isUsable(summaries[r]) {
			datastore.FreeGB = new(summaries[r].FreeSpace >> 30)
		}
		if len(mounts[r]) < len(s.computes) {
			datastore.Computes = mounts[r]
		}
		s.inv.Datastores = append(s.inv.Datastores, datastore)
		members[r] = []string{object.name}
		if object.parent != nil {
			members[*object.parent] = append(members[*object.parent], object.name)
		}
	}
	s.addProfiles(members)
}

func (s *datacenterImport) addProfiles(members map[ref][]string) {
	var profiles []inventory.StorageProfile
	for _, r := range s.sorted(kindDatastore, kindStoragePod) {
		profile := inventory.StorageProfile{Meta: s.meta(r), Region: s.region, Capabilities: s.capabilities(r)}
		switch {
		case len(members[r]) == 0:
			continue
		case r.Type == kindDatastore:
			profile.Datastore = members[r][0]
		default:
			profile.Datastores = members[r]
		}
		profiles = append(profiles, profile)
	}
	provider.Distinguish(profiles, func(p *inventory.StorageProfile) *inventory.Meta { return &p.Meta })
	s.inv.StorageProfiles = append(s.inv.StorageProfiles, profiles...)
}

// localDatastores returns those that one host alone mounts, in a cluster that
// also has a shared one.
func (s *datacenterImport) localDatastores() map[ref]bool {
	hosts := map[ref]int{}
	for i := range s.hosts {
		for _, r := range s.hosts[i].Datastore {
			hosts[r]++
		}
	}
	local := map[ref]bool{}
	for i := range s.hosts {
		host := &s.hosts[i]
		hasShared := slices.ContainsFunc(host.Datastore, func(r ref) bool { return hosts[r] > 1 })
		for _, r := range host.Datastore {
			local[r] = hosts[r] == 1 && hasShared && s.objects.owner(host.Self).Type == kindCluster
		}
	}
	return local
}

func isUsable(summary *types.DatastoreSummary) bool {
	return summary.Accessible && (summary.MaintenanceMode == "" || summary.MaintenanceMode == "normal")
}
