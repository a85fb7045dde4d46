package reservations

import (
	"net/netip"

	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
)

// Taker takes room for one entry, from a state that nobody else is changing.
type Taker struct {
	*State
	holding Holding
}

// Room takes what a placed request claims, once. The error wraps placement.ErrTaken.
func (t *Taker) Room(result *placement.Result) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if err := t.usage.Commit(result.Claims); err != nil {
		return err
	}
	t.holding.Claims, t.holding.Uses = result.Claims, usedBy(result)
	return nil
}

// Address takes the wanted static address or, if that is not valid, the next
// free one. If others hold it, the error wraps ipam.ErrTaken.
func (t *Taker) Address(network *inventory.Network, wanted netip.Addr) (_ netip.Addr, err error) {
	pool := t.pool(network.Region, network.Name)
	if wanted.IsValid() {
		err = pool.Take(network, wanted)
	} else {
		wanted, err = pool.TakeNext(network)
	}
	if err != nil {
		return netip.Addr{}, err
	}
	t.holding.Addresses = append(t.holding.Addresses, Address{network.Region, network.Name, wanted})
	return wanted, nil
}

func (t *Taker) giveBack() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.release(t.holding)
}
