package impact

import (
	"context"
	"slices"
)

// blame finds each change's causes by making only some of the edits and placing
// again. It halves the list of edits, and changes that are still in the same
// half share each trial, so that many changes cost few indexes.
func (c *comparison) blame(ctx context.Context, d *difference, changes []Change) error {
	suspects := make([]*Change, len(changes))
	for i := range changes {
		changes[i].Causes, suspects[i] = []*Edit{}, &changes[i]
	}
	b := blamer{comparison: c, ctx: ctx, difference: d, inventoryEdits: len(d.edits)}
	if len(d.edits) > 0 && d.edits[len(d.edits)-1].Kind == Templates {
		b.inventoryEdits--
	}
	b.search(nil, len(d.edits), suspects)
	return ctx.Err()
}

type blamer struct {
	*comparison
	ctx            context.Context
	difference     *difference
	inventoryEdits int
}

// search takes changes that the edits in found, with the first n of all, bring about.
func (b *blamer) search(found []*Edit, n int, changes []*Change) {
	explained, rest := b.split(found, changes)
	for _, change := range explained {
		change.Causes = append(change.Causes, found...)
	}
	if n > 0 {
		b.bisect(found, 0, n, rest)
	}
}

// bisect takes changes that happen with the first high edits, but not with the first low.
func (b *blamer) bisect(found []*Edit, low, high int, changes []*Change) {
	edits := b.difference.edits
	switch {
	case len(changes) == 0:
	case high-low == 1:
		b.search(append([]*Edit{edits[low]}, found...), low, changes)
	default:
		middle := (low + high) / 2
		early, late := b.split(slices.Concat(edits[:middle], found), changes)
		b.bisect(found, low, middle, early)
		b.bisect(found, middle, high, late)
	}
}

// split tells the changes that some edits bring about from the others.
func (b *blamer) split(edits []*Edit, changes []*Change) (happen, others []*Change) {
	if len(changes) == 0 || b.ctx.Err() != nil {
		return nil, nil
	}
	inventoryEdits := slices.DeleteFunc(slices.Clone(edits), func(e *Edit) bool { return e.Kind == Templates })
	s := b.sideWith(inventoryEdits)
	for _, change := range changes {
		if change.recurs(s, len(inventoryEdits) < len(edits)) {
			happen = append(happen, change)
		} else {
			others = append(others, change)
		}
	}
	return happen, others
}

// sideWith builds no index for the two sides that have one.
func (b *blamer) sideWith(edits []*Edit) *side {
	switch len(edits) {
	case 0:
		return b.before
	case b.inventoryEdits:
		return b.after
	}
	return b.newSide(b.difference.with(edits))
}
