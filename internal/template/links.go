package template

import (
	"github.com/tagplane/tagplane/internal/template/expr"
	"github.com/tagplane/tagplane/placement"
)

// eachNeeded visits the entries of a list whose shape placement needs. An entry
// is a link, or is known at least in outline.
func (in *instanceState) eachNeeded(v expr.Value, what string, visit func(expr.Value)) {
	e := in.e
	eachEntry(v, func(entry expr.Value) bool {
		if entry.Link() != nil {
			e.reached = e.reached.Union(entry.OwnMarks())
			visit(entry)
		} else if in.needShape(entry, "the "+what) && !isBlank(entry) {
			visit(entry)
		}
		return e.within(e.engine.Spend(2), in.of.Pos)
	})
}

// links returns the instances of one kind that v stands for. Links to other kinds connect nothing.
func (in *instanceState) links(v expr.Value, what string, kind placement.Kind) []placement.ID {
	var ids []placement.ID
	in.eachNeeded(v, what, func(entry expr.Value) {
		link := entry.Link()
		if link == nil {
			const format = "%s in the %s of %s is not a resource of this template, so placement does not check it; a link is written ${resource.NAME.id}"
			in.e.report(warningf(Ignored, entry.Pos(), format, entry.Describe(), what, in.id.Name))
			return
		}
		if target := &in.e.resources[in.e.template.indexOf[link.Resource]]; target.kind == kind || kind == placement.Network && target.kind == placement.NetworkHelper {
			ids = append(ids, target.instances[link.Index].id)
		}
	})
	return ids
}

func (in *instanceState) readInterface(entry expr.Value, out *Instance) {
	nic := Interface{Pos: entry.Pos()}
	target := entry
	if entry.Kind() == expr.KindMap && entry.Link() == nil {
		if target = entry.Get("network"); isBlank(target) {
			target = entry.Get("name").With(target.Marks())
		}
		nic.SecurityGroups = in.links(entry.Get("securityGroups"), "securityGroups", placement.SecurityGroup)
		nic.Tags = in.tags(entry.Get("tags"))
		in.readAddress(entry, &nic)
	}
	networks := in.links(target, "networks", placement.Network)
	if len(networks) > 0 {
		nic.Network = networks[0]
		out.Networks = append(out.Networks, networks[0])
		out.Links = append(out.Links, networks[1:]...)
	}
	if len(networks) > 0 && nic.Address.IsValid() {
		out.Addresses = append(out.Addresses, placement.StaticAddress{Network: nic.Network, Addr: nic.Address, Pos: nic.Pos})
	}
	if len(networks) > 1 {
		const format = "this interface of %s names %d networks, and takes its address from the first; choose one, as in resource.%s[0].id"
		in.e.report(warningf(Ignored, target.Pos(), format, in.id.Name, len(networks), networks[0].Name))
	}
	out.Interfaces = append(out.Interfaces, nic)
	out.Links = append(out.Links, nic.SecurityGroups...)
}
