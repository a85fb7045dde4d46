package guard

import (
	"cmp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tagplane/tagplane/internal/kube"
	"github.com/tagplane/tagplane/internal/node/catalog"
	"github.com/tagplane/tagplane/internal/node/health"
)

// TaintPrefix and a condition make the key of one of the guard's taints. The admission policy knows it.
const TaintPrefix = "tagplane-guard/"

const noSchedule = "NoSchedule"

// TaintedFor returns the conditions for which these taints are the guard's.
func TaintedFor(taints []kube.Taint) (conditions []string) {
	for _, taint := range taints {
		if condition, ok := conditionOf(taint); ok {
			conditions = append(conditions, condition)
		}
	}
	return conditions
}

func conditionOf(taint kube.Taint) (condition string, own bool) {
	condition, own = strings.CutPrefix(taint.Key, TaintPrefix)
	return condition, own && taint.Effect == noSchedule
}

// node is the little that is kept of each Node.
type node struct {
	name, version string
	uid           types.UID
	taints        []kube.Taint
	// signals has an entry for each chosen condition.
	signals []signal
	// failedAt is when a write to this version of the Node failed. It may have landed all the same.
	failedAt time.Time
}

// signal is what a Node says of one condition, and until when that can be believed.
type signal struct {
	condition, message string
	status             metav1.ConditionStatus
	since, freshUntil  time.Time
}

func newNode(object *kube.Node, keys *catalog.Catalog, conditions []string) *node {
	n := &node{name: object.Name, version: object.ResourceVersion, uid: object.UID, taints: object.Spec.Taints}
	// checked says how long each of the agent's conditions holds.
	checked := map[string]time.Duration{}
	var agentFreshUntil time.Time
	for _, domain := range keys.DomainsIn(object.Annotations) {
		doc, err := health.Decode(object.Annotations[keys.Annotation(domain)])
		checked[cmp.Or(domain.Condition(), doc.Condition)] = doc.MaxAge()
		if err == nil {
			agentFreshUntil = doc.CheckedAt.Add(doc.MaxAge())
		}
	}
	for _, conditionType := range conditions {
		c := object.Condition(conditionType)
		maxAge, isChecked := checked[conditionType]
		if !isChecked {
			maxAge = health.Document{}.MaxAge()
		}
		s := signal{conditionType, health.Clip(c.Message), c.Status, c.LastTransitionTime.Time, c.LastHeartbeatTime.Add(maxAge)}
		if c.Type == "" && !isChecked {
			// A running agent that has dropped the check will never report the repair.
			s = signal{condition: conditionType, message: "it is no longer checked", status: metav1.ConditionFalse, freshUntil: agentFreshUntil}
		}
		n.signals = append(n.signals, s)
	}
	return n
}

func (s signal) is(status metav1.ConditionStatus, now time.Time) bool {
	return s.status == status && !now.After(s.freshUntil)
}

// taintsAfter keeps others' taints as they are, and is never nil, which a patch would leave out.
func (n *node) taintsAfter(change Change, now time.Time) []kube.Taint {
	taints := slices.DeleteFunc(append([]kube.Taint{}, n.taints...), func(taint kube.Taint) bool {
		condition, own := conditionOf(taint)
		return own && slices.ContainsFunc(change.Lift, func(cause Cause) bool { return cause.Condition == condition })
	})
	for _, cause := range change.Taint {
		taints = append(taints, kube.Taint{Key: TaintPrefix + cause.Condition, Effect: noSchedule, TimeAdded: new(metav1.NewTime(now))})
	}
	return taints
}
