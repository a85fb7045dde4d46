package hardware

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/node/catalog"
)

// Identity is what a node is told about itself. What has no value gives no label.
type Identity struct {
	Role       Finding[catalog.Role]
	Hostname   Finding[string]
	Datacenter string
}

// Labels are the labels that a node should have. A key that is neither in
// Values nor in Undecided should be absent.
type Labels struct {
	Values map[string]string
	// Evidence says why a key has its value, or why it has none.
	Evidence map[string]string
	// Undecided holds the keys whose probe failed. A Node keeps those as they
	// are; a value in Values is only for a Node that has none.
	Undecided map[string]error
}

// Topology returns the zone and the region of a datacenter.
func Topology(datacenter string) (zone, region string) {
	zone = strings.ToLower(strings.TrimSpace(datacenter))
	region, _, _ = strings.Cut(zone, "-")
	return zone, region
}

// Labels turns facts into labels.
func (f Facts) Labels(keys *catalog.Catalog, identity Identity) Labels {
	l := Labels{Values: map[string]string{}, Evidence: map[string]string{}, Undecided: map[string]error{}}
	if identity.Role.Value == catalog.ControlPlane {
		l.set(keys.ControlPlane, Finding[string]{Evidence: identity.Role.Evidence})
	} else {
		l.set(keys.Worker, found(catalog.True, "%s", identity.Role.Evidence))
		l.mark(keys.RootServer, f.bareMetal())
	}
	if identity.Hostname.Value != "" || identity.Hostname.Err != nil {
		l.set(keys.Hostname, identity.Hostname)
	}
	if zone, region := Topology(identity.Datacenter); zone != "" {
		l.set(keys.Zone, found(zone, "--datacenter"))
		l.set(keys.Region, found(region, "--datacenter"))
	}
	machine := f.MachineType
	l.set(keys.MachineType, Finding[string]{string(machine.Value), machine.Evidence, machine.Err})
	if machine.Err != nil {
		l.Values[keys.MachineType.Name] = string(catalog.UnknownType)
	}
	l.mark(keys.GPU, f.GPU)
	l.mark(keys.Virtualization, f.KVM)
	l.mark(keys.TPM, f.TPM)
	for name, label := range f.Site {
		l.mark(catalog.Key{Name: name, Values: []string{label.Value}}, label.Holds)
	}
	return l
}

func (f Facts) bareMetal() Finding[bool] {
	switch {
	case f.MachineType.Err != nil:
		return Finding[bool]{Err: errNoMachineType}
	case f.MachineType.Value != catalog.BareMetal:
		return found(false, "only bare metal gets this label")
	}
	return found(true, "%s", f.MachineType.Evidence)
}

// set leaves out an invalid value, for which the API server would refuse all labels.
func (l Labels) set(key catalog.Key, finding Finding[string]) {
	if finding.Err == nil {
		finding.Err = catalog.CheckValue(finding.Value)
	}
	if finding.Err != nil {
		l.Undecided[key.Name] = finding.Err
		l.Evidence[key.Name] = strings.TrimSuffix(fmt.Sprintf("not known: %v; %s", finding.Err, finding.Evidence), "; ")
		return
	}
	l.Values[key.Name] = finding.Value
	l.Evidence[key.Name] = finding.Evidence
}

// mark sets a label that has one value, and is otherwise absent.
func (l Labels) mark(key catalog.Key, finding Finding[bool]) {
	if finding.Value || finding.Err != nil {
		l.set(key, Finding[string]{key.Values[0], finding.Evidence, finding.Err})
	} else {
		l.Evidence[key.Name] = finding.Evidence
	}
}

// Warnings words the failed probes, in the order of their keys.
func (l Labels) Warnings() []string {
	warnings := []string{}
	for _, key := range slices.Sorted(maps.Keys(l.Undecided)) {
		warnings = append(warnings, fmt.Sprintf("cannot decide %s: %v", key, l.Undecided[key]))
	}
	return warnings
}

// KubeletFlag returns the value for the kubelet's --node-labels.
func (l Labels) KubeletFlag(keys *catalog.Catalog) string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(l.Values)) {
		if keys.KubeletMaySet(key) {
			pairs = append(pairs, key+"="+l.Values[key])
		}
	}
	return strings.Join(pairs, ",")
}
