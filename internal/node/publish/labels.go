package publish

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/kube"
	"github.com/tagplane/tagplane/internal/node/catalog"
	"github.com/tagplane/tagplane/internal/node/hardware"
)

// kubeletManager owns the labels that a Node was registered with.
const kubeletManager = "kubelet"

type labelPlan struct {
	apply      map[string]string
	needsApply bool
	// remove holds the labels that are no longer true. Leaving one out of the
	// apply would not do if it came from --node-labels, for the kubelet owns those.
	remove   map[string]*string
	warnings []string
}

func planLabels(keys *catalog.Catalog, node kube.Node, labels hardware.Labels) labelPlan {
	plan := labelPlan{apply: map[string]string{}, remove: map[string]*string{}}
	owners := kube.LabelOwners(node.ObjectMeta)
	for _, key := range keys.AgentKeys(catalog.Label) {
		current, present := node.Labels[key.Name]
		wanted, isWanted := labels.Values[key.Name]
		ours, others := split(owners[key.Name])
		switch {
		case key.Yields() && present && (!ours || len(others) > 0):
			if isWanted && wanted != current {
				plan.warnf("%s stays %q, as someone else set it, though --datacenter gives %q", key.Name, current, wanted)
			}
		case labels.Undecided[key.Name] != nil && present:
			if ours {
				plan.apply[key.Name] = current
			}
		case isWanted:
			plan.apply[key.Name] = wanted
		case present && (ours && len(others) == 0 || slices.Equal(others, []string{kubeletManager})):
			plan.remove[key.Name] = nil
		case present && key.Allows(current):
			plan.warnf("%s does not fit this host, but stays, as someone else set it", key.Name)
		}
	}
	for name := range plan.remove {
		delete(owners, name)
	}
	// An apply of nothing could take with it the labels that no manager owns.
	plan.needsApply = len(plan.apply) > 0 && !isApplied(node, owners, plan.apply)
	return plan
}

func (p *labelPlan) warnf(format string, args ...any) {
	p.warnings = append(p.warnings, fmt.Sprintf(format, args...))
}

func split(owners []kube.Owner) (ours bool, others []string) {
	for _, owner := range owners {
		if owner.Manager == labelsManager {
			ours = true
		} else {
			others = append(others, owner.Manager)
		}
	}
	return ours, others
}

// isApplied reports whether the agent owns exactly these labels, with these values.
func isApplied(node kube.Node, owners map[string][]kube.Owner, labels map[string]string) bool {
	owned := 0
	for name, managers := range owners {
		if ours, _ := split(managers); ours {
			if value, ok := labels[name]; !ok || value != node.Labels[name] {
				return false
			}
			owned++
		}
	}
	return owned == len(labels)
}

// labelChanges returns one change for all labels, and none for a Node's first ones.
func labelChanges(keys *catalog.Catalog, before, after kube.Node) []Change {
	change := Change{Event: kube.Event{Reason: "LabelsChanged"}}
	var parts []string
	for _, key := range keys.AgentKeys(catalog.Label) {
		old, was := before.Labels[key.Name]
		switch value, is := after.Labels[key.Name]; {
		case was && !is:
			parts = append(parts, "removed "+key.Name)
			change.Warning = true
		case is && (!was || old != value):
			parts = append(parts, "set "+key.Name+"="+value)
		}
	}
	if _, labelled := before.Labels[keys.MachineType.Name]; len(parts) == 0 || !labelled && !change.Warning {
		return nil
	}
	change.Message = strings.Join(parts, ", ")
	return []Change{change}
}
