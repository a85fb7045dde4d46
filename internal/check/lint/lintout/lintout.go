// Package lintout writes lint's findings in the formats of other tools.
package lintout

import (
	"strings"

	"github.com/tagplane/tagplane/internal/check/ciout"
	"github.com/tagplane/tagplane/internal/check/lint"
)

// GitHub returns one workflow command a finding.
func GitHub(report *lint.Report) string { return ciout.GitHub(annotations(report)) }

// SARIF converts a report for code-scanning services.
func SARIF(report *lint.Report) ciout.SARIFLog[lint.RuleID] {
	var rules []ciout.Rule[lint.RuleID]
	for _, rule := range lint.Rules() {
		rules = append(rules, ciout.Rule[lint.RuleID]{ID: rule.ID, Severity: rule.Severity, Summary: rule.Summary})
	}
	return ciout.SARIF(rules, annotations(report))
}

func annotations(report *lint.Report) (list []ciout.Annotation[lint.RuleID]) {
	for _, f := range report.Findings {
		list = append(list, ciout.Annotation[lint.RuleID]{
			Pos: f.Pos, Rule: f.Rule, Severity: f.Severity, Identity: f.Identity(), Projects: f.Projects, Inputs: f.Inputs,
			Message: strings.Join(append([]string{f.Message}, f.Notes...), "\n"),
		})
	}
	return list
}
