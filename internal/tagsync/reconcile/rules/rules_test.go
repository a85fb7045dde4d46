package rules

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// estate has one account of each cloud, named after it.
func estate() *inventory.Inventory {
	inv := &inventory.Inventory{}
	for _, cloud := range inventory.AWS.Choices() {
		inv.Accounts = append(inv.Accounts, inventory.Account{Meta: inventory.Meta{Name: string(cloud)}, Type: cloud})
	}
	return inv
}

func file(text string) source.File { return source.File{Name: "r.yaml", Text: []byte(text)} }

func withRules(rules ...string) string {
	return "owner: o\nrules:\n- {" + strings.Join(rules, "}\n- {") + "}\n"
}

const (
	onAWS = "account: aws, select: {all: true}, "
	onGCP = "account: gcp, select: {all: true}, "
)

func TestRulesOfVersion1ReadWhole(t *testing.T) {
	text, err := os.ReadFile("testdata/rules-v1.yaml")
	rules, problems := Read(file(string(text)), estate())
	if err != nil || len(problems) > 0 {
		t.Fatal(err, problems)
	}
	got := []string{rules.Owner()}
	for _, r := range rules.list {
		got = append(got, fmt.Sprintf("%s in %s: %v %q %v; set %v, remove %v, overwrite %t",
			r.name, r.account.Name, r.query.Types, r.query.Scope, r.tags, r.set, r.remove, r.overwrite))
	}
	want := []string{
		"platform",
		`cost in azure: [vm Microsoft.Compute/disks] "shop" [{[env:prod] false false} {[legacy] false true} {[tier:web] false false} ` +
			`{[team] true false} {[frozen] true true} {[ssd disk:nvme] false false} {[lab] false true}]; ` +
			`set [cost-center:007 Größe:1.10], remove [old-key], overwrite true`,
		`rule 2 in vsphere: [] "" []; set [pci site:london backup:nightly app:shop app:search], remove [], overwrite false`,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestErrors(t *testing.T) {
	selecting := func(selection string) string { return withRules("account: aws, set: [a], select: " + selection) }
	for text, want := range map[string]string{
		"rules: []":                                                        "r.yaml:1:1: owner is needed",
		"owner: gardener/x\nrules: []":                                     "r.yaml:1:8: owners that start with",
		"owner: o\nrules:":                                                 "rules is needed",
		"owner: o\nrule: []":                                               `did you mean "rules"?`,
		"version: 2\nowner: o\nrules: []":                                  "version 1 only",
		"- a":                                                              "is a map",
		withRules("account: awz"):                                          `r.yaml:3:13: the inventory has no account "awz"; did you mean "aws"?`,
		withRules("account: aws, set: [a]"):                                "needs select",
		withRules(onAWS + "name: n"):                                       "needs set, remove, rename",
		withRules(onAWS + "set: [a], overwrite: maybe"):                    "true or false",
		withRules(onAWS + "set: {TagPlane.id: x}"):                         "standard tags",
		withRules(onAWS + "remove: [tagplane.id]"):                         "standard tags",
		withRules(onAWS + "remove: [Managed-By-Gardener]"):                 "tells Gardener",
		withRules(onAWS + "remove: [kubernetes.io/cluster/x]"):             "tells Gardener",
		withRules(onAWS + "set: {'AWS:x': y}"):                             "r.yaml:3:45: aws refuses",
		withRules(onAWS + "remove: ['aws:x']"):                             "for itself",
		withRules(onAWS + "set: [a], remove: [a]"):                         "both sets and removes",
		withRules(onAWS + "remove: {a: b}"):                                "list of names",
		withRules(onAWS + `set: {a: "\0"}`):                                "NUL",
		withRules("account: gcp, select: {all: true}, set: [tagplane_id]"): "standard tags",
		withRules("account: azure, select: {all: true}, set: [kubernetes.io/role]", "name: rule 1"):                    "too",
		withRules(onAWS+"set: {a: 1}", "account: aws, select: {types: [vm]}, set: {a: 2}"):                             "r.yaml:4:3: two rules disagree",
		withRules("account: aws, select: {types: [vm]}, set: {a: 2}", onAWS+"set: {a: 1}"):                             "r.yaml:3:3: two rules disagree",
		withRules("account: azure, select: {tags: [x]}, set: [a]", "account: azure, select: {tags: [x]}, remove: [A]"): "r.yaml:4:3: two rules disagree",
		`{"owner": "o", "steps": []}`:                                           "save one with `tagplane tags plan --out FILE`",
		withRules(onAWS + "remove: [" + strings.Repeat("a,", 1001) + "]"):       "at most 1000 tags",
		withRules(onGCP + "set: {a&b: 1, a_b: 2}"):                              "onCollision",
		withRules("account: gcp, set: [a], select: {types: [vm, nic]}"):         `no type "nic" in gcp`,
		withRules("accounts: [gcp, aws], set: [a], select: {types: [node]}"):    `no type "node" in gcp or aws`,
		withRules("accounts: [gcp, azur], set: [a], select: {all: true}"):       `did you mean "azure"?`,
		withRules(onAWS + "accounts: all, set: [a]"):                            "not both",
		withRules(onAWS + "set: {a: '${env.projectName}'}"):                     "no expressions",
		withRules(onAWS + "default: {a: '${x}'}"):                               "no expressions",
		withRules(onAWS + "inherit: [a]"):                                       "inherit is a map",
		withRules(onAWS + "inherit: {from: [parents], keys: [a]}"):              `did you mean "parent"?`,
		withRules(onAWS + "inherit: {from: parent, keys: [tagplane.id]}"):       "standard tags",
		withRules(onAWS + "rename: {Env: env}"):                                 "a rename is a map",
		withRules(onAWS + "rename: [{from: ['aws:x'], to: x}]"):                 "for itself",
		withRules(onAWS + "rename: [{from: [a], to: b, values: {x: y, y: z}}]"): "give the final value",
		withRules(onAWS + "rename: [{from: [a], to: b}, {from: [b], to: c}]"):   `moves to "c"`,
		withRules(onAWS + "rename: [{from: [a], to: b}], default: {a: 1}"):      `moves to "b"`,
		selecting("{projects: [shop]}"):                                         `no project "shop"`,
		selecting("{types: [bucket]}"):                                          `no type "bucket" in aws`,
		selecting("{}"):                                                         "selects nothing",
		selecting("{all: false}"):                                               "selects nothing",
		selecting("{all: true, types: [vm]}"):                                   "goes alone",
		selecting("{types: [vm], tags: []}"):                                    "tags is empty",
		selecting("{types: [vm], scope: }"):                                     "scope is empty",
		selecting("{types: [vms]}"):                                             `did you mean "vm"?`,
		selecting("{type: [vm]}"):                                               `did you mean "types"?`,
		selecting(`{tags: [a, ""]}`):                                            "has no key",
		selecting(`{tags: ["a:b:soft"]}`):                                       "drop :soft",
		selecting(`{tags: [{env: prod}]}`):                                      "no space after the colon",
		selecting(`{tags: [{anyOf: []}]}`):                                      "at least one",
	} {
		rules, problems := Read(file(text), estate())
		if rules != nil || !strings.Contains(fmt.Sprint(problems.Err()), want) {
			t.Errorf("%s\ngot %v, want %q", text, problems, want)
		}
	}
}

func TestARuleDisagreesOnceHoweverManyOthersThereAre(t *testing.T) {
	many := make([]string, 200)
	for i := range many {
		many[i] = fmt.Sprintf(onAWS+"set: {a: %d}", i)
	}
	if _, problems := Read(file(withRules(many...)), estate()); len(problems) != len(many)-1 {
		t.Errorf("got %d problems", len(problems))
	}
}

func TestWarnings(t *testing.T) {
	for text, want := range map[string]string{
		withRules(`account: aws, set: [a], select: {tags: ["!env=prod"]}`):                    "a colon goes between",
		withRules(`account: aws, set: [a], select: {tags: ["!env: prod"]}`):                   `did you mean "env:prod"?`,
		withRules(onGCP + "set: {a: r&d}"):                                                    `changes from "r&d" to "r_d"`,
		withRules(onGCP + "remove: [a&b]"):                                                    `writes "a&b" as "a_b"`,
		"owner: o\nrules:\n- account: aws\n  set: [a]\n  select:\n    tags:\n    - !legacy\n": "put it in quotes",
	} {
		if rules, problems := Read(file(text), estate()); rules == nil || !strings.Contains(problems.Error(), want) {
			t.Errorf("%s\ngot %v, want %q", text, problems, want)
		}
	}
}

func TestSelect(t *testing.T) {
	resource := provider.Resource{
		Type: provider.VM, NativeType: "Microsoft.Compute/virtualMachines", Region: "westeurope", Scope: "DC/Web",
		Tags: tag.Set{{Key: "Env", Value: "prod"}, {Key: "pci"}, {Key: "Cost Center", Value: "1.10"}, {Key: "eks:cluster-name", Value: "a:b"}},
	}
	for selection, want := range map[string]bool{
		"types: [disk, vm]":                        true,
		"types: microsoft.compute/virtualmachines": true,
		"types: [disk]":                            false,
		"scope: dc":                                true,
		"scope: dc/we":                             false,
		"scope: westeurope":                        true,
		`tags: ["env:prod", pci, "!legacy"]`:       true,
		`tags: ["env:Prod"]`:                       false,
		`tags: ["eks:cluster-name:a:b"]`:           true,
		`tags: ["!eks:cluster-name:a:b"]`:          false,
		`tags: ["eks:cluster-name:a"]`:             false,
		"tags: [env]":                              false,
		`tags: ["cost center:1.10:hard"]`:          true,
		`tags: [{tag: "!pci"}]`:                    false,
		"tags: [{exists: env}]":                    true,
		"tags: [{exists: env, not: true}]":         false,
		`tags: [{anyOf: ["env:dev", "env:prod"]}]`: true,
		`tags: [{anyOf: ["env:dev"], not: true}]`:  true,
	} {
		inv := estate()
		rules, problems := Read(file(withRules("account: azure, set: [a], select: {"+selection+"}")), inv)
		if rules == nil {
			t.Fatal(problems)
		}
		if got, err := rules.Judge(*inv.Account("azure"), nil)(reconcile.NewSubject(resource)); err != nil || (len(got.Demands) == 1) != want {
			t.Errorf("%s: got %+v, %v", selection, got, err)
		}
	}
}

func TestRulesDisagreeOnlyWhereBothSelect(t *testing.T) {
	inv := estate()
	rules, problems := Read(file(withRules(
		"account: azure, select: {tags: [x]}, set: {Team: a}", "account: azure, select: {tags: [y]}, remove: [team]")), inv)
	if rules == nil {
		t.Fatal(problems)
	}
	judge := rules.Judge(*inv.Account("azure"), nil)
	if _, err := judge(reconcile.NewSubject(provider.Resource{Tags: tag.Set{{Key: "x"}}})); err != nil {
		t.Error(err)
	}
	_, err := judge(reconcile.NewSubject(provider.Resource{Type: provider.VM, Name: "web", Tags: tag.Set{{Key: "x"}, {Key: "y"}}}))
	const want = `r.yaml:4:3: two rules disagree on the key "team" of vm web: "rule 2" wants it absent, and "rule 1" (r.yaml:3:3) wants it "a"`
	if fmt.Sprint(err) != want {
		t.Errorf("got %v", err)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(withRules(onAWS + "set: {a: [1, 2]}, remove: [b], overwrite: true"))
	f.Add(withRules(`account: nsx, set: [a], select: {types: [vm], scope: x, tags: ["!a:b", {exists: c}, {anyOf: [d]}]}`))
	f.Fuzz(func(t *testing.T, text string) {
		inv := estate()
		rules, problems := Read(file(strings.ToValidUTF8(text, "")), inv)
		if (rules == nil) != (problems.Err() != nil) {
			t.Fatalf("got %v with %v", rules, problems)
		}
		for i := 0; rules != nil && i < len(inv.Accounts); i++ {
			want, _ := rules.Judge(inv.Accounts[i], nil)(reconcile.NewSubject(provider.Resource{Type: provider.VM}))
			for _, demand := range want.Demands {
				if demand.Key == "" || tag.IsStandard(demand.Key) {
					t.Fatalf("the key %q got through", demand.Key)
				}
			}
		}
	})
}
