package impact

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/tagplane/tagplane/inventory"
)

// blame finds each change's causes by making only some of the edits and deciding
// again. It halves the list of edits, and changes that are still in the same
// half share each trial, so that many changes cost few indexes.
func (c *comparison) blame(ctx context.Context, d *difference, changes []*Change) error {
	for _, change := range changes {
		change.Causes = []*Edit{}
	}
	b := blamer{comparison: c, ctx: ctx, difference: d, position: map[*Edit]int{}, shared: map[string]*side{}}
	for i, e := range d.edits {
		if b.position[e] = i; e.Kind != inventory.Computes {
			b.others = append(b.others, e)
		}
	}
	b.search(nil, len(d.edits), changes)
	return ctx.Err()
}

type blamer struct {
	*comparison
	ctx        context.Context
	difference *difference
	position   map[*Edit]int
	// others are the edits that are not of computes.
	others []*Edit
	// shared are sides with all the edits of computes or with none, by the others that they have.
	shared map[string]*side
	mu     sync.Mutex // for shared
}

// trial is the first few of all edits, and some that were found to be needed.
type trial struct {
	first int
	found []*Edit
}

// search takes changes that the edits in found, with the first n of all, bring about.
func (b *blamer) search(found []*Edit, n int, changes []*Change) {
	explained, rest := b.split(trial{0, found}, changes)
	for _, change := range explained {
		change.Causes = append(change.Causes, found...)
	}
	if n > 0 {
		b.bisect(found, 0, n, rest)
	}
}

// bisect takes changes that happen with the first high edits, but not with the first low.
func (b *blamer) bisect(found []*Edit, low, high int, changes []*Change) {
	switch {
	case len(changes) == 0:
	case high-low == 1:
		b.search(append([]*Edit{b.difference.edits[low]}, found...), low, changes)
	default:
		middle := (low + high) / 2
		early, late := b.split(trial{middle, found}, changes)
		b.bisect(found, low, middle, early)
		b.bisect(found, middle, high, late)
	}
}

// split tells the changes that some edits bring about from the others.
func (b *blamer) split(t trial, changes []*Change) (happen, others []*Change) {
	if len(changes) == 0 || b.ctx.Err() != nil {
		return nil, nil
	}
	made := func(e *Edit) bool { return b.position[e] < t.first || slices.Contains(t.found, e) }
	left := func(e *Edit) bool { return !made(e) }
	exact := sync.OnceValue(func() *side { return b.sideWith(made) })
	withNone := sync.OnceValue(func() *side { return b.sharedSide(made, false) })
	withAll := sync.OnceValue(func() *side { return b.sharedSide(made, true) })
	sideFor := func(change *Change) *side {
		switch {
		case change.narrowed && !slices.ContainsFunc(change.suspects, made):
			return withNone()
		case change.narrowed && !slices.ContainsFunc(change.suspects, left):
			return withAll()
		}
		return exact()
	}
	templates := slices.IndexFunc(b.others, func(e *Edit) bool { return e.Kind == Templates })
	templatesChanged := templates >= 0 && made(b.others[templates])
	recurs := make([]bool, len(changes))
	eachTemplate(changes, func(from, to int) {
		t := &trier{templatesChanged, map[*side]*templateDeciders{}}
		for i := from; i < to && b.ctx.Err() == nil; i++ {
			s := sideFor(changes[i])
			isStart := s == b.before && !templatesChanged
			isEnd := s == b.after && (templatesChanged || templates < 0)
			recurs[i] = isEnd || !isStart && changes[i].recurs(s, t)
		}
	})
	for i, change := range changes {
		if recurs[i] {
			happen = append(happen, change)
		} else {
			others = append(others, change)
		}
	}
	return happen, others
}

// eachTemplate works on the changes with every processor. Those of one template,
// which are in a row, share its cases and so go to one.
func eachTemplate(changes []*Change, work func(from, to int)) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	start := 0
	for end := 1; end <= len(changes); end++ {
		if from := start; end == len(changes) || changes[end].Template != changes[from].Template {
			group.Go(func() error { work(from, end); return nil })
			start = end
		}
	}
	_ = group.Wait() // none fails
}

// trier tries the changes of one template, and keeps what they can share.
type trier struct {
	templatesChanged bool
	deciders         map[*side]*templateDeciders
}

func (t *trier) decider(s *side, project string) *decider {
	if t.deciders[s] == nil {
		t.deciders[s] = s.newTemplateDeciders()
	}
	return s.decider(project, t.deciders[s])
}

func (b *blamer) sharedSide(made func(*Edit) bool, computes bool) *side {
	const maxShared = 8 // each has an index
	b.mu.Lock()
	defer b.mu.Unlock()
	key := fmt.Append(nil, computes)
	for _, e := range b.others {
		if made(e) {
			key = fmt.Append(key, " ", b.position[e])
		}
	}
	if b.shared[string(key)] == nil {
		if len(b.shared) == maxShared {
			clear(b.shared)
		}
		b.shared[string(key)] = b.sideWith(func(e *Edit) bool {
			return e.Kind == inventory.Computes && computes || e.Kind != inventory.Computes && made(e)
		})
	}
	return b.shared[string(key)]
}

// sideWith builds no index for the two sides that have one.
func (b *blamer) sideWith(made func(*Edit) bool) *side {
	var edits []*Edit
	all := true
	for _, e := range b.difference.edits {
		switch {
		case e.Kind == Templates:
		case made(e):
			edits = append(edits, e)
		default:
			all = false
		}
	}
	switch {
	case len(edits) == 0:
		return b.before
	case all:
		return b.after
	}
	return b.newSide(b.difference.with(edits))
}
