package impact

import (
	"fmt"
	"slices"

	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/internal/report"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
)

// fallbacks are the possible places of one case on both sides.
type fallbacks struct {
	before, after *placement.Possible
	// lost and gained are in words, for the instances that have any.
	lost, gained map[placement.ID]string
}

// rulesInView is all that possible places depend on, on one side.
type rulesInView struct {
	rules choices.Rules
	view  *engine.View
}

type fallbacksKey struct{ before, after rulesInView }

// maxFallbacks bounds those that are kept for other cases.
const maxFallbacks = 4096

func (f *fallbacks) compare() {
	f.lost = map[placement.ID]string{}
	f.gained = map[placement.ID]string{}
	for i := 0; f.after != nil && i < len(f.after.Resources); i++ {
		id := f.after.Resources[i].ID
		if was, is := placesOf(f.before, id), placesOf(f.after, id); was != nil && is != nil {
			f.lost[id] = placesWithout(was, is)
			f.gained[id] = placesWithout(is, was)
		}
	}
}

func (d *decider) request(c *choices.Case) placement.Request {
	return placement.Request{Project: d.project.Name, Resources: c.Resources}
}

// possible returns nil if there is no telling.
func (d *decider) possible(c *choices.Case) *placement.Possible {
	if d.project == nil || c.Resources == nil {
		return nil
	}
	possible, err := d.snapshot().Index.Possible(d.request(c))
	if err != nil || !possible.Complete {
		return nil
	}
	return possible
}

// possibleAgain is possible for a case that many changes ask about.
func (d *decider) possibleAgain(c *choices.Case, flavors choices.LikeFlavors) *placement.Possible {
	key := rulesInView{c.HardRules(flavors), d.view()}
	possible, known := d.possibles[key]
	if !known {
		possible = d.possible(c)
		d.possibles[key] = possible
	}
	return possible
}

func (p *projectComparison) fallbacksOf(i int) *fallbacks {
	if p.old == p.file && !p.reaches[p.project].changesRules {
		return &fallbacks{}
	}
	was := &p.plan.Cases[i]
	is := &p.later[i]
	key := fallbacksKey{rulesInView{was.HardRules(p.flavors), p.onBefore.view()}, rulesInView{is.HardRules(p.flavors), p.onAfter.view()}}
	f, known := p.fallbacks.Get(key)
	if !known {
		f = &fallbacks{before: p.onBefore.possible(was), after: p.onAfter.possible(is)}
		f.compare()
		p.fallbacks.Add(key, f)
	}
	if f.before == nil || f.after == nil {
		p.result.leaveOut(true, p.file.PlaceOf(""), "some possible places were not compared: the search reached its bound")
	}
	return f
}

// appendFallbackChanges takes the change of an instance that keeps its place.
func (p *projectComparison) appendFallbackChanges(changes []*Change, i int, f *fallbacks, change *Change) []*Change {
	id := change.instance
	// A machine's places include those of its networks and volumes.
	if f.lost[id] == "" && f.gained[id] == "" || isAttached(p.later[i].Resources, id) {
		return changes
	}
	was := placesOf(f.before, id)
	add := func(kind Kind, reason string, differs func(now *placement.Places) bool) {
		other := *change
		other.Kind = kind
		other.Reason = reason
		other.recurs = p.recurs(i, func(d *decider, c *choices.Case) bool {
			now := placesOf(d.possibleAgain(c, p.flavors), id)
			return now != nil && differs(now)
		})
		changes = appendChange(changes, &other)
	}
	if lost := f.lost[id]; lost != "" {
		add(Narrowed, "can no longer fall back on "+lost, func(now *placement.Places) bool { return hasMore(was, now) })
	}
	if gained := f.gained[id]; gained != "" {
		add(Widened, "can now also go to "+gained, func(now *placement.Places) bool { return hasMore(now, was) })
	}
	return changes
}

func isAttached(resources []placement.Resource, id placement.ID) bool {
	for i := range resources {
		if r := &resources[i]; r.Type.Kind() == placement.Machine && (slices.Contains(r.Networks, id) || slices.Contains(r.Links, id)) {
			return true
		}
	}
	return false
}

func placesOf(possible *placement.Possible, id placement.ID) *placement.Places {
	if possible == nil || !possible.Placeable {
		return nil
	}
	at, found := slices.BinarySearchFunc(possible.Resources, id, func(p placement.Places, id placement.ID) int { return p.ID.Compare(id) })
	if !found {
		return nil
	}
	return &possible.Resources[at]
}

// placesWithout words what some places have and others lack, or returns "". Storage
// and networks count only if the computes are the same, since they follow from those.
func placesWithout(mine, other *placement.Places) string {
	const shown = 3
	var names []string
	count := 0
	for place := range mine.Without(*other) {
		if count++; count <= shown && place.Compute == nil {
			names = append(names, place.Zone.Name)
		} else if count <= shown {
			names = append(names, place.Zone.Name+"/"+place.Compute.Name)
		}
	}
	if count > shown {
		return fmt.Sprintf("%s, and %s", words.All(names), words.Count(count-shown, "other place"))
	} else if count > 0 {
		return words.All(names)
	}
	return words.Some(attachmentsWithout(mine, other), shown)
}

// hasMore reports whether placesWithout has anything to say.
func hasMore(mine, other *placement.Places) bool {
	for range mine.Without(*other) {
		return true
	}
	return len(attachmentsWithout(mine, other)) > 0
}

func attachmentsWithout(mine, other *placement.Places) (names []string) {
	var memory [2][32]inventory.Ref
	ours := appendAttachments(memory[0][:0], mine)
	theirs := appendAttachments(memory[1][:0], other)
	if slices.Equal(ours, theirs) {
		return nil
	}
	for _, ref := range ours {
		if !slices.Contains(theirs, ref) {
			names = append(names, "the "+ref.Kind.Noun()+" "+ref.Name)
		}
	}
	return slices.Compact(names)
}

func appendAttachments(refs []inventory.Ref, p *placement.Places) []inventory.Ref {
	for _, profile := range p.StorageProfiles {
		refs = append(refs, inventory.Ref{Kind: inventory.StorageProfiles, Region: profile.Region, Name: profile.Name})
	}
	for _, datastore := range p.Datastores {
		refs = append(refs, inventory.Ref{Kind: inventory.Datastores, Region: datastore.Region, Name: datastore.Name})
	}
	for _, attachment := range p.Networks {
		if network := attachment.Network; network != nil {
			refs = append(refs, inventory.Ref{Kind: inventory.Networks, Region: network.Region, Name: network.Name})
		}
	}
	for _, zone := range p.KubernetesZones {
		refs = append(refs, inventory.Ref{Kind: inventory.KubernetesZones, Name: zone.Name})
	}
	return refs
}

// isTied reports whether only names rank an instance's earlier place below its later one.
func (p *projectComparison) isTied(i int, id placement.ID, before, after report.Place) bool {
	zone := before.Zone + before.KubernetesZone
	if zone == after.Zone+after.KubernetesZone {
		// In one zone, a compute brings only its datastores with it.
		rest := before
		rest.Compute = after.Compute
		rest.Datastore = after.Datastore
		if rest != after || before.Compute == after.Compute {
			return false
		}
	}
	return p.onAfter.snapshot().Usage.Tied(p.onAfter.request(&p.later[i]), id, zone, before.Compute)
}
