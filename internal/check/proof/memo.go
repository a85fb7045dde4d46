package proof

import (
	"sync"
	"sync/atomic"

	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
)

// maxShared is how many requests, times projects, are remembered from one template for the next.
const maxShared = 20_000

// answers is what has been found out about one request in one project. It is safe for concurrent use.
type answers struct {
	// possible is nil until it is asked for.
	possible atomic.Pointer[placement.Possible]
	meetings sync.Map // meetingKey to meetingAnswer
}

type meetingKey struct {
	a, b int
	by   string
}

type meetingAnswer struct {
	meeting placement.Meeting
	answer  placement.Answer
}

// in returns the answers of a request in a project.
func (r *request) in(project *inventory.Project) *answers {
	found, known := r.answers.Load(project)
	if !known {
		found, _ = r.answers.LoadOrStore(project, &answers{})
	}
	return found.(*answers)
}

// noPlaces stands for a request that is bad input.
var noPlaces = &placement.Possible{Complete: true}

// placesOf returns the possible places of a case.
func (s *scene) placesOf(i int) *placement.Possible {
	r := s.requests[i]
	if r == nil {
		return noPlaces
	}
	known := r.in(s.project)
	found := known.possible.Load()
	if found == nil {
		var err error
		if found, err = s.run.index().Possible(placement.Request{Project: s.project.Name, Resources: r.resources}); err != nil {
			found = noPlaces
		}
		known.possible.Store(found)
	}
	if !found.Complete {
		s.incomplete[r] = true
	}
	return found
}

// isPlaceable reports whether a case has a possible place. One is far quicker to find than all.
func (s *scene) isPlaceable(i int) bool {
	r := s.requests[i]
	if r != nil && r.in(s.project).possible.Load() == nil {
		result, err := s.run.usage().Place(placement.Request{Project: s.project.Name, Resources: r.resources, IgnoreRoom: true})
		if err == nil && result.Placed {
			return true
		}
	}
	return s.placesOf(i).Placeable
}

// together is Possible.Together for two members of a case that has a possible place.
func (s *scene) together(a, b member, by string) (placement.Meeting, placement.Answer) {
	known := s.requests[a.inCase].in(s.project)
	key := meetingKey{a.position, b.position, by}
	if found, ok := known.meetings.Load(key); ok {
		return found.(meetingAnswer).meeting, found.(meetingAnswer).answer
	}
	var found meetingAnswer
	if possible := s.placesOf(a.inCase); a.position == b.position && possible.Complete {
		place := s.placeOf(a, false)
		found = meetingAnswer{placement.Meeting{A: place, B: place}, placement.Yes}
	} else {
		found.meeting, found.answer = possible.Together(possible.Resources[a.position].ID, possible.Resources[b.position].ID, by)
	}
	known.meetings.Store(key, found)
	return found.meeting, found.answer
}
