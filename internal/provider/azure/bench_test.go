package azure_test

import (
	"fmt"
	"testing"

	"github.com/tagplane/tagplane/internal/provider/providertest"
)

// BenchmarkPlanOverHTTP plans a change to each of 100,000 machines, through the
// SDK and TLS. The fake's time and allocations are counted too.
func BenchmarkPlanOverHTTP(b *testing.B) {
	const machines, pageSize = 100_000, 1000
	fake, p := start(b)
	fake.PageSize = pageSize
	for i := range machines {
		fake.Create(fmt.Sprint("vm-", i), tags("env:prod", "team:web", fmt.Sprint("serial:", i)))
	}
	h := providertest.NewHarness(b, fake.Account("az"), p)
	rules := h.Rules("{owner: us, rules: [{name: cost, account: az, select: {types: [vm]}, set: {cost-center: '42'}}]}")
	b.ReportAllocs()
	for b.Loop() {
		if plan := h.MustPlan(rules); len(plan.Steps) != machines {
			b.Fatalf("the plan has %d steps", len(plan.Steps))
		}
	}
	b.ReportMetric(float64(fake.Requests())/float64(b.N)/(machines/pageSize), "requests/page")
}
