package disks

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/node/health"
)

const maxReports = 1000

// SavedReport is a file that smartctl --json wrote, or why it could not be read.
// It may hold several reports, one after another or in a list.
type SavedReport struct {
	Name string
	JSON []byte
	Err  error
}

func (s SavedReport) judge(tolerated uint64) []health.Disk {
	reports := splitReports(s.JSON)
	if len(reports) > maxReports {
		s.Err = fmt.Errorf("holds more than %s", words.Count(maxReports, "report"))
	}
	if s.Err != nil {
		disk := health.Disk{Device: s.Name, Verdict: health.Fine()}
		disk.Note(health.Unknown, "%s", strings.TrimPrefix(s.Err.Error(), s.Name+": "))
		return []health.Disk{disk}
	}
	var disks []health.Disk
	for _, report := range reports {
		disk := judgeReport(report, tolerated)
		disk.Device = cmp.Or(disk.Device, s.Name)
		disks = append(disks, disk)
	}
	return disks
}

// splitReports returns at least one. Text that is not JSON counts as the last.
func splitReports(text []byte) (reports []json.RawMessage) {
	if json.Unmarshal(text, &reports) == nil && len(reports) > 0 {
		return reports
	}
	for decoder := json.NewDecoder(bytes.NewReader(text)); ; {
		rest := bytes.TrimSpace(text[decoder.InputOffset():])
		if len(rest) == 0 && len(reports) > 0 || len(reports) > maxReports {
			return reports
		}
		var report json.RawMessage
		if decoder.Decode(&report) != nil {
			return append(reports, rest)
		}
		reports = append(reports, report)
	}
}
