// Package expectations reads a file of claims about where machines can go, and
// says which machines each claim is about. Package proof checks them.
package expectations

import (
	"iter"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// Version is the version of the format.
const Version = 1

// Limit is the greatest size of a file.
var Limit = source.Limit{Kind: "an expectations file", MiB: 4}

// Expectation is one or more claims about the machines that For chooses.
type Expectation struct {
	Name        string
	Description string
	Pos         diag.Pos
	For         Selector

	Always Always
	// Apart and Placed are nil if they are not claimed.
	Apart  *Apart
	Placed *bool
}

// Always is what every possible place of a machine must meet. All of it is hard.
type Always struct{ Compute, Storage, Network tag.Constraints }

// IsZero reports whether nothing is claimed.
func (a Always) IsZero() bool { return len(a.Compute)+len(a.Storage)+len(a.Network) == 0 }

// All yields the classes that have constraints, with those constraints.
func (a Always) All() iter.Seq2[placement.Class, tag.Constraints] {
	return func(yield func(placement.Class, tag.Constraints) bool) {
		_ = (len(a.Compute) == 0 || yield(placement.OnCompute, a.Compute)) &&
			(len(a.Storage) == 0 || yield(placement.OnStorage, a.Storage)) &&
			(len(a.Network) == 0 || yield(placement.OnNetwork, a.Network))
	}
}

// Apart keeps the chosen machines of one deployment from sharing a compute, or a value of the key By.
type Apart struct {
	// By is empty if only the computes must differ.
	By  string
	Pos diag.Pos
}

// Constraint returns the constraint that separates the machines of a group in the same way.
func (a *Apart) Constraint(group string) tag.Constraint {
	return tag.Constraint{Form: tag.Apart, Tag: tag.Tag{Key: a.By}, Group: group, Pos: a.Pos}
}
