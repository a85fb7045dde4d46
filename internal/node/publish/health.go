package publish

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tagplane/tagplane/internal/kube"
	"github.com/tagplane/tagplane/internal/node/catalog"
	"github.com/tagplane/tagplane/internal/node/health"
)

// healthIntent leaves out the domains that are not checked, which removes them.
func healthIntent(keys *catalog.Catalog, node kube.Node, report health.Report) (kube.Node, error) {
	intent := node.Intent()
	intent.Annotations = map[string]string{}
	off := slices.DeleteFunc(catalog.Domains(), func(domain catalog.Domain) bool { return report[domain].Status != "" })
	for _, domain := range keys.Domains() {
		doc, ok := report[domain]
		if !ok {
			continue
		}
		key := keys.Health[domain]
		// Readers have no configuration to tell them these.
		if doc.Off = off; domain.Condition() == "" {
			doc.Condition = key.Condition
		}
		annotation, err := doc.Encode()
		if err != nil {
			return intent, fmt.Errorf("encoding the health of %s: %w", domain, err)
		}
		intent.Annotations[key.Name] = annotation
		intent.Status.Conditions = append(intent.Status.Conditions, condition(domain, key.Condition, doc, node.Condition(key.Condition)))
	}
	return intent, nil
}

func healthRemoval(keys *catalog.Catalog, node kube.Node) kube.Patch {
	patch := kube.Patch{
		Metadata: kube.MetadataPatch{UID: node.UID, Annotations: map[string]*string{}},
		Status:   &kube.StatusPatch{},
	}
	for annotation, conditionType := range healthKeys(keys, node) {
		patch.Metadata.Annotations[annotation] = nil
		patch.Status.Remove(conditionType)
	}
	return patch
}

// healthKeys maps each annotation to its condition: those of the catalogue, and of a site's checks that have left it.
func healthKeys(keys *catalog.Catalog, node kube.Node) map[string]string {
	all := map[string]string{}
	for _, domain := range keys.DomainsIn(node.Annotations) {
		name := keys.Annotation(domain)
		if doc, err := health.Decode(node.Annotations[name]); err == nil && kube.CheckOwnCondition(doc.Condition) == nil {
			all[name] = doc.Condition
		}
	}
	for _, key := range keys.Health {
		all[key.Name] = key.Condition
	}
	return all
}

// condition takes the time of the last transition from the Node, so that it outlives the agent.
func condition(domain catalog.Domain, conditionType string, doc health.Document, previous kube.Condition) kube.Condition {
	checked := metav1.NewTime(doc.CheckedAt)
	c := kube.Condition{
		Type: conditionType, Status: metav1.ConditionFalse, Reason: reason(domain, conditionType, doc.Status), Message: doc.Headline(),
		LastHeartbeatTime: checked, LastTransitionTime: checked,
	}
	switch doc.Status {
	case health.Failing:
		c.Status = metav1.ConditionTrue
	case health.Unknown:
		c.Status = metav1.ConditionUnknown
	}
	if previous.Status == c.Status && !previous.LastTransitionTime.IsZero() {
		c.LastTransitionTime = previous.LastTransitionTime
	}
	return c
}

// reason is that of conditions and Events: DiskFailing, DisksWarning, DisksUnknown or DisksOK.
func reason(domain catalog.Domain, conditionType string, status health.Status) string {
	switch status {
	case health.Failing:
		return conditionType
	case health.OK:
		return camelCase(string(domain)) + "OK"
	}
	return camelCase(string(domain) + "-" + string(status))
}

func camelCase(name string) (joined string) {
	for _, word := range strings.FieldsFunc(name, unicode.IsPunct) {
		joined += strings.ToUpper(word[:1]) + word[1:]
	}
	return joined
}

// hasHealth reports whether the Node already says what the intent does, as it
// can when a cycle is tried again.
func hasHealth(keys *catalog.Catalog, node, intent kube.Node) bool {
	for annotation, conditionType := range healthKeys(keys, node) {
		if node.Annotations[annotation] != intent.Annotations[annotation] ||
			node.Condition(conditionType).Status != intent.Condition(conditionType).Status {
			return false
		}
	}
	return true
}

// healthChanges compares with what the Node says, so that a restart repeats no Event.
func healthChanges(keys *catalog.Catalog, node kube.Node, report health.Report) []Change {
	var changes []Change
	for _, domain := range keys.Domains() {
		doc, checked := report[domain]
		previous, err := health.Decode(node.Annotations[keys.Health[domain].Name])
		if !checked || doc.Status == previous.Status || err != nil && doc.Status == health.OK {
			continue
		}
		was := ""
		if err == nil {
			was = fmt.Sprintf(" (was %s)", previous.Status)
		}
		changes = append(changes, Change{rank: doc.Status.Rank(), Event: kube.Event{
			Reason: reason(domain, keys.Health[domain].Condition, doc.Status), Warning: doc.Status != health.OK,
			Message: fmt.Sprintf("%s is %s%s: %s", domain, doc.Status, was, doc.Headline()),
		}})
	}
	return changes
}
