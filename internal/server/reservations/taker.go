package reservations

import (
	"fmt"

	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/placement"
)

// Taker takes room for one entry, from a state that nobody else is changing.
type Taker struct {
	*State
	holding Holding
}

// Take takes the room and the addresses of a decision, once. If another has
// taken any since, it takes nothing, and the error wraps placement.ErrTaken.
func (t *Taker) Take(d *engine.Decision) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	holding := Holding{Claims: d.Result.Claims, Uses: usedBy(d.Result)}
	for _, address := range d.Addresses {
		a := Address{address.Network.Region, address.Network.Name, address.Addr}
		if t.addresses.Has(a.network(), a.Address) {
			return fmt.Errorf("the address %s: %w", a.Address, placement.ErrTaken)
		}
		holding.Addresses = append(holding.Addresses, a)
	}
	if err := t.usage.Commit(holding.Claims); err != nil {
		return err
	}
	for _, a := range holding.Addresses {
		t.addresses.Hold(a.network(), a.Address)
	}
	t.holding = holding
	return nil
}

func (t *Taker) giveBack() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.release(t.holding)
}
