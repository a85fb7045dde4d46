package service

import (
	"github.com/tagplane/tagplane/internal/server/estate"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
)

// Select returns the part of the estate that a query finds, with its present use.
func (e *Estate) Select(q estate.Query) *estate.Selection {
	var used []inventory.Use
	e.View(func(usage *placement.Usage) { used = usage.OnComputes() })
	// The estate's computes are some of the state's, in the same order.
	shown := e.Inventory.Computes
	kept := 0
	for i, all := 0, e.state.Inventory().Computes; kept < len(shown); i++ {
		if all[i].Name == shown[kept].Name && all[i].Region == shown[kept].Region {
			used[kept] = used[i]
			kept++
		}
	}
	return estate.New(e.Inventory, e.Members()).Select(q, used[:kept])
}
