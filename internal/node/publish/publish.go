// Package publish writes a node's labels and health to its Node, beside what
// others keep there.
package publish

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/tagplane/tagplane/internal/kube"
	"github.com/tagplane/tagplane/internal/node/catalog"
	"github.com/tagplane/tagplane/internal/node/hardware"
	"github.com/tagplane/tagplane/internal/node/health"
)

// An apply deletes whatever its manager set before and now leaves out, so each
// concern has a manager of its own. The admission policy knows these names.
const (
	labelsManager = "tagplane-agent-labels"
	healthManager = "tagplane-agent-health"
	eventsManager = "tagplane-agent"
)

// MaxWrites is the most that one call of Publish writes.
const MaxWrites = 3

// Publisher writes to one Node.
type Publisher struct {
	client *kube.Client
	keys   *catalog.Catalog
	// pending are the changes that no Event has reported yet.
	pending []Change
}

// New returns a publisher.
func New(client *kube.Client, keys *catalog.Catalog) *Publisher {
	return &Publisher{client: client, keys: keys}
}

// Outcome is what Publish did.
type Outcome struct {
	Writes   int
	Changes  []Change
	Warnings []string
}

// Publish brings a Node, as it was just read, up to date. A refusal of the
// labels does not hold back the health, nor the other way round.
func (p *Publisher) Publish(
	ctx context.Context, node kube.Node, labels hardware.Labels, report health.Report, now time.Time,
) (Outcome, error) {
	var outcome Outcome
	err := errors.Join(p.writeLabels(ctx, node, labels, &outcome), p.writeHealth(ctx, node, report, &outcome))
	if apierrors.IsForbidden(err) && strings.Contains(err.Error(), "only its own") {
		err = fmt.Errorf("%w\napply the output of tagplane-agent policy, with the agents' configuration and domain", err)
	}
	if eventsErr := p.writeEvents(ctx, node, now, &outcome); eventsErr != nil {
		outcome.Warnings = append(outcome.Warnings, fmt.Sprintf("recording an Event: %v", eventsErr))
	}
	return outcome, err
}

func (p *Publisher) writeLabels(ctx context.Context, node kube.Node, labels hardware.Labels, outcome *Outcome) error {
	plan := planLabels(p.keys, node, labels)
	outcome.Warnings = append(outcome.Warnings, plan.warnings...)
	path := kube.NodePath(node.Name)
	latest := node
	// Each write names the version that the plan was made for, so that it cannot
	// take a label that someone else has set since.
	var err error
	if len(plan.remove) > 0 {
		outcome.Writes++
		patch := kube.Patch{Metadata: kube.MetadataPatch{ResourceVersion: node.ResourceVersion, Labels: plan.remove}}
		if latest, err = kube.Merge[kube.Node](ctx, p.client, path, labelsManager, patch); err != nil {
			return fmt.Errorf("removing labels: %w", err)
		}
	}
	if plan.needsApply {
		outcome.Writes++
		intent := node.Intent()
		intent.ResourceVersion = latest.ResourceVersion
		intent.Labels = plan.apply
		if latest, err = kube.Apply(ctx, p.client, path, labelsManager, intent); err != nil {
			return fmt.Errorf("writing labels: %w", err)
		}
	}
	outcome.Changes = append(outcome.Changes, labelChanges(p.keys, node, latest)...)
	return nil
}

// writeHealth sends the annotations with the conditions, through /status, so
// that no reader sees the two disagree.
func (p *Publisher) writeHealth(ctx context.Context, node kube.Node, report health.Report, outcome *Outcome) error {
	intent, err := healthIntent(p.keys, node, report)
	if err != nil || hasHealth(p.keys, node, intent) {
		return err
	}
	outcome.Writes++
	path := kube.NodePath(node.Name) + "/status"
	if len(report) > 0 {
		_, err = kube.Apply(ctx, p.client, path, healthManager, intent)
	} else {
		// An apply of nothing drops the whole list of conditions if no manager
		// owns one, and nobody owns the Ready that a Node was registered with.
		_, err = kube.StrategicMerge[kube.Node](ctx, p.client, path, healthManager, healthRemoval(p.keys, node))
	}
	if err != nil {
		return fmt.Errorf("writing health: %w", err)
	}
	outcome.Changes = append(outcome.Changes, healthChanges(p.keys, node, report)...)
	return nil
}
