package template

import (
	"slices"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/placement"
)

// requirementKeys hold requirements, which a slip in their spelling silently drops.
var requirementKeys = []string{"properties", "constraints"}

// misspelt warns of keys that are one slip from a known one which is not there.
func misspelt(fields []source.Field, known []string) diag.List {
	var warnings diag.List
	for _, field := range fields {
		if slices.Contains(known, field.Key) {
			continue
		}
		meant, near := suggest.Nearest(field.Key, slices.Values(known))
		// Custom properties are free, so only the smallest slips count.
		if !near || suggest.Distance(strings.ToLower(field.Key), strings.ToLower(meant)) > 1+len(meant)/10 {
			continue
		}
		there := slices.ContainsFunc(fields, func(other source.Field) bool { return other.Key == meant })
		switch lost := slices.Contains(requirementKeys, meant) && !slices.Contains(known, "default"); {
		case lost && (!there || !field.Value.IsScalar()):
			const format = "%q has no effect here, so what it asks for is lost; did you mean %q?"
			warnings.Add(warningf(LostRequirement, field.Pos, format, field.Key, meant).WithSlip(field.Key, meant))
		case !there:
			warnings.Add(warningf(MisspeltKey, field.Pos, "%q has no effect here; did you mean %q?", field.Key, meant))
		}
	}
	return warnings
}

var usualTypes = []string{
	"Cloud.Machine", "Cloud.Network", "Cloud.Volume", "Cloud.SecurityGroup", "Cloud.LoadBalancer",
	"Cloud.vSphere.Machine", "Cloud.vSphere.Network", "Cloud.vSphere.Disk", "Cloud.NSX.Network", "Cloud.NSX.LoadBalancer",
	"Cloud.AWS.EC2.Instance", "Cloud.AWS.Volume", "Cloud.Azure.Machine", "Cloud.Azure.Disk", "Cloud.GCP.Machine", "Cloud.GCP.Disk",
	"Cloud.Hetzner.Machine", "Cloud.K8S.Cluster", "Cloud.K8S.Namespace", "Cloud.Tanzu.Cluster", "Cloud.SV.Namespace",
	"Allocations.Compute", "Allocations.Network", "Allocations.Storage", "Allocations.SecurityGroup", "Allocations.CloudZone",
	"Allocations.Flavor", "Allocations.Image",
}

// checkType warns of a slip that would leave a resource out of placement, or untie it from its cloud.
func (p *parser) checkType(r *resource, n *source.Node) {
	if slices.Contains(usualTypes, string(r.Type)) {
		return
	}
	meant, near := suggest.Nearest(string(r.Type), slices.Values(usualTypes))
	if near && suggest.Distance(strings.ToLower(string(r.Type)), strings.ToLower(meant)) <= 1 {
		p.problems.Add(warningf(LostRequirement, n.Pos, "the type %q is not known; did you mean %q?", r.Type, meant).WithSlip(string(r.Type), meant))
	}
}

// checkNesting warns of constraints and properties that stand where nothing reads them.
func (p *parser) checkNesting(r *resource, n *source.Node) {
	if r.kind == placement.Other {
		return
	}
	read := []string{"constraints", "properties.constraints"}
	if r.kind == placement.Machine {
		read = append(read, "properties.storage.constraints", "properties.storage.disks.constraints")
	}
	const maxDepth = 5
	var walk func(n *source.Node, path string, depth int)
	walk = func(n *source.Node, path string, depth int) {
		for _, item := range n.Items {
			if item.Kind == source.Map {
				walk(item, path, depth)
			}
		}
		if strings.HasPrefix(path, "properties.storage.") {
			p.problems.Add(misspelt(n.Fields, []string{"constraints"})...)
		}
		for _, field := range n.Fields {
			switch inner := path + field.Key; {
			case slices.Contains(read, inner), inner == "properties.cloudConfig":
			case inner == "properties.properties" && field.Value.Kind == source.Map:
				p.problems.Add(warningf(LostRequirement, field.Pos, "nothing reads properties inside properties; move them up a level"))
			case inner == "properties.storage.profile.constraints" && r.kind == placement.Kubernetes:
				p.problems.Add(warningf(placement.NotChecked, field.Pos, "the storage constraints of %s were not checked: tagplane chooses only its zone", r.Name))
			case field.Key == "constraints" && holdsConstraint(field.Value):
				p.problems.Add(warningf(LostRequirement, field.Pos, "constraints take no part in placement here; %s", whereConstraintsGo(path)))
			case depth < maxDepth && field.Value != nil && (depth > 0 || field.Key == "properties" || field.Key == "metadata"):
				walk(field.Value, inner+".", depth+1)
			}
		}
	}
	walk(n, "", 0)
}

func holdsConstraint(n *source.Node) bool {
	return slices.ContainsFunc(n.Entries(), func(entry *source.Node) bool { return entry.Scalar() != "" || entry.Get("tag").Scalar() != "" })
}

func whereConstraintsGo(path string) string {
	switch path {
	case "properties.networks.":
		return "put them on the network resource"
	case "properties.attachedDisks.":
		return "put them on the volume"
	}
	return "put them directly under properties"
}
