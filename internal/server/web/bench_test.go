package web_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server/web"
)

// busyFleet is fleet with a machine on each compute, and a key that half of them lack.
func busyFleet(computes int) apitypes.Inventory {
	machines := make([]string, computes)
	for i := range machines {
		machines[i] = fmt.Sprintf(`{"name":"m%d","region":"vc/r%d","compute":"c%[1]d","project":"p","cpu":2,"memoryMB":4096,`+
			`"constraints":["key2:v%[3]d"],"tags":["owner%[4]d:a"]}`, i, i%100, i/100%3, i%2)
	}
	text := `{"taxonomy":[{"name":"owner0","requiredOn":["resources"]}],"machines":[` + strings.Join(machines, ",") + "]}"
	inventory := fleet(computes)
	inventory.Files = append(inventory.Files, apitypes.File{Name: "machines.json", Text: text})
	return inventory
}

// BenchmarkPages asks for each page of an estate of 100,000 computes and as many machines, over HTTP.
// A page that sweeps the templates first says that it is working: complete-ms is
// how long its result took to come, and slowest-ms is the longest that any one
// answer took, from the very first.
func BenchmarkPages(b *testing.B) {
	s := emptySite(b, web.Config{Patience: web.DefaultPatience})
	must(s.Apply(b.Context(), admin, apitypes.Application{Inventory: busyFleet(100_000)}))
	must(s.StoreExpectations(b.Context(), admin, "e.yaml", "expectations: [{name: n, always: {compute: ['key1:v0']}}]"))
	text := "inputs: {v: {type: string, enum: [v0, v1, v9x], default: v0}}\n" +
		"resources: {web: {type: Cloud.Machine, properties: {cpuCount: 2, constraints: [{tag: 'key3:${input.v}'}, {tag: 'key1:v1:soft'}]}}}"
	must(s.StoreTemplate(b.Context(), admin, "", "web.yaml", text))
	root, viewer := s.as("admin"), s.as("viewer:p")
	deployment := root.post("/deployments", "text", text, "name", "one", "reserve", "1").has(200).address

	for _, page := range []struct {
		name    string
		visitor *visitor
		address string
	}{
		{"simulator", root, "/simulator"},
		{"simulator-failing", root, "/simulator?input.v=v9x"},
		{"estate", root, "/estate"},
		{"estate-filtered", root, "/estate?tags=key3:v1+!key7:v2+key19:*+key2:v0|key2:v1&name=c1&page=9"},
		{"estate-as-viewer", viewer, "/estate?view=zones"},
		{"tags", root, "/tags?q=serial&page=1000"},
		{"tag", root, "/tag?tag=key1:v0"},
		{"what-if", root, "/tag?tag=key3:v0&remove=1"},
		{"lint", root, "/lint"},
		{"expectations", root, "/expectations"},
		{"capacity", root, "/capacity"},
		{"drain", root, "/capacity/drain?compute=c7"},
		{"fit", root, "/capacity/fit"},
		{"compliance", root, "/compliance?source=inventory"},
		{"tag-of-all", root, "/tag?tag=key1"},
		{"deployments", root, "/deployments"},
		{"deployment", root, deployment},
		{"audit", root, "/audit"},
		{"taxonomy", root, "/tags/taxonomy"},
		{"plans", root, "/plans"},
		{"nodes", root, "/nodes"},
	} {
		b.Run(page.name, func(b *testing.B) {
			var slowest time.Duration
			working := func() bool {
				began := time.Now()
				answer := page.visitor.get(page.address)
				if slowest = max(slowest, time.Since(began)); answer.status != 200 {
					b.Fatal(answer.text())
				}
				return strings.Contains(answer.html, "data-refresh")
			}
			began := time.Now()
			for working() {
				continue
			}
			complete := time.Since(began)
			for b.Loop() {
				working()
			}
			b.ReportMetric(float64(slowest.Milliseconds()), "slowest-ms")
			b.ReportMetric(float64(complete.Milliseconds()), "complete-ms")
		})
	}
}
