package server_test

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/provider/providertest"
	"github.com/tagplane/tagplane/internal/server"
	"github.com/tagplane/tagplane/internal/server/deploy"
	"github.com/tagplane/tagplane/internal/server/deploy/deploytest"
	"github.com/tagplane/tagplane/internal/server/seal"
	"github.com/tagplane/tagplane/internal/server/servertest"
	"github.com/tagplane/tagplane/internal/server/service"
	"github.com/tagplane/tagplane/internal/server/store"
	"github.com/tagplane/tagplane/internal/server/store/storetest"
	"github.com/tagplane/tagplane/internal/testkit/process"
)

func TestABackupThatIsCopiedIntoPlaceStartsPaused(t *testing.T) {
	t.Parallel()
	live := server.Config{Data: t.TempDir()}
	servertest.RestoreAndResume(t, live, func() server.Config {
		dir := t.TempDir()
		providertest.Must(t, store.Backup(t.Context(), live.Data, filepath.Join(dir, store.FileName)))
		return server.Config{Data: dir}
	})
}

func TestARestoredBackupOfTheFirstReleaseStartsPausedWithANewToken(t *testing.T) {
	t.Parallel()
	config := server.Config{Data: t.TempDir(), SecretKey: strings.Repeat("test", 8)}
	providertest.Must(t, store.Restore(t.Context(), filepath.Join(storetest.SampleFolder(t), store.FileName), config.Data, service.Schemas()...))
	s, err := server.Open(t.Context(), config)
	providertest.Must(t, err)
	defer s.Close()
	token, err := s.Service.FirstToken(t.Context())
	providertest.Must(t, err)
	admin, err := s.Service.Authenticate(t.Context(), token.Secret, "127.0.0.1:1")
	providertest.Must(t, err)
	if recovery, err := s.Service.Recovery(t.Context(), admin); err != nil || recovery.PausedAt.IsZero() || len(recovery.Deployments) == 0 {
		t.Errorf("got %+v, %v", recovery, err)
	}
}

func TestAKeyThatDoesNotFitIsRefused(t *testing.T) {
	t.Parallel()
	open := func(dir, key string) string {
		s, err := server.Open(t.Context(), server.Config{Data: dir, SecretKey: key})
		if err != nil {
			return err.Error()
		}
		providertest.Must(t, s.Close())
		return "started"
	}
	used := t.TempDir()
	open(used, strings.Repeat("test", 8))
	for _, dir := range []string{used, storetest.SampleFolder(t)} {
		for _, c := range [][2]string{
			{"", "secret.key is missing"}, {strings.Repeat("else", 8), "not this database's"}, {strings.Repeat("test", 8), "started"},
		} {
			if got := open(dir, c[0]); !strings.Contains(got, c[1]) {
				t.Errorf("got %q, want %q", got, c[1])
			}
		}
		if _, err := os.Stat(filepath.Join(dir, "secret.key")); err == nil {
			t.Error("a new key was made")
		}
	}
}

func TestALostKeyRollsNothingBack(t *testing.T) {
	t.Parallel()
	db := storetest.SQLite(t)
	r := deploytest.New(t, db)
	r.Apply(deploytest.Estate)
	id := r.Deploy(deploytest.Request("shop", deploytest.Shop))
	key, err := seal.NewKey(strings.Repeat("else", 8))
	r.Must(err)
	r = r.Replica(func(c *deploy.Config) { c.Key = key })
	for range 10 {
		r.Clock.Advance(deploytest.Day)
		r.Step(id, store.Provisioning)
	}
}

func TestAServerThatCannotWriteIsNotReady(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := servertest.Start(t, server.Config{Data: dir})
	db, err := store.OpenFolder(t.Context(), dir, service.Schemas()...)
	s.Must(err)
	defer db.Close()
	for _, c := range []struct {
		statement string
		want      int
	}{
		{`CREATE TRIGGER refuse BEFORE UPDATE ON server BEGIN SELECT RAISE(FAIL, 'database or disk is full'); END`, http.StatusServiceUnavailable},
		{`DROP TRIGGER refuse`, http.StatusOK},
	} {
		_, err = db.DB().Pool().ExecContext(t.Context(), c.statement)
		s.Must(err)
		if got := s.Do("", "GET /readyz", ""); got.Status != c.want {
			t.Errorf("got %d %s, want %d", got.Status, got.Body, c.want)
		}
	}
}

const secretive = `
inputs:
  vault: {type: string, encrypted: true, default: hush-default}
  login: {type: string, default: hush-login}
  db: {type: string, format: password}
  apiToken: {type: string}
  clientSecret: {type: string}
  api_key: {type: string}
  passwd: {type: string}
  password2: {type: string}
  secretName: {type: string, default: plain-name}
resources:
  app:
    type: Cloud.Machine
    properties:
      flavor: small
      image: ubuntu
      remoteAccess: {authentication: usernamePassword, username: ops, password: "${input.login}"}
      cloudConfig: "${input.vault}"
      all: &all "${input.db} ${input.apiToken} ${input.clientSecret} ${input.api_key} ${input.passwd} ${input.password2}"
outputs:
  all: {value: *all}
  name: {value: "${input.secretName}"}
`

func TestNoSecretReachesAViewerOrABackup(t *testing.T) {
	t.Parallel()
	cloud, config := deploytest.NewCloud(), server.Config{Data: t.TempDir()}
	config.Control.Engine.Open = cloud.Open
	s, ctx := servertest.Start(t, config), t.Context()
	s.Apply(deploytest.Estate)
	stored := s.Do(servertest.AdminToken, "PUT /v1/templates/app?project=web", fmt.Sprintf(`{"text": %q}`, secretive))
	deployed, err := s.Admin.Deploy(ctx, apitypes.Order{Request: apitypes.Request{Stored: "web/app", Deployment: "a", Inputs: []byte(
		`{"db": "hush-1", "apiToken": "hush-2", "clientSecret": "hush-3", "api_key": "hush-4", "passwd": "hush-5", "password2": "hush-6"}`)}})
	if err != nil {
		t.Fatal(err, stored.Body)
	}
	viewer := s.Token("viewer", "viewer:web").Secret
	var shown string
	process.Await(t, "the outputs", func() error {
		if shown = s.Do(viewer, "GET /v1/deployments/"+deployed.Deployment.ID+"/detail", "").Body; !strings.Contains(shown, "plain-name") {
			return errors.New(shown)
		}
		return nil
	})
	if got := cloud.Things()[0].Spec; got.CloudConfig != "hush-default" || got.RemoteAccess.Password != "hush-login" {
		t.Errorf("the machine got %q and %q", got.CloudConfig.Reveal(), got.RemoteAccess.Password.Reveal())
	}
	text := s.Do(viewer, "GET /v1/templates/app?project=web", "").Body
	if strings.Contains(shown+text+s.Log(), "hush-") || !strings.Contains(text, "plain-name") {
		t.Errorf("a viewer sees %s and %s", shown, text)
	}
	if text := s.Do(s.Token("member", "member:web").Secret, "GET /v1/templates/app?project=web", "").Body; !strings.Contains(text, "hush-default") {
		t.Errorf("a member would edit %s", text)
	}
	backup := filepath.Join(t.TempDir(), "backup.db")
	s.Must(store.Backup(ctx, config.Data, backup))
	data, err := os.ReadFile(backup)
	if s.Must(err); bytes.Contains(data, []byte("hush-")) {
		t.Error("the backup holds a secret")
	}
}
