package verify

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// candidate is a machine's request, and the compute that it runs on.
type candidate struct {
	*judge
	machine *inventory.Machine
	project *inventory.Project
	compute int
	request placement.Request
	key     string
}

func (c *candidate) judgement() Judgement {
	isGranted := func(zone *inventory.Zone) bool {
		return slices.ContainsFunc(c.project.Zones, func(z inventory.ProjectZone) bool { return z.Name == zone.Name })
	}
	if !slices.ContainsFunc(c.zonesOf[c.compute], isGranted) {
		return c.contradicts(ZoneRule, "its compute %s is in no zone of the project %s", c.machine.Compute, c.project.Name)
	}
	pinned := c.pinned()
	explanation, err := c.anyDay.Explain(pinned)
	if err != nil {
		return Judgement{Verdict: Unchecked, Reason: err.Error()}
	}
	if i := slices.IndexFunc(explanation.Warnings, func(p diag.Problem) bool { return p.Code == placement.NotChecked }); i >= 0 {
		return Judgement{Verdict: Unchecked, Reason: explanation.Warnings[i].Message}
	}
	// The zones are in order: first those that would do, as they rank.
	zones := slices.DeleteFunc(explanation.Groups[0].Zones, func(v placement.ZoneVerdict) bool { return c.zone(v.Name) == nil })
	if !explanation.Placed {
		return c.refusal(&zones[0])
	}
	if !c.datastoresServe(pinned) {
		return c.contradicts(StorageRule, "no storage profile that meets %s has its datastore %s", c.hard(placement.OnStorage), words.Any(c.machine.Datastores))
	}
	return c.rank(slices.DeleteFunc(zones, func(v placement.ZoneVerdict) bool { return v.Cause != "" }))
}

// pinned returns the request, tied to the machine's compute and, if all are known, its networks.
func (c *candidate) pinned() placement.Request {
	request := c.request
	request.Resources = slices.Clone(request.Resources)
	request.Resources[0].Constraints = append(slices.Clip(c.machine.Constraints), tag.Constraint{Tag: pin(c.compute)})
	if c.knowsNetworks() {
		request.Admits = func(_ placement.ID, network *inventory.Network) bool {
			return network.Region == c.machine.Region && slices.Contains(c.machine.Networks, network.Name)
		}
	}
	return request
}

func (c *candidate) knowsNetworks() bool {
	onDemand := func(nic inventory.Interface) bool { return placement.NetworkType(nic.NetworkType).OnDemand() }
	return len(c.machine.Networks) >= max(len(c.machine.Interfaces), 1) && !slices.ContainsFunc(c.machine.Interfaces, onDemand)
}

// datastoresServe reports whether the boot disk may be on one of the machine's
// datastores. The others may hold volumes, which ask for what they like.
func (c *candidate) datastoresServe(pinned placement.Request) bool {
	if len(c.machine.Datastores) == 0 || c.hard(placement.OnStorage) == "" {
		return true
	}
	return slices.ContainsFunc(c.machine.Datastores, func(name string) bool {
		pinned.Resources[0].Storage.Datastore = name
		result, err := c.anyDay.Place(pinned)
		return err == nil && result.Placed
	})
}

// zone returns the zone of that name if it holds the compute, or nil.
func (c *candidate) zone(name string) *inventory.Zone {
	if i := slices.IndexFunc(c.zonesOf[c.compute], func(z *inventory.Zone) bool { return z.Name == name }); i >= 0 {
		return c.zonesOf[c.compute][i]
	}
	return nil
}

func (c *candidate) tagsIn(zone *inventory.Zone) tag.Set {
	account := c.inv.Account(zone.Region.Account())
	return tag.Union(c.inv.Computes[c.compute].AllTags(), zone.AllTags(), account.AllTags(), tag.Set{account.Type.Tag()})
}

// named words the constraints in force on a class that are wanted.
func (c *candidate) named(class placement.Class, wanted func(tag.Constraint) bool) string {
	lists := map[placement.Class][]tag.Constraints{placement.OnCompute: {c.machine.Constraints}, placement.OnStorage: {c.machine.StorageConstraints}}[class]
	if class == placement.OnNetwork {
		for _, nic := range c.machine.Interfaces {
			lists = append(lists, nic.Constraints)
		}
	}
	if lists == nil {
		lists = []tag.Constraints{nil}
	}
	var texts []string
	for _, own := range lists {
		for _, combined := range tag.Combine(own, class.Imposed(c.project)) {
			text := strconv.Quote(combined.Constraint.String())
			if combined.Constraint.Soft {
				text += " (soft)"
			}
			if combined.Source == tag.FromProject {
				text = "the project's " + text
			}
			if combined.OverriddenBy == nil && wanted(combined.Constraint) && !slices.Contains(texts, text) {
				texts = append(texts, text)
			}
		}
	}
	return words.All(texts)
}

