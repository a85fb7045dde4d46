// Package reconcile keeps the tags of live resources as an owner wants them,
// and touches nothing that is not the owner's.
//
// A Goal says what is wanted. Planning compares it with the clouds and with a
// Ledger of earlier writes, and changes nothing. Applying carries a Plan out as
// a Run, and undoing is planning a run's reverse.
package reconcile

import (
	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/inventory"
)

// Goal is what one owner wants: a rules file, or a Gardener Shoot.
type Goal interface {
	// Owner is the name that the ledger records the writes under.
	Owner() string

	// Targets says what to list.
	Targets() []Target

	// Judge returns the judge of an account's resources, having seen them all.
	// They include whatever the owner has written to before, even outside the
	// targets; where the judge wants nothing, those writes are taken back.
	Judge(account inventory.Account, resources []provider.Resource) Judge

	// Idle warns of the parts of the goal that a plan found nothing for. If
	// that cannot be right, it adds a failure to the plan instead.
	Idle(plan *Plan) diag.List
}

// Target is a listing in one account.
type Target struct {
	Account string
	Query   provider.Query
}

// Judge says what is wanted of a resource. It is given the tags as they were
// before this owner's writes. An error is the goal's fault, and ends the planning.
type Judge func(provider.Resource) (Want, error)

// Want is what a goal wants of one resource.
type Want struct {
	// Demands has at most one entry for a key.
	Demands []Demand
	// Rules names what selects the resource, for the plan to count.
	Rules []string
	// Skip, if set, is why the resource is left entirely alone; the plan shows it.
	Skip string
	// Reads names the keys that the judgement rests on. If one of them changes
	// after planning, the resource is not written to.
	Reads []string
	// Outright gives the owner the keys that it demands. A value that is right
	// already becomes its own, and a key that is no longer demanded is removed,
	// whatever it held before.
	Outright bool
}

// Demand is what is wanted of one key, in the cloud's dialect.
type Demand struct {
	Key string
	// Values is sorted, each as Dialect.FoldValue gives it. Without any, the key is to be removed.
	Values []string
	// Overwrite allows changing a value that the owner did not write.
	Overwrite bool
	// Rule names what asks for this, for the plan to show.
	Rule string
	// Forbidden, if set, is why the key must stay as it is on this resource.
	Forbidden string
}
