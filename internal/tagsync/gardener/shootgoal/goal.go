// Package shootgoal makes a Gardener Shoot the rules for its resources on Azure.
package shootgoal

import (
	"fmt"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/tagsync/gardener"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
	"github.com/tagplane/tagplane/tag/dialect"
)

const bastionRule = "bastion"

// Options are the choices that a Shoot's manifest leaves open.
type Options struct {
	// Bastion is the name of a Bastion object whose host counts as the Shoot's.
	Bastion     string
	OnCollision dialect.Policy
}

// Goal is a reconcile.Goal.
type Goal struct {
	shoot   *gardener.Shoot
	account string
	bastion *gardener.Bastion
	pools   map[string]reconcile.Want
}

// New returns the goal, which is nil if any of the problems is an error.
func New(shoot *gardener.Shoot, account inventory.Account, options Options) (*Goal, diag.List) {
	var problems diag.List
	if account.Type != inventory.Azure {
		problems.Errorf(diag.Pos{}, "account %q is of type %s; a Shoot needs one of type azure", account.Name, account.Type)
	}
	g := &Goal{shoot: shoot, account: account.Name, pools: map[string]reconcile.Want{}}
	if options.Bastion != "" {
		g.bastion = new(shoot.Bastion(options.Bastion))
	}
	marks, _ := shoot.VMTags(gardener.Pool{}, options.OnCollision) // what is wrong with these is wrong with each pool
	for _, pool := range shoot.Pools {
		rendered, found := shoot.VMTags(pool, options.OnCollision)
		problems = append(problems, found...)
		want := wantTags("pool "+pool.Name, rendered.Tags)
		want.Reads = shoot.VMKeys()
		for i, demand := range want.Demands {
			if !marks.Tags.HasKey(demand.Key) {
				want.Demands[i].Forbidden = whyNotALabel(demand.Key)
			}
		}
		g.pools[pool.Name] = want
	}
	if problems.Err() != nil {
		return nil, problems
	}
	return g, problems
}

// whyNotALabel keeps a label from handing a VM to another owner.
func whyNotALabel(key string) string {
	switch {
	case tag.IsStandard(key):
		return "keys that start with " + tag.StandardPrefix + " are tagplane's own"
	case gardener.IsOwnershipKey(key, nil):
		return "Gardener marks ownership with this key, so a label cannot set it"
	}
	return ""
}

func wantTags(rule string, tags tag.Set) (want reconcile.Want) {
	want.Rules = []string{rule}
	for _, t := range tags {
		want.Demands = append(want.Demands, reconcile.Demand{Key: t.Key, Values: []string{t.Value}, Overwrite: true, Rule: rule})
		want.Reads = append(want.Reads, t.Key)
	}
	return want
}

// Owner implements reconcile.Goal.
func (g *Goal) Owner() string { return g.shoot.Owner() }

// Targets implements reconcile.Goal.
func (g *Goal) Targets() []reconcile.Target {
	types := []provider.Type{provider.VM, provider.ScaleSet, provider.PublicIP}
	if g.bastion != nil {
		types = append(types, provider.NIC)
	}
	return []reconcile.Target{{Account: g.account, Query: provider.Query{Types: types, Scope: g.shoot.ResourceGroup}}}
}

// Idle warns if a plan that read everything found nothing of the Shoot's, or not
// its bastion: a wrong account or group would otherwise look like being in sync.
func (g *Goal) Idle(plan *reconcile.Plan) (warnings diag.List) {
	switch {
	case len(plan.Failures) > 0:
	case len(plan.Selected) == 0:
		warnings.Warningf(diag.Pos{}, "nothing of %s was found to reconcile in the resource group %q of account %q",
			g.shoot.TechnicalID, g.shoot.ResourceGroup, g.account)
	case g.bastion != nil && plan.Selected[bastionRule] == 0:
		warnings.Warningf(diag.Pos{}, "the bastion %q was not found", g.bastion.Name)
	}
	return warnings
}

// Judge implements reconcile.Goal.
func (g *Goal) Judge(account inventory.Account, resources []provider.Resource) reconcile.Judge {
	scaleSets := map[string]gardener.Resource{}
	for _, r := range resources {
		if r.Type == provider.ScaleSet {
			scaleSets[r.ID] = marksOf(r)
		}
	}
	return func(r provider.Resource) (reconcile.Want, error) {
		if account.Name != g.account {
			return notOurs(fmt.Sprintf("it is outside the account %q", g.account)), nil
		}
		return g.want(r, scaleSets[r.Parent]), nil
	}
}

func marksOf(r provider.Resource) gardener.Resource {
	return gardener.Resource{ResourceGroup: r.Scope, Tags: r.Tags}
}

func notOurs(why string) reconcile.Want { return reconcile.Want{Skip: "not the Shoot's: " + why} }

func (g *Goal) want(r provider.Resource, scaleSet gardener.Resource) reconcile.Want {
	marks := marksOf(r)
	if g.bastion != nil && r.Type != provider.ScaleSet && g.shoot.OwnsBastionPart(*g.bastion, marks).Ours {
		return wantTags(bastionRule, g.bastion.Tags)
	}
	switch r.Type {
	case provider.VM:
		return g.wantOfVM(marks, scaleSet)
	case provider.ScaleSet:
		pool, verdict := g.shoot.OwnsScaleSet(marks)
		if !verdict.Ours {
			return notOurs(verdict.Why)
		}
		return wantTags("pool "+pool.Name, gardener.ScaleSetTags(pool.Name))
	case provider.PublicIP:
		if verdict := g.shoot.OwnsPublicIP(marks); !verdict.Ours {
			return notOurs(verdict.Why)
		}
		return wantTags("public IPs", g.shoot.PublicIPTags())
	default:
		return reconcile.Want{} // every worker has an interface, which is not worth a line
	}
}

func (g *Goal) wantOfVM(vm, scaleSet gardener.Resource) reconcile.Want {
	if verdict := g.shoot.OwnsVM(vm); !verdict.Ours {
		return notOurs(verdict.Why)
	}
	pool, ok := g.shoot.PoolOfVM(vm, scaleSet)
	if !ok {
		return reconcile.Want{Skip: "the Shoot's, but neither its tags nor a scale set name one of the Shoot's pools"}
	}
	return g.pools[pool.Name]
}
