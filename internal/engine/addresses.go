package engine

import (
	"cmp"
	"errors"
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/engine/ipam"
	"github.com/tagplane/tagplane/internal/template"
)

// addressRequest is an interface's need for a static address.
type addressRequest struct {
	*template.Interface
	// machine and network are indexes of instances, and entry that of the interface.
	machine, entry, network int
}

func (in *Instances) requestAddresses(machine int) {
	instance := &in.Evaluation.Instances[machine]
	for entry := range instance.Interfaces {
		nic := &instance.Interfaces[entry]
		if !nic.Static || nic.Network.Name == "" {
			continue
		}
		if why := nic.AddressUnknown; why != nil {
			problem := diag.Warningf(nic.Pos, "the static address of %s was not checked: it needs %s", instance.ID.Name, why)
			in.unchecked = appendNew(in.unchecked, Unchecked{problem.WithCode(UnknownAddress), Addressing, instance.ID.Name})
		} else if network := in.IndexOf(nic.Network); network >= 0 {
			in.addresses = append(in.addresses, addressRequest{nic, machine, entry, network})
		}
	}
}

// address hands out the static addresses, those that are asked for by name first.
func (d *Decision) address(held ipam.Held) {
	draft := ipam.Draft{Held: held}
	for _, named := range []bool{true, false} {
		for _, request := range d.Request.addresses {
			network := d.Result.Resources[request.network].Network
			// Without ranges, the cloud or another tool chooses the address.
			if request.Address.IsValid() != named || network == nil || !named && len(network.IPRanges) == 0 {
				continue
			}
			address, err := draft.Take(network, request.Address)
			if err == nil {
				d.Addresses = append(d.Addresses, Address{request.machine, request.entry, network, address})
				continue
			}
			code, machine := BadAddress, d.Request.Resources[request.machine].ID.Name
			if errors.Is(err, ipam.ErrTaken) {
				code = AddressTaken
			}
			d.note(Addressing, machine, diag.Errorf(request.Pos, "%s: %v", machine, err).WithCode(code))
		}
	}
	slices.SortFunc(d.Addresses, func(a, b Address) int { return cmp.Or(a.Machine-b.Machine, a.Interface-b.Interface) })
}
