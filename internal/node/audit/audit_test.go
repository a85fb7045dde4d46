package audit

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tagplane/tagplane/internal/node/catalog"
	"github.com/tagplane/tagplane/internal/node/manifest"
)

var abbreviations = strings.NewReplacer(
	"TYPE", "autopilot.syself.com/machine-type", "AUTO", "autopilot.syself.com", "ROOT", "instance.hetzner.cloud/is-root-server",
	"MARKER", "capi.syself.com/constant-bare-metal-hostname", "STEP", "bootstrap.syself.com/10-kubelet-local",
	"PLANE", `node-role.kubernetes.io/control-plane: ""`,
)

func rules(text string) string {
	objects, problems := manifest.Load(strings.NewReader(abbreviations.Replace(text)), "-")
	words := problems.Strings()
	now := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	for _, finding := range Run(objects, Options{Keys: catalog.Default(), Now: now, MaxPending: 15 * time.Minute}) {
		words = append(words, string(finding.Rule))
	}
	return strings.Join(words, " ")
}

func node(metadata string) string { return "{kind: Node, metadata: {" + metadata + "}}" }

func withHealth(document string) string {
	return node(`labels: {TYPE: hcloud}, annotations: {AUTO/disks: '{"version":1,"status":"ok",` + document + `}'}`)
}

var cases = map[string]string{
	node(`labels: {TYPE: baremetal, ROOT: true, AUTO/virtualization: kvm, AUTO/theirs: x}`): "",
	node(`labels: {TYPE: baremetal, PLANE}`):                                                "",
	node(`labels: {TYPE: hcloud, ROOT: "false"}`):                                           "",
	node(`labels: {TYPE: baremetal, instance.hetzner.cloud/provided-by: robot}`):            "",
	node(`labels: {TYPE: baremetal, instance.hetzner.cloud/provided-by: cloud}`):            "missing-root-server",
	node(``):                          "missing-machine-type",
	node(`labels: {TYPE: unknown}`):   "unknown-machine-type",
	node(`labels: {TYPE: baremetal}`): "missing-root-server",
	node(`labels: {TYPE: virtual, AUTO/virtualization: kvm, ROOT: "true"}`):                 "kvm-on-vm root-server-on-vm",
	node(`labels: {TYPE: metal, AUTO/gpu: "false"}`):                                        "bad-value bad-value",
	node(`labels: {TYPE: hcloud, AUTO/gpus: "true"}`):                                       "misspelt-key",
	node(`labels: {TYPE: hcloud, PLANE, node.kubernetes.io/worker: "true"}`):                "two-roles",
	node(`labels: {TYPE: hcloud, syself.com/image-type: x}, annotations: {MARKER: "true"}`): "wrong-object wrong-object",
	node(`labels: {TYPE: hcloud}, annotations: {STEP-done-at: yesterday}`):                  "bad-value",
	node(`labels: {TYPE: hcloud, STEP: "true"}, creationTimestamp: 2026-03-01T11:45:00Z`):   "",
	node(`labels: {TYPE: hcloud, STEP: "true"}, creationTimestamp: 2026-03-01T11:44:00Z`):   "pending-too-long",
	node(`labels: {TYPE: hcloud, STEP: "true"}, creationTimestamp: 2020-01-01T00:00:00Z,
		managedFields: [{time: 2026-03-01T11:59:00Z, fieldsV1: {"f:metadata": {"f:labels": {"f:STEP": {}}}}}]`): "",

	withHealth(`"checkedAt":"2026-03-01T11:54:00Z"`):                       "",
	withHealth(`"checkedAt":"2026-03-01T11:53:59Z"`):                       "stale-health",
	withHealth(`"checkedAt":"2026-03-01T11:40:00Z","intervalSeconds":600`): "",
	withHealth(`"checkedAt":"2026-03-01T12:00:00Z","version":2`):           "unreadable-health",

	`{kind: Machine, metadata: {labels: {MARKER: "true", PLANE}}}`:                                  "wrong-field",
	`{kind: Cluster, metadata: {annotations: {MARKER: "true"}}}`:                                    "",
	`{kind: PersistentVolume, metadata: {labels: {topology.kubernetes.io/zone: a}}}`:                "",
	`{kind: Deployment, spec: {template: {metadata: {labels: {AUTO/gpu: "true"}}}}}`:                "wrong-object",
	`{kind: MachineDeployment, metadata: {annotations: {MARKER: "true"}}}`:                          "hostnames-not-kept hostnames-not-kept",
	`{kind: NodeList, items: [{metadata: {name: n}}]}`:                                              "missing-machine-type",
	`{apiVersion: v1, kind: list, items: [{kind: node}]}`:                                           "missing-machine-type",
	`{apiVersion: longhorn.io/v1beta2, kind: NodeList, items: [{metadata: {name: n}}]}`:             "",
	`{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, metadata: {annotations: {MARKER: "true"}}}`: "wrong-object",
	`{kind: List, items: [{metadata: {name: n}}]}`:                                                  "<stdin>:1:22: this is not a Kubernetes object: it has no kind",
	`{kind: Pod, metadata: {labels: [a]}}`:                                                          "<stdin>:1:32: metadata.labels must be a map, not a list",
}

func TestRules(t *testing.T) {
	for text, want := range cases {
		if got := rules(text); got != want {
			t.Errorf("%s\ngot %q, want %q", text, got, want)
		}
	}
}

func FuzzAudit(f *testing.F) {
	for text := range cases {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		objects, _ := manifest.Load(strings.NewReader(abbreviations.Replace(text)), "-")
		keys := catalog.Default()
		for _, object := range objects {
			findings := Run([]manifest.Object{object}, Options{Keys: keys, Now: time.Unix(2e9, 0)})
			for _, finding := range findings {
				if finding.Line == 0 || finding.Key == "" || finding.Message == "" {
					t.Errorf("a finding lacks its place, key or words: %+v", finding)
				}
			}
			_, labelled := object.Labels[keys.MachineType.Name]
			reported := slices.ContainsFunc(findings, func(f Finding) bool { return f.Rule == MissingMachineType })
			if reported != (object.Kind == catalog.Node && !labelled) {
				t.Errorf("%s with %v: got %+v", object.Title(), object.Labels, findings)
			}
		}
	})
}
