package disks

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tagplane/tagplane/internal/node/health"
	"github.com/tagplane/tagplane/internal/node/host"
)

const mdstat = "/proc/mdstat"

var (
	// "[4/3] [U_UU]": how many members the array should have, how many work, and which.
	memberCounts = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[(\d+)/(\d+)\](?:\s*\[([U_]+)\])?`) })
	activity     = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(resync|recovery|recover|reshape|check|repair)\s*=\s*(\S+)`)
	})
)

func readArrays(h *host.Host) ([]health.Array, error) {
	data, err := h.Read(mdstat)
	if host.Absent(err) && len(arrayDevices(h)) == 0 {
		return []health.Array{}, nil // the file appears with the RAID driver
	}
	if err != nil {
		return []health.Array{}, err
	}
	arrays, err := parseMdstat(string(data))
	return arrays, host.Named(mdstat, err)
}

func arrayDevices(h *host.Host) []string {
	devices, _ := h.Glob("/sys/block/md*")
	return devices
}

// mdEntry is the text about one array: the words after its name, and the lines below.
type mdEntry struct {
	name    string
	words   []string
	details string
}

// parseMdstat returns the arrays that it finds, even if the text is cut off.
func parseMdstat(text string) ([]health.Array, error) {
	var entries []mdEntry
	err := errors.New("the list is cut off")
	for line := range strings.Lines(text) {
		name, rest, _ := strings.Cut(line, ":")
		switch name = strings.TrimSpace(name); {
		case name == "unused devices":
			err = nil
		case strings.HasPrefix(name, "md"):
			entries = append(entries, mdEntry{name: name, words: strings.Fields(rest)})
		case len(entries) > 0:
			entries[len(entries)-1].details += line
		}
	}
	arrays := make([]health.Array, len(entries))
	for i, entry := range entries {
		arrays[i] = entry.judge()
	}
	return arrays, err
}

func (e mdEntry) judge() health.Array {
	array := health.Array{Name: e.name, Level: e.level(), Verdict: health.Fine()}
	if match := activity().FindStringSubmatch(e.details); match != nil {
		array.Activity = match[1] + " " + strings.ToLower(match[2])
	}
	wanted, working, counted := e.members()
	redundant := slices.Contains([]string{"raid1", "raid4", "raid5", "raid6", "raid10"}, array.Level)
	switch inactive := slices.Contains(e.words, "inactive"); {
	case inactive && (strings.Contains(e.details, "external:imsm") || strings.Contains(e.details, "external:ddf")):
		array.Level = "container" // it only holds the metadata of a firmware RAID
	case inactive:
		array.Note(health.Failing, "inactive")
	case slices.Contains(e.words, "broken"):
		array.Note(health.Failing, "broken: it has lost too many members")
	case working < wanted && array.Activity != "":
		array.Note(health.Failing, "degraded: %d of %d members work (%s)", working, wanted, array.Activity)
	case working < wanted:
		array.Note(health.Failing, "degraded: %d of %d members work", working, wanted)
	case !slices.Contains(e.words, "active"), !strings.Contains(e.details, "blocks"), redundant && !counted:
		array.Note(health.Unknown, "its entry is incomplete")
	}
	if failed := e.failedMembers(); len(failed) > 0 {
		status := health.Warning // a spare has taken over
		if array.Level == "raid0" || array.Level == "linear" {
			status = health.Failing
		}
		array.Note(status, "%s failed", strings.Join(failed, ", "))
	}
	return array
}

// members believes the worse of the counts and the letters, which can disagree during a reshape.
func (e mdEntry) members() (wanted, working int, counted bool) {
	match := memberCounts().FindStringSubmatch(e.details)
	if match == nil {
		return 0, 0, false
	}
	wanted, _ = strconv.Atoi(match[1]) // an overflow gives the greatest int, which serves
	working, _ = strconv.Atoi(match[2])
	if letters := match[3]; strings.Contains(letters, "_") {
		wanted = max(wanted, len(letters))
		working = min(working, strings.Count(letters, "U"))
	}
	return wanted, working, true
}

func (e mdEntry) level() string {
	for _, word := range e.words {
		if strings.HasPrefix(word, "raid") || word == "linear" || word == "multipath" {
			return word
		}
	}
	return ""
}

// failedMembers finds those written as sdb2[2](F).
func (e mdEntry) failedMembers() []string {
	var failed []string
	for _, word := range e.words {
		if name, flags, ok := strings.Cut(word, "["); ok && strings.Contains(flags, "(F)") {
			failed = append(failed, name)
		}
	}
	return failed
}
