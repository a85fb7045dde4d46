package deploy_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/server/deploy"
	"github.com/tagplane/tagplane/internal/server/deploy/deploytest"
	"github.com/tagplane/tagplane/internal/server/provisioning"
	"github.com/tagplane/tagplane/internal/server/store"
	"github.com/tagplane/tagplane/internal/server/store/storetest"
)

func TestValuesAreFilledInWaveByWave(t *testing.T) {
	r := rig(t)
	id := r.Deploy(deploytest.Request("shop", deploytest.Shop))
	detail := r.Step(id, store.Ready)
	equal(t, "order", methods(r, "Create"),
		[]string{"CreateVolume shop-data", "CreateMachine shop-db", "CreateMachine shop-web", "CreateMachine shop-web"})
	equal(t, "cloudConfig", r.Cloud.Things()[3].Spec.CloudConfig.Reveal(),
		"shop-web-1 at 10.0.0.11 uses 172.16.0.2 with default-token")
	mentions(t, string(detail.Outputs), `"db":"172.16.0.2"`)

	r.Delete(id)
	r.Step(id, store.Deleted)
	equal(t, "order", methods(r, "Delete"),
		[]string{"DeleteMachine shop-web", "DeleteMachine shop-web", "DeleteMachine shop-db", "DeleteVolume shop-data"})
	equal(t, "groups left", len(methods(r, "LeaveGroups")), 2)
}

func TestPropertiesReachTheCloud(t *testing.T) {
	r := rig(t, `
networks: [{name: dmz, region: vc/dc1, tags: [dmz]}]
networkProfiles: [{name: inside, region: vc/dc1, networks: [dmz]}]
storageProfiles: [{name: gold, region: vc/dc1, default: true, datastore: ds1}]`)
	r.Step(r.Deploy(deploytest.Request("a", `
resources:
  lan: {type: Cloud.Network, properties: {constraints: [{tag: "!dmz"}]}}
  dmz: {type: Cloud.Network, properties: {constraints: [{tag: dmz}]}}
  app:
    type: Cloud.vSphere.Machine
    properties:
      name: ${'app-' + replace(self.networks[0].address, '.', '-')}
      imageRef: golden
      flavor: small
      cpuCount: 2
      folderName: teams/web
      resourceGroupName: group
      customizationSpec: linux
      remoteAccess: {authentication: usernamePassword, username: ops, password: hunter22}
      storage: {bootDiskCapacityInGB: 30, disks: [{name: logs, capacityGb: "5"}]}
      networks:
        - null
        - {network: "${resource.lan.id}", address: 10.0.0.42, deviceIndex: 1, tags: [{key: port, value: back}]}
        - {network: "${resource.dmz.id}", deviceIndex: 0}
`)), store.Ready)
	spec := r.Cloud.Things()[0].Spec
	equal(t, "names", []string{spec.Name, spec.Folder, spec.ResourceGroup, spec.CustomizationSpec, spec.Image.Image, spec.Compute.Name},
		[]string{"app-10-0-0-42", "teams/web", "group", "linux", "golden", "one"})
	equal(t, "sizes", []int64{spec.Flavor.CPU, spec.Flavor.MemoryMB, spec.BootDisk.CapacityGB, spec.Disks[0].CapacityGB}, []int64{2, 1024, 30, 5})
	equal(t, "datastore", spec.Disks[0].Storage.Datastore, "ds1")
	equal(t, "access", spec.RemoteAccess, provider.RemoteAccess{Authentication: provider.AuthPassword, Username: "ops", Password: "hunter22"})
	first, second := spec.Interfaces[0], spec.Interfaces[1]
	equal(t, "interfaces", fmt.Sprint(first.Network.Name, first.Address.IsValid(), second.Address, second.Network.Gateway, second.Tags),
		"dmzfalse 10.0.0.42 10.0.0.1 [port:back]")
}

