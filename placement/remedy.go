package placement

import (
	"slices"

	"github.com/tagplane/tagplane/inventory"
)

// Remedy is a way to get failed groups placed that keeps every requirement, as
// placing again has shown. It takes all of its parts together.
type Remedy struct {
	// Groups are indexes in Explanation.Groups. Those that were placed stay so.
	Groups      []int
	Respellings []Respelling
	// Unavailable are the accounts, zones and computes to make available.
	Unavailable []inventory.Ref
	// Room is what to free, or for a zone or a project, to raise its limit by.
	Room []Shortfall
	// Zones are where the groups then go.
	Zones []string
}

const (
	maxRemedies = 3
	// maxTroubles is the most failed resources that get remedies of their own.
	maxTroubles = 8
	maxTrials   = 128
	// A trial that changes the inventory indexes it again, so a large fleet gets fewer of those.
	maxReindexed = 300_000
	minReindexes = 3
	// remedySteps is the search's share, if the request brings no budget.
	remedySteps = MaxSteps / 50
)

// Remedies returns the ways to place a request that e explains, if it failed.
// They are for the whole request or, where there is none such, for each failed
// resource. There may be others, since the number of trials is bounded.
func (u *Usage) Remedies(req Request, e *Explanation) []Remedy {
	if e.Placed {
		return nil
	}
	if req.Budget == nil {
		req.Budget = NewBudget(remedySteps)
	}
	left := &allowance{maxTrials, max(maxReindexed/(len(u.index.inventory.Computes)+1), minReindexes)}
	var troubles [][]int
	for n, g := range e.Groups {
		if g.Status != Failed {
			continue
		}
		name := e.Resources[g.Members[0]].ID.Name
		if last := len(troubles) - 1; last >= 0 && e.Resources[e.Groups[troubles[last][0]].Members[0]].ID.Name == name {
			troubles[last] = append(troubles[last], n)
		} else {
			troubles = append(troubles, []int{n})
		}
	}
	remedies := newRemedySearch(u, req, e, slices.Concat(troubles...), left).find()
	if len(remedies) > 0 || len(troubles) == 1 {
		return remedies
	}
	for _, groups := range troubles[:min(len(troubles), maxTroubles)] {
		remedies = append(remedies, newRemedySearch(u, req, e, groups, left).find()...)
	}
	return remedies
}

// remedySearch looks for what lets some failed groups join those that were placed.
type remedySearch struct {
	usage   *Usage
	request Request // without the other failed groups
	project *inventory.Project
	groups  []int
	failed  map[ID]bool
	left    *allowance
}

// allowance is what all the searches for one request may still do.
type allowance struct{ trials, reindexes int }

func newRemedySearch(u *Usage, req Request, e *Explanation, groups []int, left *allowance) *remedySearch {
	s := &remedySearch{usage: u, request: req, project: e.Project, groups: groups, failed: map[ID]bool{}, left: left}
	for _, n := range groups {
		for _, member := range e.Groups[n].Members {
			s.failed[e.Resources[member].ID] = true
		}
	}
	others := map[ID]bool{}
	for i := range e.Resources {
		if r := &e.Resources[i]; r.Status == Failed && !s.failed[r.ID] {
			others[r.ID] = true
		}
	}
	s.request.Resources = slices.DeleteFunc(slices.Clone(req.Resources), func(r Resource) bool { return others[r.ID] })
	return s
}

func (s *remedySearch) find() (remedies []Remedy) {
	if slips := s.usage.index.findSlips(&s.request, s.project); len(slips) > 0 {
		if remedies = s.respell(slips); len(remedies) > 0 {
			return remedies
		}
		// The tag that was meant may be on what is full or unavailable.
		if mended := s.neededRespellings(slips); len(mended) > 0 {
			return s.unblock(mended)
		}
	}
	return s.unblock(nil)
}

