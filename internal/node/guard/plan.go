package guard

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Policy says when a node is tainted.
type Policy struct {
	// Conditions are types of Node condition that are True when something is wrong.
	Conditions []string
	// For is how long one must have been True.
	For time.Duration
	Cap Cap
}

// Cap limits how many nodes are tainted at once, since a fault in a check must not close a cluster.
type Cap struct {
	amount    int
	isPercent bool
}

// ParseCap reads a number of nodes, or a percentage such as "10%".
func ParseCap(text string) (Cap, error) {
	digits, isPercent := strings.CutSuffix(strings.TrimSpace(text), "%")
	amount, err := strconv.Atoi(digits)
	if err != nil || amount < 1 || isPercent && amount > 100 {
		return Cap{}, fmt.Errorf("%q is neither a number of nodes, from 1, nor a percentage from 1%% to 100%%", text)
	}
	return Cap{amount, isPercent}, nil
}

// of rounds a percentage down, but not to none.
func (c Cap) of(nodes int) int {
	if c.isPercent {
		return max(nodes*c.amount/100, 1)
	}
	return c.amount
}

// Plan is what the guard does at one moment.
type Plan struct {
	Nodes int `json:"nodes"`
	// Tainted is how many of them have one of the guard's taints before the changes.
	Tainted int      `json:"tainted"`
	Cap     int      `json:"cap"`
	Changes []Change `json:"changes"`
	// HeldBack are the nodes that the cap leaves without a taint, the longest failing first.
	HeldBack []Change `json:"heldBack"`
}

// Change is what happens to one node's taints.
type Change struct {
	Node  string  `json:"node"`
	Taint []Cause `json:"taint,omitempty"`
	Lift  []Cause `json:"lift,omitempty"`
	// since is when the first of the conditions to taint for became True.
	since time.Time
}

// Cause is a condition, and what the node says of it.
type Cause struct {
	Condition string `json:"condition"`
	Message   string `json:"message"`
}

// plan counts a place under the cap as free only once its taint is gone, as a lift may fail.
func (p Policy) plan(nodes map[string]*node, now time.Time) Plan {
	plan := Plan{Nodes: len(nodes), Cap: p.Cap.of(len(nodes)), Changes: []Change{}, HeldBack: []Change{}}
	var waiting []Change
	for _, n := range nodes {
		tainted := TaintedFor(n.taints)
		holdsPlace := len(tainted) > 0 || !n.failedAt.IsZero()
		if holdsPlace {
			plan.Tainted++
		}
		switch change := p.change(n, tainted, now); {
		case len(change.Taint)+len(change.Lift) == 0:
		case holdsPlace:
			plan.Changes = append(plan.Changes, change)
		default:
			waiting = append(waiting, change)
		}
	}
	longestFirst := func(a, b Change) int { return cmp.Or(a.since.Compare(b.since), cmp.Compare(a.Node, b.Node)) }
	slices.SortFunc(plan.Changes, longestFirst)
	slices.SortFunc(waiting, longestFirst)
	room := min(max(plan.Cap-plan.Tainted, 0), len(waiting))
	plan.Changes = append(plan.Changes, waiting[:room]...)
	plan.HeldBack = append(plan.HeldBack, waiting[room:]...)
	return plan
}

// change leaves a node as it is while a condition is Unknown or stale.
func (p Policy) change(n *node, tainted []string, now time.Time) Change {
	change := Change{Node: n.name}
	for _, condition := range tainted {
		if !slices.Contains(p.Conditions, condition) {
			change.Lift = append(change.Lift, Cause{condition, "it is no longer guarded against"})
		}
	}
	for _, s := range n.signals {
		switch has := slices.Contains(tainted, s.condition); {
		case has && s.is(metav1.ConditionFalse, now):
			change.Lift = append(change.Lift, Cause{s.condition, s.message})
		case !has && s.is(metav1.ConditionTrue, now) && !s.since.IsZero() && now.Sub(s.since) >= p.For:
			change.Taint = append(change.Taint, Cause{s.condition, s.message})
			if change.since.IsZero() || s.since.Before(change.since) {
				change.since = s.since
			}
		}
	}
	return change
}
