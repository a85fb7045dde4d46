// Package audit holds Kubernetes objects against the catalogue.
package audit

import (
	"fmt"
	"time"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/node/catalog"
	"github.com/tagplane/tagplane/internal/node/manifest"
)

// Rule names a kind of finding.
type Rule string

// The rules that give errors.
const (
	WrongObject        Rule = "wrong-object"
	WrongField         Rule = "wrong-field"
	BadValue           Rule = "bad-value"
	MissingMachineType Rule = "missing-machine-type"
	KVMOnVM            Rule = "kvm-on-vm"
	RootServerOnVM     Rule = "root-server-on-vm"
	TwoRoles           Rule = "two-roles"
	PendingTooLong     Rule = "pending-too-long"
	StaleHealth        Rule = "stale-health"
)

// The rules that give warnings.
const (
	MisspeltKey        Rule = "misspelt-key"
	UnknownMachineType Rule = "unknown-machine-type"
	MissingRootServer  Rule = "missing-root-server"
	UnreadableHealth   Rule = "unreadable-health"
	HostnamesNotKept   Rule = "hostnames-not-kept"
)

// Finding is one thing that disagrees with the catalogue.
type Finding struct {
	Rule     Rule          `json:"rule"`
	Severity diag.Severity `json:"severity"`
	Object   string        `json:"object"`
	Key      string        `json:"key"`
	Message  string        `json:"message"`
	// Pos is set for an object from a file.
	diag.Pos
}

// Options adjust an audit.
type Options struct {
	Keys *catalog.Catalog
	Now  time.Time
	// MaxPending is how long a step of joining may take.
	MaxPending time.Duration
}

// Run returns the findings in the order of the objects.
func Run(objects []manifest.Object, options Options) []Finding {
	findings := []Finding{}
	for _, object := range objects {
		a := auditor{Options: options, object: object}
		a.checkKeys()
		switch object.Kind {
		case catalog.Node:
			a.checkHardware()
			a.checkRole()
			a.checkJoin()
			a.checkHealth()
		case catalog.MachineDeployment:
			a.checkDeployment()
		}
		findings = append(findings, a.findings...)
	}
	return findings
}

type auditor struct {
	Options
	object   manifest.Object
	findings []Finding
}

func (a *auditor) errorf(rule Rule, key, format string, args ...any) {
	a.add(Finding{Rule: rule, Severity: diag.Error, Key: key, Message: fmt.Sprintf(format, args...)})
}

func (a *auditor) warnf(rule Rule, key, format string, args ...any) {
	a.add(Finding{Rule: rule, Severity: diag.Warning, Key: key, Message: fmt.Sprintf(format, args...)})
}

// add places a finding at its key, or at the object if that lacks the key.
func (a *auditor) add(finding Finding) {
	finding.Object = a.object.Title()
	if start := a.object.Tree.Pos; start.File != "" {
		finding.Pos = start
		for _, entry := range a.entries() {
			if entry.Key == finding.Key {
				finding.Pos = entry.Pos
				break
			}
		}
	}
	a.findings = append(a.findings, finding)
}
