package engine

import (
	"context"

	"github.com/tagplane/tagplane/placement"
)

// Simulate runs every stage that precedes provisioning, and changes nothing.
func (s *Site) Simulate(ctx context.Context, usage *placement.Usage, req Request) (*Outcome, error) {
	evaluated, err := s.Evaluate(req)
	if err != nil {
		return nil, err
	}
	outcome, err := evaluated.Explain(usage)
	if err != nil || !outcome.Result.Placed {
		return outcome, err
	}
	hooked, err := evaluated.RunHooks(ctx, nil)
	if err != nil {
		return nil, err
	}
	outcome.Tag(hooked, nil)
	return outcome, nil
}
