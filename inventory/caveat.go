package inventory

import "slices"

// Caveat is something in Aria that can change a placement, and that tagplane
// does not simulate. Each answer that it could change names it.
type Caveat struct {
	// Reason says what it is and what it can do, as a sentence without a full stop.
	Reason string `json:"reason"`
	Effect Effect `json:"effect"`
	// Projects and Zones narrow it to the requests of these projects, and to
	// projects that have one of these zones. Empty means all.
	Projects []string `json:"projects,omitempty"`
	Zones    []string `json:"zones,omitempty"`
}

// Effect is the most that a caveat can do to a placement.
type Effect string

// The effects.
const (
	// EffectMoves can put a machine where its constraints would not, so no proof holds.
	EffectMoves Effect = "moves"
	// EffectRanks chooses another of the possible places.
	EffectRanks Effect = "ranks"
	// EffectRefuses fails a request that has a place.
	EffectRefuses Effect = "refuses"
)

// Choices lists the effects.
func (Effect) Choices() []Effect { return []Effect{EffectMoves, EffectRanks, EffectRefuses} }

// CaveatsOf returns the caveats that bear on a project's requests.
func (inv *Inventory) CaveatsOf(project *Project) []Caveat {
	var found []Caveat
	for _, c := range inv.Caveats {
		inZone := func(z ProjectZone) bool { return slices.Contains(c.Zones, z.Name) }
		if (len(c.Projects) == 0 || slices.Contains(c.Projects, project.Name)) && (len(c.Zones) == 0 || slices.ContainsFunc(project.Zones, inZone)) {
			found = append(found, c)
		}
	}
	return found
}
