package deploy

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/engine/ipam"
	"github.com/tagplane/tagplane/internal/server/reservations"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// addressRequest is an interface's need for a static address.
type addressRequest struct {
	of      *resource
	entry   int
	network *inventory.Network
	// wanted is not valid if any will do.
	wanted netip.Addr
	pos    diag.Pos
}

func (w addressRequest) grant(address netip.Addr) {
	at := slices.IndexFunc(w.of.Interfaces, func(nic Interface) bool { return nic.Entry == w.entry })
	w.of.Interfaces[at].Address = address
}

// planInterfaces connects a machine to the networks that were chosen.
func (p *plan) planInterfaces(r *resource, in *template.Instance, placed *placement.Placement, tags []tag.Set) {
	written := in.InterfaceProperties()
	device := make([]int64, len(in.Interfaces))
	for i, entry := range in.Interfaces {
		nic := Interface{Entry: i, Tags: tags[i]}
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
				nic.Public = instanceOf(p.outcome.Evaluation, entry.Network).NetworkType == placement.NetworkPublic
			}
			p.planAddress(addressRequest{of: r, entry: i, network: network, pos: entry.Pos}, written[i], placed.Account)
		}
		r.Interfaces = append(r.Interfaces, nic)
	}
	slices.SortStableFunc(r.Interfaces, func(a, b Interface) int { return cmp.Compare(device[a.Entry], device[b.Entry]) })
	if placed.Network != nil && len(r.Interfaces) == 0 {
		r.Interfaces = []Interface{{Network: placed.Network.Name}}
	}
	for _, nic := range r.Interfaces {
		r.Footprint.Networks = append(r.Footprint.Networks, nic.Network)
	}
	if r.hasSecurityGroups() && onVSphere(placed.Account) && r.NSX == "" {
		p.cannotf(in.Pos, "%s cannot join security groups: the account %q has no nsx", in.ID, placed.Account.Name)
	}
}

func (p *plan) planAddress(wish addressRequest, written *source.Node, account *inventory.Account) {
	assignment, address := strings.ToLower(written.Get("assignment").Scalar()), strings.TrimSpace(written.Get("address").Scalar())
	name := wish.of.Name
	switch {
	case assignment == "dynamic" || assignment == "" && address == "":
	case assignment != "static" && assignment != "":
		p.invalid.Errorf(wish.pos, "the assignment of an interface of %s is static or dynamic, not %q", name, assignment)
	case address != "":
		var err error
		if wish.wanted, err = netip.ParseAddr(address); err != nil || wish.wanted.Zone() != "" {
			p.invalid.Errorf(wish.pos, "the address of an interface of %s must be an IP address that is known "+
				"before provisioning and not secret, not %q", name, address)
		} else if err := ipam.Check(wish.network, wish.wanted); err != nil {
			p.refusals.Errorf(wish.pos, "%s: %v", name, err)
		}
		p.wishes = append(p.wishes, wish)
	case len(wish.network.IPRanges) > 0:
		p.wishes = append(p.wishes, wish)
	// A public cloud's own choice of address lasts as long as the machine.
	case onVSphere(account):
		p.cannotf(wish.pos, "%s asks for a static address, and the network %q has no ipRanges to take one from",
			name, wish.network.Name)
	}
}

func onVSphere(account *inventory.Account) bool {
	return account.Type == inventory.VSphere || account.Type == inventory.VMC
}

// takeAddresses grants the wishes, those for a particular address first.
func (p *plan) takeAddresses(t *reservations.Taker) error {
	for _, particular := range []bool{true, false} {
		for _, wish := range p.wishes {
			if wish.wanted.IsValid() != particular {
				continue
			}
			address, err := t.Address(wish.network, wish.wanted)
			if err != nil {
				return apitypes.Conflict.Wrap(diag.Errorf(wish.pos, "%s: %v", wish.of.Name, err))
			}
			wish.grant(address)
		}
	}
	return nil
}
