package audit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/internal/node/capi"
	"github.com/tagplane/tagplane/internal/node/catalog"
	"github.com/tagplane/tagplane/internal/source"
)

// entry is a label or an annotation of an object, or of its template.
type entry struct {
	source.Field
	field catalog.Field
}

func (a *auditor) entries() []entry {
	var entries []entry
	for _, metadata := range []*source.Node{a.object.At("metadata"), a.object.At("spec", "template", "metadata")} {
		for _, field := range []catalog.Field{catalog.Label, catalog.Annotation} {
			if values := metadata.Get(string(field) + "s"); values != nil {
				for _, value := range values.Fields {
					entries = append(entries, entry{value, field})
				}
			}
		}
	}
	return entries
}

func (a *auditor) checkKeys() {
	for _, e := range a.entries() {
		key, known := a.Keys.Lookup(e.Key)
		switch value := e.Value.Scalar(); {
		case !known:
			a.checkSpelling(e.Key)
		case key.Standard && a.object.Kind != catalog.Node:
			// Volumes, Pods and Machines carry these by right.
		case !a.belongs(key):
			a.errorf(WrongObject, key.Name, "%s has no effect on a %s; it belongs on %s", key.Name, a.object.Kind, key.On)
		case e.field != key.Field:
			a.errorf(WrongField, key.Name, "%s is among the %ss, but is read from the %ss", key.Name, e.field, key.Field)
		case key.Name == a.Keys.RootServer.Name && value == "false":
			// Hetzner's cloud controller says this of cloud servers.
		case !key.Allows(value):
			a.errorf(BadValue, key.Name, "%s is %q; %s", key.Name, value, allowed(key))
		}
	}
}

func (a *auditor) belongs(key catalog.Key) bool {
	// The provider also honours the marker for a whole Cluster, and templates pass it on.
	if key.Name == a.Keys.ConstantHostname.Name &&
		slices.Contains([]catalog.Kind{catalog.Cluster, catalog.BareMetalTemplate}, a.object.Kind) {
		return true
	}
	return slices.Contains(key.Kinds, a.object.Kind)
}

func allowed(key catalog.Key) string {
	if len(key.Values) == 1 {
		return fmt.Sprintf("it must be %q, or absent", key.Values[0])
	}
	return "it must be one of " + strings.Join(key.Values, ", ")
}

// checkSpelling allows only a slip or two, since others use these domains for keys of their own.
func (a *auditor) checkSpelling(name string) {
	for _, key := range a.Keys.Keys() {
		if !key.Standard && max(len(name)-len(key.Name), len(key.Name)-len(name)) <= 1 &&
			suggest.Distance(strings.ToLower(name), key.Name) <= 1 {
			a.warnf(MisspeltKey, name, "%s is not in the catalogue; did you mean %s?", name, key.Name)
			return
		}
	}
}

func (a *auditor) checkDeployment() {
	marker := a.Keys.ConstantHostname
	inTemplate := capi.TemplateMarked(a.object, marker)
	if a.object.Annotations[marker.Name] != catalog.True && !inTemplate {
		return
	}
	if !inTemplate {
		a.warnf(HostnamesNotKept, marker.Name, "spec.template.metadata lacks %s, so new Machines will too; "+
			"run tagplane nodes keep-hostnames", marker.Name)
	}
	if problem := capi.SurgeProblem(a.object); problem != "" {
		a.warnf(HostnamesNotKept, marker.Name, "%s", problem)
	}
}
