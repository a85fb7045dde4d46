package providertest

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/testkit"
)

type schema struct {
	Computed   bool
	Properties map[string]schema
	Items      *schema
}

// passedOver may go without a word on every cloud: placement, tagging and the
// shared part of provisioning honour them, or they ask for what happens anyway.
var passedOver = strings.Fields(`
	attachedDisks.source capacityGb cloudConfig constraints count encrypted flavor image imageRef name persistent remoteAccess tags
	networks.address networks.assignment networks.deviceIndex networks.network networks.securityGroups networks.tags
	storage.bootDiskCapacityInGB storage.constraints storage.encrypted storagePolicy
	doNotAttachAvailabilitySet ignoreActiveDirectory`)

// neverDropped bear on security, data or availability.
var neverDropped = strings.Fields(`
	activeDirectory attachAvailabilityZone autoScaleConfiguration automaticOSPatchUpdate availabilitySetName dedicatedInstance
	extensions iamInstanceProfileName ovfProperties storageAccountName storage.storageAccountName`)

// HoldAgainstAria tries each property that Aria's schema gives a cloud's own
// machine and volume types, and the portable ones. All but those in honoured,
// which the caller tests, must be refused or named.
func HoldAgainstAria(t *testing.T, p provider.Properties, machineType, volumeType string, honoured ...string) {
	data, err := os.ReadFile(filepath.Join(testkit.PublicData(t, "aria"), "8-resource-types.json"))
	Must(t, err)
	var file struct{ Definitions map[string]schema }
	Must(t, json.Unmarshal(data, &file))
	for name, review := range map[string]func(*source.Node) diag.List{
		machineType: p.ReviewMachine, "Cloud.Machine": p.ReviewMachine, volumeType: p.ReviewVolume, "Cloud.Volume": p.ReviewVolume,
	} {
		paths := writable("", file.Definitions[name])
		if len(paths) == 0 {
			t.Fatalf("the schema has no %s", name)
		}
		for _, path := range paths {
			node := &source.Node{Kind: source.String, Text: "something"}
			for _, key := range slices.Backward(strings.Split(path, ".")) {
				node = &source.Node{Kind: source.Map, Fields: []source.Field{{Key: key, Value: node}}}
			}
			if nic := node.Get("networks"); nic != nil {
				nic.Fields = append(nic.Fields, source.Field{Key: "address", Value: &source.Node{Kind: source.String, Text: "10.0.0.7"}})
			}
			problems := review(node)
			switch silent := slices.Contains(passedOver, path) || slices.Contains(honoured, path); {
			case silent != (len(problems) == 0):
				t.Errorf("%s of %s gives %q", path, name, problems.Strings())
			case !silent && slices.Contains(neverDropped, path) != (problems.Err() != nil):
				t.Errorf("%s of %s has the wrong severity: %q", path, name, problems.Strings())
			}
		}
	}
}

// writable lists the properties that a template may set, and those inside a machine's blocks.
func writable(prefix string, s schema) (paths []string) {
	if s.Items != nil {
		s = *s.Items
	}
	for name, property := range s.Properties {
		switch {
		case property.Computed:
		case name == "storage", name == "networks", name == "attachedDisks":
			paths = append(paths, writable(name+".", property)...)
		default:
			paths = append(paths, prefix+name)
		}
	}
	return paths
}
