package apitypes

import (
	"encoding/json"
	"time"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/check/tagusage"
	"github.com/tagplane/tagplane/inventory"
)

// Template is a stored template.
type Template struct {
	Path      string    `json:"path" doc:"PROJECT/NAME, or NAME for a shared template. Requests and findings use it."`
	Name      string    `json:"name"`
	Project   string    `json:"project,omitempty" doc:"Left out for a shared template."`
	UpdatedBy string    `json:"updatedBy"`
	UpdatedAt time.Time `json:"updatedAt"`
	Text      string    `json:"text,omitempty" doc:"Left out in lists."`
}

// TemplatePath returns a stored template's path.
func TemplatePath(project, name string) string {
	if project == "" {
		return name
	}
	return project + "/" + name
}

// Text is the content of a template to store.
type Text struct {
	Text string `json:"text"`
}

// Sweep chooses templates, and the projects and inputs to try them with.
type Sweep struct {
	Templates       []File          `json:"templates,omitempty"`
	Stored          bool            `json:"stored,omitempty" doc:"Also try the stored templates that the caller sees."`
	Projects        []string        `json:"projects,omitempty" doc:"Left out for all that the caller sees."`
	Inputs          json.RawMessage `json:"inputs,omitempty" doc:"An object of inputs to hold at one value, or a string that holds one in YAML."`
	MaxCombinations int             `json:"maxCombinations,omitempty"`
}

// LintRequest asks for the findings on templates and the server's inventory.
type LintRequest struct {
	Sweep
	Disable []string `json:"disable,omitempty" doc:"Rules to switch off."`
}

// ImpactRequest asks what a change to the server's inventory would do.
type ImpactRequest struct {
	Sweep
	To         *Inventory `json:"to,omitempty" doc:"The inventory afterwards. Only administrators may give one."`
	RemoveTags []string   `json:"removeTags,omitempty"`
	RenameTags []Rename   `json:"renameTags,omitempty"`
}

// Rename is a tag's or a key's old and new spelling.
type Rename struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// TagUsage says who offers and who asks for each tag.
type TagUsage struct {
	Tags     tagusage.Catalog   `json:"tags"`
	Taxonomy []inventory.TagKey `json:"taxonomy,omitempty"`
	// Warnings name the templates that could not be read.
	Warnings diag.List `json:"warnings,omitempty"`
}
