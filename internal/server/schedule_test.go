package server_test

import (
	"strings"
	"testing"
	"time"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/provider/discover"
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
