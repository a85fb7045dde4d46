package inventory_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/testkit"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

const account = "accounts: [{name: vc, type: vsphere, regions: [dc, far]}]\n"

var sameContent = cmp.Options{
	cmpopts.IgnoreTypes(diag.Pos{}, diag.List{}), cmpopts.EquateEmpty(), cmpopts.EquateComparable(netip.Addr{}, netip.Prefix{}),
	cmp.Comparer(func(a, b tag.Constraint) bool { return a.Same(b) && a.Cost() == b.Cost() }),
	cmp.FilterValues(func(a, b json.RawMessage) bool { return len(a)+len(b) > 0 }, cmp.Comparer(func(a, b json.RawMessage) bool {
		x, _ := json.Marshal(a) // which settles how text is escaped
		y, _ := json.Marshal(b)
		return string(x) == string(y)
	})),
}

func parse(texts ...string) (*inventory.Inventory, error) {
	var files []inventory.File
	for i, text := range texts {
		files = append(files, inventory.File{Name: fmt.Sprintf("%c.yaml", 'a'+i), Data: []byte(text)})
	}
	return inventory.Parse(files...)
}

func mustParse(t *testing.T, texts ...string) *inventory.Inventory {
	t.Helper()
	inv, err := parse(texts...)
	if err != nil {
		t.Fatal(err)
	}
	return inv
}

// noteFields records, for each field of the format, whether any value sets it.
func noteFields(v reflect.Value, set map[string]bool) {
	switch v = reflect.Indirect(v); v.Kind() {
	case reflect.Slice:
		for _, item := range v.Seq2() {
			noteFields(item, set)
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if key := field.Tag.Get("json"); field.Anonymous || key != "" && key != "-" {
				name := v.Type().Name() + "." + field.Name
				set[name] = set[name] || field.Anonymous || !value.IsZero()
				noteFields(value, set)
			}
		}
	}
}

// v1.yaml is as the first release wrote it, and never changes. A new field goes
// into another sample.
func TestVersion1OpensWhole(t *testing.T) {
	samples, _ := filepath.Glob("testdata/*.yaml")
	if !slices.Contains(samples, filepath.Join("testdata", "v1.yaml")) {
		t.Fatal("the first release's sample is missing")
	}
	set := map[string]bool{}
	for _, sample := range samples {
		saved, err := os.ReadFile(sample)
		if err != nil {
			t.Fatal(err)
		}
		inv := mustParse(t, string(saved))
		noteFields(reflect.ValueOf(inv), set)
		written, err := inv.YAML()
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(string(saved), string(written)); diff != "" {
			t.Errorf("%s written again:\n%s", sample, diff)
		}
		asJSON, err := json.Marshal(inv)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(inv, mustParse(t, string(asJSON)), sameContent); diff != "" {
			t.Errorf("%s through JSON:\n%s", sample, diff)
		}
	}
	for field, isSet := range set {
		if !isSet {
			t.Errorf("no sample sets %s", field)
		}
	}
}

func TestAnyTextSurvivesWriting(t *testing.T) {
	odd := rapid.SampledFrom([]string{"no", "007", "1.10", "null", "~", "<<", "!a", "a: b", "a #b", " a", "a\n b", "\ta\n", "[", "a,b", "2020-01-01", "é", "\u2028", "a:", "?", "-"})
	text := rapid.OneOf(odd, rapid.StringN(1, 8, -1))
	testkit.Check(t, func(t *rapid.T) {
		tags := tag.NewSet(tag.Tag{Key: "k" + text.Draw(t, "key"), Value: text.Draw(t, "value")})
		want := &inventory.Inventory{Integrations: []inventory.Integration{{
			Meta:         inventory.Meta{Name: text.Draw(t, "name"), Description: text.Draw(t, "description")},
			Capabilities: inventory.Capabilities{ExternalTags: tags},
		}}}
		written, err := want.YAML()
		if err != nil {
			t.Fatal(err)
		}
		got, err := parse(string(written))
		if diff := cmp.Diff(want, got, sameContent); err != nil || diff != "" {
			t.Fatalf("%s\n%v\n%s", written, err, diff)
		}
	})
}

