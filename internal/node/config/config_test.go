package config

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tagplane/tagplane/internal/node/catalog"
	"github.com/tagplane/tagplane/internal/node/hardware"
	"github.com/tagplane/tagplane/internal/node/health/certs"
	"github.com/tagplane/tagplane/internal/node/health/disks"
	"github.com/tagplane/tagplane/internal/node/health/plugin"
	"github.com/tagplane/tagplane/internal/node/health/services"
	"github.com/tagplane/tagplane/internal/node/health/storage"
	"github.com/tagplane/tagplane/internal/node/health/tamper"
	"github.com/tagplane/tagplane/internal/source"
)

func parse(text string) (Config, error) {
	c, problems := Parse(source.File{Name: "agent.yaml", Text: []byte(text)}, catalog.Default())
	return c, problems.Err()
}

func TestVersion1OpensWhole(t *testing.T) {
	text, err := os.ReadFile("testdata/agent-v1.yaml")
	if err != nil {
		t.Fatal(err)
	}
	got, err := parse(string(text))
	if err != nil {
		t.Fatal(err)
	}
	want := Config{
		Interval: time.Minute, Timeout: 20 * time.Second, GPUs: []hardware.PCIID{{Vendor: 0x10de, Device: 0x2330}},
		Off:     []catalog.Domain{catalog.Tamper},
		Storage: storage.Settings{WarningPercent: 70, FailingPercent: 90.5, Ignore: []string{"/scratch"}, ReadOnly: []string{"/"}},
		Disks: disks.Settings{
			AllowVirtual: true, ToleratedDefects: 8, Ignore: []string{"/dev/sd[yz]"},
			Devices: []disks.Device{{Path: "/dev/sda", Type: "megaraid,0"}},
		},
		Certs:    certs.Settings{WarningDays: 14, FailingDays: 2, Paths: []string{"/etc/k3s/*.crt"}, Ignore: []string{"/etc/k3s/old.crt"}},
		Tamper:   tamper.Settings{Paths: []string{"/etc/k3s"}, Ignore: []string{"/etc/k3s/*.log"}, Baseline: "/var/baseline.json"},
		Services: services.Settings{Units: []string{"k3s", "getty@tty1.service"}, WarningRestarts: 5, RestartWindow: time.Hour},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestASitesOwn(t *testing.T) {
	got, err := parse(`
labels:
  - {key: example.com/nic, value: 1.10, when: {pci: {vendor: 0x15B3, class: 0200}, file: etc/raid.conf, module: [a, b], cpuFlag: AVX2}}
  - {key: rack}
checks: [{name: ntp, condition: NTPProblem, command: [/opt/ntp, -v, -v, " a "]}]`)
	want := Default()
	want.Labels = []hardware.Rule{{
		Key: "example.com/nic", Value: "1.10", PCI: []hardware.PCIPattern{{Vendor: "15b3", Class: "0200"}},
		Files: []string{"/etc/raid.conf"}, Modules: []string{"a", "b"}, CPUFlags: []string{"avx2"},
	}, {Key: "rack", Value: "true"}}
	want.Checks = []plugin.Settings{{Name: "ntp", Condition: "NTPProblem", Command: []string{"/opt/ntp", "-v", "-v", " a "}, Timeout: 5 * time.Second}}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
}

func TestWhatIsLeftOutKeepsItsDefault(t *testing.T) {
	for _, text := range []string{"", "# nothing\n", "storage:\ndisks: {ignore: }\ncerts: true\n"} {
		if got, err := parse(text); err != nil || !cmp.Equal(got, Default()) {
			t.Errorf("%q: got %+v, %v", text, got, err)
		}
	}
	got, err := parse("{storage: {failingPercent: 80}, certs: {failingDays: 60}}")
	if err != nil || got.Storage.WarningPercent != 80 || got.Certs.WarningDays != 60 {
		t.Errorf("a default warning should give way: got %+v, %v", got, err)
	}
}

func TestTheManualShowsTheDefaults(t *testing.T) {
	page, err := os.ReadFile("../../../docs/node-agent.md")
	if err != nil {
		t.Fatal(err)
	}
	_, rest, _ := strings.Cut(string(page), "```yaml")
	text, _, found := strings.Cut(rest, "```")
	got, err := parse(text)
	if diff := cmp.Diff(Default(), got); !found || err != nil || diff != "" {
		t.Errorf("%v (-default +manual):\n%s", err, diff)
	}
}

var mistakes = map[string]string{
	"storag: {}":                      `1:1: the configuration has no field "storag"; did you mean "storage"?`,
	"version: 2\nnew: 1":              "1:10: this tagplane-agent reads version 1",
	"- a":                             "must be a map",
	"a: 1\n---\nb: 2":                 "one YAML document",
	"interval: 120":                   "1:11: interval must be a time with its unit",
	"gpus: [nvidia]":                  "is not VENDOR:DEVICE",
	"storage: {warningPercent: 0.85}": "from 1 to 100",
	"storage: {warningPercent: 96}":   "must not be above failingPercent",
	"storage: {ignore: [data]}":       "beginning with /",
	"storage: {ignore: ['/[']}":       "not a valid pattern",
	"certs: {warningDays: 3}":         "must not be below failingDays",
	"certs: {paths: [/*/a.crt]}":      "only in its last part",
	"disks: {devices: [{type: sat}]}": "needs a path",
	"disks: {smart: maybe}":           "true or false",
	"tamper: {paths: []}":             "set enabled to false",
	"services: {units: [--all]}":      "not the name of a systemd unit",
	"services: {units: [~]}":          "must be text",

	"labels: [{value: x}]": "1:10: a label needs a key",
	"labels: [{key: node-role.kubernetes.io/control-plane}]": "1:16: node-role.kubernetes.io is reserved",
	"labels: [{key: x.k8s.io/a}]":                            "reserved for Kubernetes",
	"labels: [{key: autopilot.syself.com/nic}]":              "is reserved",
	"labels: [{key: instance.hetzner.cloud/provided-by}]":    "is reserved",
	"labels: [{key: a b}]":                                   "not a label key",
	"labels: [{key: a, value: b c}]":                         "not a label value",
	"labels: [{key: a, value: }]":                            "value is empty",
	"labels: [{key: a, when: }]":                             "when is empty",
	"labels: [{key: a, when: avx}]":                          "when must be a map",
	"labels: [{key: a, when: {cpuflags: avx}}]":              `did you mean "cpuFlag"`,
	"labels: [{key: a, when: {cpuFlag: }}]":                  "cpuFlag has no value",
	"labels: [{key: a, when: {cpuFlag: avx sse}}]":           "several go in a list",
	"labels: [{key: a, when: {module: ../kernel}}]":          "not one name",
	"labels: [{key: a, when: {pci: {}}}]":                    "needs a vendor",
	"labels: [{key: a, when: {pci: {vendor: , class: 02}}}]": "vendor has no value",
	"labels: [{key: a, when: {pci: {class: 200}}}]":          "2, 4 or 6 hexadecimal digits",
	"checks: [{name: a, condition: A}]":                      "a check needs a command",
	"checks: [~]":                                            "is empty",
	"checks: [{name: disks}]":                                "the agent's own checks",
	"checks: [{name: ''}]":                                   "not a check's name",
	"checks: [{condition: ready}]":                           "1:22: Ready is one of the kubelet's",
	"checks: [{condition: DiskFailing}]":                     "the agent's own check of disks",
	`checks: [{condition: "A'"}]`:                            "not a condition",
	"checks: [{name: a}, {name: a}]":                         "another check is named a",
	"checks: [{condition: A}, {condition: A}]":               "another check has the condition A",
	"checks: [{command: chronyc tracking}]":                  "no shell reads it",
	"checks: [{command: [./check]}]":                         "its path on the host",
	"checks: [{command: []}]":                                "needs a program",
	"checks: [{timeout: 1m}]":                                "raise that too",
}

func TestMistakes(t *testing.T) {
	for text, want := range mistakes {
		if _, err := parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for text := range mistakes {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		c, err := parse(text)
		if err == nil && (c.Interval < MinInterval || c.Storage.WarningPercent > c.Storage.FailingPercent || len(c.Services.Units) == 0 ||
			slices.ContainsFunc(c.Checks, func(s plugin.Settings) bool { return len(s.Command) == 0 || s.Name == "" || s.Condition == "" })) {
			t.Errorf("accepted %+v", c)
		}
	})
}
