package disks

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"
)

// smartReport is what is judged of smartctl's JSON.
type smartReport struct {
	Smartctl struct {
		Messages []struct {
			Text string `json:"string"`
		} `json:"messages"`
	} `json:"smartctl"`
	Device struct {
		Name string `json:"name"`
		Type string `json:"type"`
	} `json:"device"`
	Model     string `json:"model_name"`
	SCSIModel string `json:"scsi_model_name"`
	Serial    string `json:"serial_number"`
	Status    struct {
		Passed json.RawMessage `json:"passed"`
		SCSI   struct {
			Complaint string `json:"ie_string"`
		} `json:"scsi"`
	} `json:"smart_status"`
	Temperature struct {
		Current figure `json:"current"`
		Trip    figure `json:"drive_trip"`
	} `json:"temperature"`
	Endurance struct {
		Used figure `json:"current_percent"`
	} `json:"endurance_used"`

	ATA struct {
		Attributes [256]ataAttribute `json:"table"` // an id is one byte
	} `json:"ata_smart_attributes"`
	ATAData struct {
		LastTest ataSelfTest `json:"self_test"`
	} `json:"ata_smart_data"`
	ATATests struct {
		Standard, Extended struct{ Table []ataSelfTest }
	} `json:"ata_smart_self_test_log"`
	ATAPending    counted `json:"ata_pending_defects_log"`
	ATAStatistics struct {
		Pages []struct {
			Table []struct {
				Name  string
				Value figure
			}
		}
	} `json:"ata_device_statistics"`

	NVMe      nvmeLog                        `json:"nvme_smart_health_information_log"`
	NVMeTests struct{ Table []nvmeSelfTest } `json:"nvme_self_test_log"`

	GrownDefects  figure  `json:"scsi_grown_defect_list"`
	SCSIPending   counted `json:"scsi_pending_defects"`
	SCSIEndurance figure  `json:"scsi_percentage_used_endurance_indicator"`
	SCSIErrors    struct {
		Read, Write, Verify struct {
			Uncorrected figure `json:"total_uncorrected_errors"`
		}
	} `json:"scsi_error_counter_log"`
}

type counted struct {
	Count figure `json:"count"`
}

// coded is a number of the drive's, with smartctl's words for it.
type coded struct {
	Value figure `json:"value"`
	Text  string `json:"string"`
}

type nvmeLog struct {
	CriticalWarning figure `json:"critical_warning"`
	Spare           figure `json:"available_spare"`
	SpareThreshold  figure `json:"available_spare_threshold"`
	PercentageUsed  figure `json:"percentage_used"`
	MediaErrors     figure `json:"media_errors"`
}

// figure is a count, which can have 128 bits, and may be quoted in a saved report.
type figure float64

// UnmarshalJSON makes anything else NaN, since an error would hide the rest of the report.
func (f *figure) UnmarshalJSON(data []byte) error {
	value, err := strconv.ParseFloat(strings.Trim(string(data), `" `), 64)
	if string(data) != "null" && (err != nil || value < 0 || math.IsInf(value, 0)) {
		value = math.NaN()
	}
	*f = figure(value)
	return nil
}

func (f figure) isOdd() bool { return math.IsNaN(float64(f)) }

func (f figure) whole() int64 {
	if f.isOdd() {
		return 0
	}
	return int64(min(f, 1<<62))
}