func TestTagsInEveryShape(t *testing.T) {
	want := tag.Set{{Key: "backup", Value: "no"}, {Key: "pci"}, {Key: "v", Value: "007"}, {Key: "v", Value: "1.10"}}
	for _, tags := range []string{
		`["v:1.10", "v:007", pci, "backup:no", "pci:"]`,
		`[{v: 1.10}, {key: v, value: 007}, {key: pci}, {backup: no}, null]`,
		`{v: [1.10, 007], pci: , backup: no}`,
	} {
		inv := mustParse(t, account+"computes: [{name: c, region: vc/dc, tags: "+tags+"}]")
		if diff := cmp.Diff(want, inv.Computes[0].Tags); diff != "" {
			t.Errorf("%s:\n%s", tags, diff)
		}
	}
}

func TestMergingIgnoresTheOrderOfFiles(t *testing.T) {
	discovered := `{"accounts": [{"name": "vc", "type": "vsphere", "regions": ["dc"]}],
		"computes": [{"name": "c", "region": "vc/dc", "externalTags": ["rack:1"], "tags": ["a"], "capacity": {"cpu": 8}}],
		"zones": [{"name": "z", "region": "vc/dc", "policy": "spread"}],
		"propertyGroups": [{"name": "g", "values": {"a": {"x": 1}}}],
		"projects": [{"name": "p", "zones": ["z"], "properties": {"a": "1"}}]}`
	mine := `
accounts: [{name: vc, regions: [far, dc]}]
computes: [{name: c, region: vc/dc, tags: {b: 1}, capacity: {cpu: "8", memoryMB: 64}}]
zones: [{name: z, policy: Spread, available: no}]
propertyGroups: [{name: g, values: {a: {x: 1, y: 2}}}]
projects: [{name: p, zones: [{name: z, priority: 2}], properties: {b: 2}}]`
	want := mustParse(t, account+`
computes: [{name: c, region: vc/dc, tags: [a, "b:1"], externalTags: ["rack:1"], capacity: {cpu: 8, memoryMB: 64}}]
zones: [{name: z, region: vc/dc, policy: spread, available: false}]
propertyGroups: [{name: g, values: {a: {x: 1, y: 2}}}]
projects: [{name: p, zones: [{name: z, priority: 2}], properties: {a: 1, b: 2}}]`)
	for _, got := range []*inventory.Inventory{mustParse(t, discovered, mine), mustParse(t, mine, discovered)} {
		if diff := cmp.Diff(want, got, sameContent); diff != "" {
			t.Error(diff)
		}
	}
}

