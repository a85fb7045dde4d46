package lvm

import (
	"strconv"
	"strings"

	"github.com/tagplane/tagplane/internal/node/health"
	"github.com/tagplane/tagplane/internal/node/host"
)

// Volume is a row of lvs. The letters of its Attributes are described in lvs(8).
type Volume struct {
	Group           string  `json:"vg_name"`
	Name            string  `json:"lv_name"`
	Attributes      string  `json:"lv_attr"`
	Layout          string  `json:"lv_layout"`
	DataPercent     Percent `json:"data_percent"`
	MetadataPercent Percent `json:"metadata_percent"`
	CopyPercent     Percent `json:"copy_percent"`
	SyncAction      string  `json:"raid_sync_action"`
}

// Percent is a percentage as lvs prints it, which is empty where it does not apply.
type Percent string

// Value reports false unless p is a number from 0 to 100.
func (p Percent) Value() (float64, bool) {
	value, err := strconv.ParseFloat(strings.Replace(string(p), ",", ".", 1), 64)
	if inRange := value >= 0 && value <= 100; err != nil || !inRange {
		return 0, false
	}
	return value, true
}

func letter(attributes string, place int) byte {
	if place < len(attributes) {
		return attributes[place]
	}
	return '-'
}

func (v Volume) kind() byte   { return letter(v.Attributes, 0) }
func (v Volume) state() byte  { return letter(v.Attributes, 4) }
func (v Volume) target() byte { return letter(v.Attributes, 6) }
func (v Volume) health() byte { return letter(v.Attributes, 8) }

func oneOf(letter byte, letters string) bool { return strings.IndexByte(letters, letter) >= 0 }

// FullName is GROUP/NAME, without the brackets of a hidden volume.
func (v Volume) FullName() string { return v.Group + "/" + strings.Trim(v.Name, "[]") }

// Level is the last word of a layout such as "raid,raid1".
func (v Volume) Level() string { return v.Layout[strings.LastIndexByte(v.Layout, ',')+1:] }

// IsActive reports whether the kernel has the volume, or may have it.
func (v Volume) IsActive() bool { return !oneOf(v.state(), "-h") || v.DataPercent != "" }

// IsHidden reports whether the volume is a part of another.
func (v Volume) IsHidden() bool { return strings.HasPrefix(v.Name, "[") }

// IsThinPool reports whether thin volumes take their space from this one.
func (v Volume) IsThinPool() bool { return v.kind() == 't' }

// IsVDOPool reports whether a deduplicated volume takes its space from this one.
func (v Volume) IsVDOPool() bool { return v.kind() == 'd' }

// IsSnapshot reports a snapshot with a space of its own, which is lost when that is full.
func (v Volume) IsSnapshot() bool { return v.kind() == 's' && v.target() == 's' }

// IsArray reports a RAID or a mirror, and not one of its members. The first letter
// hides that if the volume is also a snapshot's origin, a pool's metadata or being converted.
func (v Volume) IsArray() bool {
	return oneOf(v.kind(), "rRmM") || oneOf(v.kind(), "oOec") && oneOf(v.target(), "rm") && !isArrayMember(v.Name)
}

// isArrayMember goes by names that LVM reserves.
func isArrayMember(name string) bool {
	return strings.Contains(name, "_rimage_") || strings.Contains(name, "_rmeta_") || strings.Contains(name, "_mimage_")
}

// Judge returns what the volume's state and health letters say.
func (v Volume) Judge() health.Verdict {
	verdict := health.Fine()
	switch v.health() {
	case 'p':
		verdict.Note(health.Failing, "partial: a physical volume of it is missing")
	case 'r':
		verdict.Note(health.Failing, "degraded: a member has failed, and needs lvchange --refresh or replacing")
	case 'm':
		verdict.Note(health.Warning, "its last scrub found mismatches between the members")
	case 'F':
		verdict.Note(health.Failing, "it has failed")
	case 'D':
		verdict.Note(health.Failing, "it is out of data space")
	case 'M':
		verdict.Note(health.Failing, "its metadata is read-only")
	case 'E':
		verdict.Note(health.Failing, "its write cache reports an error")
	}
	switch v.state() {
	case 'I', 'S':
		verdict.Note(health.Warning, "the snapshot is invalid, as one is that has run full")
	case 'm', 'M':
		verdict.Note(health.Warning, "the snapshot could not be merged")
	case 'c', 'C':
		verdict.Note(health.Warning, "its metadata needs a check")
	case 's':
		verdict.Note(health.Warning, "it is suspended, so its reads and writes wait")
	case 'd', 'i':
		verdict.Note(health.Warning, "it is only partly activated")
	}
	// The kernel has no health to tell of a plain volume, so none is missed.
	if v.health() == 'X' || v.state() == 'X' && v.target() != '-' {
		verdict.Note(health.Unknown, "lvs cannot read its state")
	}
	return verdict
}

// AnyActive reports whether the kernel has a logical volume, which shows without LVM's programs or rights.
func AnyActive(h *host.Host) bool {
	return anyMapping(h, "uuid", func(uuid string) bool { return strings.HasPrefix(uuid, "LVM-") })
}

// AnyActiveArray is AnyActive for a RAID or a mirror.
func AnyActiveArray(h *host.Host) bool { return anyMapping(h, "name", isArrayMember) }

func anyMapping(h *host.Host, file string, holds func(string) bool) bool {
	devices, _ := h.Glob("/sys/block/dm-*")
	for _, device := range devices {
		if value, _ := h.Value(device + "/dm/" + file); holds(value) {
			return true
		}
	}
	return false
}
