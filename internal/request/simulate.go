package request

import (
	"context"

	"github.com/tagplane/tagplane/placement"
)

// Simulate runs every stage that precedes provisioning, and changes nothing.
func (s *Site) Simulate(_ context.Context, usage *placement.Usage, req Request) (*Outcome, error) {
	evaluated, err := s.Evaluate(req)
	if err != nil {
		return nil, err
	}
	return evaluated.Explain(usage)
}