func TestProblems(t *testing.T) {
	const zone = account + "zones: [{name: london, region: vc/dc}]\n"
	for _, test := range []struct{ first, second, want string }{
		{"", "", "a.yaml:1:1: the inventory is empty"},
		{"version: 2", "", `a.yaml:1:10: this release reads inventories of version 1, not "2"`},
		{"zone: []", "", `a.yaml:1:1: an inventory has no field "zone"; did you mean "zones"?`},
		{"resources: {}", "", "this is a template"},
		{`{"resources": {}}`, "", "this is a template"},
		{`{"zones": null}`, "", "the inventory is empty"},
		{"projects: [{name: p, constraints: {compute: [" + strings.Repeat("a,", 1001) + "]}}]", "", "more constraints than the limit of 1,000"},
		{"accounts: [{name: a}]", "", `a.yaml:1:12: the account "a" needs a type; choose from vsphere`},
		{"accounts: [{name: a, type: azur}]", "", `a.yaml:1:28: type cannot be "azur"; did you mean "azure"?`},
		{"accounts: [{name: a, type: aws, nsx: a}]", "", "a.yaml:1:38: nsx must name an account of type nsx"},
		{"accounts: [{type: aws}]", "", "this account needs a name"},
		{account + "computes: [{name: c, region: dc}]", "", "a.yaml:2:30: no account has the region \"dc\"; write it with its account, as in vc/dc"},
		{account + "computes: [{name: c, region: vc/dc, hosts: -1, used: {cpu: 1.5}}]", "", "a.yaml:2:44: hosts must be 0 or more, not \"-1\"\na.yaml:2:60: cpu must be a whole number"},
		{account + "computes: [{name: c, region: vc/dc, constraints: [a]}]", "", "a compute carries no constraints; they belong on a template"},
		{account + "flavors: [{name: f, region: vc/dc, tags: [a]}]", "", "a flavor mapping carries no capability tags; put them on"},
		{account + "computes: [{name: c, region: vc/far}]\nzones: [{name: z, region: vc/dc, computes: [c]}]", "", `a.yaml:3:45: there is no compute "c" in vc/dc; the one of that name is in vc/far`},
		{zone + "projects: [{name: p, zones: [londn]}]", "", `a.yaml:3:30: there is no zone "londn"; did you mean "london"?`},
		{zone + "projects: [{name: p, zones: [london, london]}]", "", `"london" is already in these zones`},
		{zone + "projects: [{name: p, policy: binpack}]", "", "binpack belongs on a zone"},
		{zone + "projects: [{name: p, resourceTags: {Tagplane.x: 1}}]", "", "Tagplane.x is a standard tag"},
		{zone + "---\nzones: [{name: london}]", "", `a.yaml:4:9: the zone "london" is already on line 2`},
		{zone, "zones: [{name: london, region: vc/far}]", `b.yaml:1:32: region is "vc/far" here, but "vc/dc" at a.yaml:2:32`},
		{`{"org": "é", "settings": {"softLease": "project"}}`, "settings: {softLease: tightest}", `but "project" at a.yaml:1:40`},
		{"projects: [{name: p, resourceTags: {a: 1}}]", "projects: [{name: p, resourceTags: {a: 2}}]", "the resource tag a has another value at a.yaml:1:36"},
		{"leasePolicies: [{name: l, maxDays: 0, graceDays: 0}]", "", "a.yaml:1:36: maxDays cannot be 0"},
		{"hooks: [{name: h, topic: compute.removal.pre}]", "", "needs a file, a script, or an integration with a url"},
		{account + "networks: [{name: n, region: vc/dc, ipRanges: [{from: 10.0.0.1, to: 10.0.0.5}, {from: 10.0.0.5, to: 10.0.0.9}]}]", "", "overlap"},
		{account + "networks: [{name: n, region: vc/dc, cidr: 10.0.0.0/30, ipRanges: [{from: 10.0.0.1, to: 10.0.0.5}]}]", "", "is not inside 10.0.0.0/30"},
	} {
		if _, err := parse(test.first, test.second); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s\n%s\n got: %v\nwant: %s", test.first, test.second, err, test.want)
		}
	}
}

func TestLoadReadsFoldersAndScripts(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"base.YML":        account,
		"notes.txt":       "not: [read",
		"more/hooks.json": `{"hooks": [{"name": "h", "topic": "compute.removal.pre", "file": "js/h.js"}]}`,
		"more/js/h.js":    "\uFEFFvar tags = {};",
	} {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	inv, err := inventory.Load(dir, filepath.Join(dir, "base.YML"))
	if err != nil {
		t.Fatal(err)
	}
	if len(inv.Accounts) != 1 || inv.Hooks[0].Script != "var tags = {};" {
		t.Errorf("got %+v", inv)
	}
	if _, err := inventory.Load(filepath.Join(dir, "more", "js")); err == nil || !strings.Contains(err.Error(), "holds no .yaml") {
		t.Errorf("a folder with no inventory: %v", err)
	}
}

func TestMembers(t *testing.T) {
	inv := mustParse(t, account+`
computes:
  - {name: a, region: vc/dc, tags: [ssd], externalTags: [pci]}
  - {name: b, region: vc/dc, tags: [ssd]}
  - {name: c, region: vc/dc}
  - {name: a, region: vc/far, tags: [ssd, pci]}
zones:
  - {name: both, region: vc/dc, computeTags: [ssd, pci], computes: [c], available: false}
  - {name: far, region: vc/far}
  - {name: none, region: vc/dc, computeTags: [gpu]}
  - {name: rest, region: vc/dc, computes: []}`)
	if diff := cmp.Diff([][]int{{0, 2}, {3}, nil, {1}}, inv.Members()); diff != "" {
		t.Error(diff)
	}
}

