package hook_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/internal/engine/tagging"
	"github.com/tagplane/tagplane/internal/hook"
	"github.com/tagplane/tagplane/internal/hook/protocol"
	"github.com/tagplane/tagplane/internal/hook/sandbox"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// tally, if the working folder has it, gets a byte from each child that starts.
const tally = "children.tally"

func TestMain(m *testing.M) {
	if slices.Contains(os.Args, protocol.ChildFlag) {
		if file, err := os.OpenFile(tally, os.O_WRONLY|os.O_APPEND, 0); err == nil {
			_, _ = file.WriteString("+")
			file.Close()
		}
	}
	sandbox.RunIfChild()
	os.Exit(m.Run())
}

// countChildren returns a function that says how many have started since.
func countChildren(tb testing.TB) func() int {
	tb.Chdir(tb.TempDir())
	if err := os.WriteFile(tally, nil, 0o600); err != nil {
		tb.Fatal(err)
	}
	return func() int {
		marks, err := os.ReadFile(tally)
		if err != nil {
			tb.Fatal(err)
		}
		return len(marks)
	}
}

const (
	oneCloud = `
accounts: [{name: az, type: azure, regions: [west]}]
computes: [{name: "1", region: az/west, type: availabilityZone}]
zones: [{name: west, region: az/west}]
projects: [{name: p, zones: [west]}]
`
	smallHook = `
hooks:
  - name: number
    topic: compute.allocation.pre
    script: |
      var tags = new Properties();
      for each (name in inputProperties.get("resourceNames")) tags.put("host", name);
`
	laterHook = "hooks: [{name: later, topic: compute.provision.post, script: 'throw 1'}]"
)

func hundredMachines(tb testing.TB, hooks string) (*engine.Site, engine.Request) {
	return machines(tb, "count: 100", hooks)
}

func machines(tb testing.TB, properties, hooks string) (*engine.Site, engine.Request) {
	tb.Helper()
	inv, err := inventory.Parse(inventory.File{Name: "i.yaml", Data: []byte(oneCloud + hooks)})
	if err != nil {
		tb.Fatal(err)
	}
	parsed, err := template.Parse(source.File{Name: "t.yaml", Text: []byte("resources: {vm: {type: Cloud.Machine, properties: {" + properties + "}}}")})
	if err != nil {
		tb.Fatal(err)
	}
	return engine.NewSite(inv), engine.Request{Template: parsed}
}

func simulateTagged(tb testing.TB, site *engine.Site, req engine.Request) *engine.Decision {
	tb.Helper()
	evaluated, err := site.Evaluate(req)
	if err != nil {
		tb.Fatal(err)
	}
	outcome, err := hook.Simulate(tb.Context(), site.Snapshot(), evaluated, hook.Options{})
	if err != nil || len(outcome.Resources) != 100 || outcome.Answer() != engine.Yes || outcome.Remarks != nil {
		tb.Fatalf("%v, %+v", err, outcome)
	}
	return outcome
}

func TestChildrenOfARequest(t *testing.T) {
	for hooks, want := range map[string]int{"": 0, laterHook: 0, smallHook: 1} {
		children := countChildren(t)
		site, req := hundredMachines(t, hooks)
		last := simulateTagged(t, site, req).Resources[99].Tags.Clouds[0].Tags
		if got := children(); got != want || last.Has(tag.Tag{Key: "host", Value: "simulation-vm-99-000000"}) != (want == 1) {
			t.Errorf("%s: %d children, want %d; tags %v", hooks, got, want, last)
		}
	}
}

func TestHooksLearnNoSecretOfTheProject(t *testing.T) {
	site, req := hundredMachines(t, `hooks: [{name: h, topic: compute.provision.pre, script: "customProperties = {tier: 'gold', adminPassword: 'z'}"}]`)
	site.Inventory.Projects[0].Properties = map[string]string{"site": "london", "dbPassword": "x", "sshPrivateKey": "y"}
	got := hook.PayloadOf(simulateTagged(t, site, req), 0).CustomProperties
	if got["site"] != "london" || got["tier"] != "gold" || got["dbPassword"]+got["sshPrivateKey"]+got["adminPassword"] != "" {
		t.Errorf("got %v", got)
	}
}

