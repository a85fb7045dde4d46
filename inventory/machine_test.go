package inventory_test

import (
	"fmt"
	"strings"
	"testing"
)

const twoComputes = account + "computes: [{name: a, region: vc/dc, used: {machines: 1, cpu: 9}}, {name: a, region: vc/far}]\n"

func TestAComputesUseIsTheLargerOfItsOwnAndItsMachines(t *testing.T) {
	inv := mustParse(t, twoComputes+`machines:
- {name: m1, region: vc/dc, compute: a, cpu: 2, memoryMB: 10}
- {name: m2, region: vc/dc, compute: a, cpu: 3, gpu: 1}`)
	if got, want := fmt.Sprint(inv.ComputeUse()), "[{2 {9 10 1}} {0 {0 0 0}}]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestMistakesInStorageAndMachines(t *testing.T) {
	for text, want := range map[string]string{
		`machines: [{name: m, region: vc/dc}]`:                                                                           `3:12: the machine "m" needs a compute`,
		`machines: [{name: m, region: vc/dc, compute: b}]`:                                                               `3:46: there is no compute "b" in vc/dc`,
		`machines: [{name: m, region: vc/dc, compute: a, datastores: [d]}]`:                                              `there is no datastore "d" in vc/dc`,
		`machines: [{name: m, region: vc/dc, compute: a, storageConstraints: [{apart: {}}]}]`:                            "a machine's own constraints",
		`projects: [{name: p, constraints: {compute: [{apart: {by: rack}}]}}]`:                                           "a machine's own constraints",
		`datastores: [{name: d, region: vc/dc, tags: [gold]}]`:                                                           "put them on a storage profile",
		`datastores: [{name: d, region: vc/dc, capacityGB: 5, freeGB: 6}]`:                                               `3:62: the datastore "d" has more freeGB`,
		`datastores: [{name: d, region: vc/dc, computes: [x]}]`:                                                          `there is no compute "x"`,
		`settings: {target: arya}`:                                                                                       `did you mean "aria"?`,
		"datastores: [{name: ssd-01, region: vc/dc}]\nstorageProfiles: [{name: p, region: vc/dc, datastores: [sdd-01]}]": `not checked; did you mean "ssd-01"?`,
	} {
		inv, err := parse(twoComputes + text)
		if err == nil {
			err = inv.Warnings
		}
		if !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot  %v\nwant %s", text, err, want)
		}
	}
}
