package health

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

const (
	// maxDocumentBytes keeps five documents and their keys under 64 KiB.
	maxDocumentBytes = 12 << 10
	maxReasonBytes   = 400
)

// Encode returns d as an annotation. What does not fit is cut, the healthiest
// entries first; the status still speaks for all of them.
func (d Document) Encode() (string, error) {
	for keep := 256; ; keep = keep * 3 / 4 {
		data, err := json.Marshal(d)
		if err != nil || len(data) <= maxDocumentBytes {
			return string(data), err
		}
		d = d.cutTo(keep)
	}
}

// cutTo keeps at most n entries in each list, and always the worst reason.
func (d Document) cutTo(n int) Document {
	d.Truncated = true
	d.Summary = Clip(d.Summary)
	d.Reasons = slices.Clone(d.Reasons[:min(len(d.Reasons), max(min(n, 20), 1))])
	for i, reason := range d.Reasons {
		d.Reasons[i] = Clip(reason)
	}
	d.Filesystems = worst(d.Filesystems, n)
	d.VolumeGroups = worst(d.VolumeGroups, n)
	d.ThinPools = worst(d.ThinPools, n)
	d.Volumes = worst(d.Volumes, n)
	d.Disks = worst(d.Disks, n)
	d.Arrays = worst(d.Arrays, n)
	d.Certificates = worst(d.Certificates, n)
	d.Changes = worst(d.Changes, n)
	d.Units = worst(d.Units, n)
	return d
}

func worst[Entry interface{ verdict() Verdict }](entries []Entry, n int) []Entry {
	if len(entries) <= n {
		return entries
	}
	entries = slices.Clone(entries)
	slices.SortStableFunc(entries, func(a, b Entry) int {
		return cmp.Compare(b.verdict().Status.Rank(), a.verdict().Status.Rank())
	})
	return entries[:n]
}

// Clip cuts a reason to the length that a document keeps.
func Clip(text string) string {
	if len(text) <= maxReasonBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxReasonBytes], "") + "..."
}
