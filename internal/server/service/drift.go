package service

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/server/auth"
	"github.com/tagplane/tagplane/internal/server/deployment"
)

const (
	maxDriftTime = time.Minute
	driftWorkers = 4
)

// TagDrift asks the clouds for the tags of some of a deployment's resources, and returns
// how each differs, by name. One that does not exist, or that has tags waiting, has no entry.
func (s *Service) TagDrift(ctx context.Context, who auth.Principal, id string, names []string) (map[string]*deployment.Drift, error) {
	d, err := s.Show(ctx, who, id)
	if err != nil {
		return nil, err
	}
	world, err := s.engine.Current(ctx)
	if err != nil {
		return nil, err
	}
	drifts := map[string]*deployment.Drift{}
	byAccount := map[string][]*deployment.Resource{}
	for i := range d.Resources {
		if r := &d.Resources[i]; slices.Contains(names, r.Name) && r.Exists() && r.Unwritten == nil && r.Handle.CloudID != "" {
			drifts[r.Name] = &deployment.Drift{}
			byAccount[r.Handle.Region.Account()] = append(byAccount[r.Handle.Region.Account()], r)
		}
	}
	limited, cancel := context.WithTimeout(ctx, maxDriftTime)
	defer cancel()
	for name, resources := range byAccount {
		account := world.Inventory().Account(name)
		var cloud provider.Provider
		if err = provider.Setupf("the inventory has no account %q", name); account != nil {
			cloud, err = s.open(limited, *account, s.config.Engine.Env)
		}
		if err != nil {
			for _, r := range resources {
				drifts[r.Name].Unread = unreadReason(who, err)
			}
			continue
		}
		var reading errgroup.Group
		reading.SetLimit(driftWorkers)
		for _, r := range resources {
			reading.Go(func() error {
				switch live, err := cloud.Read(limited, r.Handle.ResourceID(account.Type, r.IsMachine())); {
				case errors.Is(err, provider.ErrGone):
					drifts[r.Name].Gone = true
				case err != nil:
					drifts[r.Name].Unread = unreadReason(who, err)
				default:
					drifts[r.Name].Changes = r.Tags.Against(account.Type, live.Tags)
				}
				return nil
			})
		}
		_ = reading.Wait() // each failure is in its entry
		_ = cloud.Close()  // nothing was written
	}
	return drifts, ctx.Err()
}

// unreadReason tells only an administrator how an account is reached.
func unreadReason(who auth.Principal, err error) string {
	if who.IsAdmin() {
		return err.Error()
	}
	return "its cloud could not be read; an administrator is shown why"
}
