package provider

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tagplane/tagplane/internal/source"
)

func node(t *testing.T, text string) *source.Node {
	t.Helper()
	root, problems := source.File{Name: "a.yaml", Text: []byte(text)}.Document("properties")
	if err := problems.Err(); err != nil {
		t.Fatal(err)
	}
	return root
}

func TestSlipsInPropertiesAreNotPassedOver(t *testing.T) {
	for text, want := range map[string]string{
		`{owner: ana, dedicatedInstance: false, cloneStrategy: FULL, activeDirectory: {relativeDN: ""}, extensions: []}`: "",
		`{encrypted: true}`:                              "error: encrypted is not supported there",
		`{storage: {encrypt: true}}`:                     `error: storage.encrypt is not a property, and may bear on security; did you mean "encrypted"?`,
		`{storage: {persistent: true}}`:                  "error: storage.persistent is not supported there, and bears on data",
		`{storage: {disks: [[{persisent: yes}], null]}}`: "error: storage.disks[].persisent is not a property",
		`{networks: [{securityGroup: web}]}`:             "error: networks[].securityGroup is not a property",
		`{storage: {bootDiskCapacityInGb: 9}}`:           `warning: storage.bootDiskCapacityInGb is not supported there, and is left out; did you mean "bootDiskCapacityInGB"?`,
		`{attachedDisks: [{source: a, unitNumber: 0}]}`:  "warning: attachedDisks[].unitNumber",
	} {
		var got string
		for _, p := range (Properties{}).ReviewMachine(node(t, text)) {
			got += fmt.Sprint(p.Severity, ": ", p.Message)
		}
		if !strings.HasPrefix(got, want) || want == "" && got != "" {
			t.Errorf("%s gives %q, want %q", text, got, want)
		}
	}
}

func TestDiskOptions(t *testing.T) {
	profile := map[string]string{"provisioningType": "thick", "volumeType": "io2", "iops": "9000"}
	got, problems := ReadDiskOptions(node(t, `{volumeType: gp2, SCSIController: SCSI_Controller_2, unitNumber: "0", managedDiskType: Premium SSD}`), profile)
	if len(problems) > 0 || got.VolumeType != "gp2" || got.IOPS != 0 || *got.Controller != 2 || *got.Unit != 0 ||
		got.ManagedType != "Premium_LRS" || got.Provisioning != Thick {
		t.Errorf("got %+v, %v", got, problems)
	}
	if _, problems := ReadDiskOptions(node(t, `{volumeType: gp4, iops: many, unitNumber: 16, provisioningType: [thin]}`), nil); len(problems) != 4 {
		t.Errorf("got %q", problems.Strings())
	}
}