// Whatever two files merge to is the same once written as YAML, or as JSON, and
// read again. Nor does it matter which file is which, as far as being valid goes.
func FuzzParse(f *testing.F) {
	saved, _ := os.ReadFile("testdata/v1.yaml")
	f.Add(string(saved), string(saved))
	f.Add(`{"projects": [{"name": "p", "zones": ["z"], "properties": {"a": 1}}]}`, "projects: [{name: p, zones: 3, properties: x}]")
	f.Add("projects: [{name: p, resourceTags: [a:1, a:2]}]", "projects: [{name: p, resourceTags: [a:1]}]")
	f.Add("projects: [{name: p, constraints: {compute: [{anyOf: [a, 'b:c'], not: on}, {exists: d}, 'e:soft']}}]", "")
	f.Fuzz(func(t *testing.T, first, second string) {
		inv, err := parse(first, second)
		if _, swapped := parse(second, first); (err == nil) != (swapped == nil) {
			t.Fatalf("in one order: %v\nin the other: %v", err, swapped)
		}
		if err != nil {
			return
		}
		asYAML, yamlErr := inv.YAML()
		asJSON, jsonErr := json.Marshal(struct {
			Version int `json:"version"`
			*inventory.Inventory
		}{inventory.Version, inv})
		if err := errors.Join(yamlErr, jsonErr); err != nil {
			t.Fatal(err)
		}
		for _, written := range [][]byte{asYAML, asJSON} {
			if diff := cmp.Diff(inv, mustParse(t, string(written)), sameContent); diff != "" {
				t.Fatalf("%s\n%s", written, diff)
			}
		}
	})
}

// A JSON object is streamed, and anything else is read as a tree.
func FuzzStreamAgreesWithTree(f *testing.F) {
	saved, _ := os.ReadFile("testdata/v1.yaml")
	inv, _ := parse(string(saved))
	asJSON, _ := json.Marshal(inv)
	for _, seed := range []string{string(asJSON), `{"zones": null}`, `{"zones": [null], "zones": []}`, `{"projects": {"name": "é"}, "x-a": [1]}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !json.Valid([]byte(text)) || !utf8.ValidString(text) {
			return
		}
		streamed, err := parse(text)
		whole, treeErr := parse("--- " + text) // which makes it YAML
		if treeErr != nil && strings.Contains(treeErr.Error(), "YAML") {
			return // YAML does not take all of JSON, such as very long keys and some escapes
		}
		if diff := cmp.Diff(streamed, whole, sameContent); (err == nil) != (treeErr == nil) || diff != "" {
			t.Fatalf("streamed: %v\nas a tree: %v\n%s", err, treeErr, diff)
		}
	})
}

func TestConflictsHideSecrets(t *testing.T) {
	const text = `
accounts: [{name: a, type: aws, endpoint: "https://me:s3cret#@example.com", tokenEnv: s3cret#}]
integrations: [{name: i, url: "https://example.com/?token=s3cret#"}]
propertyGroups: [{name: g, values: {db: {password: s3cret#}}, inputs: {pin: {encrypted: true, default: s3cret#}}}]
projects: [{name: p, properties: {password: s3cret#}}]`
	_, err := parse(strings.ReplaceAll(text, "#", "1"), strings.ReplaceAll(text, "#", "2"))
	if err == nil || strings.Count(err.Error(), "has another value at a.yaml") != 6 || strings.Contains(err.Error(), "s3cret") {
		t.Errorf("got %v", err)
	}
}

func TestASecretInPlaceOfItsNameIsRefused(t *testing.T) {
	for _, test := range []struct{ key, value string }{
		{"endpoint", "https://me:s3cret@example.com"},
		{"endpoint", "me:s3cret/#%@example.com"},
		{"blobEndpoint", "https://logs.example.com/?sig=s3cret"},
		{"usernameEnv", "s3cret@vsphere.local"},
		{"passwordEnv", "s3cret!"},
		{"passwordEnv", "${s3cret}"},
		{"tokenEnv", "Bearer s3cret"},
		{"storageKeyEnv", "s3cret=="},
		{"secretEnv", "s3cret/+"},
	} {
		text := "accounts:\n- name: a\n  type: azure\n  %s: %q"
		if test.key == "secretEnv" {
			text = "integrations:\n- name: i\n  url: https://example.com\n  %s: %q"
		}
		_, err := parse(fmt.Sprintf(text, test.key, test.value))
		if want := fmt.Sprintf("a.yaml:4:%d: %s must", len(test.key)+5, test.key); !strings.HasPrefix(fmt.Sprint(err), want) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s: %s: got %v, want %s", test.key, test.value, err, want)
		}
	}
	mustParse(t, `accounts: [{name: a, type: vsphere, endpoint: "[::1]:8443/sdk", usernameEnv: vc.user, passwordEnv: VC-1_PASSWORD}]`)
}
