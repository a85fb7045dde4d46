package apitypes

import "time"

// CheckRequest asks for the proof of expectations on the server's inventory and deployments.
type CheckRequest struct {
	Sweep
	Expectations       *File `json:"expectations,omitempty"`
	StoredExpectations bool  `json:"storedExpectations,omitempty" doc:"Also check the stored expectations. Only administrators may."`
}

// Expectations is a stored file of expectations.
type Expectations struct {
	Name      string    `json:"name" doc:"Results have it as their file."`
	UpdatedBy string    `json:"updatedBy"`
	UpdatedAt time.Time `json:"updatedAt"`
	Text      string    `json:"text,omitempty" doc:"Left out in lists."`
}
