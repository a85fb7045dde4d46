package publish

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/tagplane/tagplane/internal/kube"
	"github.com/tagplane/tagplane/internal/node/catalog"
	"github.com/tagplane/tagplane/internal/node/hardware"
	"github.com/tagplane/tagplane/internal/node/health"
)

// What a real API server makes of these writes is tested in e2e/nodes.

var keys = catalog.Default()

// labelled returns a Node with one label, which the managers own.
func labelled(t *testing.T, key, value string, managers ...string) kube.Node {
	node := kube.Node{ObjectMeta: metav1.ObjectMeta{Name: "n", UID: "uid-1", ResourceVersion: "7", Labels: map[string]string{key: value}}}
	for _, manager := range managers {
		var entry metav1.ManagedFieldsEntry
		text := fmt.Sprintf(`{"manager":%q,"fieldsV1":{"f:metadata":{"f:labels":{".":{},"f:%s":{}}}}}`, manager, key)
		if err := json.Unmarshal([]byte(text), &entry); err != nil {
			t.Fatal(err)
		}
		node.ManagedFields = append(node.ManagedFields, entry)
	}
	return node
}

func TestPlanLabels(t *testing.T) {
	const us, undecided = labelsManager, "?"
	gpu, zone := keys.GPU.Name, keys.Zone.Name
	for name, c := range map[string]struct {
		key, wanted string
		managers    []string
		want        string
	}{
		"unchanged":                     {gpu, "true", []string{us}, "keep"},
		"adopted from the kubelet":      {gpu, "true", []string{"kubelet"}, "apply"},
		"gone":                          {gpu, "", []string{us}, "remove"},
		"gone, and in the flag":         {gpu, "", []string{"kubelet", us}, "remove"},
		"set by hand":                   {gpu, "", []string{"kubectl-label"}, "warn"},
		"a failed probe":                {gpu, undecided, []string{us}, "keep"},
		"a failed probe, from the flag": {gpu, undecided, []string{"kubelet"}, ""},
		"our zone":                      {zone, "other", []string{us}, "apply"},
		"another's zone":                {zone, "other", []string{"cloud"}, "warn"},
		"a shared zone":                 {zone, "other", []string{us, "cloud"}, "warn"},
		"nobody's zone":                 {zone, "other", nil, "warn"},
		"the kubelet's zone":            {zone, "", []string{"kubelet"}, ""},
	} {
		labels := hardware.Labels{}
		if c.wanted == undecided {
			labels.Undecided = map[string]error{c.key: errors.New("unreadable")}
		} else if c.wanted != "" {
			labels.Values = map[string]string{c.key: c.wanted}
		}
		plan := planLabels(keys, labelled(t, c.key, "true", c.managers...), labels)
		got := map[string]bool{
			"keep": len(plan.apply) > 0 && !plan.needsApply, "apply": plan.needsApply,
			"remove": len(plan.remove) > 0, "warn": len(plan.warnings) > 0,
		}
		maps.DeleteFunc(got, func(_ string, holds bool) bool { return !holds })
		if got := strings.Join(slices.Sorted(maps.Keys(got)), " "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestCondition(t *testing.T) {
	then, now := time.Unix(1000, 0), time.Unix(2000, 0)
	previous := kube.Condition{Status: metav1.ConditionFalse, LastTransitionTime: metav1.NewTime(then)}
	for status, want := range map[health.Status]string{
		health.OK: "False DisksOK 1000", health.Warning: "False DisksWarning 1000",
		health.Unknown: "Unknown DisksUnknown 2000", health.Failing: "True DiskFailing 2000",
	} {
		c := condition(catalog.Disks, "DiskFailing", health.Document{CheckedAt: now, Verdict: health.Verdict{Status: status}}, previous)
		if got := fmt.Sprintf("%s %s %d", c.Status, c.Reason, c.LastTransitionTime.Unix()); got != want {
			t.Errorf("%s: got %s, want %s", status, got, want)
		}
	}
}

func TestEventsWaitForASpareWrite(t *testing.T) {
	requests := make(chan string, 10)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		requests <- r.URL.Path + " " + string(body)
		fmt.Fprint(w, `{"metadata":{"resourceVersion":"8"}}`)
	}))
	defer server.Close()
	client, err := kube.New(&rest.Config{Host: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	publisher := New(client, keys)
	cycle := func(node kube.Node, labels hardware.Labels, report health.Report, want ...string) {
		t.Helper()
		outcome, err := publisher.Publish(t.Context(), node, labels, report, time.Now())
		if err != nil || outcome.Writes != len(want) || len(requests) != len(want) {
			t.Fatalf("got %+v after %d requests, %v", outcome, len(requests), err)
		}
		for _, phrase := range want {
			if got := <-requests; !strings.Contains(got, phrase) {
				t.Errorf("no %q in %s", phrase, got)
			}
		}
	}
	report := health.Report{}
	for _, domain := range catalog.Domains() {
		report[domain] = health.Document{Verdict: health.Verdict{Status: health.Failing}}
	}
	worker := hardware.Labels{Values: map[string]string{keys.Worker.Name: "true"}}
	cycle(labelled(t, keys.GPU.Name, "true", "kubelet"), worker, report, `/gpu":null`, `"uid":"uid-1","resourceVersion":"8"`, "/n/status")
	settled := labelled(t, keys.Worker.Name, "true", labelsManager)
	cycle(settled, worker, nil, "LabelsChanged", "StorageLow", "services is failing")
	cycle(settled, worker, nil)
}
