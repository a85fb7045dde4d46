// Package config reads the agent's configuration file.
package config

import (
	"slices"
	"time"

	"github.com/tagplane/tagplane/internal/node/catalog"
	"github.com/tagplane/tagplane/internal/node/hardware"
	"github.com/tagplane/tagplane/internal/node/health"
	"github.com/tagplane/tagplane/internal/node/health/certs"
	"github.com/tagplane/tagplane/internal/node/health/disks"
	"github.com/tagplane/tagplane/internal/node/health/plugin"
	"github.com/tagplane/tagplane/internal/node/health/services"
	"github.com/tagplane/tagplane/internal/node/health/storage"
	"github.com/tagplane/tagplane/internal/node/health/tamper"
	"github.com/tagplane/tagplane/internal/node/host"
)

// MinInterval keeps a slip of the unit, 2ms for 2m, from flooding the API server.
const MinInterval = 100 * time.Millisecond

// Config is the agent's configuration.
type Config struct {
	Interval time.Duration
	// Timeout is how long a check may take.
	Timeout time.Duration
	GPUs    []hardware.PCIID
	// Off lists the domains that are not checked.
	Off []catalog.Domain

	Storage  storage.Settings
	Disks    disks.Settings
	Certs    certs.Settings
	Tamper   tamper.Settings
	Services services.Settings

	// Labels and Checks are the site's own.
	Labels []hardware.Rule
	Checks []plugin.Settings
}

// Default returns the configuration that holds without a file.
func Default() Config {
	return Config{
		Interval: health.DefaultInterval,
		Timeout:  30 * time.Second,
		Storage:  storage.Defaults(),
		Disks:    disks.Defaults(),
		Certs:    certs.Defaults(),
		Tamper:   tamper.Defaults(),
		Services: services.Defaults(),
	}
}

// Monitor returns a monitor with the checks that are switched on.
func (c Config) Monitor(h *host.Host) *health.Monitor {
	c.Disks.LVM = c.Storage.LVM // one switch says whether LVM can be asked
	checks := map[catalog.Domain]health.Check{
		catalog.Storage:  storage.New(h, c.Storage),
		catalog.Disks:    disks.New(h, c.Disks),
		catalog.Certs:    certs.New(h, c.Certs),
		catalog.Tamper:   tamper.New(h, c.Tamper),
		catalog.Services: services.New(h, c.Services),
	}
	for domain := range checks {
		if slices.Contains(c.Off, domain) {
			delete(checks, domain)
		}
	}
	for _, check := range c.Checks {
		checks[check.Name] = plugin.New(h, check)
	}
	return &health.Monitor{Checks: checks, Timeout: c.Timeout}
}

// AddKeys adds the site's labels and checks to a catalogue.
func (c Config) AddKeys(keys *catalog.Catalog) {
	for _, rule := range c.Labels {
		keys.AddLabel(rule.Key, rule.Value)
	}
	for _, check := range c.Checks {
		keys.AddCheck(check.Name, check.Condition)
	}
}
