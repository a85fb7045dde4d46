//go:build e2e

package nodes

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tagplane/tagplane/internal/kube"
	"github.com/tagplane/tagplane/internal/node/catalog"
	"github.com/tagplane/tagplane/internal/node/host/hosttest"
	"github.com/tagplane/tagplane/internal/testkit/kubetest"
)

func (w *world) testPolicy(t *testing.T) {
	registered := map[string]string{"team": "ml", keys.Hostname.Name: "own", keys.Zone.Name: "fsn1-dc14"}
	w.addMachine(t, "own", registered, hosttest.CPU("vmx")).cycle(t)
	w.AddNode(t, "other", nil)
	token, before := w.agentToken(t, "own"), w.node(t, "own")
	refused := func(token, method, path, body, why string) {
		t.Helper()
		if _, err := w.Do(token, method, path, body); err == nil || !strings.Contains(err.Error(), why) {
			t.Errorf("%s %s %s: got %v, want a refusal with %q", method, path, body, err, why)
		}
	}
	label := func(key, value string) string { return fmt.Sprintf(`{"metadata":{"labels":{%q:%s}}}`, key, value) }

	for _, part := range []string{"", "/status"} {
		refused(token, http.MethodPatch, kube.NodePath("other")+part, label(keys.GPU.Name, `"true"`), "only the Node that it runs on")
		for body, why := range map[string]string{
			label("new", `"x"`):                                          "only its own labels",
			label("team", `"x"`):                                         "only its own labels",
			label("team", `null`):                                        "only its own labels",
			label(keys.ControlPlane.Name, `""`):                          "only its own labels",
			label(keys.Hostname.Name, `"x"`):                             "only its own labels",
			label(keys.KubeletLocalPending.Name, `"true"`):               "only its own labels",
			label(keys.Zone.Name, `"x"`):                                 "someone else set",
			label(keys.Zone.Name, `null`):                                "someone else set",
			`{"metadata":{"annotations":{"autopilot.syself.com/x":""}}}`: "only its own annotations",
			`{"metadata":{"finalizers":["example.com/x"]}}`:              "spec, owners or finalizers",
		} {
			refused(token, http.MethodPatch, kube.NodePath("own")+part, body, why)
		}
	}
	for body, why := range map[string]string{
		`{"status":{"conditions":[{"type":"Ready","status":"False"}]}}`:      "only its own conditions",
		`{"status":{"conditions":[{"type":"DiskFailing","status":"True"}]}}`: "only its own conditions", // wipes Ready
		`{"status":{"allocatable":{"cpu":"64"}}}`:                            "nothing in a Node's status",
		`{"status":{"addresses":[{"type":"Hostname","address":"x"}]}}`:       "nothing in a Node's status",
	} {
		refused(token, http.MethodPatch, kube.NodePath("own")+"/status", body, why)
	}
	refused(token, http.MethodPatch, kube.NodePath("own"), `{"spec":{"unschedulable":true}}`, "spec, owners or finalizers")
	refused(token, http.MethodDelete, kube.NodePath("own"), "", "cannot delete")
	refused(token, http.MethodGet, "/api/v1/secrets", "", "cannot list")
	refused(token, http.MethodPost, "/api/v1/namespaces/default/events",
		`{"metadata":{"name":"e"},"involvedObject":{"kind":"Node","name":"other"}}`, "Events only for the Node")
	unbound := strings.TrimSpace(w.Kubectl(t, "", "create", "token", "tagplane-agent", "-n", "kube-system"))
	refused(unbound, http.MethodPatch, kube.NodePath("own"), label(keys.GPU.Name, `"true"`), "only the Node that it runs on")
	if after := w.node(t, "own"); after.ResourceVersion != before.ResourceVersion {
		t.Errorf("the Node changed to %+v", after)
	}

	// The policy must keep up with the catalogue.
	for _, key := range keys.AgentKeys(catalog.Label) {
		if _, err := w.Do(token, http.MethodPatch, kube.NodePath("own"), label(key.Name, `"x"`)); err != nil && key.Name != keys.Zone.Name {
			t.Error(err)
		}
	}
}

// testOwnership tries each way to become a label's only manager, which is all that guards the zone.
func (w *world) testOwnership(t *testing.T) {
	const agent, cloud, wipe = "tagplane-agent-labels", "cloud-controller", `{"metadata":{"managedFields":[{}]}}`
	// The policy's cost grows with the labels, and feature discovery sets hundreds.
	many := map[string]string{}
	for i := range 1000 {
		many[fmt.Sprint("feature.example.com/f", i)] = "true"
	}
	m := w.addMachine(t, "claimed", many, hosttest.CPU("vmx"))
	path, token := kube.NodePath(m.name), w.agentToken(t, m.name)
	apply := func(token, path, manager string, labels map[string]string) error {
		client, err := kube.Connect(w.KubeconfigFor(t, token), "")
		if err == nil {
			intent := w.node(t, m.name).Intent()
			intent.Labels = labels
			_, err = kube.Apply(t.Context(), client, path, manager, intent)
		}
		return err
	}
	patch := func(body string) error {
		_, err := w.Do(token, http.MethodPatch, path+"?dryRun=All", body)
		return err
	}
	refused := func(what string, err error) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), "someone else") {
			t.Errorf("%s: got %v, want a refusal", what, err)
		}
	}
	zone := map[string]string{keys.Zone.Name: "fsn1-dc14"}
	if err := apply(kubetest.AdminToken, path, cloud, zone); err != nil {
		t.Fatal(err)
	}
	managers, err := json.Marshal(w.node(t, m.name).ManagedFields)
	if err != nil {
		t.Fatal(err)
	}
	refused("renaming the manager", patch(`{"metadata":{"managedFields":`+strings.ReplaceAll(string(managers), cloud, agent)+`}}`))
	refused("removing all managers", patch(wipe))
	if err := apply(token, path, agent, zone); err != nil {
		t.Errorf("sharing the label: %v", err)
	}
	refused("giving it up in the other's name", apply(token, path, cloud, nil))

	w.Must(t, http.MethodPatch, path, wipe)
	refused("claiming what has no manager", patch(`{"metadata":{"managedFields":[{"manager":"`+agent+`","operation":"Apply",
			"apiVersion":"v1","fieldsType":"FieldsV1","fieldsV1":{"f:metadata":{"f:labels":{"f:`+keys.Zone.Name+`":{}}}}}]}}`))
	m.cycle(t, "--datacenter", "nbg1-dc3")
	m.wantLabel(t, keys.Zone.Name, "fsn1-dc14")
	m.wantLabel(t, keys.Region.Name, "nbg1")
}
