// Package ipam hands out the static addresses of networks.
package ipam

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/tagplane/tagplane/inventory"
)

// ErrTaken marks an address, or all of a network's, as held by others.
var ErrTaken = errors.New("taken")

// Pool is the addresses held in one network. The zero value holds none.
type Pool struct {
	held map[netip.Addr]struct{}
	// full maps a range to an address below which none of it is free, so that
	// filling a range is not quadratic.
	full map[inventory.IPRange]netip.Addr
}

// Hold marks an address as held.
func (p *Pool) Hold(address netip.Addr) {
	if p.held == nil {
		p.held = map[netip.Addr]struct{}{}
	}
	p.held[address] = struct{}{}
}

// Free undoes Hold.
func (p *Pool) Free(address netip.Addr) {
	delete(p.held, address)
	for r, limit := range p.full {
		if within(r, address) && address.Less(limit) {
			p.full[r] = address
		}
	}
}

// Take holds the given address, unless it may not be handed out or is taken.
func (p *Pool) Take(network *inventory.Network, address netip.Addr) error {
	if err := Check(network, address); err != nil {
		return err
	}
	if _, held := p.held[address]; held {
		return fmt.Errorf("the address %s of network %q is %w", address, network.Name, ErrTaken)
	}
	p.Hold(address)
	return nil
}

// TakeNext holds the lowest free address of the first range that has one.
func (p *Pool) TakeNext(network *inventory.Network) (netip.Addr, error) {
	if p.full == nil {
		p.full = map[inventory.IPRange]netip.Addr{}
	}
	for _, r := range network.IPRanges {
		address, searched := p.full[r]
		if !searched {
			address = r.From
		}
		for ; address.IsValid() && within(r, address); address = address.Next() {
			p.full[r] = address
			if _, held := p.held[address]; !held && role(network, address) == "" {
				p.Hold(address)
				return address, nil
			}
		}
	}
	return netip.Addr{}, fmt.Errorf("every address in the ipRanges of network %q is %w", network.Name, ErrTaken)
}

// Check refuses an address that no machine on the network may ask for.
func Check(network *inventory.Network, address netip.Addr) error {
	inRange := func(r inventory.IPRange) bool { return within(r, address) }
	switch role := role(network, address); {
	case role != "":
		return fmt.Errorf("%s is %s of network %q", address, role, network.Name)
	case network.CIDR.IsValid() && !network.CIDR.Contains(address):
		return fmt.Errorf("%s is outside network %q, which is %s", address, network.Name, network.CIDR)
	case len(network.IPRanges) > 0 && !slices.ContainsFunc(network.IPRanges, inRange):
		return fmt.Errorf("%s is outside the ipRanges of network %q", address, network.Name)
	}
	return nil
}

func within(r inventory.IPRange, address netip.Addr) bool {
	return !address.Less(r.From) && !r.To.Less(address)
}

// role says what the network itself uses an address for, if anything.
func role(network *inventory.Network, address netip.Addr) string {
	cidr := network.CIDR
	// A /31 or /32 has no address of its own and none for broadcasts.
	hasEnds := cidr.Contains(address) && address.BitLen()-cidr.Bits() > 1
	switch {
	case address == network.Gateway:
		return "the gateway"
	case slices.Contains(network.DNS, address):
		return "a DNS server"
	case hasEnds && address == cidr.Masked().Addr():
		return "the base address"
	case hasEnds && address.Is4() && !cidr.Contains(address.Next()):
		return "the broadcast address"
	}
	return ""
}