func TestMachinesMayKnowEachOthersStaticAddresses(t *testing.T) {
	r := rig(t)
	r.Step(r.Deploy(deploytest.Request("pair", `
resources:
  net: {type: Cloud.Network}
  a-disk: {type: Cloud.Volume, properties: {capacityGb: 1, name: "${resource.left.name}-disk"}}
  left:
    type: Cloud.Machine
    properties:
      name: left
      image: ubuntu
      cloudConfig: ${resource.right.address}
      attachedDisks: [{source: "${resource['a-disk'].id}"}]
      networks: &nics [{network: "${resource.net.id}", assignment: static}]
  right:
    type: Cloud.Machine
    properties: {name: right, image: ubuntu, cloudConfig: "${resource.left.address}", networks: *nics}
`)), store.Ready)
	things := r.Cloud.Things()
	equal(t, "things", []string{things[0].Spec.CloudConfig.Reveal(), things[1].Name, things[2].Spec.CloudConfig.Reveal()},
		[]string{"10.0.0.11", "left-disk", "10.0.0.10"})
}

func TestResourcesThatWriteOneNameAreNumbered(t *testing.T) {
	r := rig(t)
	template := machine("name: web, count: 2", "other: {type: Cloud.Machine, properties: {name: web, image: ubuntu}}")
	var names []string
	for _, resource := range r.Step(r.Deploy(deploytest.Request("a", template)), store.Ready).Resources {
		names = append(names, resource.Handle.Name)
	}
	equal(t, "names", names, []string{"web-0", "web-1", "web-2"})
}

func TestALateAddressIsWaitedFor(t *testing.T) {
	r := rig(t)
	r.Cloud.WithholdAddresses(true)
	shop := r.Deploy(deploytest.Request("shop", deploytest.Shop))
	lone := r.Deploy(deploytest.Request("lone", deploytest.Machine+`outputs: {at: {value: "${resource.app.address}"}}`))
	mentions(t, r.Step(shop, store.Provisioning).Problem, "resource.db.address")
	mentions(t, string(r.Step(lone, store.Ready).Outputs), "known after provisioning")

	r.Cloud.WithholdAddresses(false)
	r.Step(shop, store.Provisioning) // its pause is not over
	r.Clock.Advance(time.Minute)
	equal(t, "problem", r.Step(shop, store.Ready).Problem, "")
	equal(t, "outputs", string(r.Step(lone, store.Ready).Outputs), `{"at":"172.16.0.3"}`)
	decision, err := r.Store.Decision(t.Context(), lone)
	r.Must(err)
	equal(t, "the sealed request afterwards", decision.Sealed, nil)
}

func TestAnAddressThatNeverComesRollsBack(t *testing.T) {
	r := rig(t)
	r.Cloud.WithholdAddresses(true)
	id := r.Deploy(deploytest.Request("shop", deploytest.Shop))
	r.Step(id, store.Provisioning)
	r.Clock.Advance(30 * time.Minute)
	mentions(t, r.Step(id, store.Failed).Cause, "resource.db.address")
	equal(t, "things", len(r.Cloud.Things()), 0)
}

func TestARefusalRollsBackOnlyWhatIsOurs(t *testing.T) {
	r := rig(t)
	r.Step(r.Deploy(deploytest.Request("other", strings.Replace(deploytest.Machine, "flavor:", "name: shop-web-1, flavor:", 1))), store.Ready)
	id := r.Deploy(deploytest.Request("shop", deploytest.Shop))
	mentions(t, r.Step(id, store.Failed).Cause, "web[1]", "is taken")
	equal(t, "left", []int64{int64(len(r.Cloud.Things())), r.Used().Machines}, []int64{1, 1})

	_, err := r.Engine.Deploy(t.Context(), deploytest.Request("shop", deploytest.Machine))
	r.Refuses(err, apitypes.Conflict, "whose status is failed")
	r.Delete(id)
	r.Deploy(deploytest.Request("shop", deploytest.Machine))
}

func TestAnOutageIsRiddenOutOrRolledBack(t *testing.T) {
	r := rig(t)
	r.Cloud.Fail(failing("CreateMachine", "", errors.New("timed out")))
	brief, long := r.Deploy(deploytest.Request("brief", deploytest.Machine)), r.Deploy(deploytest.Request("long", deploytest.Machine))
	mentions(t, r.Step(brief, store.Provisioning).Problem, "app: timed out")
	for range 5 {
		r.Clock.Advance(r.Step(long, store.Provisioning).RetryAt.Sub(r.Clock.Now()))
	}
	// The cloud may have taken the last call, so its room is held while it could appear.
	mentions(t, r.Step(long, store.RollingBack).Problem, "cut short")
	equal(t, "held", r.Used().Machines, 2)
	r.Cloud.Fail(nil)
	r.Clock.Advance(5 * time.Minute)
	mentions(t, r.Step(long, store.Failed).Cause, "timed out")
	r.Step(brief, store.Ready)
	equal(t, "held", r.Used().Machines, 1)
}

