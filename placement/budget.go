package placement

import "github.com/tagplane/tagplane/internal/base/packing"

// MaxSteps bounds the search for one request. A step is about as much work as
// trying one machine on one compute.
const MaxSteps = 200_000_000

// Budget is a number of search steps that several requests share, such as the
// trials that prove fixes. It is not safe for concurrent use.
type Budget struct{ steps packing.Budget }

// NewBudget returns a budget of so many steps. First choices take none.
func NewBudget(steps int64) *Budget { return &Budget{packing.Budget{Steps: steps}} }

// Left returns the number of steps that have not been taken.
func (b *Budget) Left() int64 { return max(b.steps.Steps, 0) }
