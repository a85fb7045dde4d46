//go:build e2e

package nodes

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tagplane/tagplane/internal/kube"
	"github.com/tagplane/tagplane/internal/node/guard"
	"github.com/tagplane/tagplane/internal/node/host/hosttest"
	"github.com/tagplane/tagplane/internal/testkit/process"
)

func (w *world) guardToken(tb testing.TB) string {
	return strings.TrimSpace(w.Kubectl(tb, "", "create", "token", "tagplane-guard", "-n", "kube-system"))
}

func (w *world) testGuard(t *testing.T) {
	first := w.addMachine(t, "rack-1", map[string]string{"rack": "1"}, hosttest.CPU("vmx"))
	second := w.addMachine(t, "rack-2", nil, hosttest.CPU("vmx"))
	w.AddNode(t, "rack-3", map[string]string{"rack": "3"})
	w.Kubectl(t, "", "taint", "node", first.name, "theirs=x:NoExecute")
	w.Kubectl(t, "", "taint", "node", second.name, "theirs:NoSchedule")
	const prefersFirst = `"tolerations":[{"key":"theirs","value":"x"}],"affinity":{"nodeAffinity":{"preferredDuringSchedulingIgnoredDuringExecution":[
		{"weight":100,"preference":{"matchExpressions":[{"key":"rack","operator":"In","values":["1"]}]}}]}}`
	pods := 0
	// The scheduler hears of a taint a moment after we do, so a Pod may be tried again.
	awaitPodOn := func(want string) {
		process.Await(t, "a Pod on "+want, func() error {
			pods++
			if got := w.schedule(t, fmt.Sprint("guarded-", pods), prefersFirst); got != want {
				return fmt.Errorf("it went to %s", got)
			}
			return nil
		})
	}
	report := func(m *machine, disk string) {
		m.Prints("smartctl", disk)
		m.cycle(t)
	}
	awaitTaint := func(m *machine, want bool) {
		process.Await(t, "the taints of "+m.name, func() error {
			taints := w.node(t, m.name).Spec.Taints
			if slices.Contains(guard.TaintedFor(taints), "DiskFailing") != want || taints[0].Key != "theirs" {
				return fmt.Errorf("they are %v", taints)
			}
			return nil
		})
	}
	awaitEvent := func(m *machine, reason string) {
		process.Await(t, reason, func() error {
			if events := w.events(t, m.name); !strings.Contains(events, reason) {
				return fmt.Errorf("the Events are:\n%s", events)
			}
			return nil
		})
	}
	report(first, passingDisk)
	awaitPodOn(first.name)
	report(first, failingDisk)
	wantText(t, w.tagplane(t, 0, "guard", "--dry-run"), "3 nodes: 0 tainted before, 0 changes; the cap is 1")
	wantText(t, w.tagplane(t, 0, "guard", "--dry-run", "--for", "0s"), "rack-1 would taint DiskFailing: /dev/sda: SMART did not pass")

	ctx, stop := context.WithCancel(t.Context())
	log, kubeconfig := make(chan string), w.KubeconfigFor(t, w.guardToken(t))
	go func() {
		_, output := execute(ctx, "", "nodes", "guard", "--for", "1s", "--kubeconfig", kubeconfig)
		log <- output
	}()
	defer func() {
		stop()
		if output := <-log; t.Failed() || strings.Contains(output, "cannot") {
			t.Errorf("the guard said:\n%s", output)
		}
	}()
	awaitTaint(first, true)
	awaitPodOn("rack-3")
	wantText(t, w.tagplane(t, 1, "health", first.name), "guard tainted takes no new Pods, for DiskFailing")

	report(second, failingDisk)
	awaitEvent(second, "TaintCapReached")
	awaitTaint(second, false)

	report(first, passingDisk)
	awaitTaint(first, false)
	awaitTaint(second, true)
	awaitEvent(first, "Normal TaintLifted")
	awaitPodOn(first.name)
	wantText(t, string(w.Must(t, http.MethodGet, "/api/v1/namespaces/default/pods/guarded-1", "")), `"nodeName":"rack-1"`)
}

func (w *world) testGuardPolicy(t *testing.T) {
	w.AddNode(t, "guarded", map[string]string{"team": "ml"})
	w.Kubectl(t, "", "taint", "node", "guarded", "theirs:NoSchedule")
	token, path := w.guardToken(t), kube.NodePath("guarded")
	taints := func(more string) string {
		return `{"spec":{"taints":[{"key":"theirs","effect":"NoSchedule"},` + more + `]}}`
	}
	for body, why := range map[string]string{
		taints(`{"key":"tagplane-guard/X","effect":"NoExecute"}`): "only its own NoSchedule taints",
		taints(`{"key":"other","effect":"NoSchedule"}`):           "only its own NoSchedule taints",
		`{"spec":{"taints":null}}`:                                "only its own NoSchedule taints",
		`{"spec":{"unschedulable":true}}`:                         "but taints",
		`{"metadata":{"labels":{"team":null}}}`:                   "but taints",
		`{"metadata":{"annotations":{"a":"b"}}}`:                  "but taints",
	} {
		if _, err := w.Do(token, http.MethodPatch, path, body); err == nil || !strings.Contains(err.Error(), why) {
			t.Errorf("%s: got %v, want a refusal with %q", body, err, why)
		}
	}
	if _, err := w.Do(token, http.MethodPatch, path, taints(`{"key":"tagplane-guard/X","effect":"NoSchedule"}`)); err != nil {
		t.Error(err)
	}
	if _, err := w.Do(token, http.MethodPatch, path+"/status", `{}`); err == nil || !strings.Contains(err.Error(), "cannot patch") {
		t.Errorf("writing the status: got %v", err)
	}
}
