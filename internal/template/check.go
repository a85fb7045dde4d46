package template

import (
	"slices"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/internal/template/expr"
)

// Check returns all that is wrong or odd whatever the inputs are, in every
// branch of every expression. It includes the warnings that each evaluation
// repeats. Groups is nil if there is no inventory to check references against.
func (t *Template) Check(groups *Groups) diag.List {
	problems := slices.Concat(t.warnings, t.remarks)
	for s := range t.sites() {
		if len(problems) > 10*maxProblems {
			break
		}
		found := slices.Concat(s.program.Problems(), s.checkUnparsed())
		for _, ref := range s.references {
			if len(found) < maxProblems {
				found.Add(t.checkReference(ref, groups)...)
			}
		}
		for _, problem := range found {
			problems.Add(s.discreet(problem))
		}
	}
	problems.Add(t.checkInputs(groups)...)
	problems.Add(t.unusedInputs()...)
	problems.Add(t.dependencyCycles()...)
	return problems.Sorted()
}

func (s site) checkUnparsed() diag.List {
	if s.isPlacement() {
		return s.program.Unparsed()
	}
	var warnings diag.List
	for _, problem := range s.program.Unparsed() {
		problem = asWarning(s.discreet(problem)).WithCode(NotAnExpression)
		problem.Message = "this stays as text (write $${ if that is meant): " + problem.Message
		warnings.Add(problem)
	}
	return warnings
}

func (t *Template) checkReference(ref expr.Reference, groups *Groups) diag.List {
	at := func(problem diag.Problem) diag.List {
		return diag.List{ref.Errorf(problem.Code, "%s", problem.Message)}
	}
	warn := func(code diag.Code, format string, args ...any) diag.List {
		return diag.List{asWarning(ref.Errorf(code, format, args...))}
	}
	switch name := ref.Name(); {
	case name == "":
	case ref.Root == expr.RootResource && !t.names.Resources[name]:
		return at(t.noResource(name))
	case ref.Root == expr.RootVariable && !t.names.Variables[name]:
		return at(t.noVariable(name))
	case ref.Root == expr.RootInput && t.names.Inputs[name]:
		in := groups.fill(t.inputs[t.inputAt[name]])
		for i, field := range ref.Path[1:] {
			if len(in.Properties) == 0 {
				break
			}
			known := in.Properties
			if in = in.Property(field); in == nil {
				return warn(UnknownName, "the input %s has no field %q%s", strings.Join(ref.Path[:i+1], "."), field, suggest.Hint(field, inputNames(known)))
			}
		}
	case ref.Root == expr.RootGroup && groups != nil:
		g := groups.get(name)
		if g == nil || g.values == nil {
			return warn(MissingGroup, "the inventory has no property group %q with values%s", name, suggest.Hint(name, groups.names()))
		}
		if len(ref.Path) > 1 && !slices.Contains(g.values.keys, ref.Path[1]) {
			return warn(UnknownName, "the property group %s has no value %q%s", name, ref.Path[1], suggest.Hint(ref.Path[1], g.values.keys))
		}
	}
	return nil
}

// checkInputs checks the definitions, and the defaults by using them.
func (t *Template) checkInputs(groups *Groups) diag.List {
	e := newEvaluator(t, &Options{Groups: groups})
	e.allInputs()
	for _, input := range t.Inputs(groups) {
		for in := range input.all() {
			e.report(in.badPattern()...)
			if g := groups.get(in.Group); g != nil && g.inputs != nil {
				e.report(g.warnings...)
			} else if in.Group != "" && groups != nil {
				const format = "the inventory has no property group %q with inputs, so this input is not checked%s"
				e.report(warningf(MissingGroup, in.Pos, format, in.Group, suggest.Hint(in.Group, groups.names())))
			}
		}
	}
	return e.problems
}

func (t *Template) unusedInputs() diag.List {
	used := map[string]bool{}
	for s := range t.sites() {
		for _, ref := range s.references {
			if ref.Root == expr.RootInput {
				used[ref.Name()] = true
			}
		}
	}
	var warnings diag.List
	for _, in := range t.inputs {
		// An empty name is all of input, or one that is computed.
		if !used[in.Name] && !used[""] {
			warnings.Add(warningf(UnusedInput, in.Pos, "no expression uses the input %q", in.Name))
		}
	}
	return warnings
}

// dependencyCycles finds resources that wait for each other through dependsOn.
func (t *Template) dependencyCycles() diag.List {
	var warnings diag.List
	var path []string
	onPath := map[string]int{}
	done := map[string]bool{}
	var visit func(r *resource)
	visit = func(r *resource) {
		onPath[r.Name] = len(path)
		path = append(path, r.Name)
		for _, entry := range r.dependsOn {
			name := dependencyName(entry.Scalar())
			if at, found := onPath[name]; found && len(warnings) < maxProblems {
				warnings.Add(warningf(Cycle, entry.Pos, "these resources wait for each other: %s -> %s", strings.Join(path[at:], " -> "), name))
			} else if i, exists := t.indexOf[name]; exists && !found && !done[name] {
				visit(t.resources[i])
			}
		}
		delete(onPath, r.Name)
		done[r.Name] = true
		path = path[:len(path)-1]
	}
	for _, r := range t.resources {
		if !done[r.Name] {
			visit(r)
		}
	}
	return warnings
}
