package inventory

import (
	"cmp"
	"fmt"
	"iter"
)

// Ref names an object. Region is empty for a kind whose names are unique without it.
type Ref struct {
	Kind   Kind   `json:"kind"`
	Region Region `json:"region,omitempty"`
	Name   string `json:"name"`
}

// String returns words such as `compute "gold-1" of vc/dc1`.
func (r Ref) String() string {
	if r.Region == "" {
		return fmt.Sprintf("%s %q", r.Kind.Noun(), r.Name)
	}
	return fmt.Sprintf("%s %q of %s", r.Kind.Noun(), r.Name, r.Region)
}

// Compare orders references by kind, region and name.
func (r Ref) Compare(other Ref) int {
	return cmp.Or(cmp.Compare(r.Kind, other.Kind), cmp.Compare(r.Region, other.Region), cmp.Compare(r.Name, other.Name))
}

// ObjectName returns Name, for code that takes objects of any kind.
func (m Meta) ObjectName() string { return m.Name }

// Count returns the number of objects of a kind.
func (inv *Inventory) Count(kind Kind) int { return inv.list(kind).Len() }

// Refs yields every object, kind by kind.
func (inv *Inventory) Refs() iter.Seq[Ref] {
	return func(yield func(Ref) bool) {
		for _, kind := range Kind("").Choices() {
			for _, object := range inv.list(kind).Seq2() {
				if id := identify(kind, object); !yield(Ref{kind, id.region, id.name}) {
					return
				}
			}
		}
	}
}
