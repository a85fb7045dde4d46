// Package agent keeps one Node's labels and health up to date.
package agent

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tagplane/tagplane/internal/kube"
	"github.com/tagplane/tagplane/internal/node/catalog"
	"github.com/tagplane/tagplane/internal/node/hardware"
	"github.com/tagplane/tagplane/internal/node/health"
	"github.com/tagplane/tagplane/internal/node/health/tamper"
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
	// Baseline, if set, is the tamper check whose baseline is made or completed once the Node is ready.
	Baseline *tamper.Check
	Log      *slog.Logger
}

// Agent inspects a host and publishes the results, cycle after cycle.
type Agent struct {
	options   Options
	publisher *publish.Publisher
	metrics   *metrics
	warned    []string
	// baselined says that Options.Baseline has been seen to.
	baselined bool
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
	if a.options.Baseline != nil && !a.baselined {
		a.recordBaseline(ctx)
	}
	started := time.Now()
	report := a.options.Monitor.Run(ctx, started)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	a.metrics.inspected(a.recall(report), time.Since(started))
	return report, nil
}

// recordBaseline waits for a ready Node, since the files of one that is being set up still change.
// It tries once: a failure leaves the check unknown, with the reason.
func (a *Agent) recordBaseline(ctx context.Context) {
	o := a.options
	node, err := kube.Get[kube.Node](ctx, o.Client, kube.NodePath(o.Node))
	if err != nil || node.Condition(kube.Ready).Status != metav1.ConditionTrue {
		return
	}
	a.baselined = true
	published, _ := health.Decode(node.Annotations[o.Keys.Health[catalog.Tamper].Name])
	ctx, cancel := context.WithTimeout(ctx, o.Monitor.Timeout)
	defer cancel()
	added, err := new(health.Watchdog[host.Patterns]).Do(ctx, "", func() (host.Patterns, error) {
		return o.Baseline.RecordMissing(ctx, published, time.Now())
	})
	if err != nil {
		o.Log.Warn("cannot record a baseline", "error", err)
	} else if len(added) > 0 {
		o.Log.Info("recorded a baseline", "paths", strings.Join(added, " "))
	}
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
