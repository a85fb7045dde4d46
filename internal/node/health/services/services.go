// Package services checks that a host's systemd units run.
package services

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/node/health"
	"github.com/tagplane/tagplane/internal/node/host"
)

// A unit that runs is still in a loop if it has had loopRestarts, and has not
// yet lasted for loopUptime: such a loop is often caught between two crashes.
const (
	loopRestarts = 10
	loopUptime   = time.Minute
)

// Settings adjust the check.
type Settings struct {
	Units []string
	// A unit restarts often if systemd has restarted it WarningRestarts times,
	// the last of them within RestartWindow.
	WarningRestarts int
	RestartWindow   time.Duration
}

// Defaults returns the settings that hold without a configuration file.
func Defaults() Settings {
	return Settings{Units: []string{"kubelet", "containerd"}, WarningRestarts: 3, RestartWindow: 15 * time.Minute}
}

// Check is the service check of one host.
type Check struct {
	host      *host.Host
	settings  Settings
	systemctl health.Watchdog[properties]
}

// New returns the check.
func New(h *host.Host, settings Settings) *Check { return &Check{host: h, settings: settings} }

// Check asks systemd about each unit.
func (c *Check) Check(ctx context.Context, _ time.Time) health.Document {
	ctx, cancel := health.ForParts(ctx)
	defer cancel()
	doc := health.Document{Verdict: health.Fine(), Units: make([]health.Unit, len(c.settings.Units))}
	var group sync.WaitGroup
	for i, name := range c.settings.Units {
		group.Go(func() {
			unit, err := c.systemctl.Do(ctx, name, func() (properties, error) { return c.show(ctx, name) })
			if err != nil {
				doc.Units[i] = health.Unit{Name: name, Verdict: health.Unchecked(err)}
			} else {
				doc.Units[i] = c.judge(name, unit)
			}
		})
	}
	group.Wait()
	for _, unit := range doc.Units {
		doc.Include(unit.Name, unit.Verdict)
	}
	doc.Summary = words.Count(len(doc.Units), "unit")
	return doc
}

// properties are those of one unit, by name.
type properties map[string]string

func (c *Check) show(ctx context.Context, name string) (properties, error) {
	output, err := c.host.Run(ctx, "systemctl", "show",
		"--property=LoadState,ActiveState,SubState,Result,NRestarts,ActiveEnterTimestampMonotonic", name)
	if err != nil {
		return nil, err
	}
	return parseProperties(string(output.Stdout)), output.Err()
}

func parseProperties(text string) properties {
	unit := properties{}
	for line := range strings.Lines(text) {
		if name, value, ok := strings.Cut(strings.TrimSpace(line), "="); ok {
			unit[name] = value
		}
	}
	return unit
}

func (c *Check) judge(name string, p properties) health.Unit {
	state := p["ActiveState"]
	detail := p["SubState"]
	unit := health.Unit{Name: name, State: state, Verdict: health.Fine()}
	unit.Restarts, _ = strconv.Atoi(p["NRestarts"]) // only services have it
	restarts := words.Count(unit.Restarts, "restart")
	often := unit.Restarts >= c.settings.WarningRestarts
	switch state {
	case "active", "reloading", "refreshing":
		switch up, known := c.uptime(p); {
		case often && known && unit.Restarts >= loopRestarts && up < loopUptime:
			unit.Note(health.Failing, "in a loop of restarts (%s, the last %s ago)", restarts, up.Round(time.Second))
		case often && (!known || up < c.settings.RestartWindow):
			// After that it recovers, though systemd's count of its restarts stays.
			unit.Note(health.Warning, "restarting often (%s)", restarts)
		}
	case "activating", "deactivating", "maintenance":
		// A unit that someone stops deactivates with success.
		if often && (state == "activating" || cmp.Or(p["Result"], "success") != "success") {
			unit.Note(health.Failing, "in a loop of restarts: %s (%s, after %s)", state, detail, restarts)
		} else {
			unit.Note(health.Warning, "%s (%s, after %s)", state, detail, restarts)
		}
	case "failed", "inactive":
		unit.Note(health.Failing, "%s", whyDown(p))
	default:
		unit.Note(health.Unknown, "systemctl gave no state that is known here (%q)", state)
	}
	return unit
}

func whyDown(p properties) string {
	state := p["ActiveState"]
	switch load, result := p["LoadState"], p["Result"]; {
	case load == "not-found":
		return "no such unit"
	case load != "loaded" && load != "":
		return fmt.Sprintf("%s (%s)", state, load)
	case result != "success" && result != "":
		return fmt.Sprintf("%s (%s)", state, result)
	}
	return state
}

// uptime returns how long a unit has been active.
func (c *Check) uptime(p properties) (up time.Duration, known bool) {
	text, _ := c.host.Value("/proc/uptime")
	seconds, _, _ := strings.Cut(text, " ")
	sinceBoot, bootErr := time.ParseDuration(seconds + "s")
	started, startedErr := time.ParseDuration(p["ActiveEnterTimestampMonotonic"] + "us")
	return max(sinceBoot-started, 0), bootErr == nil && startedErr == nil
}

// Recall finds the loop of a unit that runs for a while each time, by how its count of restarts grows.
func (c *Check) Recall(previous, current health.Document) health.Document {
	if previous.Stale(current.CheckedAt) || len(current.Units) == 0 {
		return current
	}
	current.Units = slices.Clone(current.Units)
	current.Verdict = health.Fine()
	for i := range current.Units {
		unit := &current.Units[i]
		if at := slices.IndexFunc(previous.Units, func(u health.Unit) bool { return u.Name == unit.Name }); at >= 0 {
			before := previous.Units[at]
			more := unit.Restarts - before.Restarts
			goesOn := before.Status == health.Failing && (more > 0 || previous.CheckedAt.Equal(current.CheckedAt))
			counted := before.State != "" // it is empty if systemd did not answer
			if unit.Status == health.Warning && counted && (more >= c.settings.WarningRestarts || goesOn) {
				unit.Verdict = health.Fine()
				unit.Note(health.Failing, "in a loop of restarts (%s, and still counting)", words.Count(unit.Restarts, "restart"))
			}
		}
		current.Include(unit.Name, unit.Verdict)
	}
	return current
}
