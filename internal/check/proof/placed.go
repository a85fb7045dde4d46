package proof

import (
	"cmp"
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/placement"
)

// checkPlaced finds the chosen requests that are refused today. As in lint, free
// text need have a place only with its default, or with some value if it has none.
func (c *claimCheck) checkPlaced() {
	var failing choices.Set
	for _, i := range c.chosenCases {
		if c.isRefused(i) {
			failing.Add(i)
		}
	}
	if failing.Len() == 0 {
		return
	}
	excused := c.Excused(&failing)
	selecting := c.selectingInputs()
	var cases []int
	for _, i := range c.chosenCases {
		isGuess := func(path string) bool { return !slices.Contains(selecting, path) }
		if failing.Has(i) && (!excused.Has(i) || !slices.ContainsFunc(c.Cases[i].Guessed, isGuess)) && c.isChosen(i, "is refused") {
			cases = append(cases, i)
		}
	}
	if len(cases) > 0 {
		i := slices.MinFunc(cases, c.shortestFirst)
		example, pos := c.refusal(i)
		c.add(example, i, cases, pos)
	}
}

// selectingInputs returns the free text that a request must type in to be chosen at all.
// The expectation names such a value, so it is no guess.
func (c *claimCheck) selectingInputs() []string {
	return slices.DeleteFunc(slices.Clone(c.Cases[c.chosenCases[0]].Guessed), func(path string) bool {
		untyped := func(i int) bool { return !slices.Contains(c.Cases[i].Guessed, path) }
		return slices.ContainsFunc(c.chosenCases, untyped) || len(c.chosenCases) == len(c.offered)
	})
}

// isRefused reports a certain no, and records what keeps any other answer from being a yes.
func (c *claimCheck) isRefused(i int) bool {
	d := c.decide(i)
	if d == nil {
		return len(c.Cases[i].Errors) > 0 || c.requests[i] != nil
	}
	if !d.Result.Placed && !d.Result.Complete {
		c.outOfSteps(diag.Pos{File: c.file.Name, Line: 1})
		return false
	}
	refused := !d.Placed()
	for _, unchecked := range d.Unchecked {
		switch unchecked.Code {
		case engine.UnknownLease, engine.NotSimulated, engine.HooksNotRun: // addGaps has those that matter
		case placement.NotChecked:
			refused = refused && d.Result.Placed // what is missing may be why
			fallthrough
		default:
			c.tally.notChecked.add(unchecked.Problem)
		}
	}
	for _, warning := range c.Cases[i].Warnings {
		if isNotChecked(warning) {
			c.tally.notChecked.add(warning)
		}
	}
	if c.run.aria && !refused {
		c.checkAriaAgrees(i, d)
	}
	return refused
}

// checkAriaAgrees keeps a yes from leaning on the search, or on a project's compute constraints.
func (c *claimCheck) checkAriaAgrees(i int, d *engine.Decision) {
	pos := diag.Pos{File: c.file.Name, Line: 1}
	if d.Result.Searched {
		const format = "%s has a place only if %s leaves its first choice, and Aria is not known to search"
		c.tally.notChecked.addf(choices.NotInAria, pos, format, d.Result.MovedFor.Name, d.Result.Moved.Name)
	}
	overridden := func(remark engine.Remark) bool { return remark.Code == placement.OverriddenConstraint }
	if len(c.project.Constraints.Compute) > 0 && slices.ContainsFunc(d.Remarks, overridden) {
		const format = "the project %s overrides a constraint, and Aria does not enforce a project's compute constraints"
		c.tally.notChecked.addf(choices.NotInAria, c.Cases[i].Instances[0].Pos, format, c.project.Name)
	}
}

// isChosen reports whether a case is chosen beyond doubt. If not, the tally has learnt why.
func (c *claimCheck) isChosen(i int, what string) bool {
	if !c.certain.Has(i) {
		c.isBeyondDoubt(c.machines[i][0].machines, what)
	}
	return c.certain.Has(i)
}

// refusal words why a case is refused.
func (c *claimCheck) refusal(i int) (Counterexample, diag.Pos) {
	example := Counterexample{Claim: Placed, Today: true}
	problems := c.Cases[i].Errors
	if len(problems) == 0 {
		d, err := c.decider.Decide(&c.Cases[i], c.project)
		if problems = diag.From(err); err == nil {
			example.Resource = d.Refusals[0].Resource
			problems = diag.List{d.Refusals[0].Problem}
		}
		if err == nil && !d.Result.Placed {
			failure := choices.FailureOf(c.decider.Failures(&c.Cases[i], c.project), example.Resource)
			example.Resource = failure.Resource
			example.Message = failure.Resource + " cannot be placed: " + failure.Message
			if c.withRemedies {
				for _, remedy := range c.decider.Fixes(&c.Cases[i], c.project, failure) {
					example.Fix = cmp.Or(example.Fix, &Fix{Message: remedy})
				}
			}
			return example, failure.At
		}
	}
	example.Message = "the request is refused: " + problems[0].Message
	if problems[0].File != c.file.Name {
		return example, c.file.PlaceOf(example.Resource)
	}
	return example, problems[0].Pos
}

// checkNeverPlaced finds the chosen requests that have a possible place.
func (c *claimCheck) checkNeverPlaced() {
	var cases []int
	for _, i := range c.chosenCases {
		switch possible := c.placesOf(i); {
		case !possible.Complete:
			c.outOfSteps(diag.Pos{File: c.file.Name, Line: 1})
		case slices.ContainsFunc(possible.Warnings, isNotChecked):
			warning := possible.Warnings[slices.IndexFunc(possible.Warnings, isNotChecked)]
			c.tally.notChecked.addf(warning.Code, diag.Pos{File: c.file.Name, Line: 1}, "%s", warning.Message)
		case possible.Placeable && c.isCertain(i) && c.isChosen(i, "can be placed"):
			cases = append(cases, i)
		}
	}
	if len(cases) == 0 {
		return
	}
	slices.SortFunc(cases, c.shortestFirst)
	at := slices.IndexFunc(cases[:min(len(cases), c.triesToday())], func(i int) bool { return c.placedToday(i) != nil })
	i := cases[max(at, 0)]
	example := Counterexample{Claim: Placed, Today: at >= 0, Message: "the request can be placed, though it is not today"}
	if example.Today {
		example.Message = "the request is placed"
	}
	pos := diag.Pos{File: c.file.Name, Line: 1}
	if len(c.machines[i]) > 0 {
		first := c.machines[i][0]
		place := c.placeOf(first.member, example.Today)
		example.Resource = first.machines.ID.Name
		example.Zone = place.Zone.Name
		example.Compute = place.Compute.Name
		example.Message += ", with " + example.Resource + " on the compute " + example.Compute + " in the zone " + example.Zone
		pos = first.machines.Pos
	}
	c.add(example, i, cases, pos)
}

func isNotChecked(warning diag.Problem) bool { return warning.Code == placement.NotChecked }

// placeOf returns a machine's place today, or its first possible one.
func (s *scene) placeOf(m member, today bool) placement.Place {
	if today {
		placed := &s.placedToday(m.inCase)[m.instance]
		return placement.Place{Zone: placed.Zone, Compute: placed.Compute}
	}
	for place := range s.placesOfMember(m).All() {
		return place
	}
	return placement.Place{}
}
