package servertest

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"sync"
	"testing"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/report"
	"github.com/tagplane/tagplane/internal/server"
	"github.com/tagplane/tagplane/internal/server/bundle"
	"github.com/tagplane/tagplane/internal/server/deploy"
	"github.com/tagplane/tagplane/internal/server/deploy/deploytest"
)

// Race has a member send 1,000 requests at once, to each replica in turn, for 100 places.
func Race(t *testing.T, replicas ...*Server) {
	first := replicas[0]
	first.Apply(deploytest.TenByTen())
	token := first.Token("racer", "member:web").Secret
	answers := make([]Answer, 1000)
	gate := make(chan struct{})
	var racers sync.WaitGroup
	for i := range answers {
		racers.Go(func() {
			<-gate
			order := fmt.Sprintf(`{"template": %q, "deployment": "racer-%d", "reserveOnly": true}`, deploytest.Machine, i)
			answers[i] = replicas[i%len(replicas)].Do(token, "POST /v1/deployments", order)
		})
	}
	close(gate)
	racers.Wait()
	counts := map[int]int{}
	examples := map[int]string{}
	for _, answer := range answers {
		counts[answer.Status]++
		examples[answer.Status] = answer.Body
	}
	if !maps.Equal(counts, map[int]int{http.StatusCreated: 100, http.StatusUnprocessableEntity: 900}) {
		t.Errorf("the statuses were %v, as in %.300v", counts, examples)
	}
	for _, replica := range replicas {
		stored, err := replica.Admin.Deployments(t.Context(), apitypes.DeploymentQuery{})
		replica.Must(err)
		logged, err := replica.Admin.Audit(t.Context(), apitypes.AuditQuery{Action: "deployment.create"})
		replica.Must(err)
		if len(stored) != 100 || len(logged) != 100 {
			t.Errorf("a replica has %d deployments, and %d in its audit log", len(stored), len(logged))
		}
	}
}

// Benchmark is deploytest.BenchmarkThrough over HTTP, with a member's stored token
// and the log and the audit log on. The clients share the server's process, and so
// its processors and its figure for memory.
func Benchmark(b *testing.B, config server.Config) {
	config.Control.Engine.Logger = slog.New(slog.NewJSONHandler(io.Discard, nil))
	s := Start(b, config)
	member := s.Client(s.Token("bench", "member:*").Secret)
	request := func(req deploy.Request) apitypes.Request {
		return apitypes.Request{Template: string(req.Template), Project: "web", Deployment: req.Name}
	}
	deploytest.BenchmarkThrough(b, deploytest.Front{
		Apply: func(files bundle.Bundle) {
			inv, err := apitypes.InventoryOf(files)
			s.Must(err)
			_, err = s.Admin.Apply(b.Context(), apitypes.Application{Inventory: inv})
			s.Must(err)
		},
		Simulate: func(ctx context.Context, req deploy.Request) (*report.Document, error) {
			return member.Simulate(ctx, apitypes.Simulation{Request: request(req)})
		},
		Reserve: func(ctx context.Context, req deploy.Request) (*report.Document, error) {
			deployed, err := member.Deploy(ctx, apitypes.Order{Request: request(req), ReserveOnly: true})
			if err != nil {
				return nil, err
			}
			return deployed.Placement, nil
		},
	})
}
