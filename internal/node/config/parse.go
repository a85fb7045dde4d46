package config

import (
	"fmt"
	"regexp"
	"sync"
	"time"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/node/catalog"
	"github.com/tagplane/tagplane/internal/node/hardware"
	"github.com/tagplane/tagplane/internal/node/health/disks"
	"github.com/tagplane/tagplane/internal/source"
)

const fileVersion = 1

// Parse reads a configuration file. What the file leaves out keeps its default,
// and a list in it replaces the default list. A site's labels may not be among keys.
func Parse(file source.File, keys *catalog.Catalog) (Config, diag.List) {
	c := Default()
	documents, problems := file.Documents()
	if len(documents) > 1 {
		problems.Errorf(documents[1].Pos, "the configuration must be one YAML document")
	}
	if len(documents) == 0 || problems.Err() != nil {
		return c, problems
	}
	top := newSection(documents[0], "the configuration", &problems)
	if version := top.scalar("version"); version != nil && version.Text != "1" {
		problems.Errorf(version.Pos, "this tagplane-agent reads version %d of the configuration, not %s", fileVersion, version.Text)
		return c, problems
	}
	top.duration("interval", &c.Interval, MinInterval)
	top.duration("timeout", &c.Timeout, 100*time.Millisecond)
	list(top, "gpus", &c.GPUs, hardware.ParsePCIID)
	readers := map[catalog.Domain]func(*section){
		catalog.Storage: c.readStorage, catalog.Disks: c.readDisks, catalog.Certs: c.readCerts,
		catalog.Tamper: c.readTamper, catalog.Services: c.readServices,
	}
	for _, domain := range catalog.Domains() {
		if !readDomain(top, domain, readers[domain]) {
			c.Off = append(c.Off, domain)
		}
	}
	c.readLabels(top, keys)
	c.readChecks(top, keys)
	top.close()
	return c, problems
}

// readDomain also takes "tamper: false" for "tamper: {enabled: false}".
func readDomain(top *section, domain catalog.Domain, read func(*section)) (enabled bool) {
	node := top.get(string(domain))
	if enabled, ok := node.Bool(); ok {
		return enabled
	}
	s := newSection(node, string(domain), top.problems)
	enabled = true
	s.flag("enabled", &enabled)
	read(s)
	s.close()
	return enabled
}

func (c *Config) readStorage(s *section) {
	s.number("warningPercent", &c.Storage.WarningPercent, 1, 100)
	s.number("failingPercent", &c.Storage.FailingPercent, 1, 100)
	if !s.has("warningPercent") {
		c.Storage.WarningPercent = min(c.Storage.WarningPercent, c.Storage.FailingPercent)
	}
	if c.Storage.WarningPercent > c.Storage.FailingPercent {
		s.errorf("warningPercent", "must not be above failingPercent, which is %v", c.Storage.FailingPercent)
	}
	list(s, "ignore", &c.Storage.Ignore, pattern)
	list(s, "readOnly", &c.Storage.ReadOnly, pattern)
	s.flag("lvm", &c.Storage.LVM)
}

func (c *Config) readDisks(s *section) {
	s.flag("smart", &c.Disks.SMART)
	s.flag("allowVirtual", &c.Disks.AllowVirtual)
	list(s, "ignore", &c.Disks.Ignore, pattern)
	whole(s, "toleratedDefects", &c.Disks.ToleratedDefects, 0)
	for _, node := range s.get("devices").Entries() {
		var device disks.Device
		entry := newSection(node, "a device", s.problems)
		value(entry, "path", &device.Path, absolutePath)
		value(entry, "type", &device.Type, func(text string) (string, error) { return text, nil })
		if entry.close(); entry.node != nil && !entry.has("path") {
			s.problems.Errorf(node.Pos, "a device needs a path, such as /dev/sda")
		}
		c.Disks.Devices = append(c.Disks.Devices, device)
	}
}

func (c *Config) readCerts(s *section) {
	const tenYears = 3650
	s.number("warningDays", &c.Certs.WarningDays, 0, tenYears)
	s.number("failingDays", &c.Certs.FailingDays, 0, tenYears)
	if !s.has("warningDays") {
		c.Certs.WarningDays = max(c.Certs.WarningDays, c.Certs.FailingDays)
	}
	if c.Certs.WarningDays < c.Certs.FailingDays {
		s.errorf("warningDays", "must not be below failingDays, which is %v", c.Certs.FailingDays)
	}
	nonEmptyList(s, "paths", &c.Certs.Paths, searchPath)
	list(s, "ignore", &c.Certs.Ignore, pattern)
}

func (c *Config) readTamper(s *section) {
	nonEmptyList(s, "paths", &c.Tamper.Paths, searchPath)
	list(s, "ignore", &c.Tamper.Ignore, pattern)
	value(s, "baseline", &c.Tamper.Baseline, absolutePath)
}

func (c *Config) readServices(s *section) {
	nonEmptyList(s, "units", &c.Services.Units, UnitName)
	whole(s, "warningRestarts", &c.Services.WarningRestarts, 1)
	s.duration("restartWindow", &c.Services.RestartWindow, time.Second)
}

var unitName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\w[\w:.@\\-]*$`) })

// UnitName refuses what systemctl would take for an option or a pattern.
func UnitName(text string) (string, error) {
	if !unitName().MatchString(text) {
		return "", fmt.Errorf("%q is not the name of a systemd unit", text)
	}
	return text, nil
}
