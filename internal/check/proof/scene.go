package proof

import (
	"regexp"
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/check/expectations"
	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/internal/engine/tagging"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// scene is one plan in one project. It works out each answer when a claim first needs it.
type scene struct {
	*fileProof
	*plan
	project *inventory.Project
	hooks   []engine.Subscription

	decisions []*engine.Decision // by case
	// incomplete has the requests whose search ran out of steps.
	incomplete map[*request]bool
	tags       map[*subject][]tagging.Tag
	reaches    map[*selection]placement.Places
}

func (p *fileProof) newScene(prepared *plan, project *inventory.Project) *scene {
	return &scene{
		fileProof: p, plan: prepared, project: project, hooks: p.run.options.Snapshot.EarlyHooks(project),
		decisions:  make([]*engine.Decision, len(prepared.Cases)),
		incomplete: map[*request]bool{}, tags: map[*subject][]tagging.Tag{}, reaches: map[*selection]placement.Places{},
	}
}

func (s *scene) placesOfMember(m member) placement.Places {
	if possible := s.placesOf(m.inCase); len(possible.Resources) > 0 {
		return possible.Resources[m.position]
	}
	return placement.Places{}
}

// reachOf returns every place that any of the selected machines can have.
func (s *scene) reachOf(selected *selection) placement.Places {
	reach, known := s.reaches[selected]
	if !known {
		all := make([]placement.Places, len(selected.units))
		for i, m := range selected.units {
			all[i] = s.placesOfMember(m)
		}
		reach = placement.Union(all...)
		s.reaches[selected] = reach
	}
	return reach
}

// decide returns today's answer for a case, or nil if it has none.
func (s *scene) decide(i int) *engine.Decision {
	if s.decisions[i] == nil && s.requests[i] != nil {
		s.decisions[i], _ = s.decider.Decide(&s.Cases[i], s.project) // its errors are those of placesOf
	}
	return s.decisions[i]
}

// triesToday is how many of the shortest counterexamples are decided, to find one that is
// today's answer. Once a template has one, or has been searched in a few projects, a single try is left.
func (c *claimCheck) triesToday() int {
	if found := c.tally.counterexamples; len(found) >= 4 || slices.ContainsFunc(found, func(x Counterexample) bool { return x.Today }) {
		return 1
	}
	return 8
}

// placedToday returns where a case's instances go today, or nil if it is refused.
func (s *scene) placedToday(i int) []placement.Placement {
	if d := s.decide(i); d != nil && d.Placed() {
		return d.Result.Resources
	}
	return nil
}

// claimCheck is one expectation in one scene.
type claimCheck struct {
	*scene
	e     *expectation
	tally *tally
	// chosen are the subjects that it chooses, or may. Doubts says why that is not certain.
	chosen []*subject
	doubts map[*subject]string
	*selection
}

func (s *scene) check(e *expectation, t *tally) {
	c := &claimCheck{scene: s, e: e, tally: t}
	c.choose()
	c.addGaps()
	if len(c.chosenCases) == 0 {
		return
	}
	for class, claimed := range e.Always.All() {
		c.checkAlways(class, claimed)
	}
	if e.Apart != nil {
		c.checkApart()
	}
	switch {
	case e.Placed == nil:
	case *e.Placed:
		c.checkPlaced()
	default:
		c.checkNeverPlaced()
	}
	if e.Placed == nil {
		c.countPlaceable()
	}
	if !e.Always.IsZero() || e.Apart != nil {
		c.checkBounds()
	}
	c.noteAddedTags()
}

func (c *claimCheck) countPlaceable() {
	for _, alike := range c.byRequest {
		if c.isPlaceable(alike[0]) {
			c.tally.placeable += len(alike)
		}
	}
}

// checkBounds records a search that ended early, though a claim went by its places.
func (c *claimCheck) checkBounds() {
	if len(c.incomplete) > 0 && slices.ContainsFunc(c.chosenCases, func(i int) bool { return c.incomplete[c.requests[i]] }) {
		c.outOfSteps(diag.Pos{File: c.file.Name, Line: 1})
	}
}

func (c *claimCheck) choose() {
	matches := make([]expectations.Match, len(c.subjects))
	named := 0
	for n, machines := range c.subjects {
		if !c.e.For.HasResource(machines.ID.Name) {
			continue
		}
		named++
		match, doubt := c.match(machines)
		if match == expectations.No {
			continue
		}
		if machines.Type.Kind() != placement.Machine {
			c.tally.notChecked.addf(codeNotKnown, machines.Pos, "%s is a %s, which tagplane does not place", machines.ID.Name, machines.Type)
			continue
		}
		c.chosen = append(c.chosen, machines)
		if match == expectations.Maybe {
			if c.doubts == nil {
				c.doubts = map[*subject]string{}
			}
			c.doubts[machines] = doubt
		}
		matches[n] = match
	}
	if len(c.chosen) > 0 && (len(c.fixed) > 0 || len(c.chosen) < named) {
		c.tally.passedOver++
	}
	// A request must be placed whether it has a machine or not. One that can have
	// a machine is not barred for the choices that leave the machine out.
	whole := c.e.Placed != nil && !isAboutMachines(&c.e.For) && (*c.e.Placed || !c.hasMachines)
	c.selection = c.selectionOf(matches, whole)
	c.tally.requests += c.certain.Len()
}

// match judges a subject, and says why if the answer is Maybe.
func (c *claimCheck) match(machines *subject) (_ expectations.Match, doubt string) {
	selector := &c.e.For
	if len(selector.Asks) > 0 {
		lists := []tag.Constraints{c.project.Constraints.Compute, c.project.Constraints.Storage}
		machines.ConstraintLists(func(list tag.Constraints) { lists = append(lists, list) })
		if !selector.IsAskedBy(lists...) {
			return expectations.No, ""
		}
	}
	if len(selector.Tags) == 0 {
		return expectations.Yes, ""
	}
	tags, known := c.tags[machines]
	if !known {
		tags = engine.Metadata(machines.Instance, c.project).Tags
		c.tags[machines] = tags
	}
	if match := selector.MatchTags(tags); match != expectations.No {
		return match, "one of its tags is not known before it is requested"
	}
	for _, hook := range c.hooks {
		if !hook.NonBlocking && selector.MatchTags(c.run.afterHook(hook.Script, selector, tags)) != expectations.No {
			return expectations.Maybe, "the hook " + hook.Name + " may set the tag that chooses it"
		}
	}
	return expectations.No, ""
}

// afterHook returns tags in which those are unknown that a selector looks at, and that a script names.
func (r *run) afterHook(script string, selector *expectations.Selector, tags []tagging.Tag) []tagging.Tag {
	for _, c := range selector.Tags {
		for _, t := range c.Tags() {
			if r.scriptNames(script, t.Key) {
				tags = slices.DeleteFunc(slices.Clone(tags), func(have tagging.Tag) bool { return have.Key == t.Key })
				tags = append(tags, tagging.Tag{Tag: t, Unknown: true})
			}
		}
	}
	return tags
}

// scriptNames reports whether a script has a key in quotes, or as the name of a property.
func (r *run) scriptNames(script, key string) bool {
	if names, known := r.scriptKeys.Load([2]string{script, key}); known {
		return names.(bool)
	}
	quoted := regexp.QuoteMeta(key)
	pattern, err := regexp.Compile("[\"'`.]" + quoted + `(\W|$)|\b` + quoted + `\s*:`)
	names := err != nil || pattern.MatchString(script)
	r.scriptKeys.Store([2]string{script, key}, names)
	return names
}

// isProof reports whether what a case of a subject can do is a counterexample. If
// it is not, the tally has learnt why.
func (c *claimCheck) isProof(machines *subject, i int, what string) bool {
	if !c.isBeyondDoubt(machines, what) {
		return false
	}
	if len(c.incomplete) > 0 && !c.placesOf(i).Complete {
		c.outOfSteps(machines.Pos)
		return false
	}
	return c.isCertain(i) // the plan's gaps say why not
}

func (c *claimCheck) isBeyondDoubt(machines *subject, what string) bool {
	doubt := c.doubts[machines]
	if doubt != "" {
		c.tally.notChecked.addf(codeNotKnown, machines.Pos, "%s %s, and may be chosen: %s", machines.ID.Name, what, doubt)
	}
	return doubt == ""
}

func (c *claimCheck) outOfSteps(pos diag.Pos) {
	c.tally.notChecked.addf(codeSearchBound, pos, "the search for the possible places in the project %s ran out of steps", c.project.Name)
}

// add records the counterexample of one case, which stands for all that break the claim.
func (c *claimCheck) add(example Counterexample, i int, breaking []int, pos diag.Pos) {
	example.When = c.conditionOf(breaking, example.Claim == Placed && c.wantsPlaced())
	example.Template = c.file.Name
	example.Line = pos.Line
	example.Project = c.project.Name
	example.Inputs = c.inputsOf(i)
	example.length = c.lengths[i]
	c.tally.counterexamples = append(c.tally.counterexamples, example)
}
