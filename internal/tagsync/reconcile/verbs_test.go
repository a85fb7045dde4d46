package reconcile_test

import (
	"context"
	"strings"
	"testing"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/providertest"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag/dialect"
)

// machineWithParts has a machine in two folders with a disk, an interface and that one's address.
func machineWithParts(t *testing.T) world {
	w := newWorld(t, inventory.Azure)
	w.Inventory.Projects = []inventory.Project{
		{Meta: inventory.Meta{Name: "shop"}, ResourceTags: tags("cost-center:project", "owner:shop-team")},
		{Meta: inventory.Meta{Name: "lab"}},
	}
	w.Inventory.Machines = []inventory.Machine{{Meta: inventory.Meta{Name: "old"}, Region: "cloud/eu", Project: "shop"}}
	for _, r := range []provider.Resource{
		{ID: "near", Type: "folder", Tags: tags("tier:near")},
		{ID: "far", Type: "folder", Tags: tags("tier:far", "site:far")},
		{ID: "web", Type: provider.VM, Containers: []string{"near", "far"}, Tags: tags("tagplane.project:shop", "Cost_Center:42")},
		{ID: "disk", Type: provider.Disk, Parent: "web"},
		{ID: "nic", Type: provider.NIC, Parent: "web"},
		{ID: "ip", Type: provider.PublicIP, Parent: "nic"},
		{ID: "old", Name: "old", Type: provider.VM},
		{ID: "stranger", Type: provider.VM, Tags: tags("tagplane.project:lab")},
	} {
		w.Put(r)
	}
	return w
}

func (w world) settles(goal reconcile.Goal) *reconcile.Result {
	w.t.Helper()
	result := w.Sync(goal)
	if again := w.MustPlan(goal); !again.InSync() || len(again.Upkeep) > 0 {
		w.t.Errorf("a second apply would do more: %+v", again)
	}
	return result
}

func TestPartsInheritWhatTheirMachineIsToHave(t *testing.T) {
	w := machineWithParts(t)
	goal := w.goal("a",
		"select: {types: [vm]}, rename: [{from: [Cost_Center], to: cost-center}]",
		"select: {types: [vm, disk, publicIP], projects: [shop]}, inherit: {from: [parent], keys: [cost-center, tier, site]}",
		"select: {types: [vm, disk, publicIP], projects: [shop]}, inherit: {from: [parent, project], keys: [owner]}, default: {owner: none, backup: no}")
	run := w.settles(goal).Run.ID
	inherited := []string{"cost-center:42", "tier:near", "site:far", "owner:shop-team", "backup:no"}
	w.want("web", append(inherited, "tagplane.project:shop")...)
	w.want("disk", inherited...)
	w.want("ip", inherited...)
	w.want("nic")
	w.want("old", "owner:shop-team", "backup:no")
	w.want("stranger", "tagplane.project:lab")
	w.want("near", "tier:near")

	w.Undo(run)
	w.want("web", "tagplane.project:shop", "Cost_Center:42")
	w.want("disk")

	w.Sync(goal)
	w.Sync(w.goal("a"))
	w.want("web", "tagplane.project:shop", "cost-center:42")
	w.want("disk")
}

func TestInheritFollowsChangesAndSurvivesADetachment(t *testing.T) {
	w := machineWithParts(t)
	goal := w.goal("a", "select: {types: [disk]}, inherit: {from: [parent], keys: [Cost_Center]}")
	w.settles(goal)
	w.SetTag("web", tags("Cost_Center:43")[0])
	w.settles(goal)
	w.want("disk", "Cost_Center:43")

	w.Put(provider.Resource{ID: "disk", Type: provider.Disk, Tags: w.Tags("disk")})
	w.settles(goal)
	w.want("disk", "Cost_Center:43")
}

// unreadable denies the reading of one resource.
type unreadable struct {
	providertest.Memory
	id string
}

func (u unreadable) Read(ctx context.Context, id string) (provider.Resource, error) {
	if id == u.id {
		return provider.Resource{}, provider.ErrDenied
	}
	return u.Memory.Read(ctx, id)
}

func TestAParentThatCannotBeReadTakesNothingBack(t *testing.T) {
	w := machineWithParts(t)
	goal := w.goal("a", "select: {types: [vm, disk]}, inherit: {from: [parent], keys: [tier]}")
	w.Sync(goal)
	w.Open = providertest.Opener(unreadable{w.Memory, "near"})
	if plan, err := w.Plan(t.Context(), goal); err != nil || len(plan.Steps) > 0 || len(plan.Failures) != 2 {
		t.Errorf("got %+v, %v", plan, err)
	}
}

