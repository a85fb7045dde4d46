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

// Network names one.
type Network struct {
	Region inventory.Region
	Name   string
}

// Held is the addresses that are held in each network, as sorted runs, so that
// finding a free one does not walk over the others. Nil holds none.
type Held map[Network][]inventory.IPRange

// Clone returns a copy that changes on its own.
func (h Held) Clone() Held {
	clone := make(Held, len(h))
	for network, runs := range h {
		clone[network] = slices.Clone(runs)
	}
	return clone
}

// find returns the index of the run that has an address, or of the next run.
func (h Held) find(network Network, address netip.Addr) (at int, held bool) {
	return slices.BinarySearchFunc(h[network], address, func(run inventory.IPRange, address netip.Addr) int {
		if within(run, address) {
			return 0
		}
		return run.From.Compare(address)
	})
}

// Has reports whether an address is held.
func (h Held) Has(network Network, address netip.Addr) bool {
	_, held := h.find(network, address)
	return held
}

// Hold marks an address as held.
func (h Held) Hold(network Network, address netip.Addr) {
	from, held := h.find(network, address)
	if held {
		return
	}
	runs := h[network]
	joined := inventory.IPRange{From: address, To: address}
	to := from
	if to < len(runs) && runs[to].From.Prev() == address {
		joined.To = runs[to].To
		to++
	}
	if from > 0 && runs[from-1].To.Next() == address {
		from--
		joined.From = runs[from].From
	}
	h[network] = slices.Replace(runs, from, to, joined)
}

// Free undoes Hold.
func (h Held) Free(network Network, address netip.Addr) {
	at, held := h.find(network, address)
	if !held {
		return
	}
	run := h[network][at]
	var rest []inventory.IPRange
	if run.From != address {
		rest = append(rest, inventory.IPRange{From: run.From, To: address.Prev()})
	}
	if run.To != address {
		rest = append(rest, inventory.IPRange{From: address.Next(), To: run.To})
	}
	h[network] = slices.Replace(h[network], at, at+1, rest...)
}

// Draft hands out addresses beside those that are held, which it does not change.
type Draft struct {
	Held Held

	taken Held
}

// Take takes the wanted address or, if that is not valid, the lowest free one of
// the first range that has one.
func (d *Draft) Take(network *inventory.Network, wanted netip.Addr) (netip.Addr, error) {
	key := Network{network.Region, network.Name}
	if !wanted.IsValid() {
		if wanted = d.next(key, network); !wanted.IsValid() {
			return wanted, fmt.Errorf("every address in the ipRanges of network %q is %w", network.Name, ErrTaken)
		}
	} else if err := Check(network, wanted); err != nil {
		return netip.Addr{}, err
	} else if d.Held.Has(key, wanted) || d.taken.Has(key, wanted) {
		return netip.Addr{}, fmt.Errorf("the address %s of network %q is %w", wanted, network.Name, ErrTaken)
	}
	if d.taken == nil {
		d.taken = Held{}
	}
	d.taken.Hold(key, wanted)
	return wanted, nil
}

func (d *Draft) next(key Network, network *inventory.Network) netip.Addr {
	for _, r := range network.IPRanges {
		for address := r.From; address.IsValid() && within(r, address); address = address.Next() {
			if at, held := d.Held.find(key, address); held {
				address = d.Held[key][at].To
			} else if at, held := d.taken.find(key, address); held {
				address = d.taken[key][at].To
			} else if role(network, address) == "" {
				return address
			}
		}
	}
	return netip.Addr{}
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