func TestADeletionOvertakesProvisioning(t *testing.T) {
	r := rig(t)
	id := r.Deploy(deploytest.Request("shop", deploytest.Shop))
	r.Cloud.Fail(func(call, _ string) error {
		if call == "CreateMachine" {
			_, err := r.Engine.Delete(t.Context(), id, deploy.Deletion{})
			return errors.Join(err, r.Engine.Advance(t.Context(), id)) // a second worker keeps out
		}
		return nil
	})
	r.Step(id, store.Deleted)
	equal(t, "made, and left", []int{r.Cloud.Made(), len(r.Cloud.Things())}, []int{2, 0})
}

func TestAWorkerThatWasTakenForDeadStops(t *testing.T) {
	r := rig(t)
	id := r.Deploy(deploytest.Request("shop", deploytest.Shop))
	r.Cloud.Fail(func(string, string) error {
		r.Cloud.Fail(nil)
		r.Clock.Advance(provisioning.TakeoverAfter)
		return r.Engine.Advance(t.Context(), id)
	})
	if err := r.Engine.Advance(t.Context(), id); err == nil {
		t.Error("the first worker went on")
	}
	r.Step(id, store.Ready)
	equal(t, "made", r.Cloud.Made(), 4)
}

func TestSecretsAreNeverStoredInTheClear(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	r := deploytest.New(t, storetest.Folder(dir), func(c *deploy.Config) {
		c.Secrets = func(project, name string) (string, bool) { return "hush-" + project + name, name == "key" }
	})
	r.Apply(deploytest.Estate)
	request := deploytest.Request("shop", strings.Replace(deploytest.Shop, `${input.token}"`+"\noutputs", `${input.token} ${secret.key}"
      remoteAccess: {authentication: usernamePassword, username: ops, password: hush-literal}
outputs`, 1))
	request.Inputs, request.IdempotencyKey = json.RawMessage(`{"token": "hush-input"}`), "key"
	id := r.Deploy(request)
	r.Cloud.Fail(failing("CreateMachine", "web", errors.New("bad: hush-input, hush-literal, hush-webkey")))
	mentions(t, r.Step(id, store.Provisioning).Problem, "bad: (secret), (secret), (secret)")
	r.Cloud.Fail(nil)
	r.Clock.Advance(time.Minute)
	r.Step(id, store.Ready)
	mentions(t, r.Cloud.Things()[3].Spec.CloudConfig.Reveal(), "hush-input hush-webkey")

	for _, name := range []string{store.FileName, store.FileName + "-wal"} {
		data, err := os.ReadFile(filepath.Join(dir, name))
		r.Must(err)
		if strings.Contains(string(data), "hush-") || strings.Contains(string(data), "default-token") {
			t.Errorf("%s holds a secret", name)
		}
	}
}

func TestADiskIsRoundedUpAsItsReservationIs(t *testing.T) {
	r := rig(t)
	r.Step(r.Deploy(deploytest.Request("a", machine("storage: {bootDiskCapacityInGB: 20.5, disks: [{capacityGb: 0.5}]}", ""))), store.Ready)
	spec := r.Cloud.Things()[0].Spec
	equal(t, "disks", []int64{spec.BootDisk.CapacityGB, spec.Disks[0].CapacityGB}, []int64{21, 1})
}

func TestAProvidersPanicFailsOnlyItsStep(t *testing.T) {
	r := rig(t)
	r.Cloud.Fail(func(string, string) error { panic("a bug") })
	id := r.Deploy(deploytest.Request("a", deploytest.Machine))
	mentions(t, r.Step(id, store.Provisioning).Problem, "app: the server failed")
	r.Cloud.Fail(nil)
	r.Clock.Advance(time.Minute)
	r.Step(id, store.Ready)
}

