// Package shootgoal makes a Gardener Shoot the rules for its resources on Azure.
package shootgoal

import (
	"fmt"
	"slices"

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
		want.Outright = true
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
	types := []provider.Type{provider.VM, provider.NIC, provider.Disk, provider.ScaleSet, provider.PublicIP}
	return []reconcile.Target{{Account: g.account, Query: provider.Query{Types: types, Scope: g.shoot.ResourceGroup}}}
}

// Idle fails a plan that read everything and found nothing of the Shoot's: a
// wrong account, group or ID would otherwise look like being in sync.
func (g *Goal) Idle(plan *reconcile.Plan) (warnings diag.List) {
	switch {
	case len(plan.Failures) > 0:
	case len(plan.Selected) == 0:
		plan.Failures = append(plan.Failures, reconcile.Finding{
			Ref: reconcile.Ref{Site: reconcile.Site{Account: g.account}},
			Reason: fmt.Sprintf("nothing of %s was found in the resource group %q; check --account, --technical-id and --resource-group",
				g.shoot.TechnicalID, g.shoot.ResourceGroup),
		})
	case g.bastion != nil && plan.Selected[bastionRule] == 0:
		warnings.Warningf(diag.Pos{}, "the bastion %q was not found", g.bastion.Name)
	}
	return warnings
}

// Judge implements reconcile.Goal.
func (g *Goal) Judge(account inventory.Account, resources []provider.Resource) reconcile.Judge {
	listed := map[string]provider.Resource{}
	for _, r := range resources {
		listed[r.ID] = r
	}
	return func(s *reconcile.Subject) (reconcile.Want, error) {
		if account.Name != g.account {
			return notOurs(fmt.Sprintf("it is outside the account %q", g.account)), nil
		}
		return g.want(s.Resource, listed), nil
	}
}

func marksOf(r provider.Resource) gardener.Resource {
	return gardener.Resource{ResourceGroup: r.Scope, Tags: r.Tags}
}

func notOurs(why string) reconcile.Want { return reconcile.Want{Skip: "not the Shoot's: " + why} }

func (g *Goal) want(r provider.Resource, listed map[string]provider.Resource) reconcile.Want {
	marks := marksOf(r)
	if g.bastion != nil && r.Type != provider.ScaleSet && g.shoot.OwnsBastionPart(*g.bastion, marks).Ours {
		return wantTags(bastionRule, g.bastion.Tags)
	}
	switch r.Type {
	case provider.VM:
		return g.wantOfWorker(r, r, listed)
	case provider.NIC, provider.Disk:
		return g.wantOfPart(r, listed)
	case provider.ScaleSet:
		pool, verdict := g.shoot.OwnsScaleSet(marks)
		if !verdict.Ours {
			return notOurs(verdict.Why)
		}
		return wantTags("pool "+pool.Name, g.shoot.ScaleSetTags(pool.Name))
	case provider.PublicIP:
		if verdict := g.shoot.OwnsPublicIP(marks); !verdict.Ours {
			return notOurs(verdict.Why)
		}
		return wantTags("public IPs", g.shoot.PublicIPTags())
	default:
		return reconcile.Want{}
	}
}

// wantOfPart gives a NIC or a disk the tags of its VM. One that is between VMs
// goes by its own tags.
func (g *Goal) wantOfPart(part provider.Resource, listed map[string]provider.Resource) reconcile.Want {
	marked := g.shoot.OwnsVM(marksOf(part)).Ours
	vm, attached := listed[part.Parent]
	switch {
	case attached && g.shoot.OwnsVM(marksOf(vm)).Ours && (marked || gardener.IsMadeWithVM(vm.Name, part.Name)):
		return g.wantOfWorker(part, vm, listed)
	case marked && part.Parent == "":
		return g.wantOfWorker(part, part, listed)
	}
	return reconcile.Want{} // a cluster has many persistent volumes, which are not worth a line each
}

// wantOfWorker returns what is wanted of r, which is vm or a part of it.
func (g *Goal) wantOfWorker(r, vm provider.Resource, listed map[string]provider.Resource) reconcile.Want {
	if verdict := g.shoot.OwnsVM(marksOf(vm)); !verdict.Ours {
		return notOurs(verdict.Why)
	}
	pool, ok := g.shoot.PoolOfVM(marksOf(vm), marksOf(listed[vm.Parent]))
	if !ok {
		return reconcile.Want{Skip: "the Shoot's, but neither its tags nor a scale set name one of the Shoot's pools"}
	}
	want := g.pools[pool.Name]
	want.Demands = slices.Clone(want.Demands)
	for _, key := range pool.GardenersKeys() {
		value, ok := gardener.LookUp(r.Tags, key)
		at := slices.IndexFunc(want.Demands, func(d reconcile.Demand) bool { return d.Key == key })
		if !ok && at >= 0 {
			value, ok = gardener.LookUp(vm.Tags, key)
		}
		kept := reconcile.Demand{Key: key, Values: []string{value}, Overwrite: true, Rule: want.Rules[0]}
		switch {
		case ok && at >= 0:
			want.Demands[at] = kept
		case ok:
			want.Demands = append(want.Demands, kept)
		}
	}
	return want
}
