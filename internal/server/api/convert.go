package api

import (
	"cmp"
	"net/netip"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server/deploy"
	"github.com/tagplane/tagplane/internal/server/deployment"
)

// The engine's types are copied field by field, so that changing one does not change the API.

func summary(d *deploy.Deployment, err error) (*apitypes.Deployment, error) {
	if err != nil {
		return nil, err
	}
	return summaryOf(d), nil
}

func summaryOf(d *deploy.Deployment) *apitypes.Deployment {
	return &apitypes.Deployment{
		ID: d.ID, Name: d.Name, Project: d.Project, Status: apitypes.Status(d.Status), Settled: d.Status.Settled(),
		Requester: d.Requester, Template: d.Template, ReserveOnly: d.ReserveOnly, Revision: d.Revision,
		CreatedAt: d.CreatedAt, UpdatedAt: d.UpdatedAt, ExpiresAt: d.ExpiresAt, DeleteAt: d.DeleteAt,
		Cause: d.Cause, Problem: d.Problem, Blocked: d.Blocked, RetryAt: d.RetryAt, Outputs: d.Outputs, Notes: d.Notes,
	}
}

func detail(d *deploy.Detail, err error) (*apitypes.Detail, error) {
	if err != nil {
		return nil, err
	}
	shown := &apitypes.Detail{Deployment: *summaryOf(&d.Deployment), Placement: d.Placement, Resources: []apitypes.Resource{}}
	for _, r := range d.Resources {
		shown.Resources = append(shown.Resources, resourceOf(r))
	}
	return shown, nil
}

func resourceOf(r deployment.Resource) apitypes.Resource {
	shown := apitypes.Resource{
		Name: r.Name, Type: string(r.Type), Stage: string(r.Stage), Zone: r.Zone, Compute: r.Compute, Datastore: r.Datastore,
		CloudName: r.Handle.Name, CloudID: r.Handle.CloudID, Cloud: r.Cloud.ID, Gone: r.Gone, Suspended: r.Suspended,
		StandardTags: r.Tags.Standard, CloudTags: r.Tags.Cloud, NSXTags: r.Tags.NSX,
	}
	for _, t := range r.Tags.Metadata {
		shown.MetadataTags = append(shown.MetadataTags, t.Tag)
	}
	for i, nic := range r.Interfaces {
		address := nic.Address
		public := netip.Addr{}
		if r.Machine != nil && i < len(r.Machine.Interfaces) {
			address = cmp.Or(address, r.Machine.Interfaces[i].Address)
			public = r.Machine.Interfaces[i].PublicAddress
		}
		shown.Interfaces = append(shown.Interfaces,
			apitypes.Interface{Network: nic.Network, Address: address, PublicAddress: public, Static: nic.Address.IsValid()})
	}
	return shown
}
