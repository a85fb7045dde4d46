package rules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile/selector"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
	"github.com/tagplane/tagplane/tag/dialect"
)

// Judge implements reconcile.Goal.
func (rs *Rules) Judge(account inventory.Account, _ []provider.Resource) reconcile.Judge {
	j := &judge{
		file: rs, dialect: dialectOf(account), projects: selector.NewProjects(rs.inv, account),
		types: map[string]dialect.Dialect{}, outcomes: map[*reconcile.Subject]tag.Set{}, said: map[string]bool{},
	}
	for _, r := range rs.list {
		if r.account.Name != account.Name {
			continue
		}
		bound := &boundRule{rule: r, matcher: r.tags.For(j.dialect), byType: map[string]typedDemands{}}
		bound.reads = bound.matcher.Keys()
		if len(r.projects) > 0 || slices.Contains(r.inherit.from, fromProject) {
			bound.reads = append(bound.reads, j.projects.Key())
		}
		j.rules = append(j.rules, bound)
	}
	return j.want
}

// judge applies the rules of one account.
type judge struct {
	file     *Rules
	dialect  dialect.Dialect
	projects *selector.Projects
	rules    []*boundRule

	// types has the dialect of each type, outcomes the tags that machines are to
	// have, and said the warnings and notes that have been given.
	types    map[string]dialect.Dialect
	outcomes map[*reconcile.Subject]tag.Set
	said     map[string]bool
}

// boundRule is a rule in its cloud's dialect.
type boundRule struct {
	rule
	matcher selector.Matcher
	reads   []string
	byType  map[string]typedDemands
}

// typedDemands are what a rule asks of every resource of one type.
type typedDemands struct{ explicit, defaults []reconcile.Demand }

// verdict is the judging of one resource.
type verdict struct {
	*judge
	subject *reconcile.Subject
	want    reconcile.Want
	// typed is the dialect of the resource's type.
	typed dialect.Dialect
}

// want applies the verbs in order: rename, then set and remove, then inherit, then
// default. The later ones see the tags as renamed, and leave the keys of the earlier.
func (j *judge) want(s *reconcile.Subject) (reconcile.Want, error) {
	v := &verdict{judge: j, subject: s, typed: j.dialectFor(s.TagRules())}
	candidates := v.candidates()
	moves, err := v.moves(candidates)
	if err != nil {
		return v.want, err
	}
	view := moves.view(j.dialect, s.Tags)
	selected := slices.DeleteFunc(candidates, func(r *boundRule) bool { return !r.matcher.Matches(view) })
	var explicit, inherited, defaults []reconcile.Demand
	for _, r := range selected {
		v.selectedBy(r)
		if named, held, found := r.matcher.NearlyExcluded(view); found {
			v.warnf(r.pos, "the rule leaves out %q, but selects what has %q", named, held)
		}
		typed := v.demandsOf(r)
		copied, err := v.inherit(r)
		err = cmp.Or(err, v.unite(&explicit, r, v.asRename(r, typed.explicit)), v.unite(&inherited, r, copied),
			v.unite(&defaults, r, v.absent(typed.defaults, moves)))
		if err != nil {
			return v.want, err
		}
	}
	v.want.Demands = explicit
	for _, demand := range slices.Concat(inherited, defaults) {
		if indexOf(j.dialect, v.want.Demands, demand.Key) < 0 {
			v.want.Demands = append(v.want.Demands, demand)
		}
	}
	for _, m := range moves {
		v.addMove(m)
	}
	for i, demand := range v.want.Demands {
		if isGardeners(demand.Key, s.Tags) {
			v.want.Demands[i].Forbidden = "it tells Gardener what it owns, and rules never change it"
		}
	}
	return v.want, nil
}

func (j *judge) dialectFor(name string) dialect.Dialect {
	d, known := j.types[name]
	if !known {
		d = j.dialect.ForType(name)
		j.types[name] = d
	}
	return d
}

// candidates returns the rules that select the resource by all but its tags.
func (v *verdict) candidates() (rules []*boundRule) {
	for _, r := range v.rules {
		if !r.query.Matches(v.subject.Resource) {
			continue
		}
		v.want.Reads = append(v.want.Reads, r.reads...)
		if len(r.projects) > 0 && !slices.Contains(r.projects, v.project()) {
			continue
		}
		for _, key := range r.matcher.Valued(v.subject.Tags) {
			v.warnf(r.pos, "%s", selector.ValuedWarning(key, fmt.Sprintf("{exists: %s}, with not: true for its absence", key)))
		}
		rules = append(rules, r)
	}
	return rules
}

