package servertest

import (
	_ "embed"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server"
	"github.com/tagplane/tagplane/internal/server/deploy/deploytest"
	"github.com/tagplane/tagplane/internal/server/store/storetest"
	"github.com/tagplane/tagplane/internal/sqldb"
	"github.com/tagplane/tagplane/internal/testkit/process"
)

// sampleAnswers is what the server that wrote storetest's sample answered, by path.
//
//go:embed testdata/v1-answers.json
var sampleAnswers []byte

// OpenSample takes a database with storetest's sample in it. A server must answer
// all that the first release did, and then go on with the work that was under way.
func OpenSample(t *testing.T, config server.Config) {
	clock := new(deploytest.Clock)
	cloud := deploytest.NewCloud()
	clock.Advance(storetest.SampleAge)
	config.Control.Engine.Now = clock.Now
	config.Control.Engine.Open = cloud.Open
	answersAsBefore(t, config)
	archiveDeleted(t, config)
	answersAsBefore(t, config)

	s := Start(t, config)
	ctx := t.Context()
	for _, secret := range []string{"tpt_sample", "tps_sample"} {
		if who, err := s.Client(secret).Caller(ctx); err != nil || who.Name != "ana" || who.Summary() != "viewer:web" {
			t.Errorf("%s is %v, %v", secret, who, err)
		}
	}
	order := apitypes.Order{ReserveOnly: true, IdempotencyKey: "first", Request: apitypes.Request{
		Template: deploytest.Machine, File: "shop.yaml", Project: "web", Deployment: "reserved",
	}}
	again, err := s.Admin.Deploy(ctx, order)
	s.Must(err)
	extended, err := s.Admin.Extend(ctx, again.Deployment.ID, apitypes.Extension{Days: 5, IdempotencyKey: "more"})
	s.Must(err)
	if !again.Repeated || !extended.ExpiresAt.Equal(again.Deployment.ExpiresAt) {
		t.Errorf("repeating requests gave %+v, and then %+v", again, extended)
	}

	order.Template = deploytest.Shop
	order.Deployment = "next"
	order.IdempotencyKey = ""
	next, err := s.Admin.Deploy(ctx, order)
	s.Must(err)
	detail, err := s.Admin.Show(ctx, next.Deployment.ID)
	s.Must(err)
	if address := detail.Resources[2].Interfaces[0].Address.String(); address != "10.0.0.13" {
		t.Errorf("the next free address is %s", address)
	}
	process.Await(t, "the sealed request to be carried out", func() error {
		for _, thing := range cloud.Things() {
			if thing.Name == "pending-web-1" && strings.HasSuffix(thing.Spec.CloudConfig.Reveal(), "with sample-input, sample-secret and example.com") {
				return nil
			}
		}
		return errors.New("pending-web-1 is not made as it was asked for")
	})
}

// archiveDeleted does what the first pruning would, without the other jobs.
func archiveDeleted(t *testing.T, config server.Config) {
	db := storetest.Folder(config.Data)
	if config.Database != "" {
		db = storetest.Postgres(config.Database)
	}
	s := db.Open(t)
	if err := s.ArchiveDeleted(t.Context()); err != nil {
		t.Fatal(err)
	}
	if n, err := sqldb.One(t.Context(), s.DB().Reader(), sqldb.Column[int], `SELECT count(*) FROM archived_resources`); n == 0 {
		t.Fatalf("nothing was archived: %v", err)
	}
}

// answersAsBefore runs no jobs, which would move the deployments on.
func answersAsBefore(t *testing.T, config server.Config) {
	config.SecretKey = secretKey
	config.Control.AdminToken = AdminToken
	config.Control.ReconcileEvery = storetest.SampleAge // so that the outcome of its rules is still current
	idle, err := server.Open(t.Context(), config)
	var answers map[string]json.RawMessage
	if err := errors.Join(err, json.Unmarshal(sampleAnswers, &answers)); err != nil {
		t.Fatal(err)
	}
	defer idle.Close()
	for path, before := range answers {
		answer := httptest.NewRecorder()
		request := httptest.NewRequest(http.MethodGet, path, nil)
		request.Header.Set("Authorization", "Bearer "+AdminToken)
		idle.Handler.ServeHTTP(answer, request)
		storetest.Whole(t, path, before, answer.Body.Bytes())
	}
}
