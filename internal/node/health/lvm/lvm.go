// Package lvm asks a host's vgs and lvs, for the checks of storage and disks.
package lvm

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	"github.com/tagplane/tagplane/internal/node/health"
	"github.com/tagplane/tagplane/internal/node/host"
)

// Group is a row of vgs, which prints every value as a string.
type Group struct {
	Name       string `json:"vg_name"`
	Attributes string `json:"vg_attr"`
	Size       string `json:"vg_size"`
	Free       string `json:"vg_free"`
}

// IsPartial reports whether one of the group's physical volumes is missing.
func (g Group) IsPartial() bool { return letter(g.Attributes, 3) == 'p' }

// Reporter runs the programs. One that hangs is not started again until it has ended.
type Reporter struct {
	host    *host.Host
	running health.Watchdog[[]byte]
}

// New returns a reporter for a host.
func New(h *host.Host) *Reporter { return &Reporter{host: h} }

// Groups lists the volume groups.
func (r *Reporter) Groups(ctx context.Context) ([]Group, error) {
	return report[Group](ctx, r, "vg")
}

// Volumes lists the logical volumes, with the hidden ones: a thin pool or a cache can lie on a RAID.
func (r *Reporter) Volumes(ctx context.Context) ([]Volume, error) {
	const fields = "vg_name,lv_name,lv_attr,lv_layout,data_percent,metadata_percent,copy_percent,raid_sync_action"
	return report[Volume](ctx, r, "lv", "--all", "--options", fields)
}

func report[Row any](ctx context.Context, r *Reporter, kind string, more ...string) ([]Row, error) {
	output, err := r.running.Do(ctx, kind, func() ([]byte, error) {
		output, err := r.host.Run(ctx, kind+"s", append([]string{"--reportformat", "json", "--units", "b", "--nosuffix"}, more...)...)
		if err != nil {
			return nil, err
		}
		return output.Stdout, output.Err()
	})
	if err != nil {
		return nil, fmt.Errorf("LVM: %w", err)
	}
	return Parse[Row](output, kind)
}

// Parse returns a report's rows of one kind, "vg" or "lv".
func Parse[Row any](output []byte, kind string) ([]Row, error) {
	var envelope struct {
		Report []map[string][]Row `json:"report"`
	}
	// Some versions print warnings before the report.
	output = output[max(bytes.IndexByte(output, '{'), 0):]
	if err := json.NewDecoder(bytes.NewReader(output)).Decode(&envelope); err != nil {
		return nil, fmt.Errorf("the report of %ss is cut off or malformed: %w", kind, err)
	}
	var rows []Row
	for _, report := range envelope.Report {
		some, ok := report[kind]
		if !ok {
			return nil, fmt.Errorf("the report of %ss has no %q list", kind, kind)
		}
		rows = append(rows, some...)
	}
	if envelope.Report == nil {
		return nil, fmt.Errorf("%ss printed no report", kind)
	}
	return rows, nil
}