func (c *candidate) hard(class placement.Class) string {
	return c.named(class, func(k tag.Constraint) bool { return !k.Soft })
}

// refusal names the rule that keeps the machine off its compute, in the zone where it comes closest.
func (c *candidate) refusal(v *placement.ZoneVerdict) Judgement {
	m := c.machine
	tags := c.tagsIn(c.zone(v.Name))
	meeting := func(class placement.Class) string {
		if hard := c.hard(class); hard != "" {
			return " and meets " + hard
		}
		return ""
	}
	switch unmet := c.named(placement.OnCompute, func(k tag.Constraint) bool { return !k.Soft && !k.Holds(tags) }); {
	case unmet != "":
		return c.contradicts(ConstraintRule, "its compute %s does not meet %s", m.Compute, unmet)
	case v.Verdict == placement.ByCloudType:
		return c.contradicts(CloudRule, "a %s cannot run in an account of type %s", c.request.Resources[0].Type, v.Account.Type)
	case v.Verdict == placement.ByNetwork && c.knowsNetworks():
		return c.contradicts(NetworkRule, "it is on %s, which is not what a network profile offers to %s%s", words.All(m.Networks), m.Compute, meeting(placement.OnNetwork))
	case v.Verdict == placement.ByNetwork:
		return c.contradicts(NetworkRule, "no network profile has a network that %s reaches%s", m.Compute, meeting(placement.OnNetwork))
	case v.Verdict == placement.ByStorage:
		return c.contradicts(StorageRule, "no storage profile is in the reach of %s%s", m.Compute, meeting(placement.OnStorage))
	case v.Cause == placement.OnlyDedicated:
		return c.contradicts(DedicatedRule, "its compute %s is dedicated to %s, which it does not ask for", m.Compute, words.All(v.Dedicated.Strings()))
	case c.request.Resources[0].Image != "":
		return c.contradicts(ImageRule, "its compute %s meets the constraints of no mapping of the image %q", m.Compute, m.Image)
	}
	return c.contradicts(ConstraintRule, "its compute %s is ruled out in the zone %s: %s", m.Compute, v.Name, v.Cause)
}

func (c *candidate) contradicts(rule Rule, format string, args ...any) Judgement {
	return Judgement{Contradicts, fmt.Sprintf(format, args...) + c.caveats(inventory.EffectMoves), rule}
}

// caveats returns a clause for each that could have put the machine where it is.
func (c *candidate) caveats(effects ...inventory.Effect) (clauses string) {
	for _, caveat := range c.inv.CaveatsOf(c.project) {
		if slices.Contains(effects, caveat.Effect) {
			clauses += "; " + caveat.Reason
		}
	}
	return clauses
}

// rank compares the zones in which the compute would do with the best place today.
func (c *candidate) rank(zones []placement.ZoneVerdict) Judgement {
	allowed := func(format string, args ...any) Judgement {
		return Judgement{Verdict: Allowed, Reason: fmt.Sprintf(format, args...) + c.caveats(inventory.EffectMoves, inventory.EffectRanks)}
	}
	m := c.machine
	at := slices.IndexFunc(zones, func(v placement.ZoneVerdict) bool { return c.zone(v.Name).IsAvailable() })
	if at < 0 || !c.inv.Computes[c.compute].IsAvailable() || !c.inv.Account(m.Region.Account()).IsAvailable() {
		return allowed("its compute %s takes no new machines", m.Compute)
	}
	own := &zones[at]
	switch best := cmp.Or(c.bestToday(), own); {
	case best.Priority < own.Priority:
		return allowed("its zone %s has the priority %d, and %s would take it at %d", own.Name, own.Priority, best.Name, best.Priority)
	case best.Priority == own.Priority && best.Penalty < own.Penalty:
		tags := c.tagsIn(c.zone(own.Name))
		unmet := cmp.Or(c.named(placement.OnCompute, func(k tag.Constraint) bool { return !k.Holds(tags) }), "a soft constraint of its image")
		return allowed("its compute %s does not meet %s, and one in the zone %s does better", m.Compute, unmet, best.Name)
	}
	return Judgement{Verdict: Agrees, Reason: fmt.Sprintf("no place ranks above %s in the zone %s", m.Compute, own.Name)}
}

// bestToday returns the verdict on the zone that the request would get, or nil.
func (c *candidate) bestToday() *placement.ZoneVerdict {
	best, known := c.best[c.key]
	if !known {
		if explanation, err := c.today.Explain(c.request); err == nil && explanation.Placed {
			best = new(explanation.Groups[0].Zones[0])
		}
		c.best[c.key] = best
	}
	return best
}
