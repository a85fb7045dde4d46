package reconcile_test

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/gcp"
	"github.com/tagplane/tagplane/internal/provider/gcp/gcptest"
	"github.com/tagplane/tagplane/internal/provider/providertest"
	"github.com/tagplane/tagplane/internal/reconcile"
)

// BenchmarkPlan plans over a real provider, TLS and a real ledger: once with
// every resource out of sync, and once with three claims on each. process-MB is
// all the memory that the process has had from the system, the fake's included.
func BenchmarkPlan(b *testing.B) {
	for _, size := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint("resources=", size), func(b *testing.B) {
			fake := gcptest.Start(b)
			for i := range size {
				fake.Create(fmt.Sprint("vm-", i), tags("env:prod", fmt.Sprint("app:a", i%300), "team:old", "stray:x", fmt.Sprint("serial:", i)))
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
						if plan := h.MustPlan(goal); len(plan.Steps) != steps || plan.Unchanged != size-steps {
							b.Fatalf("%d steps and %d unchanged", len(plan.Steps), plan.Unchanged)
						}
					}
					var memory runtime.MemStats
					runtime.ReadMemStats(&memory)
					b.ReportMetric(float64(memory.Sys)/1e6, "process-MB")
					b.ReportMetric(float64((fake.Requests()-calls)*fake.PageSize)/float64(size*b.N), "calls/page")
				}
			}
			b.Run("first", measure(size))
			pretendApplied(b, h, fake.Cloud, h.MustPlan(goal))
			b.Run("in-sync", measure(0))
		})
	}
}

// pretendApplied leaves the cloud and the ledger as an apply would, with no requests.
func pretendApplied(b *testing.B, h *providertest.Harness, cloud *providertest.Cloud, plan *reconcile.Plan) {
	run, err := h.Ledger.Begin(b.Context(), reconcile.Run{})
	must(b, err)
	for _, step := range plan.Steps {
		claims := reconcile.Claims{Resource: step.Ref}
		for _, change := range step.Changes {
			claims.List = append(claims.List, *change.NewClaim)
		}
		must(b, h.Ledger.Save(b.Context(), run, reconcile.Record{Run: run, Ref: step.Ref}, claims))
		r, _ := cloud.Get(step.ID)
		r.Tags = provider.Change{Remove: tags("team:old", "stray:x"), Add: tags("team:new", "cost-center:42")}.Apply(r.Tags)
		cloud.Put(r)
	}
}
