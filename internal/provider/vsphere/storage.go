package vsphere

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/vmware/govmomi/pbm"
	pbmmethods "github.com/vmware/govmomi/pbm/methods"
	pbmtypes "github.com/vmware/govmomi/pbm/types"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/inventory"
)

// storage is where one disk goes.
type storage struct {
	datastore ref
	name      string
	policy    []types.BaseVirtualMachineProfileSpec
}

// storage takes the datastore that placement chose, and keeps only the hosts that
// have it. Where placement chose none it takes one that the profile allows: shared
// ones first, so that a machine can move; then the most room.
func (s *site) storage(ctx context.Context, profile inventory.StorageProfile, datastore inventory.Meta) (storage, error) {
	names := profile.DatastoreNames()
	if datastore.Name != "" {
		names = []string{datastore.Name}
	}
	candidates, err := s.datastores(ctx)
	// The id outlasts a change of name.
	if at := slices.IndexFunc(candidates, func(d mo.Datastore) bool { return d.Self.Value == datastore.ID }); at >= 0 {
		candidates = candidates[at : at+1]
	} else if err == nil && len(names) > 0 {
		candidates, err = s.named(ctx, candidates, names)
	}
	var chosen storage
	if err == nil && profile.StoragePolicy != "" {
		chosen.policy, candidates, err = s.compliant(ctx, candidates, profile.StoragePolicy)
	}
	if err != nil {
		return chosen, err
	}
	if len(candidates) == 0 {
		return chosen, provider.Refusef("%s has no usable datastore%s", s.name, describeStorage(names, profile.StoragePolicy))
	}
	best := slices.MaxFunc(candidates, func(a, b mo.Datastore) int {
		return cmp.Or(cmp.Compare(s.reach(a.Self), s.reach(b.Self)),
			cmp.Compare(a.Summary.FreeSpace, b.Summary.FreeSpace), cmp.Compare(b.Name, a.Name))
	})
	s.require(best.Self)
	chosen.datastore = best.Self
	chosen.name = best.Name
	return chosen, nil
}

func describeStorage(names []string, policy string) (text string) {
	for i, name := range names {
		if i == 0 {
			text = fmt.Sprintf(" named %q", name)
		} else {
			text += fmt.Sprintf(" or %q", name)
		}
	}
	if policy != "" {
		text += fmt.Sprintf(" that meets the policy %q", policy)
	}
	return text
}

// datastores returns the usable ones that any of the site's hosts has.
func (s *site) datastores(ctx context.Context) ([]mo.Datastore, error) {
	var refs []ref
	for i := range s.hosts {
		for _, r := range s.hosts[i].Datastore {
			if !slices.Contains(refs, r) {
				refs = append(refs, r)
			}
		}
	}
	found, err := fetchAll[mo.Datastore](ctx, s.conn, refs, "name", "parent", "summary")
	return slices.DeleteFunc(found, func(d mo.Datastore) bool {
		return !isUsable(&d.Summary) || s.isVMC() && d.Name == vmcManagementDatastore
	}), err
}

// named keeps the datastores of those names, and the members of such datastore clusters.
func (s *site) named(ctx context.Context, candidates []mo.Datastore, names []string) ([]mo.Datastore, error) {
	pods, err := s.readTree(ctx, s.datacenter, kindStoragePod)
	return slices.DeleteFunc(candidates, func(d mo.Datastore) bool {
		return !slices.Contains(names, unescape(d.Name)) && (d.Parent == nil || !slices.Contains(names, pods[*d.Parent].name))
	}), err
}

// compliant keeps the datastores that meet a storage policy, and returns how a disk asks for it.
func (s *site) compliant(
	ctx context.Context, candidates []mo.Datastore, policy string,
) ([]types.BaseVirtualMachineProfileSpec, []mo.Datastore, error) {
	client, err := s.policies(ctx)
	if err != nil {
		return nil, nil, fmt.Errorf("reading storage policies: %w", err)
	}
	id, err := policyID(ctx, client, policy)
	if err != nil || len(candidates) == 0 {
		return nil, nil, err
	}
	var hubs []pbmtypes.PbmPlacementHub
	for i := range candidates {
		hubs = append(hubs, pbmtypes.PbmPlacementHub{HubType: kindDatastore, HubId: candidates[i].Self.Value})
	}
	result, err := client.CheckRequirements(ctx, hubs, nil, []pbmtypes.BasePbmPlacementRequirement{
		&pbmtypes.PbmPlacementCapabilityProfileRequirement{ProfileId: id},
	})
	candidates = slices.DeleteFunc(candidates, func(d mo.Datastore) bool {
		return !slices.ContainsFunc(result.CompatibleDatastores(), func(hub pbmtypes.PbmPlacementHub) bool {
			return hub.HubId == d.Self.Value
		})
	})
	return []types.BaseVirtualMachineProfileSpec{&types.VirtualMachineDefinedProfileSpec{ProfileId: id.UniqueId}}, candidates, err
}

// policies is pbm.NewClient over our own transport.
func (c *conn) policies(ctx context.Context) (*pbm.Client, error) {
	client := c.vim.NewServiceClient(pbm.Path, pbm.Namespace)
	client.Transport = c.vim.Transport
	client.CheckRedirect = c.vim.CheckRedirect
	client.Cookie = c.vim.SessionCookie
	request := &pbmtypes.PbmRetrieveServiceContent{This: pbm.ServiceInstance}
	content, err := pbmmethods.PbmRetrieveServiceContent(ctx, client, request)
	if err != nil {
		return nil, err
	}
	return &pbm.Client{Client: client, ServiceContent: content.Returnval, RoundTripper: client}, nil
}

func policyID(ctx context.Context, client *pbm.Client, name string) (pbmtypes.PbmProfileId, error) {
	resource := pbmtypes.PbmProfileResourceType{ResourceType: string(pbmtypes.PbmProfileResourceTypeEnumSTORAGE)}
	ids, err := client.QueryProfile(ctx, resource, string(pbmtypes.PbmProfileCategoryEnumREQUIREMENT))
	if err != nil {
		return pbmtypes.PbmProfileId{}, err
	}
	profiles, err := client.RetrieveContent(ctx, ids)
	for _, p := range profiles {
		if profile := p.GetPbmProfile(); profile.Name == name || profile.ProfileId.UniqueId == name {
			return profile.ProfileId, nil
		}
	}
	return pbmtypes.PbmProfileId{}, cmp.Or(err, provider.Refusef("there is no storage policy %q", name))
}
