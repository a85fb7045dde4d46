package rules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
	"github.com/tagplane/tagplane/tag/dialect"
)

// Rules is a rules file that has been checked. It does not change.
type Rules struct {
	owner string
	list  []rule
	inv   *inventory.Inventory
}

// Owner implements reconcile.Goal.
func (rs *Rules) Owner() string { return rs.owner }

// Targets implements reconcile.Goal.
func (rs *Rules) Targets() []reconcile.Target {
	targets := make([]reconcile.Target, len(rs.list))
	for i, r := range rs.list {
		target := reconcile.Target{
			Account: r.account.Name, Query: r.query,
			Machines:   len(r.projects)+len(r.inherit.from) > 0,
			Containers: slices.Contains(r.inherit.from, fromParent),
		}
		// Listing the machines takes fewer calls than reading them one by one.
		if target.Machines && !r.query.Wants(provider.VM) && r.query.Wants(provider.Disk, provider.NIC, provider.PublicIP) {
			target.Query.Types = append(slices.Clone(r.query.Types), provider.VM)
		}
		targets[i] = target
	}
	return targets
}

// Idle warns of the rules that selected nothing, in a plan that read everything.
func (rs *Rules) Idle(plan *reconcile.Plan) (warnings diag.List) {
	accounts := map[string][]string{}
	for _, r := range rs.list {
		accounts[r.name] = append(accounts[r.name], r.account.Name)
	}
	for _, r := range rs.list {
		if plan.Selected[r.name] == 0 && len(plan.Failures) == 0 && !r.mayBeEmpty && accounts[r.name][0] == r.account.Name {
			warnings.Warningf(r.pos, "%q selects no resource in %s", r.name, words.Any(accounts[r.name]))
		}
	}
	return warnings
}

// EmptyRule implements reconcile.Guard. A claim does not say which rule made it,
// and a rule's name may change, so it goes by the keys and values that rules write.
func (rs *Rules) EmptyRule(selected map[string]int, account inventory.Account, claim reconcile.Claim) string {
	d := dialectOf(account)
	var empty, elsewhere string
	var writtenHere, explained bool
	for _, r := range rs.list {
		writes, sameValue := r.mayHaveWritten(d, claim)
		here := r.account.Name == account.Name
		isEmpty := selected[r.name] == 0 && !r.mayBeEmpty
		writtenHere = writtenHere || writes && here
		switch {
		case !writes:
		case isEmpty && here && sameValue:
			return r.name
		case isEmpty && here:
			empty = cmp.Or(empty, r.name)
		case isEmpty: // the slip may be in its account
			elsewhere = cmp.Or(elsewhere, r.name)
		case here && sameValue:
			explained = true
		}
	}
	switch {
	case explained:
		return ""
	case writtenHere:
		return empty
	}
	return elsewhere
}

// mayHaveWritten reports whether the rule writes a claim's key, and whether with its value.
func (r rule) mayHaveWritten(d dialect.Dialect, claim reconcile.Claim) (writes, sameValue bool) {
	for _, t := range r.claimed() {
		for _, rules := range []dialect.Dialect{d, d.Lenient(), d.ForType(dialect.InstanceWithMetadataTags)} {
			if written := rules.Sanitize(t.Tag); d.FoldKey(written.Key) == d.FoldKey(claim.Key) {
				writes = true
				sameValue = sameValue || slices.Contains(claim.Values, d.FoldValue(written))
			}
		}
	}
	return writes, sameValue
}

func dialectOf(account inventory.Account) dialect.Dialect {
	d, _ := dialect.Named(string(account.Type)) // every type of account has one
	return d
}

// render refuses a collision unless the inventory says otherwise: here we would lose the tag ourselves.
func (rs *Rules) render(given []located, d dialect.Dialect) (dialect.Result, error) {
	tags := make([]tag.Tag, len(given))
	for i, t := range given {
		tags[i] = t.Tag
	}
	return d.Render(tags, dialect.Options{OnCollision: cmp.Or(dialect.Policy(rs.inv.Settings.OnCollision), dialect.Refuse)})
}

// demands returns one demand for each key of some rendered tags, and of some keys to remove.
func (r rule) demands(d dialect.Dialect, set tag.Set, remove []located) []reconcile.Demand {
	var demands []reconcile.Demand
	add := func(key string, values []string) {
		if indexOf(d, demands, key) < 0 {
			demands = append(demands, reconcile.Demand{Key: key, Values: values, Overwrite: r.overwrite, Rule: r.name})
		}
	}
	for _, t := range set {
		add(t.Key, valuesOf(d, set, t.Key))
	}
	for _, t := range remove {
		add(t.Key, nil)
	}
	return demands
}

// valuesOf returns a key's values as a Demand has them.
func valuesOf(d dialect.Dialect, tags tag.Set, key string) (values []string) {
	for _, t := range tags {
		if sameKey(d, t.Key, key) {
			values = append(values, d.FoldValue(t))
		}
	}
	slices.Sort(values)
	return slices.Compact(values)
}

func sameKey(d dialect.Dialect, a, b string) bool {
	return a == b || strings.EqualFold(a, b) && d.FoldKey(a) == d.FoldKey(b)
}

func indexOf(d dialect.Dialect, demands []reconcile.Demand, key string) int {
	return slices.IndexFunc(demands, func(demand reconcile.Demand) bool { return sameKey(d, demand.Key, key) })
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
		default:
			if demand.Overwrite {
				united[i] = demand
			}
			united[i].Stays = demands[i].Stays || demand.Stays
			united[i].MovesTo = slices.Concat(demands[i].MovesTo, demand.MovesTo)
		}
	}
	return united, nil
}

// disagreement is the error of the rule with the clash's second demand.
func disagreement(r, other rule, c clash, where string) diag.Problem {
	return diag.Errorf(r.pos, "two rules disagree on the key %q of %s: %q wants it %s, and %q (%s) wants it %s",
		c.second.Key, where, r.name, reconcile.Quote(c.second.Values), other.name, other.pos, reconcile.Quote(c.first.Values))
}
