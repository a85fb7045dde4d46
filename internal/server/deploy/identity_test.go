package deploy_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/server/deploy"
	"github.com/tagplane/tagplane/internal/server/deploy/deploytest"
	"github.com/tagplane/tagplane/internal/server/deployment"
	"github.com/tagplane/tagplane/internal/server/store"
	"github.com/tagplane/tagplane/tag"
)

var ours = provider.Identity{ID: "the test's cloud"}

// elsewhere returns a replica whose accounts lead to another, empty cloud.
func elsewhere(r *deploytest.Rig, identity provider.Identity) (*deploytest.Rig, *deploytest.Cloud) {
	other := deploytest.NewCloud()
	other.SetIdentity(identity)
	return r.Replica(func(c *deploy.Config) { c.Open = other.Open }), other
}

func TestAnotherCloudProvesNothing(t *testing.T) {
	for name, identity := range map[string]provider.Identity{
		"other credentials": {ID: "another account"},
		"another endpoint":  {ID: ours.ID, Endpoint: "staging.example.com"},
		"no id":             {},
	} {
		t.Run(name, func(t *testing.T) {
			r := rig(t, deploytest.Leases)
			id := r.Deploy(deploytest.Request("a", deploytest.Machine))
			r.Step(id, store.Ready)
			misled, _ := elsewhere(r, identity)
			isBlocked := func(status store.Status) {
				t.Helper()
				detail := misled.Step(id, status)
				mentions(t, detail.Problem, ours.ID, "may still exist")
				equal(t, "blocked", detail.Blocked, true)
				equal(t, "held", r.Used().Machines, 1)
			}

			_, _, err := r.Engine.Tag(t.Context(), id, deploy.TagChange{Set: []tag.Tag{{Key: "team", Value: "x"}}})
			r.Must(err)
			isBlocked(store.Updating)
			r.Clock.Advance(30 * deploytest.Day)
			isBlocked(store.Expiring)
			r.Clock.Advance(7 * deploytest.Day)
			isBlocked(store.Expiring) // it has not been off, so its grace does not run out
			r.Delete(id)
			isBlocked(store.Deleting)

			r.Clock.Advance(time.Hour)
			equal(t, "gone before", r.Step(id, store.Deleted).Resources[0].Gone, false)
			equal(t, "left", len(r.Cloud.Things()), 0)
		})
	}
}

func TestProvisioningWaitsForItsOwnCloud(t *testing.T) {
	r := rig(t)
	r.Cloud.Fail(failing("CreateMachine", "db", provider.ErrThrottled))
	id := r.Deploy(deploytest.Request("shop", deploytest.Shop))
	r.Step(id, store.Provisioning)
	r.Cloud.Fail(nil)
	misled, other := elsewhere(r, provider.Identity{ID: "another account"})
	for range 10 {
		r.Clock.Advance(time.Hour)
		misled.Step(id, store.Provisioning)
	}
	r.Clock.Advance(time.Hour)
	r.Step(id, store.Ready)
	equal(t, "made elsewhere, and here", []int{other.Made(), r.Cloud.Made()}, []int{0, 4})
}

func TestWhatWasAlreadyGoneIsCalledThat(t *testing.T) {
	r := rig(t)
	id := r.Deploy(deploytest.Request("a", deploytest.Machine))
	r.Cloud.Meddle(r.Step(id, store.Ready).Resources[0].Handle.Name, nil)
	r.Delete(id)
	detail := r.Step(id, store.Deleted)
	mentions(t, strings.Join(detail.Notes, "\n"), "was already gone")
	equal(t, "gone", detail.Resources[0].Gone, true)
	equal(t, "held", r.Used().Machines, 0)
}

func TestAMachineWithNoRecordedCloudMustBeFound(t *testing.T) {
	r := rig(t)
	id := r.Deploy(deploytest.Request("a", deploytest.Machine))
	machine := r.Step(id, store.Ready).Resources[0]
	machine.Cloud = provider.Identity{}
	r.Must(r.Store.Write(t.Context(), func(tx *store.Tx) error { return machine.Save(t.Context(), tx) }))

	r.Delete(id)
	misled, _ := elsewhere(r, ours)
	mentions(t, misled.Step(id, store.Deleting).Problem, "nothing says that it was made there", "--force")
	r.Clock.Advance(time.Hour)
	removed := r.Step(id, store.Deleted).Resources[0]
	equal(t, "its cloud", removed.Cloud, ours)
	equal(t, "stage", removed.Stage, deployment.Removed)
	equal(t, "left", len(r.Cloud.Things()), 0)
}

func TestARenamedCloudIsKnownByItsMachines(t *testing.T) {
	r := rig(t)
	id := r.Deploy(deploytest.Request("a", deploytest.Machine))
	r.Step(id, store.Ready)
	r.Cloud.SetIdentity(provider.Identity{ID: ours.ID, Endpoint: "new-name.example.com"})
	r.Delete(id)
	r.Step(id, store.Deleted)
	equal(t, "left", len(r.Cloud.Things()), 0)
}

func TestAnUpgradeLearnsTheCloudAndMasksSecrets(t *testing.T) {
	r, ctx := rig(t), t.Context()
	id := r.Deploy(deploytest.Request("a", deploytest.Machine))
	machine := r.Step(id, store.Ready).Resources[0]
	r.Must(r.Store.Write(ctx, func(tx *store.Tx) error {
		record, err := deployment.Decode(tx.LockDeployment(ctx, id))
		r.Must(err)
		record.Outputs = []byte(`{"apiToken":"hush","port":8080}`)
		machine.Cloud = provider.Identity{}
		machine.Payload.CustomProperties = map[string]string{"api_key": "hush", "owner": "ana"}
		return errors.Join(record.Save(ctx, tx, r.Clock.Now()), machine.Save(ctx, tx), deployment.Upgrade(ctx, tx))
	}))
	detail := r.Step(id, store.Ready)
	equal(t, "outputs", string(detail.Outputs), `{"apiToken":"(secret)","port":8080}`)
	equal(t, "properties", detail.Resources[0].Payload.CustomProperties, map[string]string{"owner": "ana"})
	equal(t, "its cloud", detail.Resources[0].Cloud, ours)
}
