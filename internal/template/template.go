// Package template reads VMware Aria cloud templates, and evaluates them into
// resources to place.
//
// A Template is parsed once and never changes, so it may be evaluated any number
// of times, also concurrently. Evaluating is pure: the clock, random ids, secrets
// and what provisioning has found out all come in through Options.
package template

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/template/expr"
	"github.com/tagplane/tagplane/placement"
)

// Limit is the greatest size of a template.
var Limit = source.Limit{Kind: "a template", MiB: 4, Separators: 600_000}

// The codes of this package's problems. Those of expressions are expr.Broken and
// expr.OverLimit, and source.UnquotedNegation may appear too.
const (
	NotATemplate diag.Code = "not-a-template" // well-formed, but without resources
	BadShape     diag.Code = "bad-shape"      // a part is not the map, list or word that it must be
	MisplacedKey diag.Code = "misplaced-key"
	MisspeltKey  diag.Code = "misspelt-key"

	NotAnExpression diag.Code = "not-an-expression" // a ${...} that stays text
	UnknownInput    diag.Code = "unknown-input"
	UnknownResource diag.Code = "unknown-resource"
	UnknownName     diag.Code = "unknown-name" // a variable, or a field of env, an input or a group
	Cycle           diag.Code = "reference-cycle"

	BadDefinition diag.Code = "bad-input-definition"
	BadDefault    diag.Code = "bad-default"
	BadInput      diag.Code = "bad-input" // a given value fails its checks, or is not declared
	UnusedInput   diag.Code = "unused-input"
	MissingInput  diag.Code = "missing-input"
	MissingGroup  diag.Code = "missing-property-group"

	UnknownValue  diag.Code = "unknown-value" // placement needs what only provisioning tells
	SecretValue   diag.Code = "secret-value"  // a secret reaches placement or a tag
	BadValue      diag.Code = "bad-value"     // of a count, a size or the like
	BadConstraint diag.Code = "bad-constraint"
	BadTag        diag.Code = "bad-tag"
	Ignored       diag.Code = "ignored-property" // placement does not use what looks meant for it

	// LostRequirement is a slip that makes placement ask for less than was written.
	LostRequirement diag.Code = "lost-requirement"
	// DependsOnRequest is an unknown value under Options.AnyRequest.
	DependsOnRequest diag.Code = "depends-on-request"
	AriaSchema       diag.Code = "aria-schema"
)

// Template is a parsed template with its expressions compiled.
type Template struct {
	// File is the name that messages use.
	File string
	// Name is the template's own, or else its FileName without the extension.
	Name        string
	Version     string
	Description string

	source    source.File
	names     expr.Names
	inputs    []*Input
	inputAt   map[string]int
	variables members
	outputs   members
	resources []*resource // by name
	indexOf   map[string]int

	warnings diag.List // of every evaluation
	remarks  diag.List // only for Check
}

// members are the entries of a map, compiled one by one.
type members struct {
	names []string
	trees []*tree
	index map[string]int
}

func (m *members) add(name string, t *tree) {
	if m.index == nil {
		m.index = map[string]int{}
	}
	m.index[name] = len(m.names)
	m.names = append(m.names, name)
	m.trees = append(m.trees, t)
}

func (m *members) get(name string) *tree {
	if i, found := m.index[name]; found {
		return m.trees[i]
	}
	return nil
}

// Declared is a resource as it is written, before its count is known.
type Declared struct {
	Name string
	Type placement.Type
	Pos  diag.Pos
}

type resource struct {
	Declared
	kind          placement.Kind
	properties    members
	perInstance   *tree
	preventDelete *tree // only checked: it guards against updates, and a deployment has none
	dependsOn     []*source.Node
	// read names the written properties that placement or tagging reads for each instance.
	read        []string
	helperReads helperReads
	// varies is set if placement or tags may differ between instances.
	varies bool
}

// Parse reads a template's shape and compiles its expressions. A mistake in an
// expression is not its concern: Evaluate reports those that it meets, and Check
// all of them. The error is a diag.List or a diag.Problem.
func Parse(file source.File) (*Template, error) {
	if err := Limit.CheckText(file.Name, file.Text); err != nil {
		return nil, err
	}
	root, problems := file.Document("a template")
	if root.Get("resources") == nil && (IsTerraform(file.Name) || terraformBlock().Match(file.Text)) {
		return nil, TerraformProblem(file.Name)
	}
	if root == nil {
		return nil, problems.Err()
	}
	parse := func(passwords map[*diag.Pos]bool) *parser {
		base := FileName(file.Name)
		p := &parser{compiler: newCompiler(file), problems: slices.Clone(problems)}
		p.template = &Template{File: file.Name, source: file, Name: strings.TrimSuffix(base, filepath.Ext(base))}
		p.passwords = passwords
		p.parse(root)
		return p
	}
	p := parse(nil)
	// Only a compiled template says where its passwords come from.
	if exposed := p.exposedPasswords(); len(exposed) > 0 && p.problems.Err() == nil {
		p = parse(exposed)
	}
	if err := p.problems.Err(); err != nil {
		return nil, err
	}
	p.template.warnings = p.problems.Sorted()
	p.template.findHelperReads()
	return p.template, nil
}

// Resources returns the resources, by name.
func (t *Template) Resources() []Declared {
	declared := make([]Declared, len(t.resources))
	for i, r := range t.resources {
		declared[i] = r.Declared
	}
	return declared
}

func errorf(code diag.Code, pos diag.Pos, format string, args ...any) diag.Problem {
	return diag.Errorf(pos, format, args...).WithCode(code)
}

func warningf(code diag.Code, pos diag.Pos, format string, args ...any) diag.Problem {
	return diag.Warningf(pos, format, args...).WithCode(code)
}

func asWarning(problem diag.Problem) diag.Problem {
	problem.Severity = diag.Warning
	return problem
}

// Source returns the file that the template was read from. It may hold a password.
func (t *Template) Source() source.File { return t.source }

// Line returns the text of the line at pos, or "" if pos is in another file.
// The line may hold a password.
func (t *Template) Line(pos diag.Pos) string {
	if pos.File != t.File {
		return ""
	}
	return t.source.Line(pos.Line)
}
