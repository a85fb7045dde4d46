package service

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server/deploy"
	"github.com/tagplane/tagplane/internal/server/seal"
	"github.com/tagplane/tagplane/internal/server/store"
)

func TestAPreviewDoesNotWaitBehindChecks(t *testing.T) {
	db, dbErr := store.OpenFolder(t.Context(), t.TempDir(), Schemas()...)
	key, keyErr := seal.NewKey(strings.Repeat("test", 8))
	s, err := New(Config{Engine: deploy.Config{Store: db, Key: key}})
	if err := errors.Join(dbErr, keyErr, err); err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	for range maxSweeps {
		s.turns.sweeps <- struct{}{}
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if _, err := s.Preview(ctx, scheduler(), apitypes.Application{Inventory: apitypes.Inventory{Files: []apitypes.File{{Name: "a.yaml", Text: "org: acme"}}}}); err != nil {
		t.Error(err)
	}
}
