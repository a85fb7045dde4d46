package deploy

import (
	"cmp"
	"slices"

	"github.com/tagplane/tagplane/internal/server/deployment"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// planInterfaces connects a machine to the networks that were chosen.
func (p *plan) planInterfaces(r *deployment.Resource, machine int, tags []tag.Set) {
	evaluation := p.decision.Request.Evaluation
	in := &evaluation.Instances[machine]
	placed := &p.decision.Result.Resources[machine]
	written := in.InterfaceProperties()
	device := make([]int64, len(in.Interfaces))
	for i, entry := range in.Interfaces {
		nic := deployment.Interface{Entry: i, Tags: tags[i]}
		nic.Public = p.flag(in, written[i], "assignPublicIpAddress")
		if index, ok := written[i].Get("deviceIndex").Int(); ok {
			device[i] = index
		} else {
			device[i] = int64(i)
		}
		for _, id := range entry.SecurityGroups {
			if group := p.placementOf(id).SecurityGroup; group != nil {
				nic.SecurityGroups = append(nic.SecurityGroups, group.Name)
			}
		}
		if entry.Network.Name == "" {
			p.cannotf(entry.Pos, "an interface of %s names no network of the template; write ${resource.NAME.id}", in.ID)
		} else if network := p.placementOf(entry.Network).Network; network != nil {
			nic.Network = network.Name
			if written[i].Get("assignPublicIpAddress").IsNull() && !onVSphere(placed.Account) {
				nic.Public = evaluation.Instances[p.decision.Request.IndexOf(entry.Network)].NetworkType == placement.NetworkPublic
			}
			// A public cloud's own choice of address lasts as long as the machine.
			if entry.Static && !entry.Address.IsValid() && len(network.IPRanges) == 0 && onVSphere(placed.Account) {
				p.cannotf(entry.Pos, "%s asks for a static address, and the network %q has no ipRanges to take one from", r.Name, network.Name)
			}
		}
		r.Interfaces = append(r.Interfaces, nic)
	}
	for _, address := range p.decision.AddressesOf(machine) {
		r.Interfaces[address.Interface].Address = address.Addr
	}
	slices.SortStableFunc(r.Interfaces, func(a, b deployment.Interface) int { return cmp.Compare(device[a.Entry], device[b.Entry]) })
	if placed.Network != nil && len(r.Interfaces) == 0 {
		r.Interfaces = []deployment.Interface{{Network: placed.Network.Name}}
	}
	for _, nic := range r.Interfaces {
		r.Footprint.Networks = append(r.Footprint.Networks, nic.Network)
	}
	if r.HasSecurityGroups() && onVSphere(placed.Account) && r.NSX == "" {
		p.cannotf(in.Pos, "%s cannot join security groups: the account %q has no nsx", in.ID, placed.Account.Name)
	}
}

func onVSphere(account *inventory.Account) bool {
	return account.Type == inventory.VSphere || account.Type == inventory.VMC
}
