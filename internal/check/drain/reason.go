package drain

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/tagplane/tagplane/internal/base/packing"
	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/report"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

func isSoft(c tag.Constraint) bool { return c.Soft }

// whyStuck names the first rule that leaves a mover no compute.
func (a *attempt) whyStuck(m *mover) string {
	var seats, matching []*seat
	for i, s := range m.seats {
		if a.drained[s.compute] {
			continue
		}
		seats = append(seats, s)
		if _, ok := m.penalty(i); ok {
			matching = append(matching, s)
		}
	}
	switch {
	case len(seats) == 0 && m.project == nil:
		return fmt.Sprintf("%s has no other available compute", m.Region)
	case len(seats) == 0:
		return fmt.Sprintf("the project %s has no other available compute in %s", m.Project, m.Region)
	case len(matching) == 0:
		return m.whyNoMatch(seats)
	}
	remain := func(keep func(*seat) bool) bool {
		kept := slices.DeleteFunc(slices.Clone(matching), func(s *seat) bool { return !keep(s) })
		if len(kept) > 0 {
			matching = kept
		}
		return len(kept) > 0
	}
	hasStorage := func(s *seat, needsRoom bool) bool {
		if m.keepsDisksOn(s.compute) {
			return true
		}
		for d := range m.datastores(s.compute) {
			if !needsRoom || a.fitsAlone(m.appendStorage(nil, d)) {
				return true
			}
		}
		return false
	}
	switch {
	case !remain(func(s *seat) bool { return m.reaches(s.compute) }):
		return "no matching compute reaches " + words.All(m.Networks)
	case !remain(func(s *seat) bool { return hasStorage(s, false) }):
		return "no matching compute mounts " + words.All(m.Datastores) + ", or another datastore" + thatMeets(m.storage)
	case !remain(func(s *seat) bool { return a.fitsAlone(a.appendSeparations(nil, m, s)) }):
		return "every matching compute is too close to a machine that it must be apart from"
	case !remain(func(s *seat) bool { return a.fitsAlone(m.appendRoom(nil, s)) }):
		return a.whyNoRoom(m, matching)
	case !remain(func(s *seat) bool { return hasStorage(s, true) }):
		return "its disks must move, and no datastore" + thatMeets(m.storage) + " has " + words.Number(m.StorageGB) + " GB free"
	case len(m.groups)+len(m.AntiAffinity) > 0:
		return "the other machines that move take the room, or the places that would keep it apart from them"
	}
	return "the other machines that move take the room"
}

func (m *mover) whyNoMatch(seats []*seat) string {
	hard := slices.DeleteFunc(slices.Concat(m.own, m.claimed), isSoft)
	someMeets := func(list ...tag.Constraint) bool {
		return slices.ContainsFunc(seats, func(s *seat) bool {
			_, ok := tag.Constraints(list).Penalty(s.tags)
			return ok
		})
	}
	reason := "no other compute that it may use meets " + quoted(hard) + " together"
	if at := slices.IndexFunc(hard, func(c tag.Constraint) bool { return !someMeets(c) }); at >= 0 {
		reason = "no other compute that it may use meets " + quoted(hard[at:at+1])
	} else if someMeets(hard...) {
		return "every matching compute is dedicated to something that it does not ask for"
	}
	if m.assumed {
		reason += "; its own constraints are not known, so it keeps the tags that are asked for"
	}
	return reason
}

func (a *attempt) whyNoRoom(m *mover, seats []*seat) string {
	var asked, short []string
	for d, measure := range [...]placement.Measure{placement.CPU, placement.MemoryMB, placement.GPU} {
		var most int64
		for _, s := range seats {
			if s.limit[d] == placement.Unlimited {
				most = placement.Unlimited
			} else {
				most = max(most, a.resource(packing.Resource(s.first[d])).free)
			}
		}
		if m.size[d] > 0 {
			asked = append(asked, report.Amount(measure, m.size[d]))
		}
		if m.size[d] > most {
			short = append(short, report.Amount(measure, most))
		}
	}
	if len(short) > 0 {
		return fmt.Sprintf("it needs %s, and no matching compute has more than %s free", words.All(asked), words.Any(short))
	}
	return "no matching compute has room for " + words.All(append(asked, "one more machine"))
}

func thatMeets(constraints tag.Constraints) string {
	hard := slices.DeleteFunc(slices.Clone(constraints), isSoft)
	if len(hard) == 0 {
		return ""
	}
	return " that meets " + quoted(hard)
}

func quoted(constraints tag.Constraints) string {
	var texts []string
	for _, c := range constraints {
		if text := strconv.Quote(c.String()); !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}
	return words.All(texts)
}