// TestSubscriptionsRunAsInAria has three machines, which are one unit unless they are allocated apart.
func TestSubscriptionsRunAsInAria(t *testing.T) {
	const count = `exports.handler = (c, i) => ({tags: {seen: (i.tags.seen || '') + i.resourceNames.length}})`
	const number = `resourceNames = inputProperties.resourceNames.map((_, n) => 'db' + n)`
	for _, c := range []struct{ name, properties, hooks, want string }{
		{
			"once for a unit, then for each", "",
			`{name: a, topic: compute.provision.pre, script: "` + count + `"}, {name: b, topic: compute.allocation.pre, script: "` + count + `"},
			{name: c, topic: compute.reservation.pre, script: "` + count + `"}`, "[seen:331]",
		},
		{"each instance is a unit", "allocatePerInstance: true", `{name: a, topic: compute.allocation.pre, script: "` + count + `"}`, "[seen:1]"},
		{
			"names and properties are passed on", "",
			`{name: b, topic: compute.allocation.pre, script: "` + number + `; customProperties = {tier: 'gold'}"},
			{name: a, topic: compute.provision.pre, script: "tags = {k: inputProperties.resourceNames + inputProperties.customProperties.tier}"}`,
			"db2 [k:db2gold]",
		},
		{"one name for all", "", `{name: a, topic: compute.provision.pre, script: "` + number + `"}`, `leave both vm[0] and vm[1] with the name "db0"`},
		{
			"criteria and inputs", "role: db",
			`{name: a, topic: compute.provision.pre, criteria: "event.data.customProperties.role == 'web'", script: "throw 1"},
			{name: b, topic: compute.provision.pre, criteria: "event.data.zoneId == 'west' && event.userName", entrypoint: main,
			inputs: {n: 2, projectName: mine}, script: "exports.main = (c, i) => ({tags: {k: i.projectName + (i.n + n)}})"}`, "[k:p4]",
		},
		{"criteria that fail", "", `{name: a, topic: compute.provision.pre, criteria: "evnt.data", script: ";"}`, "its criteria: ReferenceError"},
		{"one that does not block", "", `{name: a, topic: compute.provision.pre, nonBlocking: true, script: "tags = {k: 1}"}`, "[] its outputs are not used"},
		{"and fails", "", `{name: a, topic: compute.provision.pre, nonBlocking: true, script: "throw 1"}`, "the request goes on"},
		{"a misspelt output", "", `{name: a, topic: compute.provision.pre, script: "exports.handler = () => ({tag: {}})"}`, `the output "tag" is not used`},
		{"a property that sizes", "", `{name: a, topic: compute.provision.pre, script: "customProperties = {cpuCount: 8}"}`, `custom property "cpuCount"`},
		{
			"a program that is not allowed", "",
			`{name: b, topic: compute.provision.pre, file: b.py}, {name: a, topic: compute.provision.pre, script: "throw 1"}`, "which needs --allow-programs",
		},
	} {
		site, req := machines(t, "count: 3, "+c.properties, "hooks: ["+strings.ReplaceAll(c.hooks, "\t", " ")+"]")
		evaluated, err := site.Evaluate(req)
		if err != nil {
			t.Fatal(err)
		}
		d, err := hook.Simulate(t.Context(), site.Snapshot(), evaluated, hook.Options{})
		if err != nil {
			t.Fatal(err)
		}
		last := d.Resources[2]
		got := fmt.Sprint(last.Name, " ", tagging.Plain(last.Tags.Metadata.Tags))
		for _, line := range last.Tags.Log {
			got += " " + line.Message
		}
		if got += fmt.Sprint(d.Refusals, d.Unchecked); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

type remoteFunc func(hook.Payload) ([]byte, error)

func (f remoteFunc) Call(_ context.Context, _ engine.Subscription, payload hook.Payload) ([]byte, error) {
	return f(payload)
}

func TestADeploymentCallsIntegrationsAndHasRealIDs(t *testing.T) {
	site, req := hundredMachines(t, `
integrations: [{name: cmdb, url: "https://cmdb.example.com", secretEnv: KEY}]
hooks: [{name: ask, topic: compute.provision.pre, integration: cmdb}]`)
	evaluated, err := site.Evaluate(req)
	if err != nil {
		t.Fatal(err)
	}
	decide := func(results *engine.HookResults) (*engine.Decision, error) {
		return engine.Decide(site.Snapshot(), evaluated, engine.Options{Hooks: results, ID: func(id placement.ID) string { return fmt.Sprint("id-", id.Index) }})
	}
	outcome, err := hook.Around(t.Context(), site, hook.Options{Remote: remoteFunc(func(sent hook.Payload) ([]byte, error) {
		return fmt.Appendf(nil, `{"tags": {"ci": %q}}`, sent.ResourceIDs[0]), nil
	})}, decide)
	if err != nil {
		t.Fatal(err)
	}
	got := outcome.Resources[7].Tags.Clouds[0].Tags
	if !got.Has(tag.Tag{Key: "ci", Value: "id-7"}) || !got.Has(tag.Tag{Key: "tagplane.id", Value: "id-7"}) {
		t.Errorf("got %v", got)
	}

	down := remoteFunc(func(hook.Payload) ([]byte, error) { return nil, hook.ErrUnavailable })
	if _, err = hook.Around(t.Context(), site, hook.Options{Remote: down}, decide); !errors.Is(err, hook.ErrUnavailable) {
		t.Errorf("an integration that is down: got %v", err)
	}
}

// BenchmarkHookOn100Machines simulates the same request without and with a
// small hook, by turns, and reports what the hook adds.
func BenchmarkHookOn100Machines(b *testing.B) {
	children := countChildren(b)
	var spent [2]time.Duration
	var started [2]int
	plain, req := hundredMachines(b, "")
	hooked, _ := hundredMachines(b, smallHook)
	for b.Loop() {
		for i, site := range []*engine.Site{plain, hooked} {
			before, start := children(), time.Now()
			simulateTagged(b, site, req)
			spent[i] += time.Since(start)
			started[i] += children() - before
		}
	}
	runs := float64(b.N)
	b.ReportMetric(spent[0].Seconds()*1000/runs, "ms-without")
	b.ReportMetric((spent[1]-spent[0]).Seconds()*1000/runs, "ms-added")
	b.ReportMetric(float64(started[0])/runs, "children-without")
	b.ReportMetric(float64(started[1])/runs, "children-with")
}
