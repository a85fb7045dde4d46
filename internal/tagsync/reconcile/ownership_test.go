package reconcile_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/providertest"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
	"github.com/tagplane/tagplane/inventory"
)

// Each story is about one resource. A line is "= TAGS", which someone else gives
// it, or "OWNER RULE => TAGS", optionally ending in "! WORDS" of a conflict.
func TestOwnership(t *testing.T) {
	stories := map[string]string{
		"ours is updated, then taken back": `aws
			= other:x
			a set: {k: 1} => k:1 other:x
			a set: {k: 2} => k:2 other:x
			a => other:x`,
		"a foreign value needs overwrite, and comes back": `aws
			= k:theirs
			a set: {k: 1, n: 1} => k:theirs n:1 ! needs overwrite
			a set: {k: 1}, overwrite: true => k:1
			a set: {k: 2} => k:2
			a => k:theirs`,
		"a value that was there does not become ours": `aws
			= k:1
			a set: {k: 1} => k:1
			a => k:1`,
		"a value that someone changed is no longer ours": `aws
			a set: {k: 1} => k:1
			= k:theirs
			a set: {k: 1} => k:theirs ! needs overwrite
			a => k:theirs
			= k:1
			a => k:1`,
		"the latest foreign value is the one that comes back": `aws
			= k:first
			a set: {k: 1}, overwrite: true => k:1
			= k:second
			a set: {k: 1}, overwrite: true => k:1
			a => k:second`,
		"a deleted tag is put back": `aws
			a set: {k: 1} => k:1
			=
			a set: {k: 1} => k:1`,
		"another owner's key is safe from overwrite and remove": `aws
			a set: {k: 1} => k:1
			b set: {k: 2}, overwrite: true => k:1 ! the owner "a"
			b remove: [k] => k:1 ! the owner "a"
			b set: {k: 1} => k:1
			b => k:1
			a =>
			b set: {k: 2} => k:2`,
		"a removal does not come back, and stops no other owner": `aws
			= k:old
			a remove: [k] =>
			a =>
			b set: {k: 2} => k:2
			a remove: [k] => k:2 ! the owner "b"`,
		"selecting on what the rule sets does not flap": `aws
			a select: {tags: ["!x"]}, set: [x] => x
			a select: {tags: ["!x"]}, set: [x] => x`,
		"nor does selecting on what it overwrites": `aws
			= env:dev
			a select: {tags: ["env:dev"]}, set: {env: test}, overwrite: true => env:test`,
		"nor does renaming a key": `aws
			= old:v
			a select: {tags: ["old:v"]}, set: {new: v}, remove: [old] => new:v
			a select: {tags: ["old:v"]}, set: {new: v} => new:v`,
		"a resource that stops matching is released": `aws
			= env:prod
			a select: {tags: ["env:prod"]}, set: {k: 1} => env:prod k:1
			= env:dev k:1
			a select: {tags: ["env:prod"]}, mayBeEmpty: true, set: {k: 1} => env:dev
			a set: {k: 1} => env:dev k:1
			a select: {types: [disk]}, mayBeEmpty: true, set: {k: 1} => env:dev`,
		"a slip in a selector takes nothing back": `aws
			= env:prod k:theirs
			a select: {tags: ["env:prod"]}, set: {k: 1, n: 1}, overwrite: true => env:prod k:1 n:1
			a select: {tags: ["env:prd"]}, set: {k: 1, n: 2}, overwrite: true => env:prod k:1 n:1 ! selects nothing now
			a select: {scope: nowhere}, set: {k: 1, n: 1} => env:prod k:1 n:1 ! keeps the 2 tags
			a => env:prod k:theirs`,
		"a key that took the place of the one that selected stays": `aws
			= stage:live
			a select: {tags: ["stage:live"]}, set: {env: prod}, remove: [stage] => env:prod
			a => env:prod`,
		"so does another spelling of a removed key": `aws
			= Env:live old:x
			a set: {env: prod, k: 1}, remove: [Env, old] => env:prod k:1
			a => env:prod`,
		"the old key stays while the new one is in conflict": `aws
			= old:v new:theirs
			a select: {tags: ["old:v"]}, set: {new: v}, remove: [old] => old:v new:theirs ! needs overwrite`,
		"a rule that turns out to be a rename lets go of its key": `aws
			= old:v
			a select: {tags: ["old:v"]}, set: {new: w} => old:v new:w
			a select: {tags: ["old:v"]}, set: {new: w}, remove: [old] => new:w
			a => new:w`,
		"rename moves a value, and it stays": `aws
			= Env:Prod environment:production
			a rename: [{from: [Env, environment], to: env, values: {Prod: prod, production: prod}}] => env:prod
			= env:test
			a rename: [{from: [Env, environment], to: env}] => env:test
			a => env:test`,
		"rename maps the values of the new key too": `aws
			= env:Prod
			a rename: [{to: env, values: {Prod: prod}}] => env:prod
			a => env:prod`,
		"keys that disagree both stay": `aws
			= Env:dev env:prod
			a rename: [{from: [Env], to: env}], default: {env: none} => Env:dev env:prod ! both stay`,
		"rename leaves another owner's key": `aws
			b set: {Env: prod} => Env:prod
			a rename: [{from: [Env], to: env}] => Env:prod env:prod ! the owner "b"`,
		"a change of case alone is none on Azure": `azure
			= Env:Prod
			a rename: [{from: [Env], to: env, values: {Prod: prod}}] => Env:prod`,
		"rename keeps several values, and a key alone": `vsphere
			= application:a application:b PCI:PCI
			a rename: [{from: [application], to: app}, {from: [pci], to: pci-dss}] => app:a app:b pci-dss:pci-dss`,
		"a renamed value comes back from under a set": `aws
			= Env:dev
			a rename: [{from: [Env], to: env}], set: {env: prod}, overwrite: true => env:prod
			a => env:dev`,
		"and without overwrite is a conflict": `aws
			= Env:dev
			a rename: [{from: [Env], to: env}], set: {env: prod} => env:dev ! needs overwrite`,
		"a default holds only while the key is absent": `aws
			a default: {owner: none} => owner:none
			a default: {owner: nobody} => owner:nobody
			= owner:ann
			a default: {owner: nobody} => owner:ann
			=
			a default: {owner: nobody} => owner:nobody
			= owner:nobody Owner:bob
			a default: {owner: nobody}, rename: [{from: [Owner], to: owner}] => owner:bob
			a => owner:bob`,
		"a default is taken back": `aws
			= owner:old
			a remove: [owner] =>
			a default: {owner: none} => owner:none
			a =>`,
		"another case of a key is no change on Azure": `azure
			= ENV:prod
			a select: {tags: ["env:prod"]}, set: {Team: x} => ENV:prod Team:x
			= ENV:prod TEAM:x
			a set: {Team: x} => ENV:prod TEAM:x
			a set: {Team: y}, remove: [env] => TEAM:y
			a =>`,
		"but is another key on AWS": `aws
			= ENV:prod
			a set: {env: dev} => ENV:prod env:dev`,
		"a key's values go together": `vsphere
			= app:old
			a set: {app: [b, a], pci: }, overwrite: true => app:a app:b pci:pci
			a set: {app: [b, c]} => app:b app:c
			a => app:old`,
		"a key alone is the same in any case on vSphere": `vsphere
			= PCI:PCI
			a select: {tags: [pci]}, set: [pci, Gold] => PCI:PCI Gold:Gold
			= PCI:PCI GOLD:GOLD
			a remove: [pci] =>`,
		"standard tags can be selected on": `gcp
			= tagplane_project:web
			a select: {tags: ["tagplane.project:web"]}, set: {k: 1} => k:1 tagplane_project:web`,
		"a bastion keeps its name": `azure
			= Name:b Type:gardenctl
			a set: {name: x}, overwrite: true => Name:b Type:gardenctl ! Gardener
			= Name:b
			a set: {name: x}, overwrite: true => Name:x`,
	}
	for name, story := range stories {
		t.Run(name, func(t *testing.T) {
			lines := strings.Split(story, "\n")
			w := newWorld(t, inventory.AccountType(lines[0]))
			w.Create("r", nil)
			for _, line := range lines[1:] {
				w.play(strings.TrimSpace(line))
			}
		})
	}
}

