//go:build e2e

package deploy_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
	"github.com/vmware/govmomi/vslm"

	"github.com/tagplane/tagplane/internal/hook/sandbox"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/clouds"
	"github.com/tagplane/tagplane/internal/provider/providertest"
	"github.com/tagplane/tagplane/internal/provider/vsphere/vspheretest"
	"github.com/tagplane/tagplane/internal/server/deploy"
	"github.com/tagplane/tagplane/internal/server/deploy/deploytest"
	"github.com/tagplane/tagplane/internal/server/provisioning"
	"github.com/tagplane/tagplane/internal/server/store"
	"github.com/tagplane/tagplane/internal/server/store/storetest"
	"github.com/tagplane/tagplane/internal/testkit/process"
	"github.com/tagplane/tagplane/tag"
)

func TestMain(m *testing.M) {
	sandbox.RunIfChild()
	os.Exit(m.Run())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func vSphere(t *testing.T) (site, *vspheretest.VCenter) {
	vc := vspheretest.Start(t)
	return site{
		account: vc.Account, env: vc.Env, dialect: "vsphere",
		look: func() map[string]sighting { return machinesIn(t.Context(), vc) },
		written: `
computes:
  - {name: DC0_C0, region: vc/DC0, tags: ["tier:web"]}
  - {name: DC0_C1, region: vc/DC0, tags: ["tier:data"]}
zones: [{name: main, region: vc/DC0}]
flavors: [{name: small, region: vc/DC0, cpu: 1, memoryMB: 64}]
images: [{name: linux, region: vc/DC0, image: ` + vspheretest.Template + `}]
networks:
  - {name: DC0_DVPG0, region: vc/DC0, tags: ["net:back"], cidr: 10.0.1.0/24, gateway: 10.0.1.1, ipRanges: [{from: 10.0.1.10, to: 10.0.1.19}]}
  - {name: VM Network, region: vc/DC0, tags: ["net:front"]}
`,
	}, vc
}

func machinesIn(ctx context.Context, vc *vspheretest.VCenter) map[string]sighting {
	fields := must(must(object.GetCustomFieldsManager(vc.Client)).Field(ctx))
	machines := map[string]sighting{}
	for _, vm := range must(vc.Finder.VirtualMachineList(ctx, "/DC0/vm/...")) {
		var state mo.VirtualMachine
		must(0, vm.Properties(ctx, vm.Reference(), []string{"name", "customValue", "runtime"}, &state))
		if state.Name == vspheretest.Template {
			continue
		}
		tags := vc.Tags(vm.Reference().String())
		for _, value := range state.CustomValue {
			text := value.(*types.CustomFieldStringValue)
			tags = append(tags, tag.Tag{Key: fields.ByKey(text.Key).Name, Value: text.Value})
		}
		cluster := must(must(vm.ResourcePool(ctx)).Owner(ctx))
		name := state.Name
		for _, twin := machines[name]; twin; _, twin = machines[name] {
			name += " again"
		}
		machines[name] = sighting{
			Compute: must(object.NewCommon(vc.Client, cluster.Reference()).ObjectName(ctx)), Tags: tag.NewSet(tags...),
			On: state.Runtime.PowerState == types.VirtualMachinePowerStatePoweredOn,
		}
	}
	return machines
}

func TestOnVSphere(t *testing.T) {
	s, _ := vSphere(t)
	s.live(t)
}

const (
	victimFolder = "TAGPLANE_TEST_VICTIM_FOLDER"
	victimTime   = "TAGPLANE_TEST_VICTIM_TIME"
)

// beVictim is the server that is killed, in a child process.
func beVictim(t *testing.T, dir string) {
	now := must(time.Parse(time.RFC3339, os.Getenv(victimTime)))
	deploytest.New(t, storetest.Folder(dir), func(c *deploy.Config) {
		c.Open, c.Env, c.Now = clouds.Open, provider.Env{Getenv: os.Getenv}, func() time.Time { return now }
	}).Start()
	_, _ = os.Stdin.Read(make([]byte, 1)) // until the parent is gone
}

func TestAServerIsKilledAtEveryChange(t *testing.T) {
	if dir := os.Getenv(victimFolder); dir != "" {
		beVictim(t, dir)
		return
	}
	t.Parallel()
	s, vc := vSphere(t)
	dir := t.TempDir()
	r := s.rig(t, storetest.Folder(dir))

	// killAt runs a server until its nth change to vCenter, which is still made.
	killAt := func(n int64, id string, done store.Status) (killed bool) {
		server := exec.Command(os.Args[0], "-test.run="+t.Name())
		server.Env = append(os.Environ(), victimFolder+"="+dir, victimTime+"="+r.Clock.Now().Format(time.RFC3339))
		for name, value := range vspheretest.Variables() {
			server.Env = append(server.Env, name+"="+value)
		}
		defer must(server.StdinPipe()).Close()
		var changes atomic.Int64
		started := make(chan struct{})
		vc.Decide(func(operation string) providertest.Fate {
			changing := strings.HasSuffix(operation, "_Task") || strings.Contains(operation, "attach") || operation == "SetField"
			if <-started; changing && changes.Add(1) == n {
				_ = server.Process.Kill()
			}
			return providertest.Serve
		})
		r.Must(server.Start())
		close(started)
		process.Await(t, "the server", func() error {
			if d := r.Show(id); changes.Load() < n && d.Status != done {
				return fmt.Errorf("it is %s: %s", d.Status, d.Problem)
			}
			return nil
		})
		_ = server.Process.Kill()
		_ = server.Wait()
		killed = changes.Load() >= n

		r.Clock.Advance(provisioning.TakeoverAfter)
		survivor := r.Replica()
		defer survivor.Store.Close()
		defer survivor.Start()()
		survivor.Await(id, done)
		return killed
	}

	template := strings.Replace(shop, "count: 2", "count: 0", 1)
	for n, killed := int64(1), true; killed; n++ {
		request := deploytest.Request(fmt.Sprint("shop-", n), template)
		simulated := must(r.Engine.Simulate(t.Context(), request))
		id := r.Deploy(request)
		killed = killAt(n, id, store.Ready)
		if diff := cmp.Diff(s.promised(simulated, r.Show(id), true), s.look()); diff != "" || len(disksIn(t.Context(), vc)) != 1 {
			t.Fatalf("killed at change %d of deploying, it made the disks %v and (-want +got):\n%s", n, disksIn(t.Context(), vc), diff)
		}
		r.Delete(id)
		killed = killAt(n, id, store.Deleted) || killed
		if machines, disks, used := s.look(), disksIn(t.Context(), vc), r.Used(); len(machines)+len(disks) > 0 || used.Machines > 0 {
			t.Fatalf("killed at change %d of deleting, it left %v and %v, and reserves %+v", n, machines, disks, used)
		}
		if !killed {
			if t.Logf("killed at each of %d changes", n-1); n < 5 {
				t.Error("those are too few")
			}
		}
	}
}

// disksIn lists the first-class disks, which volumes are.
func disksIn(ctx context.Context, vc *vspheretest.VCenter) (ids []types.ID) {
	for _, datastore := range must(vc.Finder.DatastoreList(ctx, "/DC0/datastore/*")) {
		ids = append(ids, must(vslm.NewObjectManager(vc.Client).List(ctx, datastore))...)
	}
	return ids
}
