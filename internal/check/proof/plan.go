package proof

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/check/expectations"
	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/internal/template"
)

// plan is the cases of a template, with what is the same in every project.
type plan struct {
	*choices.Plan
	// forPlaces describes the cases that break a claim about possible places.
	forPlaces *choices.Plan
	// selections and conditions are cached, since most projects repeat those of another.
	selections map[string]*selection
	conditions map[string]choices.Condition
	// parts has what scene.narrowed has made of it.
	parts map[int]*plan
	// offered are the cases that a requester can ask for.
	offered []int
	// requests has each case's, or nil if it has none.
	requests []*request
	// lengths count each case's inputs that are not at their defaults.
	lengths  []int
	subjects []*subject
	// fixed are the inputs that an expectation holds at one value.
	fixed choices.Inputs
	// problems are mistakes that hide a case, or a part of one.
	problems diag.List
	// shaping and watched are the inputs that are so in any case; see template.Evaluation.
	shaping, watched map[string]bool
}

// subject is the machines, of any case, that no selector can tell apart.
type subject struct {
	*template.Instance
	members []member
	// units has the members that have a request, by their place in it. Those of one unit have the same places.
	units  [][]member
	unitAt map[unitKey]int
}

type unitKey struct {
	request  *request
	position int
}

func newSubject(in *template.Instance) *subject {
	return &subject{Instance: in, unitAt: map[unitKey]int{}}
}

func (s *subject) add(m member, r *request) {
	if r != nil {
		at, found := s.unitAt[unitKey{r, m.position}]
		if !found {
			at = len(s.units)
			s.unitAt[unitKey{r, m.position}] = at
			s.units = append(s.units, nil)
		}
		s.units[at] = append(s.units[at], m)
	}
	s.members = append(s.members, m)
}

// member is an instance of a case, by their indexes. Position is its index in the case's request.
type member struct{ inCase, instance, position int }

func (p *fileProof) prepare(from *choices.Plan, fixed template.Values) *plan {
	out := &plan{
		Plan: from, requests: make([]*request, len(from.Cases)), lengths: make([]int, len(from.Cases)),
		parts: map[int]*plan{}, selections: map[string]*selection{}, conditions: map[string]choices.Condition{},
		fixed: choices.Inputs{}, shaping: map[string]bool{}, watched: map[string]bool{},
	}
	for path, value := range fixed {
		if in := p.choices[path].Input; in != nil && !in.Encrypted {
			out.fixed[path], _ = value.MarshalJSON() // a value always has a form in JSON
		}
	}
	subjects := map[string]*subject{}
	var problems problemSet
	for i := range from.Cases {
		c := &from.Cases[i]
		if !isOffered(c, fixed) {
			continue
		}
		out.offered = append(out.offered, i)
		out.lengths[i] = p.lengthOf(c)
		problems.add(hiddenBy(c)...)
		for _, path := range c.ShapingInputs {
			out.shaping[path] = true
		}
		for _, path := range c.WatchedInputs {
			out.watched[path] = true
		}
		positions := make([]int, len(c.Instances))
		if c.Resources != nil {
			out.requests[i], positions = p.requestOf(c, fixed)
		}
		for n := range c.Instances {
			if in := &c.Instances[n]; isMachine(in.Type) {
				key := subjectKey(in)
				if subjects[key] == nil {
					subjects[key] = newSubject(in)
					out.subjects = append(out.subjects, subjects[key])
				}
				subjects[key].add(member{i, n, positions[n]}, out.requests[i])
			}
		}
	}
	out.problems = problems.sorted()
	out.forPlaces = out.withoutAmounts()
	return out
}

// withoutAmounts returns the cases without the inputs that are only amounts there, though
// more than that in others. Such a case then stands for every value, and not just its own.
func (p *plan) withoutAmounts() *choices.Plan {
	cases := slices.Clone(p.Cases)
	for i := range cases {
		c := &cases[i]
		c.Inputs = maps.Clone(c.Inputs)
		maps.DeleteFunc(c.Inputs, func(path string, _ json.RawMessage) bool {
			return (p.shaping[path] || p.watched[path]) && !slices.Contains(c.ShapingInputs, path) && !slices.Contains(c.WatchedInputs, path) && !c.IsCount(path)
		})
	}
	return &choices.Plan{Cases: cases}
}

// isOffered reports whether a requester can ask for a case. Its inputs may be ones that
// an expectation fixes and the template refuses, or guessed text that makes no sense.
func isOffered(c *choices.Case, fixed template.Values) bool {
	refusesFixed := func(problem diag.Problem) bool {
		for _, value := range fixed {
			if problem.Code == template.BadInput && problem.File == value.Pos().File {
				return true
			}
		}
		return false
	}
	return len(c.Errors) == 0 || len(c.Guessed) == 0 && !slices.ContainsFunc(c.Errors, refusesFixed)
}

