// Package guard keeps new Pods off failing nodes, with NoSchedule taints that it
// lifts on repair. It never evicts. The Nodes are its only memory.
package guard

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/kube"
	"github.com/tagplane/tagplane/internal/node/catalog"
)

const (
	component = "tagplane-guard"
	// planInterval is how often the nodes in memory are judged, which costs no request.
	planInterval = time.Second
	retryAfter   = 10 * time.Second
	maxPause     = time.Minute
)

// Guard acts on one cluster. Its fields are set before its first use.
type Guard struct {
	Policy Policy
	Client *kube.Client
	Keys   *catalog.Catalog
	Log    *slog.Logger
	Now    func() time.Time

	nodes map[string]*node
	// heldBack is how many nodes the cap last left without a taint.
	heldBack int
}

// Preview reads the cluster, and returns what Once would do.
func (g *Guard) Preview(ctx context.Context) (Plan, error) {
	if _, err := g.list(ctx); err != nil {
		return Plan{}, err
	}
	return g.settle(func(change Change) error {
		n := g.nodes[change.Node]
		n.taints = n.taintsAfter(change, g.Now())
		return nil
	})
}

// Once reads the cluster and brings its taints up to date. It returns the changes that it made.
func (g *Guard) Once(ctx context.Context) (done Plan, err error) {
	// A node that reports between the list and the write is judged anew.
	for try := 0; try == 0 || try < 3 && apierrors.IsConflict(err); try++ {
		if _, err := g.list(ctx); err != nil {
			return done, err
		}
		var plan Plan
		if plan, err = g.settle(func(change Change) error { return g.apply(ctx, change) }); try > 0 {
			plan.Tainted = done.Tainted
			plan.Changes = append(done.Changes, plan.Changes...)
		}
		done = plan
	}
	return done, err
}

// settle plans twice, since a lift frees a place under the cap.
func (g *Guard) settle(apply func(Change) error) (Plan, error) {
	done := g.Policy.plan(g.nodes, g.Now())
	done.Changes = []Change{}
	var failures []error
	for range 2 {
		plan := g.Policy.plan(g.nodes, g.Now())
		done.HeldBack = plan.HeldBack
		for _, change := range plan.Changes {
			if !g.nodes[change.Node].failedAt.IsZero() {
				continue
			}
			if err := apply(change); err != nil {
				failures = append(failures, err)
			} else {
				done.Changes = append(done.Changes, change)
			}
		}
	}
	return done, errors.Join(failures...)
}

// Run lists the Nodes once, and then follows them by a watch until ctx ends. It fails only if that first list does.
func (g *Guard) Run(ctx context.Context) error {
	version, err := g.list(ctx)
	if err != nil {
		return err
	}
	g.Log.Info("watching", "nodes", len(g.nodes), "conditions", strings.Join(g.Policy.Conditions, ","), "cap", g.Policy.Cap.of(len(g.nodes)))
	for pause := time.Second; ; pause = min(2*pause, maxPause) {
		started := time.Now()
		if version == "" {
			version, err = g.list(ctx)
		}
		if version != "" {
			version, err = g.follow(ctx, version)
		}
		if ctx.Err() != nil {
			return nil
		}
		if err != nil {
			g.Log.Error("cannot follow the Nodes; will try again", "error", err)
		}
		if time.Since(started) > maxPause {
			pause = time.Second
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pause):
		}
	}
}

func (g *Guard) list(ctx context.Context) (version string, err error) {
	nodes := map[string]*node{}
	version, err = kube.Snapshot(ctx, g.Client, kube.NodesPath, kube.Query{}, func(object *kube.Node) {
		nodes[object.Name] = newNode(object, g.Keys, g.Policy.Conditions)
	})
	if err != nil {
		return "", fmt.Errorf("listing Nodes: %w", err)
	}
	g.nodes = nodes
	return version, nil
}

