package main

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/tagplane/tagplane/inventory"
)

// peer is kube-scheduler's node affinity code, run over every node on one
// thread. It checks room with two comparisons, has no policy, reads no JSON and
// commits nothing, so it does less than a replay does.
type peer []peerNode

type peerNode struct {
	node          *corev1.Node
	cpu, memoryMB int64 // free
}

func newPeer(inv *inventory.Inventory) (p peer) {
	for _, c := range inv.Computes {
		labels := map[string]string{}
		for _, t := range c.Tags {
			labels[t.Key] = t.Value
		}
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: c.Name, Labels: labels}}
		p = append(p, peerNode{node, c.Capacity.CPU - c.Used.CPU, c.Capacity.MemoryMB - c.Used.MemoryMB})
	}
	return p
}

// decide returns the first node with the best score, or "".
func (p peer) decide(r request) (name string) {
	var required []corev1.NodeSelectorRequirement
	var preferred []corev1.PreferredSchedulingTerm
	for _, c := range r.Constraints {
		match := []corev1.NodeSelectorRequirement{{Key: c.Tag.Key, Operator: corev1.NodeSelectorOpIn, Values: []string{c.Tag.Value}}}
		if c.Not {
			match[0].Operator = corev1.NodeSelectorOpNotIn
		}
		if c.Soft {
			preferred = append(preferred, corev1.PreferredSchedulingTerm{Weight: 1, Preference: corev1.NodeSelectorTerm{MatchExpressions: match}})
		} else {
			required = append(required, match...)
		}
	}
	affinity := &corev1.NodeAffinity{}
	if required != nil {
		affinity.RequiredDuringSchedulingIgnoredDuringExecution = &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: required}}}
	}
	filter := nodeaffinity.GetRequiredNodeAffinity(&corev1.Pod{Spec: corev1.PodSpec{Affinity: &corev1.Affinity{NodeAffinity: affinity}}})
	scorer := must(nodeaffinity.NewPreferredSchedulingTerms(preferred))
	best := int64(-1)
	for _, n := range p {
		if !must(filter.Match(n.node)) || n.cpu < r.CPU || n.memoryMB < r.MemoryMB {
			continue
		}
		if score := scorer.Score(n.node); score > best {
			best = score
			name = n.node.Name
		}
	}
	return name
}
