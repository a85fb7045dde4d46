package inventory_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tagplane/tagplane/inventory"
)

const ariaImport = `
imports: [{source: aria, kinds: [computes, zones, networks], regions: [vc/London]}]
accounts: [{name: vc, type: vsphere, regions: [London]}]
computes:
  - {name: DC / gold, id: domain-c1, region: vc/London, tags: [pci]}
  - {name: DC / gold / shop, id: resgroup-9, type: resourcePool, region: vc/London}
  - {name: old, id: domain-c2, region: vc/London}
zones:
  - {name: main, region: vc/London, computes: [DC / gold, DC / gold / shop]}
  - {name: drained, region: vc/London, empty: true}
networks: [{name: App, id: 'Network:network-7', region: vc/London}]
datastores: [{name: ds1, id: ds1, region: vc/London, freeGB: 900}]
storageProfiles: [{name: gold, region: vc/London, datastores: [ds1]}]
projects: [{name: web, zones: [main, drained]}]
machines:
  - {name: shop-1, id: 'VirtualMachine:vm-1', region: vc/London, compute: DC / gold / shop, project: web}
  - {name: moved, id: 5004-42ee, region: vc/London, compute: DC / gold, project: web}
`

const vCenterImport = `
imports: [{source: vsphere, kinds: [computes], regions: [vc/dc0], within: {resgroup-9: domain-c1}}]
accounts: [{name: vc, type: vsphere, regions: [dc0]}]
computes:
  - {name: gold, id: domain-c1, region: vc/dc0, hosts: 2, capacity: {cpu: 64}}
  - {name: renamed, id: domain-c2, region: vc/dc0}
  - {name: old, id: domain-c3, region: vc/dc0}
zones: [{name: vc-dc0, region: vc/dc0}]
networks: [{name: app, id: network-7, region: vc/dc0, computes: [gold]}]
datastores: [{name: ds1, id: datastore-4, region: vc/dc0, freeGB: 850, computes: [gold, old]}]
storageProfiles: [{name: ds1, region: vc/dc0, datastore: ds1}]
projects: [{name: default, zones: [vc-dc0]}]
machines:
  - {name: shop-renamed, id: vm-1, region: vc/dc0, compute: gold, networks: [app]}
  - {name: moved, id: vm-2, region: vc/dc0, compute: renamed}
  - {name: unmanaged, id: vm-3, region: vc/dc0, compute: old}
`

func TestAriaAndItsVCenterMergeByID(t *testing.T) {
	const additions = `
computes:
  - {name: gold, region: vc/London, tags: [pci, 'rack:1']}
  - {name: next, region: vc/dc0, planned: true}`
	inv := mustParse(t, ariaImport, vCenterImport, additions)
	if diff := cmp.Diff(inv, mustParse(t, additions, vCenterImport, ariaImport), sameContent); diff != "" {
		t.Errorf("the order of files matters:\n%s", diff)
	}
	got := []string{fmt.Sprint(inv.Accounts[0].Regions, len(inv.Projects), len(inv.StorageProfiles), inv.Members())}
	for _, c := range inv.Computes {
		got = append(got, fmt.Sprint(c.Region, " ", c.Name, c.Tags, c.Capacity.CPU))
	}
	for _, m := range inv.Machines {
		got = append(got, fmt.Sprintf("%s on %s for %q %v", m.Name, m.Compute, m.Project, m.Networks))
	}
	got = append(got, fmt.Sprintf("%q %q %d", inv.Networks[0].Computes, inv.Datastores[0].Computes, *inv.Datastores[0].FreeGB))
	for _, added := range inv.AddedTags {
		got = append(got, fmt.Sprint(added.Name, " ", added.Tag, " ", added.Pos))
	}
	want := []string{
		"[dc0] 1 1 [[] [0 1]]",
		"vc/dc0 DC / gold[pci rack:1] 64", "vc/dc0 DC / gold / shop[] 64", "vc/dc0 next[] 0", "vc/dc0 old[] 0", "vc/dc0 old (domain-c3)[] 0",
		`moved on old for "web" []`, `shop-1 on DC / gold / shop for "web" [App]`, `unmanaged on old (domain-c3) for "" []`,
		`["DC / gold" "DC / gold / shop"] ["DC / gold" "DC / gold / shop" "old (domain-c3)"] 850`,
		"DC / gold rack:1 c.yaml:3:5",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	text, err := inv.YAML()
	if err != nil {
		t.Fatal(err)
	}
	inv.AddedTags = nil
	if diff := cmp.Diff(inv, mustParse(t, string(text)), sameContent); diff != "" {
		t.Errorf("written again:\n%s", diff)
	}
}

func TestAnAdditionDoesNotOutliveItsObject(t *testing.T) {
	for addition, want := range map[string]string{
		"computes: [{name: lon-c03, region: vc/London, capacity: {cpu: 8}}]": `b.yaml:1:12: the compute "lon-c03" is no longer imported`,
		"zones: [{name: gone, region: vc/London, tags: [pci]}]":              `b.yaml:1:9: the zone "gone" is no longer imported`,
		"computes: [{name: lon-c03, region: vc/London, planned: true}]":      "",
		"flavors: [{name: small, region: vc/London}]":                        "",
	} {
		inv, err := parse(ariaImport, addition)
		switch {
		case want != "" && !strings.HasPrefix(fmt.Sprint(err), want), want == "" && err != nil:
			t.Errorf("%s: got %v, want %q", addition, err, want)
		case err == nil && len(inv.Members()[0]) > 0:
			t.Errorf("%s: the empty zone adopted %v", addition, inv.Members()[0])
		}
	}
}

func TestAGapExcusesOnlyItsOwnAccount(t *testing.T) {
	inv := mustParse(t, account, "accounts: [{name: aws, type: aws}]\nnotImported: [securityGroups, propertyGroups]")
	got := []bool{
		inv.Lacks("aws", inventory.SecurityGroups), inv.Lacks("vc", inventory.SecurityGroups),
		inv.LacksAny(inventory.SecurityGroups), inv.Lacks("", inventory.PropertyGroups),
	}
	if diff := cmp.Diff([]bool{true, false, true, true}, got); diff != "" {
		t.Error(diff)
	}
	if !mustParse(t, account, "notImported: [securityGroups]").Lacks("vc", inventory.SecurityGroups) {
		t.Error("a file without accounts speaks for all of them")
	}
}