// respell tries what each slip most likely means, and then the others in turn.
func (s *remedySearch) respell(slips []slip) (remedies []Remedy) {
	likeliest := likeliest(slips)
	guesses := [][]Respelling{likeliest}
	for i := range slips {
		for _, other := range slips[i].meant[1:] {
			guess := slices.Clone(likeliest)
			guess[i].To = other
			guesses = append(guesses, guess)
		}
	}
	const maxGuesses = 12
	for _, guess := range guesses[:min(len(guesses), maxGuesses)] {
		remedy := Remedy{Respellings: guess}
		result := s.try(remedy, false)
		if result == nil {
			continue
		}
		remedy.Respellings = shrink(guess, func(fewer []Respelling) bool {
			return keep(&result, s.try(Remedy{Respellings: fewer}, false))
		})
		repeats := slices.ContainsFunc(remedies, func(other Remedy) bool {
			return slices.EqualFunc(other.Respellings, remedy.Respellings, func(a, b Respelling) bool { return a.From == b.From && a.To == b.To })
		})
		if !repeats && len(remedies) < maxRemedies {
			remedies = append(remedies, s.proved(remedy, result))
		}
	}
	return remedies
}

func likeliest(slips []slip) []Respelling {
	respellings := make([]Respelling, len(slips))
	for i, slip := range slips {
		respellings[i] = slip.Respelling
		respellings[i].To = slip.meant[0]
	}
	return respellings
}

// neededRespellings returns those without which no room or availability would help.
func (s *remedySearch) neededRespellings(slips []slip) []Respelling {
	all := likeliest(slips)
	for _, closed := range [][]inventory.Ref{nil, s.usage.index.unavailable(s.project)} {
		helps := func(respellings []Respelling) bool {
			return s.try(Remedy{Respellings: respellings, Unavailable: closed}, true) != nil
		}
		if helps(all) && !helps(nil) {
			return shrink(all, helps)
		}
	}
	return nil
}

// unblock returns the remedies that make something available or free room, each
// alone, or failing that, both together.
func (s *remedySearch) unblock(respellings []Respelling) (remedies []Remedy) {
	base := Remedy{Respellings: respellings}
	closed := s.usage.index.unavailable(s.project)
	for left := closed; len(remedies) < maxRemedies-1; {
		remedy, result := s.reopen(base, left, false)
		if result == nil {
			break
		}
		remedies = append(remedies, s.proved(remedy, result))
		last := remedy.Unavailable[len(remedy.Unavailable)-1]
		left = slices.DeleteFunc(slices.Clone(left), func(ref inventory.Ref) bool { return ref == last })
	}
	if remedy, result := s.freeRoom(base); result != nil {
		return append(remedies, s.proved(remedy, result))
	}
	if len(remedies) > 0 {
		return remedies
	}
	if opened, result := s.reopen(base, closed, true); result != nil {
		if remedy, result := s.freeRoom(opened); result != nil {
			return []Remedy{s.proved(remedy, result)}
		}
	}
	return nil
}

// reopen adds to a remedy the fewest of some unavailable objects that it needs.
func (s *remedySearch) reopen(remedy Remedy, closed []inventory.Ref, ignoreRoom bool) (Remedy, *Result) {
	if len(closed) == 0 {
		return remedy, nil
	}
	remedy.Unavailable = closed
	result := s.try(remedy, ignoreRoom)
	if result == nil {
		return remedy, nil
	}
	used := map[inventory.Ref]bool{}
	for i := range result.Resources {
		for ref := range result.Resources[i].Objects() {
			used[ref] = true
		}
	}
	needed := slices.DeleteFunc(slices.Clone(closed), func(ref inventory.Ref) bool { return !used[ref] })
	// A zone needs an available compute, even for a group that takes none.
	remedy.Unavailable = needed
	if len(needed) == 0 || len(needed) < len(closed) && !keep(&result, s.try(remedy, ignoreRoom)) {
		needed = closed
	}
	remedy.Unavailable = shrink(needed, func(fewer []inventory.Ref) bool {
		return keep(&result, s.try(Remedy{Respellings: remedy.Respellings, Unavailable: fewer}, ignoreRoom))
	})
	return remedy, result
}

