package fit_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tagplane/tagplane/internal/check/fit"
	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/inventory"
)

func prepare(tb testing.TB, estate, resources string) (engine.Snapshot, *engine.Evaluated) {
	tb.Helper()
	inv, err := inventory.Parse(inventory.File{Name: "i.yaml", Data: []byte("accounts: [{name: vc, type: vsphere, regions: [dc]}]\n" + estate)})
	if err != nil {
		tb.Fatal(err)
	}
	t, err := template.Parse(source.File{Name: "t.yaml", Text: []byte("resources: " + resources)})
	if err != nil {
		tb.Fatal(err)
	}
	site := engine.NewSite(inv)
	request, err := site.Evaluate(engine.Request{Template: t})
	if err != nil {
		tb.Fatal(err)
	}
	return site.Snapshot(), request
}

func fleet(computes int, policy string, capacity func() int) string {
	var text strings.Builder
	fmt.Fprintf(&text, "projects: [{name: p, zones: [z]}]\nzones: [{name: z, region: vc/dc, policy: %s}]\ncomputes:\n", policy)
	for i := range computes {
		fmt.Fprintf(&text, "- {name: c%d, region: vc/dc, capacity: {cpu: %d, memoryMB: 1000000}}\n", i, capacity())
	}
	return text.String()
}

const twoCPUs = "{vm: {type: Cloud.Machine, properties: {cpuCount: 2}}}"

func TestTheCountIsThatOfPlacingOneAfterAnother(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for i := range 60 {
		policy := []string{"default", "spread", "binpack"}[i%3]
		resources := fmt.Sprintf("{a: {type: Cloud.Machine, properties: {cpuCount: %d, totalMemoryMB: 1}}, b: {type: Cloud.Machine, properties: {count: 2, cpuCount: %d}}}",
			1+random.IntN(5), 1+random.IntN(3))
		s, request := prepare(t, fleet(4, policy, func() int { return 1 + random.IntN(40) }), resources)
		count, err := fit.Run(t.Context(), s, request, fit.Options{})
		if err != nil {
			t.Fatal(err)
		}
		var want int64
		for ; ; want++ {
			d, _ := engine.Decide(s, request, engine.Options{})
			if !d.Placed() || s.Usage.Commit(d.Result.Claims) != nil {
				break
			}
		}
		if *count.Fits != want || count.LimitedBy != "cpu" {
			t.Fatalf("case %d: %d fit, limited by %s; want %d", i, *count.Fits, count.LimitedBy, want)
		}
	}
}

func TestBillionsAreCountedInBatches(t *testing.T) {
	s, request := prepare(t, fleet(3, "spread", func() int { return 2_000_000_001 }), twoCPUs)
	count, err := fit.Run(t.Context(), s, request, fit.Options{})
	if err != nil || *count.Fits != 3_000_000_000 || !count.Complete || len(count.Notes) > 0 {
		t.Errorf("got %+v, %v", count, err)
	}
}

func BenchmarkFit(b *testing.B) {
	for _, computes := range []int{2000, 20_000} {
		for _, policy := range []string{"default", "spread"} {
			b.Run(fmt.Sprintf("%d-requests-%s", computes*500, policy), func(b *testing.B) {
				s, request := prepare(b, fleet(computes, policy, func() int { return 1000 }), twoCPUs)
				for b.Loop() {
					if count, err := fit.Run(b.Context(), s, request, fit.Options{}); err != nil || *count.Fits != int64(computes)*500 {
						b.Fatalf("got %+v, %v", count, err)
					}
				}
			})
		}
	}
}
