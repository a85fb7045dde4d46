package lint

import "github.com/tagplane/tagplane/internal/base/words"

// Headline sums up the report in one sentence.
func (r *Report) Headline() string {
	s := r.Summary
	text := words.Count(s.Errors, "error") + " and " + words.Count(s.Warnings, "warning")
	if len(r.Findings) == 0 {
		text = "No findings"
	}
	if s.Templates > 0 {
		text += " in " + words.Count(s.Templates, "template")
	}
	if s.Placements > 0 {
		text += ", after " + words.Count(s.Placements, "placement") + " in " + words.Count(s.Projects, "project")
	}
	if s.Baselined > 0 {
		text += "; " + words.Number(s.Baselined) + " in the baseline"
	}
	if s.Suppressed > 0 {
		text += "; " + words.Number(s.Suppressed) + " switched off"
	}
	return text + "."
}
