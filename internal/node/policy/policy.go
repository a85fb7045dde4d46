// Package policy writes the admission policy that confines the agents' token.
package policy

import (
	_ "embed"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/node/catalog"
)

// The template is filled in by plain replacement: text/template would make the
// linker keep every method of every type, and so grow the agent by megabytes.
//
//go:embed policy.yaml.tmpl
var template string

// Generate returns the manifests that allow an agent the keys and conditions of
// its catalogue, but for the domains that are switched off.
func Generate(keys *catalog.Catalog, off []catalog.Domain) string {
	var labels, topology, annotations, conditions []string
	for _, key := range keys.AgentKeys(catalog.Label) {
		if key.Yields() {
			topology = append(topology, key.Name)
		} else {
			labels = append(labels, key.Name)
		}
	}
	for _, domain := range keys.Domains() {
		if !slices.Contains(off, domain) {
			annotations = append(annotations, keys.Health[domain].Name)
			conditions = append(conditions, keys.Health[domain].Condition)
		}
	}
	return strings.NewReplacer(
		"$LABELS", celList(labels), "$TOPOLOGY", celList(topology), "$ANNOTATIONS", celList(annotations), "$CONDITIONS", celList(conditions),
	).Replace(template)
}

// celList needs no escapes, since no valid key or condition has a quote.
func celList(names []string) string {
	if len(names) == 0 {
		return "['']" // nothing has this name, and CEL can tell the list's type
	}
	return "['" + strings.Join(names, "',\n         '") + "']"
}
