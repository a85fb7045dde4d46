package rules

import (
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile/selector"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
	"github.com/tagplane/tagplane/tag/dialect"
)

// Rules is a rules file that has been checked. It does not change.
type Rules struct {
	owner       string
	list        []rule
	onCollision inventory.CollisionPolicy
	respelled   []string
}

// Owner implements reconcile.Goal.
func (rs *Rules) Owner() string { return rs.owner }

// Targets implements reconcile.Goal.
func (rs *Rules) Targets() []reconcile.Target {
	targets := make([]reconcile.Target, len(rs.list))
	for i, r := range rs.list {
		targets[i] = reconcile.Target{Account: r.account.Name, Query: r.query}
	}
	return targets
}

// Respelled says which keys a cloud gets in another spelling than the file's.
func (rs *Rules) Respelled() []string {
	return slices.Compact(slices.Sorted(slices.Values(rs.respelled)))
}

// Idle warns of the rules that selected nothing, in a plan that read everything.
func (rs *Rules) Idle(plan *reconcile.Plan) diag.List {
	var warnings diag.List
	for _, r := range rs.list {
		if plan.Selected[r.name] == 0 && len(plan.Failures) == 0 {
			warnings.Warningf(r.pos, "%q selects no resource in %s", r.name, r.account.Name)
		}
	}
	return warnings
}

// Judge implements reconcile.Goal.
func (rs *Rules) Judge(account inventory.Account, _ []provider.Resource) reconcile.Judge {
	j := judge{Rules: rs, dialect: dialectOf(account)}
	for _, r := range rs.list {
		if r.account.Name == account.Name {
			matcher := r.tags.For(j.dialect)
			j.rules = append(j.rules, &boundRule{r, matcher, matcher.Keys(), map[provider.Type][]reconcile.Demand{}})
		}
	}
	return j.want
}

func dialectOf(account inventory.Account) dialect.Dialect {
	d, _ := dialect.Named(string(account.Type)) // every type of account has one
	return d
}

// judge applies the rules of one account.
type judge struct {
	*Rules
	dialect dialect.Dialect
	rules   []*boundRule
}

// boundRule is a rule in its cloud's dialect.
type boundRule struct {
	rule
	matcher selector.Matcher
	reads   []string
	byType  map[provider.Type][]reconcile.Demand
}

func (j judge) want(resource provider.Resource) (want reconcile.Want, err error) {
	for _, r := range j.rules {
		if !r.query.Matches(resource) {
			continue
		}
		if want.Reads = append(want.Reads, r.reads...); !r.matcher.Matches(resource.Tags) {
			continue
		}
		want.Rules = append(want.Rules, r.name)
		var clash *clash
		if want.Demands, clash = unite(j.dialect, want.Demands, j.demandsOn(r, resource.NativeType)); clash != nil {
			other := j.list[slices.IndexFunc(j.list, func(r rule) bool { return r.name == clash.first.Rule })]
			return want, disagreement(r.rule, other, *clash, string(resource.Type)+" "+resource.Name)
		}
	}
	for i, demand := range want.Demands {
		if isGardeners(demand.Key, resource.Tags) {
			want.Demands[i].Forbidden = "it tells Gardener what it owns, and rules never change it"
		}
	}
	return want, nil
}

// demandsOn renders a rule for a type, since a cloud is stricter with some.
func (j judge) demandsOn(r *boundRule, native provider.Type) []reconcile.Demand {
	demands, known := r.byType[native]
	if known {
		return demands
	}
	rendered, refusal := j.render(r.rule, j.dialect.ForType(string(native)))
	if refusal != nil {
		rendered, _ = j.render(r.rule, j.dialect) // check has seen this succeed
	}
	demands = r.demands(j.dialect, rendered.Tags)
	for i := 0; refusal != nil && i < len(demands); i++ {
		demands[i].Forbidden = refusal.Error()
	}
	r.byType[native] = demands
	return demands
}

func (rs *Rules) render(r rule, d dialect.Dialect) (dialect.Result, error) {
	tags := make([]tag.Tag, len(r.set))
	for i, t := range r.set {
		tags[i] = t.Tag
	}
	return d.Render(tags, dialect.Options{OnCollision: dialect.Policy(rs.onCollision)})
}

// demands returns one demand for each key, given the rule's rendered tags.
func (r rule) demands(d dialect.Dialect, set tag.Set) []reconcile.Demand {
	var demands []reconcile.Demand
	add := func(key string, values []string) {
		if indexOf(d, demands, key) < 0 {
			demands = append(demands, reconcile.Demand{Key: key, Values: values, Overwrite: r.overwrite, Rule: r.name})
		}
	}
	for _, t := range set {
		values := set.Values(t.Key)
		for i, value := range values {
			values[i] = d.FoldValue(tag.Tag{Key: t.Key, Value: value})
		}
		slices.Sort(values)
		add(t.Key, slices.Compact(values))
	}
	for _, t := range r.remove {
		add(t.Key, nil)
	}
	return demands
}

func indexOf(d dialect.Dialect, demands []reconcile.Demand, key string) int {
	key = d.FoldKey(key)
	return slices.IndexFunc(demands, func(demand reconcile.Demand) bool { return d.FoldKey(demand.Key) == key })
}

// clash is two demands on one key that cannot both be met.
type clash struct{ first, second reconcile.Demand }

// unite returns a new list of the demands in both.
func unite(d dialect.Dialect, demands, more []reconcile.Demand) ([]reconcile.Demand, *clash) {
	united := append(make([]reconcile.Demand, 0, len(demands)+len(more)), demands...)
	for _, demand := range more {
		switch i := indexOf(d, demands, demand.Key); {
		case i < 0:
			united = append(united, demand)
		case !slices.Equal(demands[i].Values, demand.Values):
			return nil, &clash{demands[i], demand}
		case demand.Overwrite:
			united[i] = demand
		}
	}
	return united, nil
}

// disagreement is the error of the rule with the clash's second demand.
func disagreement(r, other rule, c clash, where string) diag.Problem {
	return diag.Errorf(r.pos, "two rules disagree on the key %q of %s: %q wants it %s, and %q (%s) wants it %s",
		c.second.Key, where, r.name, reconcile.Quote(c.second.Values), other.name, other.pos, reconcile.Quote(c.first.Values))
}
