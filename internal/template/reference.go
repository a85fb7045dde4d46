package template

import (
	"iter"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/internal/template/expr"
)

// Reference is a mention of an input, a resource or another root in an
// expression, whether or not it is ever evaluated.
type Reference struct {
	expr.Reference
	// Resource and Property say where it stands. Both are empty in a variable,
	// an output or a default.
	Resource, Property string
	// Placement is set if placement may read it, directly or through variables.
	Placement bool
}

// site is a compiled value and the place that it has in the template.
type site struct {
	*tree
	resource *resource
	property string
}

func (s site) isPlacement() bool {
	return s.resource != nil && (s.property == "allocatePerInstance" || slices.Contains(placementKeys(s.resource.kind), s.property))
}

// sites yields each scalar that has a ${ in it.
func (t *Template) sites() iter.Seq[site] {
	trees := slices.Concat(t.variables.trees, t.outputs.trees)
	for _, input := range t.inputs {
		for in := range input.all() {
			trees = append(trees, in.fallback)
		}
	}
	tops := []site{{tree: &tree{children: trees}}}
	for _, r := range t.resources {
		tops = append(tops, site{r.perInstance, r, "allocatePerInstance"}, site{r.preventDelete, r, "preventDelete"})
		for i, name := range r.properties.names {
			tops = append(tops, site{r.properties.trees[i], r, name})
		}
	}
	return func(yield func(site) bool) {
		for _, top := range tops {
			for scalar := range top.scalars() {
				if !yield(site{scalar, top.resource, top.property}) {
					return
				}
			}
		}
	}
}

// reachable yields the references in trees, and in the variables that they use,
// each with its scalar.
func (t *Template) reachable(trees []*tree) iter.Seq2[*tree, expr.Reference] {
	return func(yield func(*tree, expr.Reference) bool) {
		seen := map[string]bool{}
		for pending := slices.Clone(trees); len(pending) > 0; pending = pending[1:] {
			for scalar := range pending[0].scalars() {
				for _, ref := range scalar.references {
					if !yield(scalar, ref) {
						return
					}
					if ref.Root == expr.RootVariable && !seen[ref.Name()] {
						seen[ref.Name()] = true
						pending = append(pending, t.variables.get(ref.Name()))
					}
				}
			}
		}
	}
}

// References returns every reference in the template.
func (t *Template) References() []Reference {
	var needed []*tree
	for s := range t.sites() {
		if s.isPlacement() {
			needed = append(needed, s.tree)
		}
	}
	placed := map[*tree]bool{}
	for scalar := range t.reachable(needed) {
		placed[scalar] = true
	}
	var all []Reference
	for s := range t.sites() {
		for _, ref := range s.references {
			found := Reference{Reference: ref, Property: s.property, Placement: placed[s.tree]}
			if s.resource != nil {
				found.Resource = s.resource.Name
			}
			all = append(all, found)
		}
	}
	return all
}

// passwordSources yields the value of each password property that has an
// expression, and each variable's value that it is nothing but a reference to.
func (t *Template) passwordSources() iter.Seq[*tree] {
	return func(yield func(*tree) bool) {
		for s := range t.sites() {
			value := s.tree
			for hops := 0; s.secret && value != nil && hops < maxChain; hops++ {
				if !yield(value) {
					return
				}
				path, ok := value.wholeReference(expr.RootVariable)
				if !ok {
					break
				}
				value = t.variables.get(path[0]).at(path[1:])
			}
		}
	}
}

// wholeReference returns the names after root, if the value is one such reference and no more.
func (t *tree) wholeReference(root string) (path []string, ok bool) {
	if len(t.references) == 0 {
		return nil, false
	}
	ref := t.references[0]
	return ref.Path, ref.Whole && ref.Root == root && len(ref.Path) > 0
}

// passwordInputs returns the paths of the inputs that are the whole value of a
// password property, directly or through variables: showing one would show the password.
func (t *Template) passwordInputs() map[string]bool {
	paths := map[string]bool{}
	for value := range t.passwordSources() {
		if path, ok := value.wholeReference(expr.RootInput); ok {
			paths[strings.Join(path, ".")] = true
		}
	}
	return paths
}

// exposedPasswords returns the places of the values that are a password, and
// that a variable or a YAML alias also offers under another name.
func (p *parser) exposedPasswords() map[*diag.Pos]bool {
	exposed := map[*diag.Pos]bool{}
	for value := range p.template.passwordSources() {
		if !value.secret {
			exposed[value.pos] = true
		}
	}
	for key, value := range p.done {
		if key.secret && p.done[compiled{key.node, false}] != nil {
			exposed[value.pos] = true
		}
	}
	return exposed
}

// danglingWarnings finds the references to nothing that evaluating gets past.
func (t *Template) danglingWarnings() diag.List {
	var warnings diag.List
	inputs := inputNames(t.inputs)
	for s := range t.sites() {
		for _, ref := range s.references {
			warn := func(code diag.Code, format string, known []string) {
				problem := asWarning(s.discreet(ref.Errorf(code, format, ref.Name(), suggest.Hint(ref.Name(), known))))
				if meant, near := suggest.Nearest(ref.Name(), slices.Values(known)); near {
					problem = problem.WithSlip(ref.Name(), meant)
				}
				warnings.Add(problem)
			}
			switch name := ref.Name(); {
			case name == "" || len(warnings) >= maxProblems:
			case ref.Root == expr.RootInput && !t.names.Inputs[name]:
				warn(UnknownInput, "there is no input %q, so this is null%s", inputs)
			case ref.Root == expr.RootEnv && !slices.Contains(envNames, name):
				warn(UnknownName, "env has no %q, so this is null%s", envNames)
			case ref.Root == expr.RootCount && name != "index":
				warn(UnknownName, "count has no %q, so this is null%s", countKeys)
			case ref.Root == expr.RootCount && s.resource != nil && s.resource.sharesOneAllocation():
				const message = "count.index is meant for a resource with allocatePerInstance: true"
				warnings.Add(asWarning(s.discreet(ref.Errorf(MisplacedKey, message))))
			}
		}
	}
	for _, r := range t.resources {
		for _, entry := range r.dependsOn {
			if name := dependencyName(entry.Scalar()); name != "" && !t.names.Resources[name] && len(warnings) < maxProblems {
				warnings.Add(warningf(UnknownResource, entry.Pos, "in dependsOn, %s", t.noResource(name).Message))
			}
		}
	}
	return warnings
}

// sharesOneAllocation reports whether r has a count, and is never allocated per instance.
func (r *resource) sharesOneAllocation() bool {
	if r.properties.get("count") == nil || r.perInstance != nil && !r.perInstance.constant {
		return false
	}
	if r.perInstance == nil {
		return true
	}
	perInstance, _ := r.perInstance.value.Node().Bool()
	return !perInstance
}

// dependencyName reads an entry of dependsOn, which some write as ${resource.NAME}
// or ${resource["NAME"]}.
func dependencyName(text string) string {
	text = strings.TrimSpace(text)
	inner, found := strings.CutPrefix(text, "${")
	if !found {
		return text
	}
	inner = strings.TrimPrefix(strings.TrimSpace(inner), "resource.")
	if indexed, found := strings.CutPrefix(inner, "resource["); found {
		quoted, _, _ := strings.Cut(indexed, "]")
		return strings.Trim(quoted, `"' `)
	}
	return inner[:strings.IndexAny(inner+"}", ".[} ")]
}
