package service

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tagplane/tagplane/internal/server/auth"
	"github.com/tagplane/tagplane/internal/server/provisioning"
)

// scheduler is whom the audit log names for scheduled work.
func scheduler() auth.Principal {
	return auth.Principal{Name: "schedule", Subject: "schedule", Grants: auth.Grants{{Role: auth.Admin}}}
}

func (s *Service) schedule() []provisioning.Periodic {
	jobs := []provisioning.Periodic{{Name: "prune", Every: time.Hour, Run: s.prune}}
	if len(s.config.Imports) > 0 && s.config.ImportEvery > 0 {
		jobs = append(jobs, provisioning.Periodic{Name: "import", Every: s.config.ImportEvery, Run: s.importAll})
	}
	if s.config.ReconcileEvery > 0 {
		jobs = append(jobs, provisioning.Periodic{Name: "reconcile", Every: s.config.ReconcileEvery, Run: s.enforceAll})
	}
	return jobs
}

func (s *Service) importAll(ctx context.Context) error {
	var errs []error
	for _, account := range s.config.Imports {
		if _, err := s.Import(ctx, scheduler(), account); err != nil {
			errs = append(errs, fmt.Errorf("importing %s: %w", account, err))
		}
	}
	return errors.Join(errs...)
}
