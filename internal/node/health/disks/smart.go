package disks

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/node/health"
)

// wornPercent of an SSD's rated endurance is where vendors' own alarms are set.
const wornPercent = 90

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
	r.noteWear(&disk.Verdict)
	r.noteAttributes(&disk.Verdict)
	if test, failed := failedSelfTest(r.selfTests(data)); failed {
		disk.Note(health.Warning, "it failed a self-test (%s)", cmp.Or(test.result, "no result is given"))
	}
	if t := r.Temperature; t.Trip > 0 && t.Current >= t.Trip {
		disk.Note(health.Warning, "it is at %v °C, and its limit is %v", t.Current, t.Trip)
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

func (r *smartReport) noteWear(verdict *health.Verdict) {
	if r.NVMe.isOnlyWorn() {
		return // that is said with its status
	}
	if used := r.enduranceUsed(); used >= wornPercent {
		verdict.Note(health.Warning, "%v%% of its rated endurance is used", used)
	}
	if l := r.NVMe; l.CriticalWarning == 0 && l.Spare < l.SpareThreshold {
		verdict.Note(health.Warning, "%v%% of its spare is left, under its threshold of %v%%", l.Spare, l.SpareThreshold)
	}
}

// enduranceUsed prefers what a standard defines to a vendor's attributes.
func (r *smartReport) enduranceUsed() figure {
	used := max(r.NVMe.PercentageUsed, r.SCSIEndurance)
	for _, page := range r.ATAStatistics.Pages {
		for _, statistic := range page.Table {
			if statistic.Name == "Percentage Used Endurance Indicator" && statistic.Value > 0 {
				return statistic.Value
			}
		}
	}
	// From these, smartctl guesses its own figure, and knows none of the vendors' exceptions.
	guessed := slices.ContainsFunc(r.ATA.Attributes[:], func(a ataAttribute) bool {
		return strings.HasPrefix(a.Name, "SSD_Life_Left") || strings.HasPrefix(a.Name, "Wear_Leveling")
	})
	if !guessed {
		used = max(used, r.Endurance.Used)
	}
	for _, attribute := range r.ATA.Attributes {
		used = max(used, attribute.enduranceUsed())
	}
	return used
}

// noteAttributes tells of those that have reached a threshold, but are not yet among the drive's complaints.
func (r *smartReport) noteAttributes(verdict *health.Verdict) {
	failing := verdict.Status == health.Failing
	for _, a := range r.ATA.Attributes {
		switch {
		case a.failsNow() && failing && a.Flags.Prefailure:
		case a.failsNow():
			verdict.Note(health.Warning, "%s is past its threshold", a.Name)
		case a.failedBefore():
			verdict.Note(health.Warning, "%s has been past its threshold", a.Name)
		case a.hasFewSpares():
			verdict.Note(health.Warning, "%v%% of its spare is left", a.Value)
		}
	}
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
		if attribute.failsNow() && attribute.Flags.Prefailure {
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
		{"pending defect", r.SCSIPending.Count + r.ATAPending.Count},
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
