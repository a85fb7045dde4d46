package lint

import (
	"slices"

	"github.com/tagplane/tagplane/diag"
)

// RuleID is a rule's name, as findings, comments and flags spell it.
type RuleID string

// The rules. Each has an entry in docs/lint.md.
const (
	Unplaceable       RuleID = "unplaceable"
	InvalidTemplate   RuleID = "invalid-template"
	BrokenExpression  RuleID = "broken-expression"
	DanglingReference RuleID = "dangling-reference"
	Contradiction     RuleID = "contradiction"
	NoIntegration     RuleID = "no-integration"
	RefusedTags       RuleID = "refused-tags"
	LostRequirement   RuleID = "lost-requirement"
	MisspeltNegation  RuleID = "misspelt-negation"
	UnknownProject    RuleID = "unknown-project"
	NotInAria         RuleID = "not-in-aria"

	NotChecked           RuleID = "not-checked"
	UnusedInput          RuleID = "unused-input"
	UnknownField         RuleID = "unknown-field"
	BadDefault           RuleID = "bad-default"
	MisplacedKey         RuleID = "misplaced-key"
	MisspeltKey          RuleID = "misspelt-key"
	UnquotedNegation     RuleID = "unquoted-negation"
	LiteralExpression    RuleID = "literal-expression"
	OverriddenConstraint RuleID = "overridden-constraint"
	IgnoredConstraint    RuleID = "ignored-constraint"
	SoftNeverMet         RuleID = "soft-never-met"
	TagCollision         RuleID = "tag-collision"
	TagLimit             RuleID = "tag-limit"
	OrderDependent       RuleID = "order-dependent"
	AriaSchema           RuleID = "aria-schema"
	Questionable         RuleID = "questionable"

	EmptyZone      RuleID = "empty-zone"
	UnusedZone     RuleID = "unused-zone"
	MissingMapping RuleID = "missing-mapping"
	UnusedTag      RuleID = "unused-tag"
	NearDuplicate  RuleID = "near-duplicate"

	TaxonomyKey      RuleID = "taxonomy-key"
	TaxonomyValue    RuleID = "taxonomy-value"
	TaxonomyPlace    RuleID = "taxonomy-place"
	TaxonomyRequired RuleID = "taxonomy-required"

	BadDirective RuleID = "bad-directive"
)

// Rule is one kind of finding.
type Rule struct {
	ID       RuleID        `json:"id"`
	Severity diag.Severity `json:"severity"`
	Summary  string        `json:"summary"`
}

var rules = [...]Rule{
	{Unplaceable, diag.Error, "Some choice of inputs cannot be placed in a project"},
	{InvalidTemplate, diag.Error, "The file cannot be read as a template, or holds a value that cannot be used"},
	{BrokenExpression, diag.Error, "An expression does not parse or cannot be evaluated"},
	{DanglingReference, diag.Error, "A reference names an input, variable or resource that does not exist"},
	{Contradiction, diag.Error, "Hard constraints rule each other out"},
	{NoIntegration, diag.Error, "No integration meets a project's hard extensibility constraints"},
	{RefusedTags, diag.Error, "The cloud that a resource goes to, or an enforced key, refuses its metadata tags"},
	{LostRequirement, diag.Error, "A slip in a key or a type makes placement ask for less than was written"},
	{MisspeltNegation, diag.Error, "A hard negation names a tag that nothing has, and so rules out nothing"},
	{UnknownProject, diag.Error, "A projects comment names a project that does not exist"},
	{NotInAria, diag.Error, "The target is Aria, which does not enforce a rule that is tagplane's own"},

	{NotChecked, diag.Warning, "Some choices or resources were not checked"},
	{UnusedInput, diag.Warning, "Nothing reads an input"},
	{UnknownField, diag.Warning, "A reference names a field that env, an object input or a property group does not declare"},
	{BadDefault, diag.Warning, "An input's default fails the input's own checks"},
	{MisplacedKey, diag.Warning, "A key is at the wrong level"},
	{MisspeltKey, diag.Warning, "A key is close to one that would have an effect"},
	{UnquotedNegation, diag.Warning, "A constraint starts with ! outside quotes"},
	{LiteralExpression, diag.Warning, "A ${...} is not an expression, and stays as text"},
	{OverriddenConstraint, diag.Warning, "A project overrides a template's constraint"},
	{IgnoredConstraint, diag.Warning, "A constraint is on a resource that has no use for it"},
	{SoftNeverMet, diag.Warning, "A soft constraint cannot be met in any project"},
	{TagCollision, diag.Warning, "Two metadata tags become one in a cloud"},
	{TagLimit, diag.Warning, "A cloud would change, or might refuse, a resource's metadata tags"},
	{OrderDependent, diag.Warning, "A request has a place only by searching, which Aria is not known to do"},
	{AriaSchema, diag.Warning, "Aria's schema of resources forbids what is written"},
	{Questionable, diag.Warning, "Something can be read, but is unlikely to be what was meant"},

	{EmptyZone, diag.Warning, "A zone holds no available compute"},
	{UnusedZone, diag.Warning, "No project may use a zone"},
	{MissingMapping, diag.Warning, "A flavor or image is mapped in only some of a project's regions"},
	{UnusedTag, diag.Warning, "Nothing asks for a capability tag"},
	{NearDuplicate, diag.Warning, "Two keys or values look like spellings of one"},

	{TaxonomyKey, diag.Warning, "The taxonomy does not declare a key"},
	{TaxonomyValue, diag.Warning, "The taxonomy does not allow a value"},
	{TaxonomyPlace, diag.Warning, "A key is on a kind of object where the taxonomy does not put it"},
	{TaxonomyRequired, diag.Warning, "An object lacks a key that the taxonomy requires"},

	{BadDirective, diag.Warning, "A tagplane comment has no effect"},
}

// Rules returns every rule, errors first.
func Rules() []Rule { return slices.Clone(rules[:]) }

// RuleNames returns the id of every rule.
func RuleNames() []string {
	names := make([]string, len(rules))
	for i, rule := range rules {
		names[i] = string(rule.ID)
	}
	return names
}

func (id RuleID) severity() diag.Severity {
	return rules[slices.IndexFunc(rules[:], func(r Rule) bool { return r.ID == id })].Severity
}
