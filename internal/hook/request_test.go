package hook_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/tagplane/tagplane/internal/engine"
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
	tb.Helper()
	inv, err := inventory.Parse(inventory.File{Name: "i.yaml", Data: []byte(oneCloud + hooks)})
	if err != nil {
		tb.Fatal(err)
	}
	machines, err := template.Parse(source.File{Name: "t.yaml", Text: []byte("resources: {vm: {type: Cloud.Machine, properties: {count: 100}}}")})
	if err != nil {
		tb.Fatal(err)
	}
	return engine.NewSite(inv), engine.Request{Template: machines}
}

func simulateTagged(tb testing.TB, site *engine.Site, req engine.Request) *engine.Decision {
	tb.Helper()
	evaluated, err := site.Evaluate(req)
	if err != nil {
		tb.Fatal(err)
	}
	outcome, err := hook.Simulate(tb.Context(), site.Snapshot(), evaluated)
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
		if got := children(); got != want || last.Has(tag.Tag{Key: "host", Value: "vm[99]"}) != (want == 1) {
			t.Errorf("%s: %d children, want %d; tags %v", hooks, got, want, last)
		}
	}
}

func TestHooksLearnNoSecretOfTheProject(t *testing.T) {
	site, req := hundredMachines(t, "")
	site.Inventory.Projects[0].Properties = map[string]string{"site": "london", "dbPassword": "x", "sshPrivateKey": "y"}
	evaluated, err := site.Evaluate(req)
	if err != nil {
		t.Fatal(err)
	}
	if got := hook.PayloadOf(evaluated, 0).CustomProperties; got["site"] != "london" || got["dbPassword"]+got["sshPrivateKey"] != "" {
		t.Errorf("got %v", got)
	}
}

type remoteFunc func(hook.Payload) ([]hook.Edit, error)

func (f remoteFunc) Call(_ context.Context, _ engine.Subscription, payload hook.Payload) ([]hook.Edit, error) {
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
	hooked, err := hook.RunEarly(t.Context(), site, evaluated, remoteFunc(func(p hook.Payload) ([]hook.Edit, error) {
		return []hook.Edit{{Key: "ci", Value: p.ResourceNames[0]}}, nil
	}))
	if err != nil {
		t.Fatal(err)
	}
	outcome, err := engine.Decide(site.Snapshot(), evaluated, engine.Options{Hooks: hooked, ID: func(id placement.ID) string { return fmt.Sprint("id-", id.Index) }})
	if err != nil {
		t.Fatal(err)
	}
	got := outcome.Resources[7].Tags.Clouds[0].Tags
	if !got.Has(tag.Tag{Key: "ci", Value: "vm[7]"}) || !got.Has(tag.Tag{Key: "tagplane.id", Value: "id-7"}) {
		t.Errorf("got %v", got)
	}

	_, err = hook.RunEarly(t.Context(), site, evaluated, remoteFunc(func(hook.Payload) ([]hook.Edit, error) { return nil, hook.ErrUnavailable }))
	if !errors.Is(err, hook.ErrUnavailable) {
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
