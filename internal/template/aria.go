package template

import (
	"slices"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// AriaSchema returns what Aria's schema of resources forbids in an evaluation, though tagplane can place it.
func (t *Template) AriaSchema(evaluation *Evaluation) (warnings diag.List) {
	for i := range evaluation.Instances {
		in := &evaluation.Instances[i]
		r := t.resources[t.indexOf[in.ID.Name]]
		warn := func(pos diag.Pos, format string) { warnings.Add(warningf(AriaSchema, pos, format, r.Name)) }
		lacks := func(names ...string) bool {
			return !slices.ContainsFunc(names, func(name string) bool { return r.properties.get(name) != nil })
		}
		switch first := in.ID.Index == 0; {
		case in.ID.Index == 1 && r.kind != placement.Machine && r.kind != placement.Volume && r.kind != placement.Other:
			warn(*r.properties.get("count").pos, "Aria allows no count over 1 on %s; write a resource for each")
		case first && r.kind == placement.Volume && lacks("capacityGb"):
			warn(r.Pos, "Aria needs a capacityGb on %s")
		case first && r.kind == placement.Machine && lacks("image", "imageRef", "cloneStrategy", "snapshotName"):
			warn(r.Pos, "Aria needs an image or an imageRef on %s")
		}
		for _, nic := range in.Interfaces {
			if in.ID.Index == 0 && len(nic.SecurityGroups) > 1 && strings.HasPrefix(string(in.Type), "Cloud.Azure.") {
				warn(nic.Pos, "Aria allows one security group on an Azure interface, and %s has more")
			}
		}
	}
	return warnings
}

// NotInAria names a constraint's form if it is tagplane's own, or returns "".
func NotInAria(c *tag.Constraint) string {
	switch {
	case c.Form == tag.AnyOf:
		return "anyOf"
	case c.Form == tag.Exists:
		return "exists"
	case c.Form == tag.Apart:
		return "apart"
	case c.Weight > 1:
		return "weight"
	}
	return ""
}
