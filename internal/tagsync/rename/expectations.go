package rename

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/source"
)

// expectationsFile renames what expectations claim and ask for, and the inputs by
// which they choose. Their for.tags are metadata tags, and stay.
func (e *editor) expectationsFile(templates []*draft) {
	for _, document := range e.documents {
		for _, expectation := range document.Get("expectations").Entries() {
			selector := expectation.Get("for")
			always := expectation.Get("always")
			for _, list := range []*source.Node{selector.Get("asks"), always.Get("compute"), always.Get("storage"), always.Get("network")} {
				e.constraints(list)
			}
			if by := expectation.Get("apart").Get("by"); by.IsScalar() {
				e.read(phrase{e.whole(scalarOf(by))}, asKey, by.Pos)
			}
			chosen := slices.DeleteFunc(slices.Clone(templates), func(d *draft) bool { return d.template == nil || !chooses(selector, d.Name) })
			if inputs := selector.Get("inputs"); inputs != nil {
				for _, input := range inputs.Fields {
					e.chosenInput(input, chosen)
				}
			}
		}
	}
	e.withholdShared()
}

func chooses(selector *source.Node, template string) bool {
	patterns := selector.Get("templates").Entries()
	return len(patterns) == 0 || slices.ContainsFunc(patterns, func(pattern *source.Node) bool {
		matches, _ := path.Match(path.Base(pattern.Scalar()), filepath.Base(template)) // check reports a bad pattern
		return matches
	})
}

// chosenInput follows each template that has the input. If they differ, it is withheld as shared.
func (e *editor) chosenInput(input source.Field, templates []*draft) {
	name, _, _ := strings.Cut(input.Key, ".")
	valueOf(input.Value, input.Key, func(n *source.Node, path string) *value {
		p := e.whole(scalarOf(n))
		for _, d := range templates {
			switch renamed := d.template.respelling.text(path, n.Text); {
			case !d.template.names.Inputs[name]:
			case renamed == n.Text:
				e.needOf(p.span).kept = true
			default:
				e.want(p, renamed)
			}
		}
		return nil
	})
}
