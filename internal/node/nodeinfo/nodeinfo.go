// Package nodeinfo describes a node as its kubelet and its agent report it, and judges it.
// It stands apart from fleet, which reads it, so that its users link no Kubernetes client.
package nodeinfo

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/tagplane/tagplane/internal/node/catalog"
	"github.com/tagplane/tagplane/internal/node/health"
)

// Lister is an open account that has nodes.
type Lister interface {
	// Nodes returns them all, by name. Now decides which reports are stale.
	Nodes(ctx context.Context, now time.Time) ([]Node, error)
}

// Node is what one Node says of itself.
type Node struct {
	Name string `json:"name"`
	// Verdict is the worst of Kubelet and Health, as Judge sets it. Every front shows this one.
	health.Verdict
	Role   catalog.Role `json:"role"`
	Ready  bool         `json:"ready"`
	Zone   string       `json:"zone,omitempty"`
	Region string       `json:"region,omitempty"`
	// MachineType is empty until an agent has run on the node.
	MachineType catalog.MachineType `json:"machineType,omitempty"`
	RootServer  bool                `json:"rootServer"`
	GPU         bool                `json:"gpu"`
	KVM         bool                `json:"kvm"`
	TPM         bool                `json:"tpm"`
	// Kubelet is what Kubernetes' own conditions say, in its words.
	Kubelet health.Verdict `json:"kubelet"`
	// Health has the domains that the node reports, and its site's checks.
	Health map[catalog.Domain]Report `json:"health"`
	// Missing lists the domains that neither report nor are switched off, as Judge sets it.
	Missing []catalog.Domain `json:"missing,omitempty"`
	// TaintedFor lists the conditions for which tagplane nodes guard keeps new Pods off the node.
	TaintedFor []string `json:"taintedFor,omitempty"`
}

// Report is a health document as a reader should take it. One that is stale or
// cannot be read is Unknown, with the cause as its first reason, except that a
// stale failure is still Failing.
type Report struct {
	health.Document
	Stale bool `json:"stale,omitempty"`
}

// Part is one of the things that a node's verdict is the worst of.
type Part struct {
	Domain catalog.Domain
	Report
	// Off marks a domain that is switched off. It has no status.
	Off bool
}

// Judge sets the node's verdict.
func (n *Node) Judge() {
	n.Missing = slices.DeleteFunc(catalog.Domains(), func(domain catalog.Domain) bool {
		_, reports := n.Health[domain]
		return reports || slices.ContainsFunc(slices.Collect(maps.Values(n.Health)), func(r Report) bool { return slices.Contains(r.Off, domain) })
	})
	n.Verdict = health.Fine()
	n.Include("kubelet", n.Kubelet)
	if len(n.Health) == 0 {
		n.Note(health.Unknown, "%s", Silent)
		return
	}
	for _, part := range n.Parts() {
		if !part.Off {
			n.Include(string(part.Domain), part.Verdict)
		}
	}
}

// Silent is the reason given for a node that has no health document at all.
const Silent = "reports no health; does the agent run there?"

// Parts returns the five domains, whether they report or not, and then the site's checks.
func (n Node) Parts() []Part {
	var parts []Part
	for _, domain := range catalog.SortDomains(slices.AppendSeq(catalog.Domains(), maps.Keys(n.Health))) {
		report, reports := n.Health[domain]
		missing := slices.Contains(n.Missing, domain)
		if missing {
			report.Verdict = health.Verdict{Status: health.Unknown, Reasons: []string{"no report"}}
		}
		parts = append(parts, Part{Domain: domain, Report: report, Off: !reports && !missing})
	}
	return parts
}

// Checks returns the verdict on all of the site's checks. It has no status if there are none.
func (n Node) Checks() health.Verdict {
	checks := n.Parts()[len(catalog.Domains()):]
	if len(checks) == 0 {
		return health.Verdict{}
	}
	verdict := health.Fine()
	for _, check := range checks {
		verdict.Include(string(check.Domain), check.Verdict)
	}
	return verdict
}
