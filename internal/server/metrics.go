package server

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"github.com/tagplane/tagplane/internal/server/store"
)

// metrics need no token, so no label names a project, a person or a deployment.
type metrics struct {
	registry  *prometheus.Registry
	requests  *prometheus.CounterVec
	durations *prometheus.HistogramVec
	running   prometheus.Gauge
}

func newMetrics(db *store.Store) *metrics {
	m := &metrics{
		registry: prometheus.NewRegistry(),
		requests: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "tagplane_http_requests_total", Help: "Requests that were answered.",
		}, []string{"route", "status"}),
		durations: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "tagplane_http_request_duration_seconds", Help: "How long requests took.",
			Buckets: prometheus.ExponentialBuckets(0.001, 3, 11),
		}, []string{"route"}),
		running: prometheus.NewGauge(prometheus.GaugeOpts{Name: "tagplane_http_requests_in_flight", Help: "Requests under way."}),
	}
	m.registry.MustRegister(m.requests, m.durations, m.running,
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		storeCollector{
			store:       db,
			deployments: prometheus.NewDesc("tagplane_deployments", "Deployments, over all replicas.", []string{"status"}, nil),
			revision:    prometheus.NewDesc("tagplane_inventory_revision", "The inventory's current revision.", nil, nil),
		})
	return m
}

type storeCollector struct {
	store                 *store.Store
	deployments, revision *prometheus.Desc
}

func (c storeCollector) Describe(out chan<- *prometheus.Desc) {
	out <- c.deployments
	out <- c.revision
}

func (c storeCollector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	head, err := c.store.Head(ctx)
	var counts map[store.Status]int64
	if err == nil {
		counts, err = c.store.CountDeployments(ctx)
	}
	if err != nil {
		out <- prometheus.NewInvalidMetric(c.deployments, err)
		return
	}
	out <- prometheus.MustNewConstMetric(c.revision, prometheus.GaugeValue, float64(head.Revision))
	for _, status := range store.Ready.Choices() {
		out <- prometheus.MustNewConstMetric(c.deployments, prometheus.GaugeValue, float64(counts[status]), string(status))
	}
}
