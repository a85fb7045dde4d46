package impact

import (
	"github.com/tagplane/tagplane/internal/report"
	"github.com/tagplane/tagplane/placement"
)

type fallbacks struct{}

func (p *projectComparison) fallbacksOf(int) *fallbacks { return &fallbacks{} }

func (f *fallbacks) changes(Change) []Change { return nil }

func (p *projectComparison) isTied(int, placement.ID, report.Place, report.Place) bool { return false }
