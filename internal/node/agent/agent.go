// Package agent keeps one Node's labels and health up to date.
package agent

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/tagplane/tagplane/internal/kube"
	"github.com/tagplane/tagplane/internal/node/catalog"
	"github.com/tagplane/tagplane/internal/node/hardware"
	"github.com/tagplane/tagplane/internal/node/health"
	"github.com/tagplane/tagplane/internal/node/host"
	"github.com/tagplane/tagplane/internal/node/publish"
)

var errUnread = errors.New("reading the Node")

// Options say what an agent works on.
type Options struct {
	Node   string
	Client *kube.Client
	Keys   *catalog.Catalog
	Host   *host.Host
	// Role is found out in each cycle if it is empty.
	Role       catalog.Role
	Datacenter string
	Hardware   hardware.Options
	// Monitor's Interval is that of the agent.
	Monitor *health.Monitor
	Log     *slog.Logger
}

// Agent inspects a host and publishes the results, cycle after cycle.
type Agent struct {
	options   Options
	publisher *publish.Publisher
	metrics   *metrics
	warned    []string
	// annotations are the Node's, as it was last read.
	annotations map[string]string
}

// New returns an agent.
func New(options Options) *Agent {
	return &Agent{options: options, publisher: publish.New(options.Client, options.Keys), metrics: newMetrics()}
}

// Once makes one cycle.
func (a *Agent) Once(ctx context.Context) error {
	report, err := a.inspect(ctx)
	if err != nil {
		return err
	}
	err = a.publish(ctx, report)
	for tries := 1; apierrors.IsConflict(err) && tries < 3; tries++ {
		err = a.publish(ctx, report)
	}
	return err
}

// Run makes cycles until ctx ends. No failure stops it.
func (a *Agent) Run(ctx context.Context) {
	interval := a.options.Monitor.Interval
	// Agents that start together, as in a rollout, should not write together.
	for wait := rand.N(min(interval, health.DefaultInterval) / 12); sleep(ctx, wait); {
		next := time.Now().Add(jitter(interval))
		if report, err := a.inspect(ctx); err == nil {
			a.publishBefore(ctx, report, next)
		}
		wait = time.Until(next)
	}
}

// inspect fails only if ctx ended: checks that were cut short by a shutdown say nothing of the host.
func (a *Agent) inspect(ctx context.Context) (health.Report, error) {
	started := time.Now()
	report := a.options.Monitor.Run(ctx, started)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	a.metrics.inspected(a.recall(report), time.Since(started))
	return report, nil
}

// publishBefore tries again while the Node is away or changing. A refusal waits for the next cycle.
func (a *Agent) publishBefore(ctx context.Context, report health.Report, deadline time.Time) {
	for pause := 2 * time.Second; ; pause *= 2 {
		err := a.publish(ctx, report)
		if err == nil || ctx.Err() != nil {
			return
		}
		a.options.Log.Error("cannot publish; will try again", "error", err)
		wait := jitter(pause)
		if !errors.Is(err, errUnread) && !apierrors.IsConflict(err) || wait > time.Until(deadline) || !sleep(ctx, wait) {
			return
		}
	}
}

// publish reads the Node afresh, since it may have been deleted and made again.
func (a *Agent) publish(ctx context.Context, report health.Report) error {
	o := a.options
	node, err := kube.Get[kube.Node](ctx, o.Client, kube.NodePath(o.Node))
	if err != nil {
		err = fmt.Errorf("%w: %w", errUnread, err)
		a.metrics.published(0, err)
		return err
	}
	a.annotations = node.Annotations
	report = a.recall(report)
	identity := hardware.Identity{Role: hardware.Finding[catalog.Role]{Value: a.role(node)}, Datacenter: o.Datacenter}
	labels := hardware.Detect(o.Host, o.Hardware).Labels(o.Keys, identity)
	outcome, err := a.publisher.Publish(ctx, node, labels, report, time.Now())
	a.metrics.detected(labels, report)
	a.metrics.published(outcome.Writes, err)
	a.log(outcome.Changes, append(labels.Warnings(), outcome.Warnings...))
	return err
}

func (a *Agent) recall(report health.Report) health.Report {
	return a.options.Monitor.Recall(report, func(domain catalog.Domain) string {
		return a.annotations[a.options.Keys.Health[domain].Name]
	})
}

// role also looks at the host, so that a control plane is not called a worker until it has joined.
func (a *Agent) role(node kube.Node) catalog.Role {
	switch {
	case a.options.Role != "":
		return a.options.Role
	case a.options.Host.Exists(host.APIServerManifest):
		return catalog.ControlPlane
	}
	return a.options.Keys.RoleOf(node.Labels)
}

// log gives a warning when it appears, and not again in every cycle.
func (a *Agent) log(changes []publish.Change, warnings []string) {
	for _, change := range changes {
		if change.Warning {
			a.options.Log.Warn(change.Message, "reason", change.Reason)
		} else {
			a.options.Log.Info(change.Message, "reason", change.Reason)
		}
	}
	for _, warning := range warnings {
		if !slices.Contains(a.warned, warning) {
			a.options.Log.Warn(warning)
		}
	}
	a.warned = warnings
}

// jitter moves d by up to a tenth either way.
func jitter(d time.Duration) time.Duration { return d - d/10 + rand.N(d/5+1) }

// sleep reports whether ctx is still live afterwards.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}
