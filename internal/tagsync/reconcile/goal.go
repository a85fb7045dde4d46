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
	"github.com/tagplane/tagplane/tag"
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

// Guard is a Goal with rules, which a slip can keep from selecting anything.
type Guard interface {
	// EmptyRule names a rule that selects nothing in a plan and that may have
	// written a claim, or is empty. Such a claim is not taken back.
	EmptyRule(selected map[string]int, account inventory.Account, claim Claim) string
}

// Target is a listing in one account.
type Target struct {
	Account string
	Query   provider.Query
	// Machines and Containers ask for those fields of each Subject.
	Machines, Containers bool
}

// Judge says what is wanted of a resource. An error is the goal's fault, and ends the planning.
type Judge func(*Subject) (Want, error)

// Subject is a resource to judge. Its Tags are as they were before this owner's writes.
type Subject struct {
	provider.Resource
	// Live are its tags now, and Underlying what would be left of them if the
	// owner took everything back. Unlike Tags, that lacks what rules have removed.
	Live, Underlying tag.Set

	// Machine is the machine that a disk, an interface or an address is attached to.
	Machine *Subject
	// ContainerTags are those of its Containers.
	ContainerTags []tag.Set
	// MachineErr and ContainerErr say why those could not be read.
	MachineErr, ContainerErr error
	// Outside is set for a machine that the plan does not cover.
	Outside bool
}

// NewSubject returns a resource that the owner has not written to.
func NewSubject(r provider.Resource) *Subject {
	return &Subject{Resource: r, Live: r.Tags, Underlying: r.Tags}
}

// Want is what a goal wants of one resource.
type Want struct {
	// Demands has at most one entry for a key.
	Demands []Demand
	// Rules names what selects the resource, for the plan to count.
	Rules []string
	// Skip, if set, is why the resource is left entirely alone; the plan shows it.
	Skip string
	// Unchecked, if set, is why it could not be judged. It is left alone, as a failure.
	Unchecked string
	// Conflicts are what the goal itself finds it cannot do. They need no Ref.
	Conflicts []Finding
	// Warnings and Notes go in the plan, each once.
	Warnings, Notes []string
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
	// Fallback is set for a value that is wanted only for lack of another.
	Fallback bool

	// Stays is set for a renamed tag. Its value was the resource's own all along,
	// so the owner does not claim it, and never takes it back.
	Stays bool
	// Replaces, if set, is a renamed value that this one overwrites in the same write.
	Replaces []string
	// MovesTo makes a removal wait for the demands on these keys to be met.
	MovesTo []string
}
