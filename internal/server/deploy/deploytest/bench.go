package deploytest

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tagplane/tagplane/internal/report"
	"github.com/tagplane/tagplane/internal/server/bundle"
	"github.com/tagplane/tagplane/internal/server/deploy"
	"github.com/tagplane/tagplane/internal/server/store/storetest"
	"github.com/tagplane/tagplane/placement"
)

const (
	benchZones, benchComputesPerZone = 20, 500
	benchClients                     = 16
	benchStored                      = 100_000
)

// largeEstate has 10,000 computes, and a project that may use them all.
func largeEstate() string {
	var computes, zones, names []string
	for z := range benchZones {
		names = append(names, fmt.Sprintf(`"zone-%02d"`, z))
		zones = append(zones, fmt.Sprintf(`{"name": %s, "region": "vc/dc1", "computeTags": ["hall:%d"], "policy": "spread"}`, names[z], z))
		for c := range benchComputesPerZone {
			computes = append(computes, fmt.Sprintf(
				`{"name": "c-%d-%d", "region": "vc/dc1", "tags": ["hall:%[1]d", "pool:%[3]d"], "capacity": {"cpu": 256, "memoryMB": 1048576}}`,
				z, c, c%4))
		}
	}
	return fmt.Sprintf(`{
		"accounts": [{"name": "vc", "type": "vsphere", "regions": ["dc1"]}],
		"flavors": [{"name": "small", "region": "vc/dc1", "cpu": 1, "memoryMB": 1024}],
		"images": [{"name": "ubuntu", "region": "vc/dc1", "image": "ubuntu-24"}],
		"computes": [%s], "zones": [%s], "projects": [{"name": "web", "policy": "spread", "zones": [%s]}]}`,
		strings.Join(computes, ","), strings.Join(zones, ","), strings.Join(names, ","))
}

// Front is the way in which a benchmark reaches an engine. Simulate and Reserve
// return the request's document.
type Front struct {
	Apply    func(bundle.Bundle)
	Simulate func(context.Context, deploy.Request) (*report.Document, error)
	Reserve  func(context.Context, deploy.Request) (*report.Document, error)
}

// Benchmark is BenchmarkThrough on an engine's own methods.
func Benchmark(b *testing.B, db storetest.Database) {
	r := New(b, db)
	BenchmarkThrough(b, Front{
		Apply: func(files bundle.Bundle) {
			_, err := r.Engine.Apply(b.Context(), deploy.Application{Files: files})
			r.Must(err)
		},
		Simulate: r.Engine.Simulate,
		Reserve: func(ctx context.Context, req deploy.Request) (*report.Document, error) {
			result, err := r.Engine.Deploy(ctx, req)
			if err != nil {
				return nil, err
			}
			return result.Document, nil
		},
	})
}

func mustPlace(doc *report.Document, err error) error {
	if err == nil && doc.Status != placement.Placed {
		return fmt.Errorf("not placed: %v", doc.Failures)
	}
	return err
}

// BenchmarkThrough measures simulations and durable reservations by 16 clients on 10,000
// computes: first on an empty store, then on one with 100,000 deployments. Both
// policies are spread, so nearly every reservation is decided again in its commit.
func BenchmarkThrough(b *testing.B, front Front) {
	files := Files(largeEstate())
	files.Files[0].Name = "estate.json"
	front.Apply(files)

	template := strings.Replace(Machine, "flavor:", `constraints: [{tag: "pool:1"}], flavor:`, 1)
	var stored atomic.Int64
	simulate := func(ctx context.Context) error {
		return mustPlace(front.Simulate(ctx, Request("simulation", template)))
	}
	reserve := func(ctx context.Context) error {
		return mustPlace(front.Reserve(ctx, reservations(template)(int(stored.Add(1)))))
	}
	if err := simulate(b.Context()); err != nil {
		b.Fatal(err)
	}
	rates := map[string]float64{}
	for _, size := range []int64{0, benchStored} {
		fill := sync.OnceFunc(func() { drive(b, int(max(size-stored.Load(), 0)), reserve) })
		for _, c := range []struct {
			name string
			call func(context.Context) error
		}{{"simulate", simulate}, {"reserve", reserve}} {
			b.Run(fmt.Sprintf("stored=%d/%s", size, c.name), func(b *testing.B) {
				fill()
				rate := measure(b, c.call)
				if size == 0 {
					rates[c.name] = rate
				} else if rates[c.name] > 0 {
					b.ReportMetric(rate/rates[c.name], "x-empty")
				}
			})
		}
	}
}

func measure(b *testing.B, call func(context.Context) error) (perSecond float64) {
	b.ResetTimer()
	times := drive(b, b.N, call)
	b.StopTimer()
	slices.Sort(times)
	perSecond = float64(b.N) / b.Elapsed().Seconds()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	b.ReportMetric(perSecond, "requests/s")
	b.ReportMetric(times[len(times)/2].Seconds()*1000, "p50-ms")
	b.ReportMetric(times[len(times)*99/100].Seconds()*1000, "p99-ms")
	b.ReportMetric(float64(memory.Sys)/1e6, "runtime-MB")
	return perSecond
}

// drive makes n calls from several clients, and returns how long each took.
func drive(b *testing.B, n int, call func(context.Context) error) []time.Duration {
	times := make([]time.Duration, n)
	var next atomic.Int64
	var clients sync.WaitGroup
	for range benchClients {
		clients.Go(func() {
			for i := next.Add(1) - 1; i < int64(n); i = next.Add(1) - 1 {
				began := time.Now()
				if err := call(b.Context()); err != nil {
					b.Error(err)
					return
				}
				times[i] = time.Since(began)
			}
		})
	}
	clients.Wait()
	return times
}