func TestASlowCallIsWaitedOutFromItsWorkersDeath(t *testing.T) {
	r := rig(t)
	id := r.Deploy(deploytest.Request("a", deploytest.Machine))
	ctx, die := context.WithCancel(t.Context())
	defer die()
	r.Cloud.Fail(func(string, string) error {
		r.Clock.Advance(20 * time.Minute) // a clone that is still queued
		die()
		return ctx.Err()
	})
	if r.Engine.Advance(ctx, id) == nil {
		t.Fatal("the worker lived")
	}
	r.Cloud.Fail(nil)
	r.Delete(id)
	mentions(t, r.Step(id, store.Deleting).Problem, "cut short")
	r.Clock.Advance(5 * time.Minute)
	r.Step(id, store.Deleted)
}

func TestTheSealedRequestGoesEvenIfAnUpdateIsStuck(t *testing.T) {
	r := rig(t)
	r.Cloud.WithholdAddresses(true)
	id := r.Deploy(deploytest.Request("a", deploytest.Machine))
	r.Step(id, store.Ready)
	r.Cloud.Fail(failing("RetagMachine", "", errors.New("down")))
	_, _, err := r.Engine.Tag(t.Context(), id, set("a", "b"))
	r.Must(err)
	r.Clock.Advance(15 * time.Minute)
	r.Step(id, store.Updating)
	decision, err := r.Store.Decision(t.Context(), id)
	r.Must(err)
	equal(t, "the sealed request", decision.Sealed, nil)
}

func TestPropertiesAreHonouredRefusedOrNamed(t *testing.T) {
	r := rig(t)
	_, err := r.Engine.Deploy(t.Context(), deploytest.Request("a", machine("availabilitySetName: web", "")))
	r.Refuses(err, apitypes.Refused, "availabilitySetName is not supported there, and bears on availability")
	_, err = r.Engine.Deploy(t.Context(), deploytest.Request("a", machine("storage: {disks: [{capacityGb: 1, persistent: ture}]}", "")))
	r.Refuses(err, apitypes.Invalid, "persistent of app must be true or false")
	strict := deploytest.Request("a", machine("snapshotLimit: 3", ""))
	strict.Strict = true
	_, err = r.Engine.Deploy(t.Context(), strict)
	r.Refuses(err, apitypes.Refused, "snapshotLimit")
	equal(t, "calls", r.Cloud.Calls(), nil)

	id := r.Deploy(deploytest.Request("a", machine(
		`count: 2, snapshotLimit: 3, dedicatedInstance: true, storage: {encrypted: true, disks: [[{capacityGb: 1, persistent: true}]]}`, "")))
	detail := r.Step(id, store.Ready)
	equal(t, "warnings", len(detail.Placement.Warnings), 1)
	mentions(t, detail.Placement.Warnings[0], "shop.yaml:", "snapshotLimit is not supported there, and is left out")
	spec := r.Cloud.Things()[0].Spec
	equal(t, "dedicated, encrypted twice, persistent",
		[]bool{spec.Dedicated, spec.BootDisk.Encrypted, spec.Disks[0].Encrypted, spec.Disks[0].Persistent}, []bool{true, true, true, true})
	r.Delete(id)
	mentions(t, strings.Join(r.Step(id, store.Deleted).Notes, "\n"), "leaves 1 persistent disk in vc/dc1")
}

func TestEachDiskGoesToItsOwnDatastore(t *testing.T) {
	r := rig(t, `
datastores: [{name: ds1, id: datastore-1, region: vc/dc1}, {name: ds2, id: datastore-2, region: vc/dc1}]
storageProfiles: [{name: one, region: vc/dc1, datastore: ds1, default: true}, {name: two, region: vc/dc1, datastore: ds2}]`)
	r.Step(r.Deploy(deploytest.Request("a", machine("storage: {dataStore: ds1, disks: [{capacityGb: 1, dataStore: ds2}]}", ""))), store.Ready)
	spec := r.Cloud.Things()[0].Spec
	equal(t, "datastores", []string{spec.BootDisk.Datastore.ID, spec.Disks[0].Datastore.ID}, []string{"datastore-1", "datastore-2"})
}
