// Package scaffold makes up an inventory on which some templates place.
//
// It evaluates the templates with every choice that their inputs offer, invents
// objects for what they ask for, and proves the result by reading its own text
// back and placing every one of those requests on it.
package scaffold

import (
	"fmt"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/inventory"
)

const (
	orgName     = "example"
	projectName = template.DefaultProject
)

// Result is a starter inventory, and what its reader should know.
type Result struct {
	// YAML is the inventory, under a comment that says how it came about.
	YAML []byte
	// Requests is the number of different requests that were tried, and Placed how many of them place.
	Requests, Placed int
	// Unplaced names the templates that no choice of inputs lets place.
	Unplaced []string
	// Notes say what was invented besides the objects. They are in the comment too.
	Notes    []string
	Warnings diag.List
}

// Build makes the inventory. Each given input goes to the templates that declare
// it. The error is about the templates or the inputs.
func Build(templates []*template.Template, options template.Options) (*Result, error) {
	options.Env.Org = orgName
	options.Env.Project = projectName
	s, err := newAnalysis(templates, options)
	if err != nil {
		return nil, err
	}
	if err := s.run(); err != nil {
		return nil, err
	}
	p, err := newPlan(s.requests, len(s.limited) > 0)
	if err != nil {
		return nil, err
	}
	result := &Result{Requests: len(s.requests), Warnings: s.warnings}
	text, err := p.prove(s.propertyGroups(), result)
	if err != nil {
		return nil, err
	}
	result.Notes = s.notes()
	result.Warnings = result.Warnings.Sorted()
	result.YAML = append([]byte(header(templates, result)), text...)
	return result, nil
}

func header(templates []*template.Template, result *Result) string {
	files := make([]string, len(templates))
	for i, t := range templates {
		files[i] = t.File
	}
	proof := fmt.Sprintf("The inputs lead to %s, and %s of them placed on it.", words.Count(result.Requests, "different request"), words.Number(result.Placed))
	if result.Placed == result.Requests {
		proof = fmt.Sprintf("The inputs lead to %s; each was placed on it.", words.Count(result.Requests, "different request"))
	}
	paragraphs := append([]string{
		"This inventory is made up, by tagplane init, for " + words.Some(files, 8) + ". It shows what the templates need, not what a site has. " + proof,
	}, result.Notes...)
	var comment strings.Builder
	for i, paragraph := range paragraphs {
		if i > 0 {
			comment.WriteString("#\n")
		}
		line := "#"
		// Fields also takes out line breaks, so that no name can end the comment.
		for word := range strings.FieldsSeq(printable(paragraph)) {
			if len(line)+len(word) >= 80 && line != "#" {
				comment.WriteString(line + "\n")
				line = "#"
			}
			line += " " + word
		}
		comment.WriteString(line + "\n")
	}
	return comment.String()
}

func meta(name string) inventory.Meta { return inventory.Meta{Name: name} }
