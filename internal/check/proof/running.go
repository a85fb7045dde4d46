package proof

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/check/expectations"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// fleet is the machines that run.
type fleet struct {
	*estate
	count int
	// byTemplate has them under the names in templates. One that was given has its file's.
	byTemplate map[string][]*inventory.Machine
	templates  []string
	resources  []string
}

func newFleet(inv *inventory.Inventory, files []*choices.File, options Options) *fleet {
	f := &fleet{byTemplate: map[string][]*inventory.Machine{}}
	// A machine may know its template by the name that is written inside it.
	fileOf := map[string]string{}
	for _, file := range files {
		if file.Template != nil && !(expectations.Name{Text: file.Template.Name}).MatchesFile(file.Name) {
			fileOf[file.Template.Name] = file.Name
		}
	}
	machines := choices.Running(inv, options.Machines)
	resources := map[string]bool{}
	for i := range machines {
		m := &machines[i]
		if len(options.Projects) > 0 && !slices.Contains(options.Projects, m.Project) {
			continue
		}
		name := cmp.Or(fileOf[m.Template], m.Template)
		f.byTemplate[name] = append(f.byTemplate[name], m)
		resources[m.Resource] = true
		f.count++
	}
	f.templates = slices.Sorted(maps.Keys(f.byTemplate))
	f.resources = slices.Sorted(maps.Keys(resources))
	if f.estate = (&estate{inv: inv}); f.count > 0 {
		f.estate = newEstate(inv)
	}
	return f
}

// runningCheck is one expectation against the fleet.
type runningCheck struct {
	*fleet
	e     *expectation
	tally *tally
	// unknown has the machines that could not be judged, by why.
	unknown map[string][]string
}

// runner is a machine that an expectation chooses, or may.
type runner struct {
	*inventory.Machine
	match expectations.Match
}

func (f *fleet) check(e *expectation, t *tally) {
	if e.Always.IsZero() && e.Apart == nil {
		return
	}
	if f.inv.LacksAny(inventory.Machines) {
		t.notChecked.add(notImported(inventory.Machines))
	}
	c := &runningCheck{fleet: f, e: e, tally: t, unknown: map[string][]string{}}
	chosen := c.choose()
	first := len(t.counterexamples)
	for _, m := range chosen {
		for class, claimed := range e.Always.All() {
			c.checkAlways(m, class, claimed)
		}
	}
	if e.Apart != nil {
		c.checkApart(chosen)
	}
	slices.SortStableFunc(t.counterexamples[first:], func(a, b Counterexample) int { return cmp.Compare(a.Machine, b.Machine) })
	for why, names := range c.unknown {
		names = slices.Compact(slices.Sorted(slices.Values(names)))
		t.notChecked.addf(codeNotKnown, diag.Pos{}, "%s: %s (%s)", words.Count(len(names), "running machine"), why, words.Some(names, 3))
	}
}

func (c *runningCheck) choose() (chosen []runner) {
	rest := c.e.For
	rest.Templates = nil
	for _, name := range c.templates {
		if !c.e.For.HasTemplate(name) {
			continue
		}
		for _, m := range c.byTemplate[name] {
			match := rest.MatchMachine(m, c.projects[m.Project])
			if match == expectations.Yes && (!c.e.Always.IsZero() || m.Deployment != "") {
				c.tally.machines++
			}
			if match != expectations.No {
				chosen = append(chosen, runner{m, match})
			}
		}
	}
	return chosen
}

func (c *runningCheck) doubt(m runner, why string) { c.unknown[why] = append(c.unknown[why], m.Name) }

// isProof reports whether a machine that breaks the claim is certainly chosen.
func (c *runningCheck) isProof(m runner) bool {
	switch {
	case m.match == expectations.Yes:
		return true
	case len(c.e.For.Inputs) > 0:
		c.doubt(m, "the claim is broken if their requests had these inputs, which no machine records; choose by tags instead")
	default:
		c.doubt(m, "the claim is broken if their requests asked for these tags, and their constraints are not known")
	}
	return false
}

