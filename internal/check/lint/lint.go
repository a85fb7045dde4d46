// Package lint finds what can never be placed, and what is wrong with the tags
// of templates and of an inventory. It is pure: it reads no file and no clock.
package lint

import (
	"context"
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/check/tagusage"
	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/source/directive"
	"github.com/tagplane/tagplane/inventory"
)

// Options say what to check.
type Options struct {
	choices.Options
	// Snapshot is what is in use now. Without a site, it is what the inventory itself says.
	Snapshot engine.Snapshot
	// InventoryFiles are searched for comments that switch rules off, and for the
	// keys that problems are under.
	InventoryFiles []source.File
	// Disable switches rules off everywhere.
	Disable []RuleID
}

// Report is the result of a run.
type Report struct {
	// Findings are in the order of their places.
	Findings []Finding `json:"findings"`
	Summary  Summary   `json:"summary"`
	// Grid has a row for each file, in the order that they were given.
	Grid []Row `json:"grid"`
}

// Summary counts what was done and found.
type Summary struct {
	Templates int `json:"templates"`
	Projects  int `json:"projects"`
	// Placements is the number of combinations, summed over the projects.
	Placements int `json:"placements"`
	Errors     int `json:"errors"`
	Warnings   int `json:"warnings"`
	// Suppressed findings were switched off; Baselined ones were known.
	Suppressed int `json:"suppressed"`
	Baselined  int `json:"baselined"`
	// StaleBaseline counts the baseline's entries that nothing matched.
	StaleBaseline int `json:"staleBaseline"`
}

// Row is one template in each project that it was tried in. A broken file has no cells.
type Row struct {
	File  string `json:"file"`
	Cells []Cell `json:"cells"`
}

// Status sums up a cell.
type Status string

// The statuses.
const (
	Placed Status = "placed" // every combination
	Partly Status = "partly" // nothing failed, but not everything could be checked
	Failed Status = "failed" // at least one combination
)

// Cell is one template in one project. Switching a rule off does not change it.
type Cell struct {
	Project string `json:"project"`
	Status  Status `json:"status"`
	Tried   int    `json:"tried"`
	Failed  int    `json:"failed"`
	// Inputs reproduce the first failure, and Message says why it fails.
	Inputs  choices.Inputs `json:"inputs,omitzero"`
	Message string         `json:"message,omitempty"`
}

// Run checks templates and an inventory. Either may be left out. It fails only
// if ctx ends, or the options name a project that does not exist.
func Run(ctx context.Context, inv *inventory.Inventory, files []*choices.File, options Options) (*Report, error) {
	if err := options.CheckProjects(inv); err != nil {
		return nil, err
	}
	if inv != nil && options.Snapshot.Site == nil && len(files) > 0 {
		options.Snapshot = engine.NewSite(inv).Snapshot()
	}
	r := &run{inv: inv, site: choices.SiteOf(inv), options: options, keys: keyFinder{}, places: engine.PlaceCache{CloudsOnly: true}}
	for _, f := range files {
		r.keys.add(f.File)
	}
	for _, file := range options.InventoryFiles {
		r.keys.add(file)
	}
	results, err := choices.Each(ctx, files, options.Progress, r.checkFile)
	if err != nil {
		return nil, err
	}
	report := &Report{Grid: make([]Row, len(files)), Summary: Summary{Templates: len(files)}}
	var findings []Finding
	var uses [][]tagusage.Use
	projects := map[string]bool{}
	for i, result := range results {
		findings = append(findings, result.findings...)
		uses = append(uses, result.uses)
		report.Grid[i] = Row{files[i].Name, append([]Cell{}, result.cells...)}
		for _, cell := range result.cells {
			projects[cell.Project] = true
			report.Summary.Placements += cell.Tried
		}
	}
	report.Summary.Projects = len(projects)
	findings = append(findings, r.checkEstate(tagusage.NewCatalog(inv, uses...), len(files) > 0, projects)...)
	findings, report.Summary.Suppressed = r.suppress(findings, files)
	sortFindings(findings)
	report.setFindings(findings)
	return report, nil
}

// run is what the checks of all files share.
type run struct {
	inv     *inventory.Inventory // or nil
	site    choices.Site
	options Options
	keys    keyFinder
	places  engine.PlaceCache
}

// checkEstate runs the rules that look at more than one template.
func (r *run) checkEstate(catalog tagusage.Catalog, hasTemplates bool, projects map[string]bool) []Finding {
	if r.inv == nil {
		return nearDuplicates(nil, catalog)
	}
	findings := slices.Concat(
		emptyZones(r.inv), unusedZones(r.inv), missingMappings(r.inv), inventoryContradictions(r.inv),
		checkHooks(r.inv, projects), notInAria(r.inv),
		nearDuplicates(r.inv.Taxonomy, catalog), checkTaxonomy(r.inv, catalog),
	)
	for _, problem := range r.inv.Warnings {
		findings = append(findings, r.fromProblem(problem))
	}
	if hasTemplates {
		findings = append(findings, unusedTags(catalog)...)
	}
	return findings
}

func (r *run) suppress(findings []Finding, files []*choices.File) (kept []Finding, dropped int) {
	off := switches{everywhere: r.options.Disable, byFile: map[string][]directive.Directive{}}
	for _, f := range files {
		findings = append(findings, off.add(f.Directives, f.DirectiveProblems)...)
	}
	for _, file := range r.options.InventoryFiles {
		findings = append(findings, off.add(directive.Read(file))...)
	}
	all := len(findings)
	kept = slices.DeleteFunc(findings, off.isOff)
	return kept, all - len(kept)
}

func (r *Report) setFindings(findings []Finding) {
	r.Findings = append([]Finding{}, findings...)
	r.Summary.Errors = 0
	for _, f := range findings {
		if f.Severity == diag.Error {
			r.Summary.Errors++
		}
	}
	r.Summary.Warnings = len(findings) - r.Summary.Errors
}
