package apitypes

import (
	"github.com/tagplane/tagplane/internal/check/drain"
	"github.com/tagplane/tagplane/internal/check/margin"
)

// DrainRequest asks where the machines of some computes would go.
type DrainRequest struct {
	drain.Selection
	margin.Margins
	Projects     []string `json:"projects,omitempty" doc:"Whose machines to plan for. Left out for all that the caller sees."`
	Templates    []File   `json:"templates,omitempty" doc:"Beside the stored ones. A machine with unknown constraints keeps the tags that they ask for."`
	Expectations *File    `json:"expectations,omitempty" doc:"Claims that the machines keep too."`
}

// FitRequest asks how many more of a request would be placed.
type FitRequest struct {
	Request
	margin.Margins
}
