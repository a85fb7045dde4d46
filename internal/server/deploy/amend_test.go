package deploy_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server/deploy"
	"github.com/tagplane/tagplane/internal/server/deploy/deploytest"
	"github.com/tagplane/tagplane/internal/server/deployment"
	"github.com/tagplane/tagplane/internal/server/store"
	"github.com/tagplane/tagplane/tag"
)

func set(key, value string) deploy.TagChange {
	return deploy.TagChange{Set: []tag.Tag{{Key: key, Value: value}}}
}

func TestTaggingChangesOnlyOurTags(t *testing.T) {
	r := rig(t)
	id := r.Deploy(deploytest.Request("shop", deploytest.Shop))
	retag := func(change deploy.TagChange) error {
		_, _, err := r.Engine.Tag(t.Context(), id, change)
		return err
	}
	r.Refuses(retag(set("a", "b")), apitypes.Conflict, "provisioning")
	r.Step(id, store.Ready)
	r.Cloud.Meddle("shop-web-0", func(thing *deploytest.Thing) { thing.Tags = append(thing.Tags, tag.Tag{Key: "theirs"}) })

	// The first change reaches the cloud but not NSX, and is then changed again.
	r.Cloud.Fail(failing("ReplicateTags", "", errors.New("NSX is down")))
	r.Must(retag(deploy.TagChange{Resources: []string{"web"}, Set: set("env", "test").Set, Remove: []string{"role"}}))
	mentions(t, r.Step(id, store.Updating).Problem, "NSX is down")
	r.Cloud.Fail(nil)
	r.Must(retag(set("env", "prod")))
	r.Step(id, store.Ready)
	things := r.Cloud.Things()
	equal(t, "volume", things[0].Tags.Strings(), []string{"cost-center:42", "env:prod"})
	equal(t, "machine", things[2].Tags.Strings(), []string{"cost-center:42", "env:prod", "theirs"})
	equal(t, "NSX", things[2].NSX.Strings(), []string{"cost-center:42", "env:prod"})

	var many deploy.TagChange
	for i := range 30 {
		many.Set = append(many.Set, tag.Tag{Key: fmt.Sprint("k", i), Value: "v"})
	}
	r.Refuses(retag(many), apitypes.Refused, "30")
	r.Refuses(retag(set("Tagplane.id", "x")), apitypes.Invalid, "tagplane's own")
	r.Refuses(retag(set("Cost-Center", "1")), apitypes.Invalid, "resourceTags")
	r.Refuses(retag(deploy.TagChange{}), apitypes.Invalid, "give 1 to")
	r.Refuses(retag(deploy.TagChange{Resources: []string{"bd"}, Remove: []string{"env"}}), apitypes.Invalid, "db")
	r.Must(retag(deploy.TagChange{Remove: []string{"absent"}}))
	equal(t, "after changes that were refused or idle", r.Show(id).Status, store.Ready)
}

func TestTaggingWritesOnlyTheKeysNamed(t *testing.T) {
	r := rig(t)
	id := r.Deploy(deploytest.Request("shop", deploytest.Shop))
	r.Step(id, store.Ready)
	retag := func(key, value string) (warned string) {
		_, warnings, err := r.Engine.Tag(t.Context(), id, set(key, value))
		r.Must(err)
		r.Step(id, store.Ready)
		return warnings.Error()
	}
	retag("owner", "ann")
	corrected := tag.Set{{Key: "owner", Value: "bob"}}
	r.Cloud.Meddle("shop-web-0", func(thing *deploytest.Thing) { thing.Tags, thing.NSX = corrected, corrected })
	retag("team", "x")
	equal(t, "machine", r.Cloud.Things()[2].Tags.Strings(), []string{"owner:bob", "team:x"})
	equal(t, "NSX", r.Cloud.Things()[2].NSX.Strings(), []string{"owner:bob", "team:x"})

	retag("owner", "ann")
	equal(t, "a tag that is set again", r.Cloud.Things()[2].Tags.Has(tag.Tag{Key: "owner", Value: "ann"}), true)
	mentions(t, retag("Team ", "y"), `it has the key "team"`)
}

func TestATagChangeDuringAWriteIsNotLost(t *testing.T) {
	r := rig(t)
	id := r.Deploy(deploytest.Request("a", deploytest.Machine))
	r.Step(id, store.Ready)
	_, _, err := r.Engine.Tag(t.Context(), id, set("role", "first"))
	r.Must(err)
	r.Cloud.Fail(func(string, string) error {
		r.Cloud.Fail(nil)
		_, _, err := r.Engine.Tag(t.Context(), id, set("role", "second"))
		return err
	})
	r.Step(id, store.Ready)
	equal(t, "role", r.Cloud.Things()[0].Tags.Values("role"), []string{"second"})
}