func (v *verdict) project() string {
	name := v.projects.Of(v.subject)
	if name == "" {
		v.needs(v.subject.MachineErr)
	}
	return name
}

// needs leaves the resource unchecked if something that it depends on could not be read.
func (v *verdict) needs(err error) {
	if err != nil {
		v.want.Unchecked = err.Error()
	}
}

func (v *verdict) selectedBy(r *boundRule) {
	if !slices.Contains(v.want.Rules, r.name) {
		v.want.Rules = append(v.want.Rules, r.name)
	}
}

func (v *verdict) unite(demands *[]reconcile.Demand, r *boundRule, more []reconcile.Demand) error {
	if len(more) == 0 {
		return nil
	}
	united, clash := unite(v.dialect, *demands, more)
	if clash != nil {
		return v.disagreement(r, *clash)
	}
	*demands = united
	return nil
}

func (v *verdict) disagreement(r *boundRule, c clash) error {
	other := v.rules[slices.IndexFunc(v.rules, func(r *boundRule) bool { return r.name == c.first.Rule })]
	return disagreement(r.rule, other.rule, c, string(v.subject.Type)+" "+v.subject.Name)
}

// demandsOf renders a rule for the resource's type, since a cloud is stricter with some.
func (v *verdict) demandsOf(r *boundRule) typedDemands {
	typed, known := r.byType[v.subject.TagRules()]
	if !known {
		typed = typedDemands{v.render(r, r.set, r.remove), v.render(r, r.defaults, nil)}
		for i := range typed.defaults {
			typed.defaults[i].Fallback = true
		}
		r.byType[v.subject.TagRules()] = typed
	}
	return typed
}

// render returns the demands for some of a rule's tags, which are forbidden if the type refuses them.
func (v *verdict) render(r *boundRule, set, remove []located) []reconcile.Demand {
	rendered, refusal := v.file.render(set, v.typed)
	if refusal != nil {
		for _, t := range set {
			rendered.Tags = append(rendered.Tags, v.typed.Sanitize(t.Tag))
		}
	}
	demands := r.demands(v.dialect, rendered.Tags, remove)
	for i := 0; refusal != nil && i < len(demands); i++ {
		demands[i].Forbidden = refusal.Error()
	}
	lenient := v.dialect.Lenient()
	for _, note := range rendered.Warnings {
		// Reading the file has warned of what every type does to a tag that is written in it.
		t := set[note.Index]
		if !slices.Contains(r.claimed(), t) || lenient.Sanitize(t.Tag) != v.typed.Sanitize(t.Tag) {
			v.warnf(t.pos, "for the type %s, %s", v.subject.Type, note.Message)
		}
	}
	for _, entry := range rendered.Entries {
		if !entry.Dropped && entry.Written.Key != entry.Given.Key {
			v.notef("on %s the key %q is written %q%s", v.dialect.Name(), entry.Given.Key, entry.Written.Key, v.onlyForType(entry.Given))
		}
	}
	return demands
}

func (v *verdict) onlyForType(t tag.Tag) string {
	if v.dialect.Lenient().Sanitize(t).Key == v.typed.Sanitize(t).Key {
		return ""
	}
	return " for the type " + v.subject.TagRules()
}

// absent returns the defaults for the keys that the resource would otherwise lack.
func (v *verdict) absent(defaults []reconcile.Demand, moves moves) (wanted []reconcile.Demand) {
	for _, demand := range defaults {
		if len(valuesOf(v.dialect, v.subject.Underlying, demand.Key)) == 0 && moves.into(v.dialect, demand.Key) == nil {
			wanted = append(wanted, demand)
		}
	}
	return wanted
}

func (v *verdict) warnf(pos diag.Pos, format string, args ...any) {
	v.say(&v.want.Warnings, pos.String()+": "+fmt.Sprintf(format, args...))
}

func (v *verdict) notef(format string, args ...any) {
	v.say(&v.want.Notes, fmt.Sprintf(format, args...))
}

func (v *verdict) say(list *[]string, text string) {
	if !v.said[text] {
		v.said[text] = true
		*list = append(*list, text)
	}
}
