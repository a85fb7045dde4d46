package template

import (
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/internal/template/expr"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
)

// accountType reads the cloud that an allocation helper is kept to.
func (in *instanceState) accountType() inventory.AccountType {
	text := in.text("accountType")
	var clouds []string
	for _, cloud := range inventory.AccountType("").Choices() {
		if strings.EqualFold(text, string(cloud)) {
			return cloud
		}
		clouds = append(clouds, string(cloud))
	}
	if text != "" {
		in.e.report(errorf(BadValue, in.property("accountType").Pos(), "accountType cannot be %q%s", text, suggest.HintOrList(text, clouds)))
	}
	return ""
}

// helperReads is where a resource's properties may read allocation helpers.
type helperReads struct {
	// properties name a helper in some branch, which only evaluating settles.
	properties []string
	// indirect are the helpers that it reaches through a variable, whose one
	// value does not say who read it. They are indexes in Template.resources.
	indirect []int
}

func (t *Template) findHelperReads() {
	if !slices.ContainsFunc(t.resources, func(r *resource) bool { return r.kind.IsHelper() }) {
		return
	}
	for _, r := range t.resources {
		for i, property := range r.properties.trees {
			own := slices.Collect(property.scalars())
			for scalar, ref := range t.reachable([]*tree{property}) {
				target, found := t.indexOf[ref.Name()]
				switch {
				case ref.Root != expr.RootResource, ref.Name() != "" && (!found || !t.resources[target].kind.IsHelper()):
				case slices.Contains(own, scalar):
					r.helperReads.properties = append(r.helperReads.properties, r.properties.names[i])
				case found:
					r.helperReads.indirect = append(r.helperReads.indirect, target)
				}
			}
		}
	}
}

// helpers returns the allocation helpers that the instance reads, sorted.
func (in *instanceState) helpers() []placement.ID {
	for _, name := range in.of.helperReads.properties {
		in.e.reached = in.e.reached.Union(in.property(name).Marks())
	}
	ids := slices.Concat(in.helpersRead, in.of.helpersRead)
	for _, i := range in.of.helperReads.indirect {
		for j := range in.e.resources[i].instances {
			ids = append(ids, in.e.resources[i].instances[j].id)
		}
	}
	slices.SortFunc(ids, placement.ID.Compare)
	return slices.DeleteFunc(slices.Compact(ids), func(id placement.ID) bool { return id.Name == in.id.Name })
}

// helperLog returns the list in which a scalar's reads of helpers are noted, or nil.
func helperLog(t *tree, self *instanceState) *[]placement.ID {
	switch {
	case self == nil:
		return nil
	case t.varies:
		return &self.helpersRead
	}
	return &self.of.helpersRead
}
