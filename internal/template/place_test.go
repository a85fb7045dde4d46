package template

import (
	"fmt"
	"testing"

	"github.com/tagplane/tagplane/diag"
)

func TestDisksInheritTheBootDisksRules(t *testing.T) {
	ev := evaluate(t, `
inputs: {store: {type: string}}
resources:
  vm:
    type: Cloud.vSphere.Machine
    properties:
      storagePolicy: raid1
      storage:
        bootDiskCapacityInGB: 20
        constraints: [gold]
        encrypted: 'true'
        disks: [{capacityGb: 5}, {capacityGb: 7, constraints: [bulk], dataStore: ds2, encrypted: false}]
  disk: {type: Cloud.vSphere.Disk, properties: {capacityGb: 1, dataStore: '${input.store}', encrypted: true}}
`, Options{})
	vm := ev.instance("vm")
	want(t, fmt.Sprint(vm.StorageGB, vm.Storage, vm.DataDisks), "20 { raid1 true} [{5 [gold] { raid1 true}} {7 [bulk] {ds2 raid1 false}}]")
	want(t, ev.instance("disk").Storage, "{  true}")
	wantProblems(t, ev.Warnings, "the dataStore of disk was not checked: it needs the input store")
	want(t, ev.PlacementInputs, "[store]")
}

func TestHelpersThatAResourceReads(t *testing.T) {
	ev := evaluate(t, `
inputs: {east: {type: boolean, default: true}}
variables: {size: '${resource.flavor.selectedInstanceType.name}'}
resources:
  east: {type: Allocations.Compute, properties: {accountType: AWS, groupId: g}}
  west: {type: Allocations.Compute}
  flavor: {type: Allocations.Flavor, properties: {flavor: small}}
  net: {type: Allocations.Network, allocatePerInstance: true, properties: {count: 2}}
  vm:
    type: Idem.AWS.EC2.INSTANCE
    allocatePerInstance: true
    properties:
      count: 2
      region: '${input.east ? resource.east.selectedRegion.id : resource.west.selectedRegion.id}'
      instance_type: ${variable.size}
      subnet_id: ${resource.net[count.index].selectedSubnet.id}
`, Options{PlacementOnly: true})
	want(t, fmt.Sprint(ev.instance("vm[0]").Helpers, ev.instance("vm[1]").Helpers), "[east flavor net[0]] [east flavor net[1]]")
	want(t, fmt.Sprintf("%s %s", ev.instance("east").AccountType, ev.instance("east").GroupID), "aws g")
	want(t, ev.PlacementInputs, "[east]")
}

func TestMistakesInPlacementRules(t *testing.T) {
	for resource, problem := range map[string]string{
		`{type: Cloud.Machine, properties: {constraints: [{apart: rack}]}}`:                      "apart takes a map",
		`{type: Cloud.Machine, properties: {constraints: [{apart: {by: "rack:1"}}]}}`:            "one key alone",
		`{type: Cloud.Machine, properties: {constraints: [{apart: {bye: rack}}]}}`:               `did you mean "by"?`,
		`{type: Cloud.Machine, properties: {constraints: [{apart: {}, soft: true}]}}`:            "always hard",
		`{type: Cloud.Machine, properties: {storage: {constraints: [{apart: {}}]}}}`:             "a machine's own constraints",
		`{type: Cloud.Network, properties: {constraints: [{apart: {}}]}}`:                        "a machine's own constraints",
		`{type: Cloud.Volume, properties: {encrypted: perhaps}}`:                                 "true or false",
		`{type: Allocations.CloudZone, properties: {accountType: azur}}`:                         `did you mean "azure"?`,
		`{type: Cloud.Volume, properties: {count: 2, name: "${count.index}"}}`:                   "allocatePerInstance: true",
		`{type: Custom.X, allocatePerInstance: no, properties: {count: 2, a: "${count.index}"}}`: "allocatePerInstance: true",
	} {
		ev, err := parse(t, "resources: {r: "+resource+"}").Evaluate(Options{})
		if err != nil {
			ev.Warnings = diag.From(err)
		}
		wantProblems(t, ev.Warnings, problem)
	}
}
