package provider

import (
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/internal/source"
)

// DiskOptions are the properties of a disk that belong to one kind of cloud. Each
// is zero if the template leaves it out, and other clouds pass it over.
type DiskOptions struct {
	// VolumeType and IOPS are for AWS.
	VolumeType string
	IOPS       int64

	// ManagedType, such as Premium_LRS, Tier and Caching are for Azure.
	ManagedType string
	Tier        string
	Caching     string

	// Provisioning and the SCSI slot are for vSphere.
	Provisioning Provisioning
	Controller   *int32
	Unit         *int32
}

// Provisioning says when a vSphere disk's room is taken, and zeroed.
type Provisioning string

// The kinds of provisioning.
const (
	Thin             Provisioning = "thin"
	Thick            Provisioning = "thick"
	EagerZeroedThick Provisioning = "eagerZeroedThick"
)

var managedTypes = map[string]string{"Standard HDD": "Standard_LRS", "Standard SSD": "StandardSSD_LRS", "Premium SSD": "Premium_LRS"}

// ReadDiskOptions reads a volume's properties, a machine's storage, or one of the
// disks in it. Defaults are the disk properties of its storage profile.
func ReadDiskOptions(properties *source.Node, defaults map[string]string) (DiskOptions, diag.List) {
	r := optionReader{properties: properties, defaults: defaults}
	options := DiskOptions{
		VolumeType:   r.choice("volumeType", "gp3", "gp2", "io2", "io1", "st1", "sc1", "standard"),
		ManagedType:  managedTypes[r.choice("managedDiskType", "Standard HDD", "Standard SSD", "Premium SSD")],
		Tier:         r.choice("performanceTier", "P1", "P2", "P3", "P4", "P6", "P10", "P15", "P20", "P30", "P40", "P50", "P60", "P70", "P80"),
		Caching:      r.choice("diskCaching", "None", "ReadOnly", "ReadWrite"),
		Provisioning: Provisioning(r.choice("provisioningType", string(Thin), string(Thick), string(EagerZeroedThick))),
		Unit:         r.number("unitNumber", 0, 15),
	}
	// A profile's rate is for the profile's type.
	if !properties.Get("volumeType").IsNull() {
		r.defaults = nil
	}
	if iops := r.number("iops", 100, 256_000); iops != nil {
		options.IOPS = int64(*iops)
	}
	controllers := []string{"SCSI_Controller_0", "SCSI_Controller_1", "SCSI_Controller_2", "SCSI_Controller_3"}
	if bus := slices.Index(controllers, r.choice("SCSIController", controllers...)); bus >= 0 {
		options.Controller = new(int32(bus))
	}
	return options, r.problems
}

type optionReader struct {
	properties *source.Node
	defaults   map[string]string
	problems   diag.List
}

// get returns nil for what neither the template nor the profile sets.
func (r *optionReader) get(name string) *source.Node {
	if n := r.properties.Get(name); !n.IsNull() && (!n.IsScalar() || n.Text != "") {
		return n
	}
	if text := r.defaults[name]; text != "" {
		return &source.Node{Kind: source.String, Text: text}
	}
	return nil
}

func (r *optionReader) choice(name string, choices ...string) string {
	n := r.get(name)
	if n == nil || slices.Contains(choices, n.Scalar()) {
		return n.Scalar()
	}
	r.problems.Errorf(n.Pos, "%s cannot be %q%s", name, n.Scalar(), suggest.HintOrList(n.Scalar(), choices))
	return ""
}

func (r *optionReader) number(name string, least, most int64) *int32 {
	n := r.get(name)
	if n == nil {
		return nil
	}
	value, ok := n.Int()
	if !ok || value < least || value > most {
		r.problems.Errorf(n.Pos, "%s must be a whole number from %d to %d, not %q", name, least, most, n.Scalar())
		return nil
	}
	return new(int32(value))
}
