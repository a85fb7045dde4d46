package servertest

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/server"
	"github.com/tagplane/tagplane/internal/server/deploy/deploytest"
	"github.com/tagplane/tagplane/internal/testkit/process"
)

// RestoreAndResume runs a server on an empty database, and another on what
// restore makes of it in the middle of provisioning, long after.
func RestoreAndResume(t *testing.T, live server.Config, restore func() server.Config) {
	clock := new(deploytest.Clock)
	cloud := deploytest.NewCloud()
	ctx := t.Context()
	start := func(config server.Config) *Server {
		config.Control.Engine.Now = clock.Now
		config.Control.Engine.Open = cloud.Open
		return Start(t, config)
	}
	s := start(live)
	deploy := func(name, template string) string {
		deployed, err := s.Admin.Deploy(ctx, apitypes.Order{Request: apitypes.Request{Template: template, Deployment: name}})
		s.Must(err)
		return deployed.Deployment.ID
	}
	await := func(id string, status apitypes.Status, problem string) (d *apitypes.Deployment) {
		process.Await(t, "the status "+string(status), func() (err error) {
			if d, err = s.Admin.Deployment(ctx, id); err == nil && (d.Status != status || !strings.Contains(d.Problem, problem)) {
				err = apitypes.Conflict.Errorf("it is %s: %s%s", d.Status, d.Cause, d.Problem)
			}
			return err
		})
		return d
	}
	failWith := func(err error) {
		cloud.Fail(func(call, name string) error {
			if call == "CreateMachine" && strings.HasPrefix(name, "shop-web") {
				return err
			}
			return nil
		})
	}

	s.Apply(deploytest.Estate + "leasePolicies: [{name: default, maxDays: 30, graceDays: 0}]")
	old := deploy("old", deploytest.Machine)
	await(old, "ready", "")
	clock.Advance(20 * deploytest.Day)
	failWith(provider.ErrThrottled)
	shop := deploy("shop", deploytest.Shop)
	await(shop, "provisioning", "limiting")
	leaver := s.Token("leaver", "viewer:web")
	keep := s.Token("kept", "viewer:web")
	restored := restore()

	failWith(nil)
	clock.Advance(time.Minute)
	await(shop, "ready", "")
	await(deploy("later", deploytest.Machine), "ready", "")
	_, err := s.Admin.RevokeToken(ctx, leaver.ID)
	s.Must(err)
	s.Stop()

	// A plain restart is no restore.
	s = start(live)
	if recovery, err := s.Admin.Recovery(ctx); err != nil || !recovery.PausedAt.IsZero() {
		t.Fatalf("after a restart: %+v, %v", recovery, err)
	}
	s.Stop()

	failWith(provider.Refusef("the image is gone"))
	calls := len(cloud.Calls())
	start(restored).Stop() // the pause outlasts a restart
	s = start(restored)
	wantAnswer := func(token *apitypes.NewToken, want int) {
		t.Helper()
		if got := s.Do(token.Secret, "GET /v1/me", ""); got.Status != want {
			t.Errorf("%s gets %d, want %d: %s", token.Name, got.Status, want, got.Body)
		}
	}
	wantAnswer(leaver, http.StatusUnauthorized)
	wantAnswer(keep, http.StatusUnauthorized)
	clock.Advance(10*deploytest.Day - time.Minute) // to the very moment at which old is to be deleted
	time.Sleep(500 * time.Millisecond)             // several rounds of looking for due work
	_, err = s.Admin.Deploy(ctx, apitypes.Order{Request: apitypes.Request{Template: deploytest.Machine, Deployment: "new"}})
	if apitypes.KindOf(err) != apitypes.Conflict || len(cloud.Calls()) != calls {
		t.Fatalf("while paused, deploying gave %v, and the cloud got %q", err, cloud.Calls()[calls:])
	}
	await(shop, "provisioning", "tagplane resume")

	recovery, err := s.Admin.Recovery(ctx)
	s.Must(err)
	if work := recovery.Deployments; len(work) != 2 || work[0].Action != "power it off now, and delete it at 2030-02-01 00:00Z" ||
		len(recovery.Unknown) != 1 || recovery.Unknown[0].Deployment != "later" || len(recovery.Tokens) != 2 {
		t.Errorf("it would do %+v", recovery)
	}
	if _, err := s.Admin.Resume(ctx, apitypes.Resumption{Digest: "unseen"}); apitypes.KindOf(err) != apitypes.Conflict {
		t.Errorf("resuming unseen gave %v", err)
	}
	_, err = s.Admin.Resume(ctx, apitypes.Resumption{Digest: recovery.Digest, KeepTokens: []string{keep.ID}})
	s.Must(err)
	wantAnswer(leaver, http.StatusUnauthorized)
	wantAnswer(keep, http.StatusOK)
	await(old, "expired", "")
	if d := await(shop, "provisioning", "the image is gone"); !d.Blocked || len(cloud.Things()) != 6 {
		t.Errorf("shop is %+v, and %d things are left", d, len(cloud.Things()))
	}
}
