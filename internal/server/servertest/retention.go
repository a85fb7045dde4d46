package servertest

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server"
	"github.com/tagplane/tagplane/internal/server/deploy/deploytest"
	"github.com/tagplane/tagplane/internal/server/service"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile/livetags"
	"github.com/tagplane/tagplane/internal/testkit/process"
)

// PruneHistory restarts a server on one database with each kind of retention.
func PruneHistory(t *testing.T, config server.Config) {
	clock := new(deploytest.Clock)
	config.Control.Engine.Now = clock.Now
	config.Control.Engine.Open = NewCloud().Open
	s := Start(t, config)
	s.Apply(Estate)
	for _, name := range []string{"old", "recent"} {
		clock.Advance(100 * deploytest.Day)
		order := apitypes.Order{Request: apitypes.Request{Template: deploytest.Machine, Project: "web", Deployment: name}, ReserveOnly: true}
		made, err := s.Admin.Deploy(t.Context(), order)
		s.Must(err)
		_, err = s.Admin.Delete(t.Context(), made.Deployment.ID, false)
		s.Must(err)
		s.runRules(strings.Replace(Rules, "42", name, 1))
	}
	for _, step := range []struct {
		keep service.Retention
		want string
	}{
		{service.Retention{RunDays: 99}, "runs [2], deleted [old recent], created [recent old], pruned [tag runs]"},
		{service.Retention{DeletedDays: 99}, "runs [2], deleted [recent], created [recent old], pruned [deleted deployments tag runs]"},
		{service.Retention{AuditDays: 99}, "runs [2], deleted [recent], created [recent], pruned [audit entries deleted deployments tag runs]"},
	} {
		s.Stop()
		clock.Advance(time.Hour)
		config.Control.Keep = step.keep
		s = Start(t, config)
		process.Await(t, step.want, func() error {
			if got := s.history(); got != step.want {
				return errors.New(got)
			}
			return nil
		})
	}
}

func (s *Server) runRules(text string) {
	ctx := s.tb.Context()
	tagging := s.Admin.Tagging()
	planned, err := tagging.Plan(ctx, livetags.Request{File: source.File{Name: "rules.yaml", Text: []byte(text)}})
	s.Must(err)
	_, err = tagging.Apply(ctx, planned.Plan, reconcile.Options{MaxRemovals: reconcile.DefaultMaxRemovals})
	s.Must(err)
}

func (s *Server) history() string {
	column := func(list, field string) (values []string) {
		var page apitypes.Page[map[string]json.RawMessage]
		s.Must(json.Unmarshal([]byte(s.Do(AdminToken, "GET /v1/"+list, "").Body), &page))
		for _, item := range page.Items {
			values = append(values, strings.Trim(string(item[field]), `"`))
		}
		return values
	}
	return fmt.Sprintf("runs %v, deleted %v, created %v, pruned %v", column("tags/runs", "id"), column("deployments?status=deleted", "name"),
		column("audit?action=deployment.create", "target"), column("audit?action=history.prune", "target"))
}
