package publish

import (
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tagplane/tagplane/internal/kube"
	"github.com/tagplane/tagplane/internal/node/catalog"
	"github.com/tagplane/tagplane/internal/node/health"
)

// healthIntent leaves out the domains that are not checked, which removes them.
func healthIntent(keys *catalog.Catalog, node kube.Node, report health.Report) (kube.Node, error) {
	intent := node.Intent()
	intent.Annotations = map[string]string{}
	for _, domain := range catalog.Domains() {
		doc, ok := report[domain]
		if !ok {
			continue
		}
		annotation, err := doc.Encode()
		if err != nil {
			return intent, fmt.Errorf("encoding the health of %s: %w", domain, err)
		}
		intent.Annotations[keys.Health[domain].Name] = annotation
		intent.Status.Conditions = append(intent.Status.Conditions, condition(domain, doc, node.Condition(domain.Condition())))
	}
	return intent, nil
}

func healthRemoval(keys *catalog.Catalog, node kube.Node) kube.Patch {
	patch := kube.Patch{
		Metadata: kube.MetadataPatch{UID: node.UID, Annotations: map[string]*string{}},
		Status:   &kube.StatusPatch{},
	}
	for _, domain := range catalog.Domains() {
		patch.Metadata.Annotations[keys.Health[domain].Name] = nil
		patch.Status.Remove(domain.Condition())
	}
	return patch
}

// condition takes the time of the last transition from the Node, so that it outlives the agent.
func condition(domain catalog.Domain, doc health.Document, previous kube.Condition) kube.Condition {
	checked := metav1.NewTime(doc.CheckedAt)
	c := kube.Condition{
		Type: domain.Condition(), Status: metav1.ConditionFalse, Reason: reason(domain, doc.Status), Message: doc.Headline(),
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
func reason(domain catalog.Domain, status health.Status) string {
	capital := func(word string) string { return strings.ToUpper(word[:1]) + word[1:] }
	switch status {
	case health.Failing:
		return domain.Condition()
	case health.OK:
		return capital(string(domain)) + "OK"
	}
	return capital(string(domain)) + capital(string(status))
}

// hasHealth reports whether the Node already says what the intent does, as it
// can when a cycle is tried again.
func hasHealth(keys *catalog.Catalog, node, intent kube.Node) bool {
	for domain, key := range keys.Health {
		if node.Annotations[key.Name] != intent.Annotations[key.Name] ||
			node.Condition(domain.Condition()).Status != intent.Condition(domain.Condition()).Status {
			return false
		}
	}
	return true
}

// healthChanges compares with what the Node says, so that a restart repeats no Event.
func healthChanges(keys *catalog.Catalog, node kube.Node, report health.Report) []Change {
	var changes []Change
	for _, domain := range catalog.Domains() {
		doc, checked := report[domain]
		previous, err := health.Decode(node.Annotations[keys.Health[domain].Name])
		if !checked || doc.Status == previous.Status || err != nil && doc.Status == health.OK {
			continue
		}
		was := ""
		if err == nil {
			was = fmt.Sprintf(" (was %s)", previous.Status)
		}
		changes = append(changes, Change{
			Reason: reason(domain, doc.Status), Warning: doc.Status != health.OK, rank: doc.Status.Rank(),
			Message: fmt.Sprintf("%s is %s%s: %s", domain, doc.Status, was, doc.Headline()),
		})
	}
	return changes
}
