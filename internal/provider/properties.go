package provider

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/internal/source"
)

// Properties lists the template properties that a provider honours, by where
// they are written, besides those that every provider does.
type Properties struct {
	Machine []string
	// Storage is a machine's storage block, which describes its boot disk.
	Storage []string
	// Disk is an entry of storage.disks.
	Disk      []string
	Interface []string
	Volume    []string
}

// universal are honoured on every cloud, by placement or by provisioning.
var universal = Properties{
	Machine: []string{
		"attachedDisks", "cloudConfig", "constraints", "count", "flavor", "image", "imageRef", "name", "networks", "remoteAccess", "storage", "tags",
	},
	Storage:   []string{"bootDiskCapacityInGB", "constraints", "disks", "encrypted", "storagePolicy"},
	Disk:      []string{"capacityGb", "constraints", "encrypted", "name", "persistent", "storagePolicy"},
	Interface: []string{"address", "assignment", "deviceIndex", "name", "network", "securityGroups", "tags"},
	Volume:    []string{"capacityGb", "constraints", "count", "encrypted", "name", "persistent", "storagePolicy", "tags"},
}

// critical are the properties without which a machine is not to be made, with what they bear on.
var critical = map[string]string{
	"activeDirectory":        "security",
	"automaticOSPatchUpdate": "security",
	"dedicatedInstance":      "security",
	"encrypted":              "security",
	"extensions":             "security",
	"iamInstanceProfileName": "security",
	"ovfProperties":          "security",
	"securityGroups":         "security",

	"persistent":         "data",
	"storageAccountName": "data",

	"attachAvailabilityZone": "availability",
	"autoScaleConfiguration": "availability",
	"availabilitySetName":    "availability",
}

// minor are Aria's other properties of machines and volumes. Any further name at
// their top is a custom property, which is for hooks.
var minor = []string{
	"SCSIController", "bootDiagnostics", "checkImageSSLCertificate", "cloneStrategy", "cloudConfigSettings", "coreCount",
	"cpuCount", "customizationSpec", "dataStore", "diskCaching", "flavorRef", "folderName", "iops", "machineType",
	"managedDiskType", "maxDiskCapacityInGB", "performanceTier", "powerState", "provisioningType", "resourceGroupName",
	"resourceLeaseDurationSec", "retryCount", "snapshotLimit", "spotDurationInHrs", "storagePolicy", "totalMemoryMB",
	"unitNumber", "volumeType",
}

// anyway are the values that ask for what happens without them.
var anyway = map[string]string{"cloneStrategy": "FULL", "powerState": "ON"}

// ReviewMachine names what a provider would drop of a machine's properties: with
// an error if that bears on security, data or availability, and else with a warning.
func (p Properties) ReviewMachine(properties *source.Node) diag.List {
	var r review
	r.check("", properties, universal.Machine, p.Machine)
	for _, storage := range Entries(properties.Get("storage")) {
		r.check("storage.", storage, universal.Storage, p.Storage)
		for _, disk := range Entries(storage.Get("disks")) {
			r.check("storage.disks[].", disk, universal.Disk, p.Disk)
		}
	}
	for _, nic := range Entries(properties.Get("networks")) {
		honoured := p.Interface
		if nic.Get("address").Scalar() == "" && !strings.EqualFold(nic.Get("assignment").Scalar(), "static") {
			// DHCP gives these.
			honoured = slices.DeleteFunc(slices.Clone(honoured), func(name string) bool { return name == "dns" || name == "gateway" })
		}
		r.check("networks[].", nic, universal.Interface, honoured)
	}
	for _, attached := range Entries(properties.Get("attachedDisks")) {
		r.check("attachedDisks[].", attached, []string{"source"}, nil)
	}
	return r.problems
}

// ReviewVolume is ReviewMachine for a volume.
func (p Properties) ReviewVolume(properties *source.Node) diag.List {
	var r review
	r.check("", properties, universal.Volume, p.Volume)
	return r.problems
}

type review struct{ problems diag.List }

func (r *review) check(prefix string, properties *source.Node, everywhere, here []string) {
	if properties == nil {
		return
	}
	for _, field := range properties.Fields {
		name := field.Key
		pos := cmp.Or(field.Pos, properties.Pos)
		if slices.Contains(everywhere, name) || slices.Contains(here, name) || asksNothing(field) {
			continue
		}
		switch meant := misspelt(name); {
		case critical[name] != "":
			r.problems.Errorf(pos, "%s%s is not supported there, and bears on %s", prefix, name, critical[name])
		case meant != "":
			r.problems.Errorf(pos, "%s%s is not a property, and may bear on %s; did you mean %q?", prefix, name, critical[meant], meant)
		case prefix != "" || slices.ContainsFunc(minor, func(known string) bool { return strings.EqualFold(known, name) }):
			r.problems.Warningf(pos, "%s%s is not supported there, and is left out%s", prefix, name, suggest.Hint(name, slices.Concat(everywhere, here)))
		}
	}
}

// misspelt returns the critical property that a name is a slip away from, or "".
// It leaves out those whose neighbours are likely custom properties.
func misspelt(name string) string {
	for _, meant := range []string{"encrypted", "persistent", "dedicatedInstance", "availabilitySetName", "securityGroups"} {
		if suggest.Distance(strings.ToLower(name), strings.ToLower(meant)) <= 2 {
			return meant
		}
	}
	return ""
}

func asksNothing(field source.Field) bool {
	value := field.Value
	if flag, isFlag := value.Bool(); isFlag {
		return !flag
	}
	if value.IsScalar() {
		return value.Text == "" || value.Text == anyway[field.Key]
	}
	return value.IsNull() || len(Entries(value)) == 0 ||
		value.Kind == source.Map && !slices.ContainsFunc(value.Fields, func(inner source.Field) bool { return !asksNothing(inner) })
}

// Entries returns what a property lists, as placement reads it: inner lists are
// opened, blanks are left out, and a lone value is a list of one.
func Entries(n *source.Node) []*source.Node {
	switch {
	case n.IsNull(), n.Kind == source.Map && len(n.Fields) == 0, n.IsScalar() && n.Text == "":
		return nil
	case n.Kind != source.List:
		return []*source.Node{n}
	}
	var entries []*source.Node
	for _, item := range n.Items {
		entries = append(entries, Entries(item)...)
	}
	return entries
}
