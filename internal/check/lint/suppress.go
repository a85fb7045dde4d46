package lint

import (
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/internal/source/directive"
)

// switches are the rules that are off: everywhere, or where a comment says so.
type switches struct {
	everywhere []RuleID
	byFile     map[string][]directive.Directive
}

// add takes one file's directives, and reports those that have no effect.
func (s *switches) add(directives []directive.Directive, problems diag.List) []Finding {
	var findings []Finding
	for _, problem := range problems {
		findings = append(findings, newFinding(BadDirective, problem.Pos, "%s", problem.Message))
	}
	for _, d := range directives {
		if d.Verb == directive.Projects {
			continue
		}
		s.byFile[d.Pos.File] = append(s.byFile[d.Pos.File], d)
		for _, name := range d.Names {
			if known := RuleNames(); !slices.Contains(known, name) {
				findings = append(findings, newFinding(BadDirective, d.Pos, "there is no rule %q%s", name, suggest.Hint(name, known)).about(Subject{Fact: name}))
			}
		}
	}
	return findings
}

func (s *switches) isOff(f Finding) bool {
	return slices.Contains(s.everywhere, f.Rule) || slices.ContainsFunc(s.byFile[f.File], func(d directive.Directive) bool {
		reaches := d.Verb == directive.DisableFile || f.Line > 0 && d.Line <= f.Line && f.Line <= d.LastLine
		return reaches && slices.Contains(d.Names, string(f.Rule))
	})
}