// try places the request as a remedy's respellings and availability would have
// it. It returns nil if that fails, or if the trials have run out.
func (s *remedySearch) try(remedy Remedy, ignoreRoom bool) *Result {
	usage, req := s.apply(remedy)
	if usage == nil {
		return nil
	}
	req.IgnoreRoom = ignoreRoom
	return s.place(usage, req)
}

func (s *remedySearch) place(usage *Usage, req Request) *Result {
	s.left.trials--
	if result, err := usage.Place(req); err == nil && result.Placed {
		return result
	}
	return nil
}

// apply returns no Usage once the allowance has run out.
func (s *remedySearch) apply(remedy Remedy) (*Usage, Request) {
	req := s.request
	if s.left.trials <= 0 || remedy.changesInventory() && s.left.reindexes <= 0 {
		return nil, req
	}
	if len(remedy.Respellings) > 0 {
		req.Resources = make([]Resource, len(req.Resources))
		for i, r := range s.request.Resources {
			req.Resources[i] = r.Respelt(remedy.Respellings)
		}
	}
	if !remedy.changesInventory() {
		return s.usage, req
	}
	s.left.reindexes--
	return s.usage.On(NewIndex(remedy.applyTo(s.usage.index.inventory, s.project.Name))), req
}

func (r *Remedy) changesInventory() bool {
	return len(r.Unavailable) > 0 || slices.ContainsFunc(r.Respellings, func(s Respelling) bool { return s.InProject })
}

// applyTo returns a copy of inv with the remedy's changes.
func (r *Remedy) applyTo(inv *inventory.Inventory, project string) *inventory.Inventory {
	edited := *inv
	edited.Accounts = slices.Clone(inv.Accounts)
	edited.Zones = slices.Clone(inv.Zones)
	edited.Computes = slices.Clone(inv.Computes)
	edited.Projects = slices.Clone(inv.Projects)
	open := make(map[inventory.Ref]bool, len(r.Unavailable))
	for _, ref := range r.Unavailable {
		open[ref] = true
	}
	for ref, availability := range availabilities(&edited) {
		if open[ref] {
			availability.Available = nil
		}
	}
	constraints := &edited.Project(project).Constraints
	constraints.Compute = respell(constraints.Compute, r.Respellings)
	constraints.Network = respell(constraints.Network, r.Respellings)
	constraints.Storage = respell(constraints.Storage, r.Respellings)
	return &edited
}

func (s *remedySearch) proved(remedy Remedy, result *Result) Remedy {
	remedy.Groups = s.groups
	for i := range result.Resources {
		switch p := &result.Resources[i]; {
		case !s.failed[p.ID]:
		case p.Zone != nil:
			remedy.Zones = append(remedy.Zones, p.Zone.Name)
		case p.KubernetesZone != nil:
			remedy.Zones = append(remedy.Zones, p.KubernetesZone.Name)
		}
	}
	slices.Sort(remedy.Zones)
	remedy.Zones = slices.Compact(remedy.Zones)
	return remedy
}

// keep stores a result that is not nil, and reports whether it did.
func keep(into **Result, result *Result) bool {
	if result != nil {
		*into = result
	}
	return result != nil
}

// shrink leaves out all that it can of a list that is enough, but never all of
// it. Large parts go first, so that a long list takes few trials.
func shrink[T any](list []T, enough func([]T) bool) []T {
	for size := len(list) / 2; size > 0; size /= 2 {
		for to := len(list); to > 0; to -= size {
			fewer := slices.Concat(list[:max(to-size, 0)], list[to:])
			if len(fewer) > 0 && enough(fewer) {
				list = fewer
			}
		}
	}
	return list
}
