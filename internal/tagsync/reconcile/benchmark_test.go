package reconcile_test

import (
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/gcp"
	"github.com/tagplane/tagplane/internal/provider/gcp/gcptest"
	"github.com/tagplane/tagplane/internal/provider/providertest"
	"github.com/tagplane/tagplane/internal/sqldb"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile/sqlledger"
)

// BenchmarkPlan plans over a real provider, TLS and a real ledger, and prints and
// saves the plan: once with every resource out of sync, and once with three claims
// on each. process-MB is all the memory that the process has had from the system,
// the fake's included.
func BenchmarkPlan(b *testing.B) {
	for _, size := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint("resources=", size), func(b *testing.B) {
			fake := gcptest.Start(b)
			ids := make([]string, size)
			for i := range ids {
				ids[i] = fake.Create(fmt.Sprint("vm-", i+1), tags("env:prod", fmt.Sprint("app:a", i%300), "team:old", "stray:x", fmt.Sprint("serial:", i)))
			}
			project, err := gcp.Open(b.Context(), fake.Account, fake.Env)
			must(b, err)
			h := providertest.NewHarness(b, fake.Account, project)
			goal := h.Rules(`{owner: a, rules: [{account: gcp, select: {types: [vm], tags: ["env:prod", "!legacy"]},
				set: {cost-center: 42, team: new}, remove: [stray], overwrite: true}]}`)
			measure := func(steps int) func(*testing.B) {
				return func(b *testing.B) {
					calls := fake.Requests()
					for b.Loop() {
						plan := h.MustPlan(goal)
						if len(plan.Steps)+len(plan.Upkeep) != steps || plan.Unchanged != size-steps {
							b.Fatalf("%d steps and %d unchanged", len(plan.Steps), plan.Unchanged)
						}
						must(b, plan.WriteJSON(io.Discard))
						must(b, plan.Save(io.Discard))
					}
					var memory runtime.MemStats
					runtime.ReadMemStats(&memory)
					b.ReportMetric(float64(memory.Sys)/1e6, "process-MB")
					b.ReportMetric(float64((fake.Requests()-calls)*fake.PageSize)/float64(size*b.N), "calls/page")
				}
			}
			b.Run("first", measure(size))
			h.Ledger = pretendApplied(b, fake.Cloud, ids)
			if held, _ := h.Ledger.Holding(b.Context(), reconcile.SiteOf(fake.Account), ids[0]); len(held.List) != 3 {
				b.Fatalf("the ledger has %+v", held)
			}
			b.Run("in-sync", measure(0))
		})
	}
}

// pretendApplied leaves the cloud as an apply would, and returns the ledger that
// goes with it. One statement fills that, where 100,000 commits would take a minute.
func pretendApplied(b *testing.B, cloud *providertest.Cloud, ids []string) reconcile.Ledger {
	for _, id := range ids {
		r, _ := cloud.Get(id)
		r.Tags = provider.Change{Remove: tags("team:old", "stray:x"), Add: tags("team:new", "cost-center:42")}.Apply(r.Tags)
		cloud.Put(r)
	}
	db, err := sqldb.OpenSQLite(b.Context(), filepath.Join(b.TempDir(), "ledger.db"))
	must(b, err)
	b.Cleanup(func() { must(b, db.Close()) })
	must(b, db.Migrate(b.Context(), sqlledger.Schema()))
	_, err = db.Pool().ExecContext(b.Context(), `
		WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < $1),
			claims AS (VALUES ('cost-center', 'a', '["42"]', 'null', false), ('team', 'a', '["new"]', '["old"]', false),
				('stray', 'a', 'null', '["x"]', true))
		INSERT INTO ledger_claims
		SELECT 'gcp', 'acme', 'zones/europe-west3-a/instances/vm-' || i, 'vm-' || i, 'vm', i, claims.* FROM n, claims`, len(ids))
	must(b, err)
	return sqlledger.New(db)
}