func (c *runningCheck) add(m runner, example Counterexample) {
	example.Machine = m.Name
	example.Deployment = m.Deployment
	example.Template = m.Template
	example.Project = m.Project
	example.Resource = m.Resource
	example.Compute = m.Compute
	example.Today = true
	c.tally.counterexamples = append(c.tally.counterexamples, example)
}

func (c *runningCheck) checkAlways(m runner, class placement.Class, claimed tag.Constraints) {
	footings, missing := c.footingsOf(m.Machine, class)
	if missing != "" {
		c.doubt(m, missing)
	}
	for _, on := range footings {
		breaks := func(r reading) bool { return !meets(claimed, r.tags) }
		keeps := func(r reading) bool { return meets(claimed, r.tags) }
		switch {
		case !slices.ContainsFunc(on.readings, breaks):
		case slices.ContainsFunc(on.readings, keeps):
			c.doubt(m, "the claim depends on the "+readBy[class]+" that they were placed through, which is not recorded")
		case c.isProof(m):
			example := Counterexample{Claim: claimOf(class), Datastore: on.datastore}
			what := example.describe(on.readings[0].spot, claimed, on.readings[0].tags)
			if on.datastore != "" {
				what = "the datastore " + on.datastore + ", as " + what
			}
			example.Message = "the running machine " + m.Name + " has " + what
			c.add(m, example)
			return
		}
	}
}

var readBy = map[placement.Class]string{placement.OnCompute: "zone", placement.OnStorage: "storage profile", placement.OnNetwork: "network profile"}

func (c *runningCheck) checkApart(chosen []runner) {
	type deployment struct{ project, name string }
	deployments := map[deployment][]runner{}
	order := []deployment{}
	for _, m := range chosen {
		key := deployment{m.Project, m.Deployment}
		if deployments[key] = append(deployments[key], m); len(deployments[key]) == 2 {
			order = append(order, key)
		}
	}
	for _, key := range order {
		if key.name != "" {
			c.tally.pairs++
			c.checkDeployment(deployments[key])
			continue
		}
		c.tally.notes.addf(codeVacuous, c.e.Pos, "running machines that are of no deployment are not held to apart")
	}
}

func (c *runningCheck) checkDeployment(machines []runner) {
	// A place is a compute, or a value of the key.
	type place struct {
		compute *inventory.Compute
		value   string
	}
	by := c.e.Apart.By
	// Those that are certainly chosen go first, so that a doubtful one hides no pair of them.
	slices.SortStableFunc(machines, func(a, b runner) int { return cmp.Or(cmp.Compare(b.match, a.match), cmp.Compare(a.Name, b.Name)) })
	taken := map[place]runner{}
	for _, m := range machines {
		footings, missing := c.footingsOf(m.Machine, placement.OnCompute)
		if missing != "" {
			c.doubt(m, missing)
			continue
		}
		readings := footings[0].readings
		places := []place{{compute: readings[0].Compute}}
		for _, value := range readings[0].tags.Values(by) {
			if !slices.ContainsFunc(readings, func(r reading) bool { return !r.tags.Has(tag.Tag{Key: by, Value: value}) }) {
				places = append(places, place{value: value})
			}
		}
		if by != "" && len(places) == 1 {
			c.doubt(m, "their computes have no tag "+by+" to tell them from others by")
		}
		if at := slices.IndexFunc(places, func(p place) bool { return taken[p].Machine != nil }); at >= 0 && c.isProof(m) {
			other := taken[places[at]]
			meeting := placement.Meeting{A: placement.Place{Compute: c.computeOf(other.Machine)}, B: readings[0].Place, Value: places[at].value}
			message := fmt.Sprintf("the running machines %s and %s of the deployment %s share %s", other.Name, m.Name, m.Deployment, shared(meeting, by))
			c.add(m, Counterexample{Claim: Apart, With: other.Name, Message: message})
		}
		for _, p := range places {
			if taken[p].Machine == nil {
				taken[p] = m
			}
		}
	}
}
