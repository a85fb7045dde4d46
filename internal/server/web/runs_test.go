package web_test

import (
	"context"
	"errors"
	"iter"
	"strings"
	"testing"
	"time"

	"github.com/tagplane/tagplane/internal/base/grade"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/server/service"
	"github.com/tagplane/tagplane/internal/server/store"
	"github.com/tagplane/tagplane/internal/server/web"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile/sqlledger"
	"github.com/tagplane/tagplane/inventory"
)

const (
	planID  = `name="plan" value="([^"]*)"`
	billing = "rules: [{name: r, account: azure, select: {types: [vm], tags: ['tagplane.project:shop']}, "
)

// applied plans and applies rules, and returns the run's page once it has ended so.
func (v *visitor) applied(rules, ending string) answer {
	v.Helper()
	return v.ended(v.post("/plans", "text", rules).has(200), ending)
}

func (v *visitor) ended(plan answer, ending string) answer {
	v.Helper()
	run := v.post("/runs", "plan", plan.one(planID)).has(200)
	for strings.Contains(run.html, "data-refresh") {
		time.Sleep(20 * time.Millisecond)
		run = v.get(run.address)
	}
	return run.has(200, run.one(`<h1>(Run \d+)`)+" "+ending)
}

// troubled is a cloud whose writes wait for a gate, and whose AWS account cannot be listed.
type troubled struct {
	provider.Provider
	account string
	gate    chan struct{}
}

func withTrouble(gate chan struct{}) func(*service.Config) {
	return func(config *service.Config) {
		open := config.Engine.Open
		config.Engine.Open = func(ctx context.Context, account inventory.Account, env provider.Env) (provider.Provider, error) {
			return troubled{must(open(ctx, account, env)), account.Name, gate}, nil
		}
	}
}

func (c troubled) List(ctx context.Context, q provider.Query) iter.Seq2[[]provider.Resource, error] {
	if c.account != "aws" {
		return c.Provider.List(ctx, q)
	}
	return func(yield func([]provider.Resource, error) bool) { yield(nil, errors.New("the key has expired")) }
}

func (c troubled) Write(ctx context.Context, current provider.Resource, change provider.Change) error {
	select {
	case <-c.gate:
		return c.Provider.Write(ctx, current, change)
	case <-ctx.Done():
		return ctx.Err()
	}
}

func TestARunIsFinishedOnlyIfItDidAll(t *testing.T) {
	gate := make(chan struct{})
	close(gate)
	v := stockedSite(t, web.Config{}, withTrouble(gate)).as("admin")
	failed := v.ended(v.post("/plans", "rules", "owners.yaml"), "failed").has(200, "4 applied", "1 failed")
	if first := failed.one(`<th scope="row">([^<]*)`); first != "legacy-erp" {
		t.Errorf("%s comes first", first)
	}
	unread := v.post("/plans", "text", "owner: a\n"+billing+"set: {a: b}}, {name: s, account: aws, select: {types: [vm]}, set: {a: b}}]").graded(grade.Bad)
	v.ended(unread, "failed").has(200, "Could not be read account aws", "the key has expired")
	v.applied("owner: b\n"+billing+"set: {cost-center: '1', b: c}}]", "incomplete").has(200, "Conflicts")

	done := v.applied("owner: c\n"+billing+"set: {c: d}}]", "finished")
	v.get(done.one(`id="plan" href="([^"]*)"`)).has(200, "It was applied in run 4")
	v.applied("owner: c\nrules: [{account: azure, select: {types: [vm], tags: ['tagplane.project:shop', 'env:prod']}, set: {c: e}}, {account: azure, select: {types: [vm], tags: ['env:production']}, set: {c: d}}]", "finished")
	v.ended(v.post("/plans", "undo", "4"), "incomplete")
	v.get(done.address).has(200, "Not fully undone by run 6")

	// A run is audited just after it ends.
	log := v.get("/audit?action=tags.result")
	for tries := 0; tries < 500 && !strings.Contains(log.html, "run 6"); tries++ {
		time.Sleep(20 * time.Millisecond)
		log = v.get(log.address)
	}
	log.has(200, "run 1 failed, 4 applied, 1 failed", "run 2 failed", "run 3 incomplete", "run 6 incomplete")
	if good := log.all(`class="good">.*?(run \d)`); len(good) != 2 {
		t.Errorf("the log has as good: %q", good)
	}
}

func TestApplyingGoesOnWithoutItsPageAndCanBeStopped(t *testing.T) {
	gate := make(chan struct{})
	v := stockedSite(t, web.Config{}, withTrouble(gate)).as("admin")
	plan := v.post("/plans", "text", "owner: a\n"+billing+"set: {a: b}}]").one(planID)
	run := v.post("/runs", "plan", plan).has(200, "Run 1 running", "0 of 2 resources done").address
	v.post("/runs", "plan", plan).has(200, "Run 1 running")
	gate <- struct{}{}
	v.awaiting(run, "1 of 2 resources done")
	v.post("/plans/" + plan + "/stop").has(200)
	v.awaiting(run, "Run 1 interrupted").has(200, "Plan to undo it")
}

func TestARunWhoseServerDiedCanBeUndone(t *testing.T) {
	var db *store.Store
	v := stockedSite(t, web.Config{}, func(config *service.Config) { db = config.Engine.Store }).as("admin")
	run := v.applied("owner: a\n"+billing+"set: {a: b}}]", "finished")
	if err := sqlledger.New(db.DB()).End(t.Context(), 1, "running", time.UnixMilli(0)); err != nil {
		t.Fatal(err)
	}
	v.awaiting(run.address, "Run 1 interrupted").has(200, "Plan to undo it")
}

func TestScheduledRulesShowHowTheyEnded(t *testing.T) {
	s := stockedSite(t, web.Config{}, func(config *service.Config) { config.ReconcileEvery = time.Hour })
	enforce := func(name, text string) {
		must(s.StoreRules(t.Context(), admin, name, apitypes.RulesSpec{Text: text, Enforce: true}))
	}
	enforce("a", "owner: a\n"+billing+"set: {a: b}}]")
	enforce("b", "owner: b\nrules: [{account: azure, select: {tags: [none]}, set: {b: c}}]")
	enforce("c", "owner: c\nrules: [{account: azure, select: {types: [vm]}, set: {c: d}}]")
	v := s.as("admin")
	s.ahead.Store(int64(61 * time.Minute))
	page := v.awaiting("/plans", "failed: vm legacy-erp")
	if got := page.all(`class="cell (\w+)"`); len(got) != 3 || got[0] != "good" || got[1] != "caution" || got[2] != "bad" {
		t.Errorf("the rules are %q: %s", got, page.text())
	}
	v.post("/plans", "rules", "b").has(200, "Nothing is selected").graded(grade.Caution)
	v.post("/plans", "undo", "1").has(200, "their next run puts back what they want")
}
