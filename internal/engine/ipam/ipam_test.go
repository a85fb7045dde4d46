package ipam

import (
	"errors"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tagplane/tagplane/internal/testkit"
	"github.com/tagplane/tagplane/inventory"
)

func host(n byte) netip.Addr { return netip.AddrFrom4([4]byte{10, 0, 0, n}) }

func network() *inventory.Network {
	return &inventory.Network{
		CIDR: netip.MustParsePrefix("10.0.0.0/28"), Gateway: host(1), DNS: []netip.Addr{host(3)},
		IPRanges: []inventory.IPRange{{From: host(0), To: host(5)}, {From: host(13), To: host(15)}},
	}
}

func TestTheLowestFreeAddressIsHandedOut(t *testing.T) {
	usable := []netip.Addr{host(2), host(4), host(5), host(13), host(14)}
	testkit.Check(t, func(t *rapid.T) {
		pool := Held{}
		take := func(wanted netip.Addr) (netip.Addr, error) {
			draft := Draft{Held: pool}
			got, err := draft.Take(network(), wanted)
			if err == nil {
				if again, _ := draft.Take(network(), wanted); again == got {
					t.Fatalf("a draft gave %v twice", got)
				}
				pool.Hold(Network{}, got)
			}
			return got, err
		}
		held := map[netip.Addr]bool{}
		t.Repeat(map[string]func(*rapid.T){
			"next": func(t *rapid.T) {
				got, err := take(netip.Addr{})
				first := slices.IndexFunc(usable, func(a netip.Addr) bool { return !held[a] })
				if first < 0 && !errors.Is(err, ErrTaken) || first >= 0 && got != usable[first] {
					t.Fatalf("got %v, %v while holding %v", got, err, held)
				}
				held[got] = true
			},
			"take": func(t *rapid.T) {
				address := rapid.SampledFrom(usable).Draw(t, "address")
				if _, err := take(address); errors.Is(err, ErrTaken) != held[address] {
					t.Fatalf("got %v while holding %v", err, held)
				}
				held[address] = true
			},
			"free": func(t *rapid.T) {
				address := rapid.SampledFrom(usable).Draw(t, "address")
				pool.Free(Network{}, address)
				delete(held, address)
			},
		})
	})
}

func TestAddressesThatNoMachineMayAskFor(t *testing.T) {
	for n, want := range map[byte]string{
		0: "base address", 1: "gateway", 3: "DNS server", 8: "outside the ipRanges", 15: "broadcast", 16: "outside network",
	} {
		if err := Check(network(), host(n)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %q", host(n), err, want)
		}
	}
}
