package engine

import (
	"cmp"
	"errors"
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/engine/ipam"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
)

// addressRequest is an interface's need for a static address.
type addressRequest struct {
	*template.Interface
	// machine and network are indexes of instances, and entry that of the interface.
	machine, entry, network int
}

// namedFirst orders requests so that one for any address does not take another's.
func namedFirst(a, b addressRequest) int { return b.Address.BitLen() - a.Address.BitLen() }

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

// address hands out the static addresses.
func (d *Decision) address(held ipam.Held) {
	draft := ipam.Draft{Held: held}
	for _, request := range d.Request.addresses {
		network := d.Result.Resources[request.network].Network
		if request.isLeftTo(network) {
			continue
		}
		address, err := draft.Take(network, request.Address)
		if err == nil {
			d.Addresses = append(d.Addresses, Address{request.machine, request.entry, network, address})
			continue
		}
		code := BadAddress
		machine := d.Request.Resources[request.machine].ID.Name
		if errors.Is(err, ipam.ErrTaken) {
			code = AddressTaken
		}
		d.note(Addressing, machine, diag.Errorf(request.Pos, "%s: %v", machine, err).WithCode(code))
	}
	slices.SortFunc(d.Addresses, func(a, b Address) int { return cmp.Or(a.Machine-b.Machine, a.Interface-b.Interface) })
}

// admits returns the rule that a network must have the addresses that are asked of it.
func (in *Instances) admits(held ipam.Held) func(placement.ID, *inventory.Network) bool {
	return func(id placement.ID, network *inventory.Network) bool {
		draft := ipam.Draft{Held: held}
		return !slices.ContainsFunc(in.addresses, func(request addressRequest) bool {
			if request.Network != id || request.isLeftTo(network) {
				return false
			}
			_, err := draft.Take(network, request.Address)
			return err != nil
		})
	}
}

// isLeftTo reports whether the cloud or another tool chooses the address, as on a
// network that has no ranges, or is made on demand and so is nil.
func (r addressRequest) isLeftTo(network *inventory.Network) bool {
	return network == nil || !r.Address.IsValid() && len(network.IPRanges) == 0
}
