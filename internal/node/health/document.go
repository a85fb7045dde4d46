package health

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tagplane/tagplane/internal/node/catalog"
)

// Version is that of the documents written here. Adding a field does not change it.
const Version = 1

// DefaultInterval is how often an agent refreshes its documents.
const DefaultInterval = 2 * time.Minute

// Document is the health of one domain: the value of its annotation. Of the
// lists, it has those of its domain.
type Document struct {
	Version   int       `json:"version"`
	CheckedAt time.Time `json:"checkedAt"`
	Verdict
	// Summary says what was checked: "3 filesystems".
	Summary string `json:"summary,omitempty"`
	// IntervalSeconds is how soon the next document is due, if one is.
	IntervalSeconds float64 `json:"intervalSeconds,omitempty"`
	// Off lists the domains that the agent does not check, which tells them from those that fail to report.
	Off []catalog.Domain `json:"off,omitempty"`
	// Condition is the type of the Node condition that goes with a site's own check.
	Condition string `json:"condition,omitempty"`
	// BaselineAt is when the tamper check's baseline was made. It stays if the baseline is lost.
	BaselineAt time.Time `json:"baselineAt,omitzero"`

	Filesystems  []Filesystem  `json:"filesystems,omitzero"`
	VolumeGroups []VolumeGroup `json:"volumeGroups,omitzero"`
	ThinPools    []ThinPool    `json:"thinPools,omitzero"`
	Volumes      []Volume      `json:"volumes,omitzero"`
	Disks        []Disk        `json:"disks,omitzero"`
	Arrays       []Array       `json:"arrays,omitzero"`
	Certificates []Certificate `json:"certificates,omitzero"`
	Changes      []Change      `json:"changes,omitzero"`
	Units        []Unit        `json:"units,omitzero"`

	// Truncated says that reasons or entries were cut to fit an annotation.
	Truncated bool `json:"truncated,omitempty"`
}

// Filesystem is one mounted filesystem.
type Filesystem struct {
	Path   string `json:"path"`
	Device string `json:"device"`
	Type   string `json:"type"`
	Verdict
	ReadOnly bool `json:"readOnly,omitempty"`
	// SizeBytes is 0 if the filesystem could not be measured.
	SizeBytes     uint64  `json:"sizeBytes,omitempty"`
	UsedPercent   float64 `json:"usedPercent,omitempty"`
	InodesPercent float64 `json:"inodesUsedPercent,omitempty"`
}

// VolumeGroup is one LVM volume group.
type VolumeGroup struct {
	Name string `json:"name"`
	Verdict
	SizeBytes uint64 `json:"sizeBytes"`
	FreeBytes uint64 `json:"freeBytes"`
}

// ThinPool is one LVM thin pool.
type ThinPool struct {
	Name string `json:"name"`
	Verdict
	DataPercent     float64 `json:"dataPercent"`
	MetadataPercent float64 `json:"metadataPercent"`
}

// Volume is an LVM logical volume that is not well.
type Volume struct {
	Name string `json:"name"`
	Verdict
}

// Disk is one disk, as SMART describes it.
type Disk struct {
	Device string `json:"device"`
	// Type tells apart the disks behind one RAID controller: "megaraid,1".
	Type   string `json:"type,omitempty"`
	Model  string `json:"model,omitempty"`
	Serial string `json:"serial,omitempty"`
	Verdict
	// LastKnown is what SMART last said of a disk that no longer answers, unless that was OK.
	LastKnown Status `json:"lastKnown,omitempty"`
}

// Name returns the device, with its type if it has one.
func (d Disk) Name() string { return strings.TrimSpace(d.Device + " " + d.Type) }

// Array is one software RAID array, of md or of LVM.
type Array struct {
	Name  string `json:"name"`
	Level string `json:"level,omitempty"`
	Verdict
	// Activity is work in progress: "resync 8.5%".
	Activity string `json:"activity,omitempty"`
}

// Certificate is one certificate, or a file that should have held one.
type Certificate struct {
	Path    string `json:"path"`
	Subject string `json:"subject,omitempty"`
	Verdict
	NotAfter time.Time `json:"notAfter,omitzero"`
}

// Change is one watched path that differs from its baseline, or could not be compared.
type Change struct {
	Path string `json:"path"`
	Verdict
}

// Unit is one systemd unit.
type Unit struct {
	Name string `json:"name"`
	Verdict
	State    string `json:"state,omitempty"`
	Restarts int    `json:"restarts"`
}

// Decode reads an annotation. It refuses a newer version, whose statuses may
// mean something else.
func Decode(annotation string) (Document, error) {
	var head struct {
		Version int `json:"version"`
	}
	if json.Unmarshal([]byte(annotation), &head) != nil || head.Version < 1 {
		return Document{}, errors.New("the value is not a tagplane health document")
	}
	if head.Version > Version {
		return Document{}, fmt.Errorf("the document has version %d, and this tagplane reads up to %d; upgrade it", head.Version, Version)
	}
	var doc Document
	if err := json.Unmarshal([]byte(annotation), &doc); err != nil {
		return Document{}, fmt.Errorf("the document is malformed: %w", err)
	}
	if doc.Status.Rank() < 0 || doc.CheckedAt.IsZero() {
		return Document{}, errors.New("the document lacks a known status or the time of its check")
	}
	return doc, nil
}

// Stale reports whether three refreshes have been missed.
func (d Document) Stale(now time.Time) bool {
	return now.Sub(d.CheckedAt) > d.MaxAge()
}

// MaxAge is how long the document holds.
func (d Document) MaxAge() time.Duration {
	const year = 365 * 24 * 60 * 60
	if d.IntervalSeconds > 0 {
		return time.Duration(3 * min(d.IntervalSeconds, year) * float64(time.Second))
	}
	return 3 * DefaultInterval
}

// Headline returns the worst reason and how many follow, or else the summary.
func (d Document) Headline() string { return cmp.Or(d.Verdict.Headline(), d.Summary) }