// hiddenBy returns what keeps some of a case from being seen: its errors, and slips that lose a property.
func hiddenBy(c *choices.Case) diag.List {
	problems := slices.Clone(c.Errors)
	for _, warning := range c.Warnings {
		if warning.Code == template.LostRequirement {
			problems.Add(warning)
		}
	}
	return problems
}

func (p *fileProof) lengthOf(c *choices.Case) (length int) {
	for path, value := range c.Inputs {
		choice := p.choices[path]
		if len(choice.Values) == 0 || !choice.Input.HasDefault {
			length++
		} else if usual, _ := choice.Values[0].MarshalJSON(); string(usual) != string(value) {
			length++
		}
	}
	return length
}

func subjectKey(in *template.Instance) string {
	key := []byte(in.ID.Name + "\x00" + engine.TagText(in))
	for c := range in.AllConstraints() {
		key = strconv.AppendBool(append(key, c.String()...), c.Soft)
	}
	for _, nic := range in.Interfaces {
		key = strconv.AppendBool(key, nic.Network.Name == "")
	}
	return string(key)
}

// selection is the cases that have the machines which a selector chooses.
type selection struct {
	// chosenCases have a machine that it chooses, or may. Certain are those where there is no doubt.
	chosenCases []int
	certain     choices.Set
	// byRequest has the chosen cases that share each request.
	byRequest map[*request][]int
	// units has one member of each unit that those machines are in.
	units []member
	// machines has those of each case.
	machines [][]chosenInstance
}

// chosenInstance is an instance of a case that an expectation chooses, or may.
type chosenInstance struct {
	member
	machines *subject
}

// selectionOf takes a match for each subject. With whole, the cases that have none are chosen too.
func (p *plan) selectionOf(matches []expectations.Match, whole bool) *selection {
	key := strconv.AppendBool(nil, whole)
	for _, match := range matches {
		key = append(key, byte(match))
	}
	if known := p.selections[string(key)]; known != nil {
		return known
	}
	s := &selection{byRequest: map[*request][]int{}, machines: make([][]chosenInstance, len(p.Cases))}
	seen := map[unitKey]bool{}
	for n, machines := range p.subjects {
		for _, unit := range machines.units {
			if key := (unitKey{p.requests[unit[0].inCase], unit[0].position}); matches[n] != expectations.No && !seen[key] {
				seen[key] = true
				s.units = append(s.units, unit[0])
			}
		}
		for _, m := range machines.members {
			if matches[n] != expectations.No {
				s.machines[m.inCase] = append(s.machines[m.inCase], chosenInstance{m, machines})
			}
			if matches[n] == expectations.Yes {
				s.certain.Add(m.inCase)
			}
		}
	}
	for _, i := range p.offered {
		slices.SortFunc(s.machines[i], func(a, b chosenInstance) int { return a.instance - b.instance })
		if whole {
			s.certain.Add(i)
		}
		if whole || len(s.machines[i]) > 0 {
			s.chosenCases = append(s.chosenCases, i)
			s.byRequest[p.requests[i]] = append(s.byRequest[p.requests[i]], i)
		}
	}
	p.selections[string(key)] = s
	return s
}

// conditionOf returns the inputs that bring some cases about, or nil if any do.
func (p *plan) conditionOf(cases []int, today bool) choices.Condition {
	key := strconv.AppendBool(nil, today)
	for _, i := range cases {
		key = binary.AppendUvarint(key, uint64(i))
	}
	when, known := p.conditions[string(key)]
	if known {
		return when
	}
	var with, offered choices.Set
	for _, i := range cases {
		with.Add(i)
	}
	for _, i := range p.offered {
		offered.Add(i)
	}
	from := p.forPlaces
	if today {
		from = p.Plan
	}
	for _, pattern := range from.Cover(&with, offered.Without(&with)) {
		maps.Copy(pattern.When, p.fixed)
		when = when.With(pattern.When)
	}
	if when.Always() {
		when = nil
	}
	p.conditions[string(key)] = when
	return when
}

// inputsOf returns the inputs that reproduce a case.
func (p *plan) inputsOf(i int) choices.Inputs {
	inputs := maps.Clone(p.fixed)
	maps.Copy(inputs, p.Cases[i].Inputs)
	return inputs
}

// shortestFirst orders cases.
func (p *plan) shortestFirst(a, b int) int { return cmp.Or(p.lengths[a]-p.lengths[b], a-b) }

// isCertain reports whether a case's request is the real one, sizes aside. One
// that asks for less has places that the real one may lack.
func (p *plan) isCertain(i int) bool {
	c := &p.Cases[i]
	isOther := func(unknown diag.Problem) bool { return unknown.Code != template.MissingInput }
	return !slices.ContainsFunc(c.Unknowns, isOther) && !slices.ContainsFunc(c.MissingInputs, func(path string) bool { return p.shaping[path] })
}
