package server_test

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/provider/discover"
	"github.com/tagplane/tagplane/internal/provider/providertest"
	"github.com/tagplane/tagplane/internal/server"
	"github.com/tagplane/tagplane/internal/server/deploy/deploytest"
	"github.com/tagplane/tagplane/internal/server/servertest"
	"github.com/tagplane/tagplane/inventory"
)

func TestAccountsAndRulesFollowTheSchedule(t *testing.T) {
	clock, cloud := new(deploytest.Clock), servertest.NewCloud()
	s := start(t, func(c *server.Config) {
		c.Control.Engine.Now, c.Control.Engine.Open = clock.Now, cloud.Open
		c.Control.Imports, c.Control.ImportEvery, c.Control.ReconcileEvery = []string{"cloud"}, time.Hour, time.Hour
	})
	ctx := t.Context()
	within := func(line string, holds func(body string) bool) {
		t.Helper()
		eventually(t, line, func() bool {
			clock.Advance(time.Hour)
			return holds(s.Do(admin, line, "").Body)
		})
	}
	has := func(text string) func(string) bool {
		return func(body string) bool { return strings.Contains(body, text) }
	}
	store := func(name string, spec apitypes.RulesSpec) {
		_, err := s.Admin.StoreRules(ctx, name, spec)
		s.Must(err)
	}
	store("cost", apitypes.RulesSpec{Text: servertest.Rules, Enforce: true})
	store("draft", apitypes.RulesSpec{Text: strings.NewReplacer("platform", "other", "cost-center", "draft").Replace(servertest.Rules)})
	within("GET /v1/computes", has("eu-a"))
	within("GET /v1/tags/rules/cost", has("in sync"))
	if tags := cloud.Tags("vm-1").Strings(); strings.Join(tags, " ") != "cost-center:42" {
		t.Errorf("the machine has %v", tags)
	}

	cloud.SetComputes("eu-b")
	store("cost", apitypes.RulesSpec{Text: strings.Replace(servertest.Rules, "cost-center", "centre", 1), Enforce: true})
	within("GET /v1/computes", func(body string) bool { return has("eu-b")(body) && !has("eu-a")(body) })
	within("GET /v1/tags/rules/cost", has("at most 0 are allowed"))
	expect(t, s.Do(admin, "GET /v1/audit?actor=schedule", ""), 200, "imported cloud into imported/cloud.yaml", "run 1 finished, 1 applied")
}

func TestAnImportReplacesOnlyAnImport(t *testing.T) {
	cloud := servertest.NewCloud()
	s := start(t, func(c *server.Config) { c.Control.Engine.Open = cloud.Open })
	account := inventory.Account{Meta: inventory.Meta{Name: "cloud"}, Type: inventory.AWS, Regions: []string{"eu"}}
	found, err := discover.Importer{Open: cloud.Open}.Account(t.Context(), account, nil)
	s.Must(err)
	discover.MakePlaceable(found, "default")
	imported, err := discover.File(found)
	s.Must(err)
	cloud.SetComputes("eu-b")

	s.Apply(string(imported))
	expect(t, s.Do(admin, "POST /v1/inventory/accounts/cloud/import", ""), 200, `"unchanged":false`)
	expect(t, s.Do(admin, "POST /v1/inventory/accounts/cloud/import", ""), 200, `"unchanged":true`)
	got := s.Do(admin, "GET /v1/inventory", "")
	if expect(t, got, 200, "eu-b", "cloud-eu", "default"); strings.Contains(got.Body, "eu-a") {
		t.Errorf("the earlier import stayed: %s", got.Body)
	}

	s.Apply("# checked by hand\n" + string(imported))
	expect(t, s.Do(admin, "POST /v1/inventory/accounts/cloud/import", ""), 200)
	expect(t, s.Do(admin, "GET /v1/inventory", ""), 200, "checked by hand", "eu-a", "imported/cloud.yaml")
}

func TestHistoryIsPrunedOnlyWhenAsked(t *testing.T) {
	servertest.PruneHistory(t, server.Config{Data: t.TempDir()})
}

// enforcing is a server that enforces Rules as "cost" every hour of a clock that the test moves.
type enforcing struct {
	*servertest.Server
	t     *testing.T
	clock *atomic.Int64 // seconds since the start
	cloud *servertest.Cloud
}

func startEnforcing(t *testing.T) enforcing {
	e := enforcing{t: t, clock: new(atomic.Int64), cloud: servertest.NewCloud()}
	now := func() time.Time { return time.Unix(2e9+e.clock.Load(), 0) }
	e.Server = start(t, func(c *server.Config) {
		c.Control.Engine.Now, c.Control.Engine.Open, c.Control.ReconcileEvery = now, e.cloud.Open, time.Hour
		c.Control.Engine.Env = providertest.Env(nil)
	})
	e.Must(e.store("cost", servertest.Rules))
	e.await("in sync")
	return e
}

func (e enforcing) store(name, text string) error {
	_, err := e.Admin.StoreRules(e.t.Context(), name, apitypes.RulesSpec{Text: text, Enforce: true, MaxRemovals: 100})
	return err
}

func (e enforcing) outcome() string {
	rules, err := e.Admin.Rules(e.t.Context(), "cost")
	e.Must(err)
	return rules.Outcome
}

// await moves the clock on until a scheduled run has this in its outcome.
func (e enforcing) await(outcome string) {
	e.t.Helper()
	eventually(e.t, outcome, func() bool {
		if strings.Contains(e.outcome(), outcome) {
			return true
		}
		e.clock.Add(1200)
		return false
	})
}

func TestEnforcedRulesAreInSyncOnlyIfTheyAre(t *testing.T) {
	e := startEnforcing(t)
	other := strings.Replace(servertest.Rules, "cost-center", "team", 1)
	if err := e.store("second", other); err == nil || !strings.Contains(err.Error(), `"cost" have the owner "platform" too`) {
		t.Errorf("a second file of one owner gave %v", err)
	}

	e.Must(e.store("cost", strings.Replace(servertest.Rules, "types: [vm]", `tags: ["env:prd"]`, 1)))
	e.await("selects nothing now")
	providertest.WantTags(t, e.cloud, "vm-1", "cost-center:42")

	e.cloud.DropWrites(true)
	e.Must(e.store("cost", strings.Replace(servertest.Rules, "42", "43", 1)))
	e.await("failed: vm vm-1 in cloud")
	expect(t, e.Do(admin, "GET /v1/audit?action=tags.failure", ""), 200, "failed on 1 resource")
	if !strings.Contains(e.Log(), `level=ERROR msg="writing tags failed"`) {
		t.Errorf("the log has no failure:\n%s", e.Log())
	}

	// A write that finds it gone would confirm that, so none may be under way.
	e.cloud.DropWrites(false)
	e.await("in sync")
	e.cloud.Delete("vm-1")
	e.await("shows none of the 1 resource")
}

func TestAClockThatJumpsBackStopsNoSchedule(t *testing.T) {
	e := startEnforcing(t)
	e.cloud.Create("vm-2", nil)
	e.clock.Add(-365 * 86400)
	eventually(t, "the new machine's tag", func() bool { return len(e.cloud.Tags("vm-2")) == 1 })
}