func (w world) play(line string) {
	w.t.Log(line)
	if texts, ok := strings.CutPrefix(line, "="); ok {
		w.Create("r", tags(strings.Fields(texts)...))
		return
	}
	action, outcome, _ := strings.Cut(line, " =>")
	after, conflict, _ := strings.Cut(outcome, " ! ")
	owner, rule, hasRule := strings.Cut(action, " ")
	goal := w.goal(owner)
	if hasRule {
		goal = w.goal(owner, rule)
	}
	plan := w.MustPlan(goal)
	if got := fmt.Sprint(plan.Conflicts); (conflict == "") != (got == "[]") || !strings.Contains(reasons(plan.Conflicts), conflict) {
		w.t.Errorf("the conflicts are %q, want %q", reasons(plan.Conflicts), conflict)
	}
	w.MustApply(plan)
	w.want("r", strings.Fields(after)...)
	if again := w.MustPlan(goal); len(again.Steps)+len(again.Upkeep) > 0 {
		w.t.Errorf("a second apply would do more: %+v", again)
	}
}

func reasons(findings []reconcile.Finding) (text string) {
	for _, finding := range findings {
		text += finding.Reason + "\n"
	}
	return text
}

func TestALostLedgerRemovesNothing(t *testing.T) {
	w := newWorld(t, inventory.AWS)
	w.Create("r", nil)
	w.Sync(w.goal("a", "set: {k: 1}"))
	w.Ledger = newWorld(t, inventory.AWS).Ledger
	w.Sync(w.goal("a", "set: {n: 1}"))
	w.want("r", "k:1", "n:1")
}