func TestExtensionsStayWithinTheLease(t *testing.T) {
	r := rig(t, deploytest.Leases)
	start, id := r.Clock.Now(), r.Deploy(deploytest.Request("shop", deploytest.Shop))
	extend := func(days int64) error {
		_, err := r.Engine.Extend(t.Context(), id, deploy.Extension{Days: days})
		return err
	}
	running := func() (on []bool) {
		for _, thing := range r.Cloud.Things()[1:] {
			on = append(on, thing.On)
		}
		return on
	}
	r.Step(id, store.Ready)
	r.Refuses(extend(1), apitypes.Refused, "30 days at a time")
	r.Refuses(extend(-1), apitypes.Invalid, "-1")
	r.Clock.Advance(5 * deploytest.Day)
	r.Must(extend(5))
	r.Cloud.Meddle("shop-web-1", func(thing *deploytest.Thing) { thing.On = false })

	r.Clock.Advance(30*deploytest.Day - time.Second)
	r.Step(id, store.Ready)
	r.Clock.Advance(time.Second)
	r.Step(id, store.Expired)
	equal(t, "running when expired", running(), []bool{false, false, false})

	r.Clock.Advance(2 * deploytest.Day)
	r.Refuses(extend(14), apitypes.Refused, "50 days in all")
	r.Refuses(extend(1<<62), apitypes.Refused, "50 days in all")
	r.Must(extend(0))
	equal(t, "term", r.Step(id, store.Ready).Term, deployment.Term{ExpiresAt: start.Add(50 * deploytest.Day), DeleteAt: start.Add(57 * deploytest.Day)})
	equal(t, "running again, but for the one its owner stopped", running(), []bool{true, true, false})

	r.Clock.Advance(13 * deploytest.Day)
	r.Step(id, store.Expired)
	r.Refuses(extend(0), apitypes.Refused, "50 days in all")
}

func TestTheGracePeriodIsAlwaysGiven(t *testing.T) {
	r := rig(t, deploytest.Leases)
	first, second := r.Deploy(deploytest.Request("a", deploytest.Machine)), r.Deploy(deploytest.Request("b", deploytest.Machine))
	r.Step(first, store.Ready)
	r.Step(second, store.Ready)
	r.Clock.Advance(100 * deploytest.Day) // the server was off
	for _, id := range []string{first, second} {
		equal(t, "deletion", r.Step(id, store.Expired).DeleteAt, r.Clock.Now().Add(7*deploytest.Day))
	}
	r.Clock.Advance(7 * deploytest.Day)
	r.Step(first, store.Deleted)
	r.Clock.Advance(2 * time.Hour) // and off again
	r.Step(second, store.Expired)
	r.Clock.Advance(deploytest.Day)
	r.Step(second, store.Deleted)
	equal(t, "used", r.Used().Machines, 0)
}

func TestWithoutGraceDaysNothingIsDeleted(t *testing.T) {
	r := rig(t)
	forever := r.Deploy(reserving("a", deploytest.Machine))
	r.Apply(deploytest.Estate, "leasePolicies: [{name: short, maxDays: 1}]")
	id := r.Deploy(deploytest.Request("b", deploytest.Machine))
	r.Step(id, store.Ready)
	r.Cloud.Meddle(r.Cloud.Things()[0].Name, nil)
	for range 2 {
		r.Clock.Advance(1000 * deploytest.Day)
		mentions(t, strings.Join(r.Step(id, store.Expired).Notes, ""), "no longer exists")
	}
	r.Step(forever, store.Reserved)
	_, err := r.Engine.Extend(t.Context(), forever, deploy.Extension{})
	r.Refuses(err, apitypes.Refused, "never expires")
}

func TestADeletionHoldsItsRoomUntilItIsDoneOrForced(t *testing.T) {
	r := rig(t)
	id := r.Deploy(deploytest.Request("shop", deploytest.Shop))
	r.Step(id, store.Ready)
	r.Cloud.Fail(failing("DeleteMachine", "web-0", errors.New("locked")))
	r.Delete(id)
	for range 12 {
		mentions(t, r.Step(id, store.Deleting).Problem, "web[0]: locked")
		r.Clock.Advance(15 * time.Minute)
	}
	equal(t, "held, and left", []int{int(r.Used().Machines), len(r.Cloud.Things())}, []int{3, 3})

	_, err := r.Engine.Delete(t.Context(), id, deploy.Deletion{Force: true})
	r.Must(err)
	detail := r.Step(id, store.Deleted)
	mentions(t, strings.Join(detail.Notes, "\n"), "shop-web-0", "may be left in vc/dc1")
	equal(t, "stage", detail.Resources[2].Stage, deployment.Abandoned)
	equal(t, "held, and left", []int{int(r.Used().Machines), len(r.Cloud.Things())}, []int{0, 1})
	r.Delete(id)
	r.Step(id, store.Deleted)
}

func TestAPersistentVolumeOutlivesItsDeployment(t *testing.T) {
	r := rig(t)
	id := r.Deploy(deploytest.Request("shop", strings.Replace(deploytest.Shop, "capacityGb: 20", "capacityGb: 20, persistent: true", 1)))
	r.Step(id, store.Ready)
	r.Delete(id)
	equal(t, "stage", r.Step(id, store.Deleted).Resources[0].Stage, deployment.Kept)
	equal(t, "left", len(r.Cloud.Things()), 1)
}
