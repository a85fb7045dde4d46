package agent

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/tagplane/tagplane/internal/node/hardware"
	"github.com/tagplane/tagplane/internal/node/health"
)

// Handler serves /metrics, and /healthz, which fails only when cycles have
// stopped: restarting the agent would mend neither a sick host nor an outage.
func (a *Agent) Handler() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(a.metrics)
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{
		DisableCompression: true, // a compressor takes a megabyte, to save a few kilobytes
		ErrorHandling:      promhttp.ContinueOnError,
	}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		const slowRequests = 5 * time.Minute
		monitor := a.options.Monitor
		if idle := a.metrics.idle(); idle > 3*monitor.Interval+monitor.Timeout+slowRequests {
			http.Error(w, fmt.Sprintf("no cycle for %s", idle.Round(time.Second)), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	return mux
}

// metrics makes its series from the last cycle at each scrape, so that those
// of a removed disk or an unmounted filesystem end with it.
type metrics struct {
	mu                       sync.Mutex
	report                   health.Report
	labels                   hardware.Labels
	took                     time.Duration
	active                   time.Time
	lastPublished            float64
	cycles, writes, failures int
}

func newMetrics() *metrics { return &metrics{active: time.Now()} }

func (m *metrics) inspected(report health.Report, took time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.report = report
	m.took = took
	m.active = time.Now()
	m.cycles++
}

func (m *metrics) detected(labels hardware.Labels, report health.Report) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.labels = labels
	m.report = report
}

func (m *metrics) published(writes int, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.writes += writes; err != nil {
		m.failures++
	} else {
		m.lastPublished = float64(time.Now().Unix())
	}
}

func (m *metrics) idle() time.Duration {
	m.mu.Lock()
	defer m.mu.Unlock()
	return time.Since(m.active)
}

// Describe sends nothing, which makes this an unchecked collector.
func (m *metrics) Describe(chan<- *prometheus.Desc) {}

// Collect sends the series.
func (m *metrics) Collect(ch chan<- prometheus.Metric) {
	m.mu.Lock()
	defer m.mu.Unlock()
	s := series(ch)
	s.send("cycles_total", "Times that the host was inspected.", float64(m.cycles))
	s.send("writes_total", "Writes sent to the API server.", float64(m.writes))
	s.send("publish_failures_total", "Attempts to update the Node that failed.", float64(m.failures))
	s.send("last_publish_timestamp_seconds", "When the Node was last brought up to date.", m.lastPublished)
	s.send("checks_duration_seconds", "How long the last checks took.", m.took.Seconds())
	for key, value := range m.labels.Values {
		s.send("label_info", "A label that the host should have.", 1, "key", key, "value", value)
	}
	for key := range m.labels.Undecided {
		s.send("label_undecided", "A label whose probe failed.", 1, "key", key)
	}
	for domain, doc := range m.report {
		s.status("health_status", "1 for the present status of a health domain.", doc.Status, "domain", string(domain))
		s.details(doc)
	}
}

type series chan<- prometheus.Metric

func (s series) details(doc health.Document) {
	for _, f := range doc.Filesystems {
		if f.SizeBytes > 0 {
			s.send("filesystem_used_ratio", "The share of a filesystem's space that is used.", f.UsedPercent/100, "path", f.Path)
			s.send("filesystem_inodes_used_ratio", "The share of a filesystem's inodes that is used.", f.InodesPercent/100, "path", f.Path)
		}
	}
	disks := map[string]health.Status{} // one that has vanished may have left its name to another
	for _, disk := range doc.Disks {
		if disk.Status.Rank() > disks[disk.Name()].Rank() {
			disks[disk.Name()] = disk.Status
		}
	}
	for device, status := range disks {
		s.status("disk_status", "1 for the present status of a disk.", status, "device", device)
	}
	for _, array := range doc.Arrays {
		s.status("array_status", "1 for the present status of a RAID array.", array.Status, "array", array.Name)
	}
	for _, unit := range doc.Units {
		s.status("unit_status", "1 for the present status of a systemd unit.", unit.Status, "unit", unit.Name)
	}
	expiry := map[string]time.Time{}
	for _, c := range doc.Certificates {
		if first, ok := expiry[c.Path]; !c.NotAfter.IsZero() && (!ok || c.NotAfter.Before(first)) {
			expiry[c.Path] = c.NotAfter
		}
	}
	for path, first := range expiry {
		s.send("certificate_expiry_timestamp_seconds", "When a file's first certificate expires.", float64(first.Unix()), "path", path)
	}
}

func (s series) status(name, help string, present health.Status, label, value string) {
	for _, status := range health.Statuses() {
		is := 0.0
		if status == present {
			is = 1
		}
		s.send(name, help, is, label, value, "status", string(status))
	}
}

// send takes labels as names and values in turn.
func (s series) send(name, help string, value float64, labels ...string) {
	var names, values []string
	for i := 0; i < len(labels); i += 2 {
		names = append(names, labels[i])
		values = append(values, strings.ToValidUTF8(labels[i+1], "?"))
	}
	kind := prometheus.GaugeValue
	if strings.HasSuffix(name, "_total") {
		kind = prometheus.CounterValue
	}
	s <- prometheus.MustNewConstMetric(prometheus.NewDesc("tagplane_agent_"+name, help, names, nil), kind, value, values...)
}