func TestAnAccountThatLeadsElsewhereSharesNoClaims(t *testing.T) {
	w := newWorld(t, inventory.Azure)
	w.Accounts[0].Subscription = "prod"
	w.Create("r", nil)
	w.Sync(w.goal("a", "set: {k: 1}"))
	saved := w.MustPlan(w.goal("a"))

	w.Accounts[0].Subscription = "staging"
	w.SetID("staging")
	if plan := w.MustPlan(w.goal("a", "set: {n: 1}")); plan.Removals() > 0 || len(plan.Warnings) != 1 {
		t.Errorf("got the plan %+v", plan)
	}
	if _, err := w.Apply(t.Context(), saved, reconcile.Options{MaxRemovals: 1}); err == nil {
		t.Error("a plan for another subscription was applied")
	}
	w.want("r", "k:1")
}

func TestTagLimits(t *testing.T) {
	numbered := func(n int, more ...string) []string {
		for i := range n {
			more = append(more, fmt.Sprintf("t%d", i))
		}
		return more
	}
	for _, c := range []struct {
		cloud  inventory.AccountType
		native provider.Type
		has    []string
		rule   string
		fits   bool
	}{
		{inventory.AWS, "", numbered(49), "set: [a, b]", false},
		{inventory.AWS, "", numbered(49), "set: [a, b], remove: [t0]", true},
		{inventory.Azure, "Microsoft.Compute/disks", numbered(15), "set: [a]", true},
		{inventory.Azure, "Microsoft.Network/dnsZones", numbered(15), "set: [a]", false},
		{inventory.Azure, "Microsoft.Cdn/profiles", nil, "set: [" + strings.Join(numbered(16), ", ") + "]", false},
	} {
		w := newWorld(t, c.cloud)
		w.Put(provider.Resource{ID: "r", NativeType: c.native, Tags: tags(c.has...)})
		if plan := w.MustPlan(w.goal("a", c.rule)); (len(plan.Steps) == 1) != c.fits || (len(plan.Conflicts) == 0) != c.fits {
			t.Errorf("%s %s with %d tags, %s: got %+v", c.cloud, c.native, len(c.has), c.rule, plan)
		}
	}

	w := newWorld(t, inventory.AWS)
	w.Create("r", append(tags(numbered(49)...), provider.FromMap(map[string]string{"aws:cloudformation:stack-id": "x"})...))
	if plan := w.MustPlan(w.goal("a", "set: [a]")); len(plan.Steps) != 1 {
		t.Errorf("AWS's own tag was counted: %+v", plan.Conflicts)
	}
}

func TestListingsAreSharedAndPaged(t *testing.T) {
	const pages = 3
	w := newWorld(t, inventory.AWS)
	for i := range pages * providertest.MemoryPageSize {
		w.Put(provider.Resource{ID: fmt.Sprint(i), Type: provider.VM, Scope: "vpc"})
	}
	calls := func(goal reconcile.Goal) int {
		before := w.Requests()
		w.MustPlan(goal)
		return w.Requests() - before
	}
	goal := w.goal("a", "select: {types: [vm]}, set: [a]", "select: {types: [vm, disk]}, set: [b]", "select: {types: [vm], scope: vpc}, set: [c]")
	if got := calls(goal); got != pages {
		t.Errorf("planning took %d calls, want %d", got, pages)
	}
	w.Sync(goal)
	if got := calls(w.goal("a")); got != pages {
		t.Errorf("planning to take everything back took %d calls, want %d", got, pages)
	}
}

func TestARemovedValueNeverComesBack(t *testing.T) {
	for _, value := range []string{"new", "leaked"} {
		w := newWorld(t, inventory.AWS)
		w.Create("r", tags("k:leaked"))
		w.Sync(w.goal("a", "remove: [k]"))
		w.Sync(w.goal("a", "set: {k: "+value+"}"))
		w.want("r", "k:"+value)
		if plan := w.MustPlan(w.goal("b", "set: {k: b}, overwrite: true")); len(plan.Conflicts) != 1 {
			t.Errorf("another owner may take the key: %+v", plan.Steps)
		}
		w.Sync(w.goal("a"))
		w.want("r")
		w.Sync(w.goal("b", "set: {k: b}"))
		w.want("r", "k:b")
	}
}