func TestADefaultDoesNotCoverASlip(t *testing.T) {
	w := newWorld(t, inventory.AWS)
	w.Create("r", tags("env:prod"))
	rules := func(selected string) reconcile.Goal {
		return w.goal("a", `select: {tags: ["`+selected+`"]}, set: {owner: ops}`, "default: {owner: none}")
	}
	w.settles(rules("env:prod"))
	w.Sync(rules("env:prd"))
	w.want("r", "env:prod", "owner:ops")
}

func TestOtherRulesSelectByTheRenamedTag(t *testing.T) {
	w := newWorld(t, inventory.AWS)
	w.Create("r", tags("Env:Prod"))
	w.settles(w.goal("a", `select: {tags: ["env:prod"]}, set: {backup: daily}`, "rename: [{from: [Env], to: env, values: {Prod: prod}}]"))
	w.want("r", "env:prod", "backup:daily")
}

func TestUndoKeepsARenamedTagThatCannotGoBack(t *testing.T) {
	w := newWorld(t, inventory.AWS)
	w.Create("r", tags("Env:prod"))
	run := w.Sync(w.goal("a", "rename: [{from: [Env], to: env}]")).Run.ID
	w.SetTag("r", tags("Env:other")[0])
	w.Undo(run)
	w.want("r", "env:prod", "Env:other")
}

func TestARuleSpansAccounts(t *testing.T) {
	w := newWorld(t, inventory.AWS)
	w.Put(provider.Resource{ID: "r", Type: provider.NIC})
	w.Accounts = append(w.Accounts, providertest.Account("second", inventory.Azure), providertest.Account("no-nics", inventory.GCP))
	plan := w.MustPlan(w.Rules("{owner: a, rules: [{name: n, accounts: all, select: {types: [nic]}, set: [k]}]}"))
	if len(plan.Steps) != 2 || plan.Steps[1].Account != "second" || plan.Selected["n"] != 2 {
		t.Errorf("got %+v", plan)
	}
}

func TestEachTypeGetsWhatItTakes(t *testing.T) {
	w := newWorld(t, inventory.AWS)
	w.Put(provider.Resource{ID: "instance", NativeType: "instance"})
	w.Put(provider.Resource{ID: "metadata", NativeType: "instance", Variant: dialect.InstanceWithMetadataTags})
	w.Put(provider.Resource{ID: "balancer", Type: provider.LoadBalancer, NativeType: "loadbalancer"})
	plan := w.MustPlan(w.goal("a", "set: {Cost Center: R&D}"))
	w.MustApply(plan)
	w.want("instance", "Cost Center:R&D")
	w.want("metadata", "Cost_Center:R&D")
	w.want("balancer", "Cost Center:R_D")
	if len(plan.Warnings) != 1 || !strings.Contains(plan.Warnings[0], "for the type loadBalancer") || len(plan.Notes) != 1 {
		t.Errorf("the warnings are %q, and the notes %q", plan.Warnings, plan.Notes)
	}
}

func TestATagInItsOldFormIsReplaced(t *testing.T) {
	w := newWorld(t, inventory.Azure)
	w.Put(provider.Resource{ID: "r", NativeType: "Microsoft.Compute/disks"})
	w.Sync(w.goal("a", "set: {Cost_Center: 42}")) // as version 1 wrote the rule below
	w.settles(w.goal("a", "set: {Cost Center: 42}"))
	w.want("r", "Cost Center:42")
}

func TestNearMissesAreWarnings(t *testing.T) {
	for rule, want := range map[string]string{
		"set: {env: prod}":                           `the key "Env", on 1 resource, is another key than "env"`,
		`select: {tags: ["!Env:prd"]}, set: [k]`:     `selects what has "Env:prod"`,
		"remove: [costcenter]":                       `the key "Cost Center"`,
		`select: {tags: ["!env:prod"]}, set: [k]`:    `the key "Env"`,
		`select: {tags: ["!owner"]}, set: [k]`:       "{exists: owner}",
		"rename: [{from: [Env], to: env}], set: [k]": "",
	} {
		w := newWorld(t, inventory.AWS)
		w.Create("r", tags("Env:prod", "Cost Center:1", "owner:ann"))
		if got := strings.Join(w.MustPlan(w.goal("a", rule)).Warnings, "\n"); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: the warnings are %q, want %q", rule, got, want)
		}
	}
}