// follow acts for as long as one watch lasts.
func (g *Guard) follow(ctx context.Context, from string) (version string, err error) {
	updates := make(chan kube.Update[kube.Node], 64)
	go func() {
		defer close(updates)
		version, err = kube.Watch(ctx, g.Client, kube.NodesPath, from, func(update kube.Update[kube.Node]) { updates <- update })
	}()
	ticker := time.NewTicker(planInterval)
	defer ticker.Stop()
	for {
		select {
		case update, watching := <-updates:
			if !watching {
				return version, err
			}
			g.observe(update)
		case <-ticker.C:
			g.act(ctx)
		}
	}
}

// observe passes over a state from before the guard's own last write, which would hide a taint from the cap.
func (g *Guard) observe(update kube.Update[kube.Node]) {
	object := &update.Object
	if known := g.nodes[object.Name]; known != nil && !update.Deleted {
		if order, err := resourceversion.CompareResourceVersion(object.ResourceVersion, known.version); err == nil && order <= 0 {
			return
		}
	}
	if update.Deleted {
		delete(g.nodes, object.Name)
	} else {
		g.nodes[object.Name] = newNode(object, g.Keys, g.Policy.Conditions)
	}
}

func (g *Guard) act(ctx context.Context) {
	plan := g.Policy.plan(g.nodes, g.Now())
	for _, change := range plan.Changes {
		if g.Now().Sub(g.nodes[change.Node].failedAt) < retryAfter {
			continue
		}
		err := g.apply(ctx, change)
		if err == nil || apierrors.IsConflict(err) { // the watch brings the newer Node
			continue
		}
		if ctx.Err() == nil {
			g.Log.Error("cannot change taints; will try again", "error", err)
		}
		if _, refused := errors.AsType[*apierrors.StatusError](err); !refused {
			return // the server is away, and the other writes would wait as long
		}
	}
	g.reportCap(ctx, plan)
}

// apply writes under the version that was judged: the list of taints is replaced whole, others' too.
func (g *Guard) apply(ctx context.Context, change Change) error {
	n := g.nodes[change.Node]
	patch := kube.Patch{Metadata: kube.MetadataPatch{ResourceVersion: n.version}, Spec: &kube.SpecPatch{Taints: n.taintsAfter(change, g.Now())}}
	object, err := kube.Merge[kube.Node](ctx, g.Client, kube.NodePath(n.name), component, patch)
	if err != nil {
		n.failedAt = g.Now()
		return fmt.Errorf("%s: %w", n.name, err)
	}
	g.observe(kube.Update[kube.Node]{Object: object})
	for _, cause := range change.Taint {
		g.tell(ctx, n, kube.Event{Reason: "Tainted", Message: "takes no new Pods, for " + cause.String(), Warning: true})
	}
	for _, cause := range change.Lift {
		g.tell(ctx, n, kube.Event{Reason: "TaintLifted", Message: "lifted the taint for " + cause.String()})
	}
	return nil
}

// reportCap makes one Event when the cap is reached, however many nodes then fail.
func (g *Guard) reportCap(ctx context.Context, plan Plan) {
	switch count := len(plan.HeldBack); {
	case count == g.heldBack:
	case g.heldBack == 0:
		g.tell(ctx, g.nodes[plan.HeldBack[0].Node], kube.Event{Reason: "TaintCapReached", Warning: true, Message: fmt.Sprintf(
			"not tainted for %s: the cap of %s is reached", plan.HeldBack[0].Taint[0].Condition, words.Count(plan.Cap, "node"))})
	default:
		g.Log.Warn("failing nodes left without a taint by the cap", "count", count, "cap", plan.Cap)
	}
	g.heldBack = len(plan.HeldBack)
}

func (g *Guard) tell(ctx context.Context, n *node, event kube.Event) {
	level := slog.LevelInfo
	if event.Warning {
		level = slog.LevelWarn
	}
	g.Log.Log(ctx, level, event.Message, "node", n.name, "reason", event.Reason)
	if err := event.Record(ctx, g.Client, component, n.name, n.uid, g.Now()); err != nil {
		g.Log.Warn("cannot record an Event", "error", err)
	}
}

func (c Cause) String() string { return strings.TrimSuffix(c.Condition+": "+c.Message, ": ") }
