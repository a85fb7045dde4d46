package storage

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/tagplane/tagplane/internal/node/health"
	"github.com/tagplane/tagplane/internal/node/host"
)

// lvmRow is a row of vgs or lvs, which print every value as a string.
type lvmRow struct {
	Group           string `json:"vg_name"`
	GroupAttributes string `json:"vg_attr"`
	Size            string `json:"vg_size"`
	Free            string `json:"vg_free"`
	Volume          string `json:"lv_name"`
	Attributes      string `json:"lv_attr"`
	DataPercent     string `json:"data_percent"`
	MetadataPercent string `json:"metadata_percent"`
}

// The places of letters in vg_attr and lv_attr.
const (
	groupPartial = 3
	volumeType   = 0
	volumeState  = 4
	volumeHealth = 8
)

func letter(attributes string, place int) byte {
	if place < len(attributes) {
		return attributes[place]
	}
	return '-'
}

func (c *Check) runLVM(ctx context.Context, program string, more ...string) ([]byte, error) {
	output, err := c.lvm.Do(ctx, program, func() ([]byte, error) {
		args := append([]string{"--reportformat", "json", "--units", "b", "--nosuffix"}, more...)
		output, err := c.host.Run(ctx, program, args...)
		if err != nil {
			return nil, err
		}
		return output.Stdout, output.Err()
	})
	if err != nil {
		return nil, fmt.Errorf("LVM: %w", err)
	}
	return output, nil
}

func (c *Check) volumeGroups(ctx context.Context) ([]health.VolumeGroup, error) {
	output, err := c.runLVM(ctx, "vgs")
	if errors.Is(err, host.ErrNoProgram) && !c.mayUseLVM() {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	groups, err := parseVolumeGroups(output)
	if err == nil && len(groups) == 0 && c.activeVolume() {
		// Without access to the disks, vgs finds nothing and succeeds.
		err = errors.New("vgs shows no volume group, though a logical volume is active; it may lack access to the disks")
	}
	return groups, err
}

// mayUseLVM reports whether a host without LVM's programs leaves anything unchecked.
func (c *Check) mayUseLVM() bool {
	_, err := c.host.List("/sys/block")
	return err != nil || c.activeVolume()
}

func (c *Check) activeVolume() bool {
	devices, _ := c.host.Glob("/sys/block/dm-*")
	for _, device := range devices {
		if uuid, _ := c.host.Value(device + "/dm/uuid"); strings.HasPrefix(uuid, "LVM-") {
			return true
		}
	}
	return false
}

func (c *Check) thinPools(ctx context.Context) ([]health.ThinPool, error) {
	output, err := c.runLVM(ctx, "lvs", "--options", "vg_name,lv_name,lv_attr,data_percent,metadata_percent")
	if err != nil {
		return nil, err
	}
	rows, err := parseReport(output, "lv")
	var pools []health.ThinPool
	for _, row := range rows {
		// An inactive pool has no figures, and nothing writes to it.
		inactive := letter(row.Attributes, volumeState) == '-' && row.DataPercent == ""
		if letter(row.Attributes, volumeType) == 't' && !inactive {
			pools = append(pools, c.thinPool(row))
		}
	}
	return pools, err
}

// parseReport returns the rows of one kind, "vg" or "lv".
func parseReport(output []byte, kind string) ([]lvmRow, error) {
	var envelope struct {
		Report []map[string][]lvmRow `json:"report"`
	}
	// Some versions print warnings before the report.
	output = output[max(bytes.IndexByte(output, '{'), 0):]
	if err := json.NewDecoder(bytes.NewReader(output)).Decode(&envelope); err != nil {
		return nil, fmt.Errorf("the report of %ss is cut off or malformed: %w", kind, err)
	}
	var rows []lvmRow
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

// parseVolumeGroups does not judge free space: most groups are fully allocated by design.
func parseVolumeGroups(output []byte) ([]health.VolumeGroup, error) {
	rows, err := parseReport(output, "vg")
	var groups []health.VolumeGroup
	for _, row := range rows {
		group := health.VolumeGroup{Name: row.Group, Verdict: health.Fine()}
		var sizeErr, freeErr error
		group.SizeBytes, sizeErr = strconv.ParseUint(strings.TrimSuffix(row.Size, "B"), 10, 64)
		group.FreeBytes, freeErr = strconv.ParseUint(strings.TrimSuffix(row.Free, "B"), 10, 64)
		if sizeErr != nil || freeErr != nil {
			group.Note(health.Unknown, "its sizes %q and %q are not numbers of bytes", row.Size, row.Free)
		}
		if letter(row.GroupAttributes, groupPartial) == 'p' {
			group.Note(health.Failing, "a physical volume is missing")
		}
		groups = append(groups, group)
	}
	return groups, err
}

func (c *Check) thinPool(row lvmRow) health.ThinPool {
	pool := health.ThinPool{Name: row.Group + "/" + row.Volume, Verdict: health.Fine()}
	switch letter(row.Attributes, volumeHealth) {
	case 'F':
		pool.Note(health.Failing, "it has failed")
	case 'D':
		pool.Note(health.Failing, "it is out of data space")
	case 'M':
		pool.Note(health.Failing, "its metadata is read-only")
	}
	read := func(text, what string) float64 {
		value, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
		if inRange := value >= 0 && value <= 100; err != nil || !inRange {
			pool.Note(health.Unknown, "lvs gives no figure for its %s", what)
			return 0
		}
		c.judge(&pool.Verdict, value, what)
		return value
	}
	pool.DataPercent, pool.MetadataPercent = read(row.DataPercent, "data space"), read(row.MetadataPercent, "metadata space")
	return pool
}
