package disks

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/node/health"
)

// judgeReport reads and judges the output of smartctl --json.
func judgeReport(data []byte, tolerated uint64) health.Disk {
	var r smartReport
	err := json.Unmarshal(data, &r)
	// One odd field is skipped, and must not hide that the disk is failing.
	if odd, ok := errors.AsType[*json.UnmarshalTypeError](err); err != nil && (!ok || odd.Field == "") {
		return health.Disk{Verdict: health.Unchecked(fmt.Errorf("the SMART report is cut off or is not smartctl's JSON: %w", err))}
	}
	disk := health.Disk{Device: r.Device.Name, Model: cmp.Or(r.Model, r.SCSIModel), Serial: r.Serial, Verdict: health.Fine()}
	if strings.Contains(r.Device.Type, ",") {
		disk.Type = r.Device.Type
	}
	if err != nil {
		disk.Note(health.Unknown, "part of the SMART report cannot be read: %v", err)
	}
	switch passed := strings.Trim(string(r.Status.Passed), `"`); {
	case passed != "true" && passed != "false":
		disk.Note(health.Unknown, "the report has no SMART status%s", r.messages())
	case r.NVMe.isOnlyWorn():
		disk.Note(health.Warning, "%v%% of its rated endurance is used; %v%% of its spare is left", r.NVMe.PercentageUsed, r.NVMe.Spare)
	case passed == "false", r.NVMe.CriticalWarning > 0:
		disk.Note(health.Failing, "%s", strings.Join(append([]string{"SMART did not pass"}, r.complaints()...), ": "))
	case r.NVMe.CriticalWarning.isOdd():
		disk.Note(health.Unknown, "its critical warnings cannot be read")
	}
	for _, defect := range r.defects() {
		switch {
		case defect.count.isOdd():
			disk.Note(health.Unknown, "its count of %s cannot be read", words.Plural(defect.what))
		case defect.count > figure(tolerated):
			disk.Note(health.Warning, "%s", words.Count(defect.count.whole(), defect.what))
		}
	}
	return disk
}

// messages returns all that smartctl said: the cause often comes before the advice.
func (r *smartReport) messages() string {
	var all []string
	for _, message := range r.Smartctl.Messages {
		all = append(all, message.Text)
	}
	if len(all) == 0 {
		return ""
	}
	return " (" + strings.Join(all, "; ") + ")"
}

// isOnlyWorn reports a drive past its rated writes, which often works for years more.
func (l nvmeLog) isOnlyWorn() bool {
	const reliabilityDegraded = 0x04
	return l.CriticalWarning == reliabilityDegraded && l.Spare > l.SpareThreshold
}

// complaints returns the drive's own reasons for not passing, as one phrase or none.
func (r *smartReport) complaints() []string {
	var all []string
	for bit, complaint := range []string{
		"spare below its threshold", "temperature out of range", "reliability degraded", "media read-only",
		"volatile memory backup failed", "persistent memory unreliable",
	} {
		if r.NVMe.CriticalWarning.whole()&(1<<bit) != 0 {
			all = append(all, complaint)
		}
	}
	for _, attribute := range r.ATA.Attributes {
		if attribute.WhenFailed == "now" && attribute.Flags.Prefailure {
			all = append(all, attribute.Name+" is past its threshold")
		}
	}
	if complaint := r.Status.SCSI.Complaint; complaint != "" {
		all = append(all, complaint)
	}
	if len(all) == 0 {
		return nil
	}
	return []string{strings.Join(all, ", ")}
}

type defect struct {
	what  string
	count figure
}

func (r *smartReport) defects() []defect {
	defects := []defect{
		{"grown defect", r.GrownDefects},
		{"pending defect", r.SCSIPending.Count},
		{"uncorrected error", r.SCSIErrors.Read.Uncorrected + r.SCSIErrors.Write.Uncorrected + r.SCSIErrors.Verify.Uncorrected},
		{"media error", r.NVMe.MediaErrors},
	}
	for _, attribute := range r.ATA.Attributes {
		if what := attribute.defect(); what != "" {
			defects = append(defects, defect{what, attribute.count()})
		}
	}
	return defects
}

// otherMeaning matches smartctl's names for the attributes in which some SSDs
// count their traffic, or nothing that is known, where others count defects.
var otherMeaning = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)_Tot_|GiB|^Host_|^Total_(LBA|Read|Writ)|^(Not_In_Use|Unknown_|Bogus_)`)
})

func (a ataAttribute) defect() string {
	what := map[figure]string{5: "reallocated sector", 187: "uncorrectable error", 197: "pending sector", 198: "uncorrectable sector"}[a.ID]
	if what == "" || otherMeaning().MatchString(a.Name) {
		return ""
	}
	return what
}

// count prefers smartctl's reading: vendors pack other figures into the raw
// value, which it shows as "0 (2000 0)" or "0/200164941".
func (a ataAttribute) count() figure {
	first, _, _ := strings.Cut(strings.ReplaceAll(a.Raw.Text, "/", " "), " ")
	if count, err := strconv.ParseUint(first, 10, 64); err == nil {
		return figure(count)
	}
	return a.Raw.Value
}
