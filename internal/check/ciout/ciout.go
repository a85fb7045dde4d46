// Package ciout writes findings in the formats that CI services show beside a line.
package ciout

import (
	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/check/choices"
)

// Rule is a kind of finding. Its ID needs no escaping.
type Rule[ID ~string] struct {
	ID       ID
	Severity diag.Severity
	Summary  string
}

// Annotation is one finding.
type Annotation[ID ~string] struct {
	diag.Pos
	Rule     ID
	Severity diag.Severity
	Message  string
	// Identity, with the file, is the same from run to run while the finding lasts.
	Identity string
	Projects []string
	Inputs   choices.Inputs
}
