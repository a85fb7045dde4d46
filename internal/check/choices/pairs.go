package choices

import "github.com/tagplane/tagplane/inventory"

// Pairs remembers the last result of Planner.Pair, which most projects share.
type Pairs struct {
	other, paired *Plan
	own           []Case
}

// Of is p.Pair.
func (ps *Pairs) Of(p *Planner, other *Plan, project *inventory.Project) (paired *Plan, own []Case) {
	if other != ps.other || ps.paired.perProject {
		ps.other = other
		ps.paired, ps.own = p.Pair(other, project)
	}
	return ps.paired, ps.own
}
